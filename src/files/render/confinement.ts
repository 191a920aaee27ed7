// A render's output and errors appear in a report, so a render must not read a file that is outside the repository.
import { existsSync, readdirSync, realpathSync } from 'node:fs'
import { join, relative, sep } from 'node:path'
import { isWithin, typeOf } from '../paths.js'

/** The path must exist. Symbolic links are followed. A CI system may keep its token in `.git`. */
export function isInside(folder: string, path: string): boolean {
  const top = realpathSync.native(folder)
  const real = realpathSync.native(path)
  return isWithin(top, real) && !relative(top, real).toLowerCase().split(sep).includes('.git')
}

/** The first symbolic link below the folder that leads out of the repository. Helm follows every link in a chart. */
export function linkOutOf(repository: string, folder: string, seen = new Set<string>()): string | undefined {
  if (seen.size === seen.add(realpathSync.native(folder)).size) return undefined
  for (const entry of readdirSync(folder, { withFileTypes: true })) {
    if (entry.isFile() || (entry.isDirectory() && entry.name === '.git')) continue
    const path = join(folder, entry.name)
    if (entry.isSymbolicLink() && existsSync(path) && !isInside(repository, path)) return path
    const found = typeOf(path) === 'folder' ? linkOutOf(repository, path, seen) : undefined
    if (found) return found
  }
  return undefined
}

import { existsSync, realpathSync } from 'node:fs'
import { dirname, isAbsolute, join, relative, resolve, sep } from 'node:path'

/** The path from the folder to the file, with `/` between its parts on every system. */
export const pathFrom = (folder: string, file: string): string => relative(folder, file).replaceAll(sep, '/') || '.'

function rootAbove(folder: string): string | undefined {
  if (existsSync(join(folder, '.git'))) return folder
  return dirname(folder) === folder ? undefined : rootAbove(dirname(folder))
}

/**
 * Returns a function that gives a file's path from the root of the Git repository, or from the working folder if that is
 * in none. It resolves symbolic links, because GitHub shows no annotation on a link. A file outside gets its absolute path.
 */
export function repositoryPaths(): (file: string) => string {
  const root = rootAbove(process.cwd()) ?? process.cwd()
  return (file) => {
    const exists = existsSync(file)
    // Standard input and the templates of a piped chart have names, but are not files here.
    if (!exists && !isAbsolute(file)) return file
    const path = pathFrom(root, exists ? realpathSync(file) : file)
    return path.startsWith('../') || isAbsolute(path) ? resolve(file) : path
  }
}

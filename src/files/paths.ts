import { existsSync, statSync } from 'node:fs'
import { dirname, isAbsolute, join, relative, resolve, sep } from 'node:path'

/** Whether the path is the folder or lies below it. Both are absolute. */
export const isWithin = (folder: string, path: string): boolean =>
  path === folder || path.startsWith(folder.endsWith(sep) ? folder : folder + sep)

/** The folder, and each folder above it. */
export const upwardsFrom = (folder: string): string[] =>
  dirname(folder) === folder ? [folder] : [folder, ...upwardsFrom(dirname(folder))]

export const fromWorkingFolder = (path: string): string => relative('', path) || '.'

/** A path that a file gives relative to a folder. */
export const below = (folder: string, path: string): string => (isAbsolute(path) ? path : join(folder, path))

export function typeOf(path: string): 'file' | 'folder' | undefined {
  try {
    const stats = statSync(path, { throwIfNoEntry: false })
    return stats?.isDirectory() ? 'folder' : stats?.isFile() ? 'file' : undefined
  } catch {
    return undefined
  }
}

/** The top of the git work tree that holds the folder. Outside git it is the working folder, or else the folder itself. */
export function repositoryOf(folder: string): string {
  const absolute = resolve(folder)
  const working = resolve()
  const top = upwardsFrom(absolute).find((each) => existsSync(join(each, '.git')))
  return top ?? (isWithin(working, absolute) ? working : absolute)
}

// What a walk leaves out: the patterns of `exclude` and `--exclude`, and those in .gitignore files.
import { dirname, join, relative, resolve, sep } from 'node:path'
import ignore, { type Ignore } from 'ignore'
import { isWithin, repositoryOf, typeOf, upwardsFrom } from './paths.js'
import { readFile } from './sources.js'

export interface Patterns {
  /** The absolute path that the patterns are relative to. */
  folder: string
  rules: Ignore
}

export const patternsOf = (folder: string, lines: readonly string[] | undefined): Patterns[] =>
  lines?.length ? [{ folder: resolve(folder), rules: ignore({ ignorecase: false }).add(lines) }] : []

export function gitignoreIn(folder: string): Patterns[] {
  const file = join(folder, '.gitignore')
  return typeOf(file) === 'file' ? patternsOf(folder, readFile(file).text.split('\n')) : []
}

/** The .gitignore files from the top of the repository down to the folder's parent. */
export function gitignoresAbove(folder: string): Patterns[] {
  const top = repositoryOf(folder)
  const parents = upwardsFrom(dirname(resolve(folder))).filter(
    (each) => isWithin(top, each) && each !== resolve(folder),
  )
  return parents.reverse().flatMap(gitignoreIn)
}

/** As in git, the last list of patterns that says something about the path decides. */
export function isExcluded(all: readonly Patterns[], path: string, isFolder: boolean): boolean {
  const absolute = resolve(path)
  for (const { folder, rules } of all.toReversed()) {
    if (absolute === folder || !isWithin(folder, absolute)) continue
    const { ignored, unignored } = rules.test(relative(folder, absolute).replaceAll(sep, '/') + (isFolder ? '/' : ''))
    if (ignored || unignored) return ignored
  }
  return false
}

/** A folder that the user names is always walked. Patterns that would leave it out, or miss it, start from it instead. */
export const patternsFor = (root: string, all: readonly Patterns[]): Patterns[] =>
  all.map((each) => {
    const folder = resolve(root)
    const reaches = isWithin(each.folder, folder) || isWithin(folder, each.folder)
    return reaches && !isExcluded([each], root, true) ? each : { ...each, folder }
  })

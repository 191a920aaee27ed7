// Glob libraries pass over what they cannot read, but a linter must say which manifests it has not seen.
import { readdirSync, realpathSync, statSync, type Dirent, type Stats } from 'node:fs'
import { basename, join } from 'node:path'
import type { FileError } from './documents.js'
import { gitignoreIn, gitignoresAbove, isExcluded, patternsFor, type Patterns } from './exclusions.js'
import { causeOf } from './sources.js'

const manifestName = /\.(ya?ml|json)$/i

/** A broken link may have led to a folder of manifests, unless it is named like another kind of file (README.md). */
const mayLeadToManifests = (link: string): boolean => manifestName.test(link) || !/\.[a-z][a-z\d]+$/i.test(link)

export const isSkipped = ({ name }: Dirent): boolean => name.startsWith('.') || name === 'node_modules'

/** In the order in which Kustomize looks for them. */
export const kustomizationNames = ['kustomization.yaml', 'kustomization.yml', 'Kustomization']

const isManifestName = (name: string): boolean => manifestName.test(name) || kustomizationNames.includes(name)

/** Only Helm can make sense of these folders of a chart. */
const chartParts = ['templates', 'charts', 'crds']

/** `gitignores` is undefined for a walk that does not honour them. */
function walk(root: string, errors: FileError[], excluded: readonly Patterns[], gitignores?: Patterns[]): string[] {
  const files: string[] = []
  const links: [string, Patterns[]?][] = []
  const walked = new Set<string>()

  function entriesOf(folder: string): Dirent[] {
    try {
      // Each folder is walked once, however many links lead to it. This also ends a cycle of links.
      const real = realpathSync.native(folder)
      if (walked.has(real)) return []
      walked.add(real)
      return readdirSync(folder, { withFileTypes: true }).filter((entry) => !isSkipped(entry))
    } catch (error) {
      errors.push({ file: folder, message: `this folder cannot be read: ${causeOf(error)}` })
      return []
    }
  }

  function visitFolder(folder: string, above?: Patterns[]): void {
    const all = entriesOf(folder)
    const ignored = above && all.length > 0 ? [...above, ...gitignoreIn(folder)] : above
    const isLeftOut = (entry: Dirent): boolean =>
      (entry.isFile() && !isManifestName(entry.name)) ||
      [excluded, ignored ?? []].some(
        (patterns) => patterns.length > 0 && isExcluded(patterns, join(folder, entry.name), entry.isDirectory()),
      )
    const entries = all.filter((entry) => !isLeftOut(entry))
    const isChart = entries.some(({ name }) => name === 'Chart.yaml')
    for (const entry of entries)
      if (!isChart || !chartParts.includes(entry.name)) visit(join(folder, entry.name), entry, ignored)
  }

  function visit(path: string, type: Dirent | Stats, ignored?: Patterns[]): void {
    if (type.isSymbolicLink()) links.push([path, ignored])
    else if (type.isDirectory()) visitFolder(path, ignored)
    else if (type.isFile() && isManifestName(basename(path))) files.push(path)
  }

  visitFolder(root, gitignores)
  // Links are followed last, so that a folder is reported under its own name if it has one below the root.
  for (const [link, ignored] of links) {
    try {
      visit(link, statSync(link), ignored)
    } catch (error) {
      if (mayLeadToManifests(link))
        errors.push({ file: link, message: `this link cannot be followed: ${causeOf(error)}` })
    }
  }
  return files.sort()
}

/**
 * Lists the manifests in a folder and below it, or returns undefined if the path is not a folder. It adds to `errors`
 * each folder and link that it cannot read.
 */
export function filesIn(root: string, errors: FileError[], exclude: readonly Patterns[] = []): string[] | undefined {
  if (root === '-' || !statSync(root).isDirectory()) return undefined
  const excluded = patternsFor(root, exclude)
  const count = errors.length
  const files = walk(root, errors, excluded, gitignoresAbove(root))
  // A folder of which git ignores everything is the output of a build, and the user has named it on purpose.
  return files.length > 0 || errors.length > count ? files : walk(root, errors, excluded)
}

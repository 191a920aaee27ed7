// Without targets, nothing says which plain files are applied together. Folders that look like environments are kept
// apart, because production and staging are rarely on one cluster, and one must not change the other's verdicts.
import { basename, dirname } from 'node:path'
import { MultiMap } from '../kube/multimap.js'
import { nameOf } from '../kube/objects.js'
import type { Document } from './documents.js'
import type { ReleaseInput } from './manifests.js'
import { fromWorkingFolder, upwardsFrom } from './paths.js'

const environmentName =
  /(^|[-_.])(dev|develop|development|local|test|testing|qa|uat|sandbox|preview|stg|stage|staging|pre-?prod|non-?prod|prd|prod|production|live)\d*($|[-_.])/i
const holdsEnvironments = /^(envs?|environments?|clusters?|overlays|stages|regions?|sites)$/i

/** The objects of one file, and the absolute path of its folder. */
export interface InFolder {
  folder: string
  documents: Document[]
}

/** `web-eu` in the folder `eu` is the same workload as `web-us` in the folder `us`. */
function identityOf({ object }: Document, folderWords: readonly string[]): string {
  const name: unknown = nameOf(object)
  const rest = typeof name === 'string' ? name.split('-').filter((word) => !folderWords.includes(word)) : []
  return `${String(object.kind)} ${rest.join('-') || String(name)}`
}

/** Of these sibling folders, those that are named like environments, or that repeat each other's workloads. */
function environmentsAmong(siblings: readonly string[], workloadsIn: (folder: string) => Document[]): string[] {
  if (holdsEnvironments.test(basename(dirname(siblings[0] ?? '')))) return [...siblings]
  const firstWith = new Map<string, string>()
  const found: string[] = []
  for (const folder of siblings) {
    const words = basename(folder).split(/[-_.]/)
    const marks = workloadsIn(folder).map((each) => identityOf(each, words))
    if (environmentName.test(basename(folder))) marks.push('named like an environment')
    for (const first of marks.map((mark) => firstWith.getOrInsert(mark, folder)))
      if (first !== folder) found.push(first, folder)
  }
  return found
}

/** A release for each environment's folder, and one with no name for the other files. */
export function byEnvironment(files: readonly InFolder[], isWorkload: (document: Document) => boolean): ReleaseInput[] {
  const byFolder = new Map<string, InFolder[]>()
  for (const file of files) if (file.documents.length > 0) byFolder.getOrInsert(file.folder, []).push(file)
  const children = new MultiMap<string, string>()
  for (const folder of byFolder.keys())
    for (const each of upwardsFrom(folder).slice(0, -1)) children.set(dirname(each), each, true)
  const workloadsIn = (folder: string): Document[] =>
    (byFolder.get(folder) ?? [])
      .flatMap(({ documents }) => documents.filter(isWorkload))
      .concat(...[...children.get(folder)].map(workloadsIn))
  const parents = [...children.keys()].filter((parent) => children.count(parent) > 1)
  const environments = new Set(parents.flatMap((parent) => environmentsAmong([...children.get(parent)], workloadsIn)))
  if (environments.size === 0) return [{ documents: files.flatMap(({ documents }) => documents) }]
  const releases = new Map<string | undefined, InFolder[]>()
  for (const file of files) {
    const environment = upwardsFrom(file.folder).find((folder) => environments.has(folder))
    releases.getOrInsert(environment, []).push(file)
  }
  return [...releases].map(([folder, own]) => ({
    name: folder && fromWorkingFolder(folder),
    documents: own.flatMap(({ documents }) => documents),
  }))
}

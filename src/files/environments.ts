// Without targets, nothing says which plain files are applied together. Folders that look like environments are kept
// apart, because production and staging are rarely on one cluster, and one must not change the other's verdicts.
import { basename, dirname, resolve } from 'node:path'
import { MultiMap } from '../kube/multimap.js'
import type { Document } from './documents.js'
import type { ReleaseInput } from './manifests.js'
import { fromWorkingFolder, upwardsFrom } from './paths.js'

const environmentName =
  /(^|[-_.])(dev|develop|development|local|test|testing|qa|uat|sandbox|preview|stg|stage|staging|pre-?prod|non-?prod|prd|prod|production|live)\d*($|[-_.])/i
const holdsEnvironments = /^(envs?|environments?|clusters?|overlays|stages|regions?|sites)$/i

/** `web-eu` in the folder `eu` is the same workload as `web-us` in the folder `us`. */
function identityOf({ object: { kind, metadata } }: Document, folder: string): string {
  const own = basename(folder).split(/[-_.]/)
  const rest = String(metadata?.name)
    .split('-')
    .filter((word) => !own.includes(word))
  return `${String(kind)} ${rest.length > 0 ? rest.join('-') : String(metadata?.name)}`
}

/** Of these sibling folders, those that are named like environments, or that repeat each other's workloads. */
function environmentsAmong(siblings: readonly string[], workloadsIn: (folder: string) => Iterable<Document>): string[] {
  if (holdsEnvironments.test(basename(dirname(siblings[0] ?? '')))) return [...siblings]
  const holders = new MultiMap<string, string>()
  for (const folder of siblings) {
    if (environmentName.test(basename(folder))) holders.set('', folder, true)
    for (const workload of workloadsIn(folder)) holders.set(identityOf(workload, folder), folder, true)
  }
  return [...holders.keys()].flatMap((key) => ([...holders.get(key)].length > 1 ? [...holders.get(key)] : []))
}

/** A release for each environment's folder, and one with no name for the other files. */
export function byEnvironment(documents: Document[], isWorkload: (document: Document) => boolean): ReleaseInput[] {
  const folders = new Map([...new Set(documents.map(({ file }) => file))].map((file) => [file, dirname(resolve(file))]))
  const chains = new Map([...new Set(folders.values())].map((folder) => [folder, upwardsFrom(folder)]))
  if (chains.size < 2) return [{ documents }]
  const chainOf = ({ file }: Document): string[] => chains.get(folders.get(file) ?? '') ?? []
  const [children, workloads] = [new MultiMap<string, string>(), new MultiMap<string, Document>()]
  for (const chain of chains.values())
    for (const folder of chain.slice(0, -1)) children.set(dirname(folder), folder, true)
  for (const each of documents.filter(isWorkload)) for (const folder of chainOf(each)) workloads.set(folder, each, true)
  const environments = new Set(
    [...children.keys()]
      .map((parent) => [...children.get(parent)])
      .flatMap((siblings) => (siblings.length > 1 ? environmentsAmong(siblings, (each) => workloads.get(each)) : [])),
  )
  const releases = new MultiMap<string, Document>()
  for (const each of documents) releases.set(chainOf(each).find((folder) => environments.has(folder)) ?? '', each, true)
  return [...releases.keys()].map((folder) => ({
    name: folder ? fromWorkingFolder(folder) : undefined,
    documents: [...releases.get(folder)],
  }))
}

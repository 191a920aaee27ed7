// The cluster's names, indexed to find typos. Each index is made when it is first needed.
import type { Kind } from '../kube/kinds.js'
import { NameIndex } from '../kube/name-index.js'
import { nameOf } from '../kube/objects.js'
import { derived, type Cluster } from './cluster.js'
import type { Stored } from './stored.js'

function indexes(kind: Kind, namesOf: (cluster: Cluster, key: string) => Iterable<string>) {
  const known = derived([kind], () => new Map<string, NameIndex>())
  return (cluster: Cluster, key = ''): NameIndex => {
    const index = known(cluster).get(key) ?? new NameIndex(namesOf(cluster, key))
    // A key comes from a manifest, so one with no names must not take memory.
    if (index.size > 0) known(cluster).set(key, index)
    return index
  }
}

export const nodeNames = indexes('Node', ({ nodes }) => nodes.names())
export const labelKeys = indexes('Node', ({ nodes }) => nodes.labelKeys())
export const labelValues = indexes('Node', ({ nodes }, key) => nodes.values(key).keys())
export const taintKeys = indexes('Node', ({ nodes }) => nodes.taintGroupsByKey.keys())
const byKind = new Map<keyof Stored, ReturnType<typeof indexes>>()

export function objectNames(kind: keyof Stored, cluster: Cluster, namespace = ''): NameIndex {
  const index = byKind.get(kind) ?? indexes(kind, (each, key) => each.list(kind, key).map(nameOf))
  byKind.set(kind, index)
  return index(cluster, namespace)
}

// A pool is its nodes and whatever would make more of them: a NodePool, an autoscaler's group, a machine object or an
// entry in the configuration. Several of those can have the same name, and all of them go.
import { machineKinds } from '../../best-case/providers/cluster-api.js'
import { groupMembers } from '../../best-case/providers/group-members.js'
import { machineGroupIds } from '../../best-case/providers/machine-members.js'
import { nodeGroupsOf, type Group } from '../../best-case/providers/node-groups.js'
import { keyOf, type Cluster } from '../../cluster/cluster.js'
import type { NodeInfo } from '../../cluster/node-info.js'
import { isWellKnown } from '../../cluster/pool.js'
import type { DeclaredPool } from '../../config/schema.js'
import { label, matches, requirementsOf } from '../../kube/labels.js'
import { nameOf } from '../../kube/objects.js'

export interface DeletedPools {
  names: string[]
  /** The ids of the autoscaler's groups. */
  groups: string[]
}

const objectKinds = ['NodePool', ...machineKinds, 'OpenShiftMachineSet'] as const

/** Services and installers each have a label of their own for the pool's name, and all of those end alike. */
const isPoolKey = (key: string): boolean => /(pool|(node|instance)[-_]?group)([-_]?(name|id))?$/i.test(key)

const lastPart = (id: string): string => id.slice(id.lastIndexOf('/') + 1)

const declaredMatches = ({ labels = {} }: DeclaredPool, node: NodeInfo): boolean =>
  !Object.keys(labels).every(isWellKnown) && matches(requirementsOf(labels), node.labels)

/** The names that the node's labels, its machine and the configuration give to its pool. */
const poolNamesOf = (node: NodeInfo, cluster: Cluster): string[] => [
  ...Object.keys(node.labels).flatMap((key) => (isPoolKey(key) && label(node.labels, key)) || []),
  ...machineGroupIds(node, cluster).map(lastPart),
  ...(cluster.config.nodePools ?? []).filter((pool) => declaredMatches(pool, node)).map(({ name }) => name),
]

const groupNamesOf = ({ id, pool, declaredBy }: Group): string[] => [
  id,
  lastPart(id),
  ...(pool.name === undefined ? [] : [pool.name]),
  ...declaredBy.map(({ name }) => name),
]

const liveNodes = ({ nodes }: Cluster): NodeInfo[] => nodes.list().filter(({ added }) => !added)

/** Every name that `delete-pool` takes. */
export const poolNamesIn = (cluster: Cluster): Set<string> =>
  new Set([
    ...liveNodes(cluster).flatMap((node) => poolNamesOf(node, cluster)),
    ...[...nodeGroupsOf(cluster).groups.values()].flatMap(groupNamesOf),
    ...objectKinds.flatMap((kind) => cluster.list(kind).map(nameOf)),
    ...(cluster.config.nodePools ?? []).map(({ name }) => name),
  ])

/** What `of` gives for these nodes and for no other. */
function onlyOf(nodes: readonly NodeInfo[], cluster: Cluster, of: (node: NodeInfo) => readonly string[]): string[] {
  const chosen = new Set(nodes)
  const others = new Set(liveNodes(cluster).flatMap((node) => (chosen.has(node) ? [] : of(node))))
  return [...new Set(nodes.flatMap(of))].filter((each) => !others.has(each))
}

/** The pools that have no live node besides these. */
export function poolsOf(nodes: readonly NodeInfo[], cluster: Cluster): DeletedPools {
  const { growth } = groupMembers(cluster)
  return {
    names: onlyOf(nodes, cluster, (node) => poolNamesOf(node, cluster)),
    groups: onlyOf(nodes, cluster, (node) => growth.get(node)?.groups ?? []),
  }
}

export interface FoundPools {
  pools: DeletedPools
  nodes: NodeInfo[]
  /** A group that reports nodes, although no node was found. */
  unmatched?: string
}

/** The pools that have these names, and those of the `selected` nodes. */
export function findPools(given: readonly string[], selected: readonly NodeInfo[], cluster: Cluster): FoundPools {
  const all = [...nodeGroupsOf(cluster).groups.values()]
  const named = (names: readonly string[]): Group[] =>
    all.filter((group) => groupNamesOf(group).some((name) => names.includes(name)))
  const { growth } = groupMembers(cluster)
  const ids = named(given).map(({ id }) => id)
  const isMember = (node: NodeInfo): boolean => {
    const groups = growth.get(node)?.groups ?? []
    const isInGroups = groups.length > 0 && groups.every((id) => ids.includes(id))
    return isInGroups || poolNamesOf(node, cluster).some((name) => given.includes(name))
  }
  const nodes = [...new Set([...selected, ...liveNodes(cluster).filter(isMember)])]
  const own = poolsOf(nodes, cluster)
  const names = [...new Set([...given, ...own.names])]
  const groups = [...new Set([...own.groups, ...named(names).map(({ id }) => id)])]
  const unmatched =
    nodes.length === 0 ? named(given).find(({ isEmpty, maxSize }) => !isEmpty && maxSize > 0) : undefined
  return { pools: { names, groups }, nodes, unmatched: unmatched?.id }
}

/** Leaves the pools unable to make nodes. The caller removes `nodes`, which are those that they have. */
export function deletePools(cluster: Cluster, { names, groups }: DeletedPools, nodes: readonly NodeInfo[]): void {
  const isDeleted = (name: string): boolean => names.includes(name)
  const gone = new Set(nodes.map(({ name }) => name))
  const kept = cluster.formerNodes.filter((node) => !gone.has(node.name) && !poolNamesOf(node, cluster).some(isDeleted))
  cluster.formerNodes.splice(0, Infinity, ...kept)
  // A node that was added as a copy stands for a new pool, which cannot have the old one's name.
  for (const node of cluster.nodes.list().filter(({ added }) => added)) {
    const labels = Object.entries(node.labels).filter(([key, value]) => !isPoolKey(key) || !isDeleted(value))
    cluster.setNode({ ...node, labels: Object.fromEntries(labels) })
  }
  for (const kind of objectKinds)
    for (const object of cluster.list(kind)) if (isDeleted(nameOf(object))) cluster.remove(kind, keyOf(kind, object))
  cluster.deletePools(groups, cluster.config.nodePools?.filter(({ name }) => isDeleted(name)) ?? [])
}

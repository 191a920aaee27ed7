import type { Cluster } from '../../cluster/cluster.js'
import { and, isEmpty, noNodes, size, without, type NodeSet } from '../../cluster/node-set.js'
import { isWellKnown, open, type Pool } from '../../cluster/pool.js'
import type { DeclaredPool } from '../../config/schema.js'
import { label, requirementsOf } from '../../kube/labels.js'
import { MultiMap } from '../../kube/multimap.js'
import { unitsOf } from '../../kube/quantity.js'
import type { NodeProvider } from '../providers.js'
import { describedPool } from './described-pool.js'
import { mayBelongTo } from './group-ids.js'
import { nodeGroupsOf, type Group } from './node-groups.js'
import { poolLabels, poolNameIn } from './services.js'

/** The live nodes of the pool. Well-known labels alone do not identify a pool, and match no node. */
function membersOf({ labels = {} }: DeclaredPool, { nodes }: Cluster): NodeSet {
  if (Object.keys(labels).every(isWellKnown)) return noNodes
  // A node keeps its labels when those of its pool are changed, so the service's own label decides where there is one.
  const named = requirementsOf(labels).filter(({ key }) => poolLabels.includes(key) && nodes.values(key).size > 0)
  return (named.length > 0 ? named.slice(0, 1) : requirementsOf(labels)).reduce(
    (set, each) => and(set, nodes.matching(each)),
    without(nodes.all, nodes.leaving),
  )
}

function maximumOf(pool: DeclaredPool, groups: readonly Group[], hasNodes: boolean, cluster: Cluster): number {
  const { hasSystemStatus, lacksStatus } = nodeGroupsOf(cluster)
  // The pool runs, and the autoscaler lists none of its groups, so it has a fixed size.
  if (pool.groups?.length && groups.length === 0 && hasNodes && hasSystemStatus && !lacksStatus) return 0
  // The maximum may have been raised since the configuration was written.
  return Math.max(
    pool.maxNodes ?? Infinity,
    groups.reduce((sum, { maxSize }) => sum + maxSize, 0),
  )
}

/** A pool that does not spell out the service's pool label carries its own name there, or that of one of its groups. */
function withPoolLabel(pool: Pool, { name, labels }: DeclaredPool, groups: readonly Group[]): Pool {
  const isImplied = (key: string): boolean =>
    (poolLabels.includes(key) || key === 'agentpool') && label(labels, key) === undefined
  const isOfGroups = (key: string): boolean =>
    groups.some(({ pool: id }) => id.names.length > 0 && id.labels.includes(key))
  const isName = (value: string): boolean =>
    value === name || (poolNameIn(labels) === undefined && groups.some(({ pool: id }) => mayBelongTo(id, value)))
  return {
    ...pool,
    otherwise: (key) => (isImplied(key) && isOfGroups(key) ? open : pool.otherwise(key)),
    allows: (key, value) => (isImplied(key) ? isName(value) : (pool.allows?.(key, value) ?? true)),
  }
}

export function declaredPools(cluster: Cluster): Pool[] {
  const declared = cluster.config.nodePools ?? []
  const members = declared.map((pool) => membersOf(pool, cluster))
  const standsFor = new MultiMap<DeclaredPool, Group>()
  for (const group of nodeGroupsOf(cluster).groups.values())
    for (const pool of group.declaredBy) standsFor.set(pool, group, true)
  return declared.map((pool, index) => {
    // A node that matches two pools counts towards the maximum of neither.
    const own = members.reduce(
      (set, other, at) => (at === index ? set : without(set, other)),
      members[index] ?? noNodes,
    )
    const groups = [...standsFor.get(pool)]
    const description = {
      ...pool,
      allocatable: unitsOf(pool.allocatable),
      maxNodes: Math.max(0, maximumOf(pool, groups, !isEmpty(own), cluster) - size(own)),
      groups: groups.map(({ id }) => id),
      members: cluster.nodes.list(own),
    }
    return withPoolLabel(describedPool(`pool ${pool.name}`, description, cluster), pool, groups)
  })
}

/** The `nodePools` setting. */
export const declared: NodeProvider = {
  kinds: [],
  isPresent: ({ config }) => config.nodePools !== undefined,
  supply: (cluster) => ({ pools: declaredPools(cluster) }),
}

import type { DeclaredPool } from '../../config/schema.js'
import { requirementsOf } from '../../kube/labels.js'
import { unitsOf } from '../../kube/quantity.js'
import type { Cluster } from '../cluster.js'
import { and, noNodes, size, without, type NodeSet } from '../node-set.js'
import { isWellKnown, poolOfShape, type Pool } from './pool.js'

/** The live nodes that the pool's labels single out. Labels that any node may have single out none. */
function membersOf({ labels = {} }: DeclaredPool, { nodes }: Cluster): NodeSet {
  if (Object.keys(labels).every(isWellKnown)) return noNodes
  return requirementsOf(labels).reduce((set, each) => and(set, nodes.matching(each)), without(nodes.all, nodes.leaving))
}

export function declaredPools(cluster: Cluster): Pool[] {
  const declared = cluster.config.nodePools ?? []
  const members = declared.map((pool) => membersOf(pool, cluster))
  return declared.map(({ name, labels, taints, allocatable, maxNodes = Infinity }, index) => {
    // A node that two pools could claim uses up neither's count.
    const live = size(
      members.reduce((set, other, at) => (at === index ? set : without(set, other)), members[index] ?? noNodes),
    )
    return poolOfShape(`pool ${name}`, {
      labels,
      taints,
      allocatable: unitsOf(allocatable),
      maxNodes: Math.max(0, maxNodes - live),
    })
  })
}

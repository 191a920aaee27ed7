import { derived, type Cluster } from '../cluster/cluster.js'
import type { NodeInfo, NodeTaint } from '../cluster/node-info.js'
import { poolOfShape, type Pool } from '../cluster/pool.js'
import type { Kind } from '../kube/kinds.js'
import type { Taint } from '../kube/objects.js'
import { isTemporaryTaint } from '../kube/taints.js'
import type { Pod } from '../workload/pod.js'
import type { Doubt } from './doubt.js'
import { clusterAutoscaler } from './providers/cluster-autoscaler.js'
import { confinement } from './providers/confinement.js'
import { declared } from './providers/declared.js'
import { declaredOnly } from './providers/declared-only.js'
import { fargate } from './providers/fargate.js'
import { gke } from './providers/gke.js'
import { karpenter } from './providers/karpenter.js'
import { nodeClassKinds } from './providers/karpenter-clouds.js'
import { laterPool } from './providers/later-pool.js'
import { marks } from './providers/marks.js'
import { openShift } from './providers/openshift.js'

/** How many more nodes like a live one there can be. Nodes that share this object share that number. */
export interface Growth {
  headroom: number
  /** The ids of the node groups that the new nodes would come from, if those are known. */
  groups?: readonly string[]
}

/** How a cluster can gain nodes. */
export interface NodeSupply {
  /** Nodes that can be made, and whose labels, taints and size are known. */
  pools: Pool[]
  /** More such pools, which depend on what the pod asks for. */
  poolsFor: (pod: Pod) => Pool[]
  /** How many more nodes like the live ones there can be in all. */
  headroom: number
  /** Each node's part of the headroom. Without this, any node may gain all of it. */
  growth: ReadonlyMap<NodeInfo, Growth>
  doubts: Doubt[]
  startupTaints: Pick<Taint, 'key'>[]
  /** The kind by which a release can bring a pool of its own. */
  poolKind: Kind
}

/** Something that adds nodes to a cluster. */
export interface NodeProvider {
  /** The kinds that describe its pools. It may also read nodes and mutating webhooks. */
  kinds: readonly Kind[]
  isPresent: (cluster: Cluster) => boolean
  supply: (cluster: Cluster) => Partial<NodeSupply>
  /** Its nodes need not come from the cluster's own cloud service, so that service's limits do not hold. */
  isExternal?: boolean
}

const providers = [gke, clusterAutoscaler, openShift, karpenter, fargate, marks, declared, declaredOnly]

/** If podfit cannot read one of these kinds, any node may appear. */
export const poolKinds = [...new Set(providers.flatMap(({ kinds }) => kinds))]

function confinedSupply(supply: Partial<NodeSupply>, confine: (pool: Pool) => Pool): Partial<NodeSupply> {
  const confined = (poolsFor?: (pod: Pod) => readonly Pool[]): NodeSupply['poolsFor'] | undefined =>
    poolsFor && ((pod) => poolsFor(pod).map(confine))
  return {
    ...supply,
    pools: supply.pools?.map(confine),
    poolsFor: confined(supply.poolsFor),
    doubts: supply.doubts?.map((doubt) => ({ ...doubt, pools: confined(doubt.pools) })),
  }
}

function suppliesOf(cluster: Cluster): Partial<NodeSupply>[] {
  const present = providers.filter((each) => each.isPresent(cluster))
  const supplies = present.map((each) => each.supply(cluster))
  const pools = supplies.flatMap((each) => each.pools ?? [])
  const kinds = supplies.flatMap(({ poolKind }) => poolKind ?? [])
  if (kinds.length > 0) supplies.push({ doubts: [laterPool(kinds.join(' or '), pools, cluster)] })
  const confine = confinement(cluster, pools)
  return supplies.map((each, index) => (confine && !present[index]?.isExternal ? confinedSupply(each, confine) : each))
}

const readKinds: Kind[] = ['Node', 'Pod', 'MutatingWebhookConfiguration', ...poolKinds, ...nodeClassKinds.values()]

export const supplyOf = derived(readKinds, (cluster) => {
  const all = suppliesOf(cluster)
  const [first, ...others] = all.filter((each) => each.headroom)
  const shared: Growth = { headroom: all.reduce((sum, each) => sum + (each.headroom ?? 0), 0) }
  const growthOf = (node: NodeInfo): Growth => (others.length === 0 ? first?.growth?.get(node) : undefined) ?? shared
  const pools = [
    ...all.flatMap((each) => each.pools ?? []),
    ...cluster.formerNodes.map((node): Pool => ({
      ...poolOfShape(`the group of ${node.name}`, { ...node, maxNodes: growthOf(node).headroom }),
      growth: growthOf(node),
    })),
  ].filter(({ maxNodes }) => maxNodes > 0)
  const startupKeys = all.flatMap(({ startupTaints = [] }) => startupTaints.map(({ key }) => key))
  const temporary = new Set([...cluster.config.passingTaints, ...startupKeys])
  const mayPass = (key: string): boolean => temporary.has(key) || isTemporaryTaint(key)
  const keys = [...cluster.nodes.taintGroupsByKey.keys()].filter(mayPass)
  return {
    pools,
    poolsFor: (pod: Pod) =>
      all.reduce((found, { poolsFor }) => (poolsFor ? found.concat(poolsFor(pod)) : found), pools),
    headroom: shared.headroom,
    growthOf,
    doubts: all.flatMap(({ doubts = [] }) => doubts),
    poolKinds: all.flatMap(({ poolKind }) => poolKind ?? []),
    isTemporary: Object.assign(({ key, lasting }: NodeTaint) => !lasting && mayPass(key), { keys }),
  }
})

import type { BestCase } from '../best-case/best-case.js'
import type { Cluster } from '../cluster/cluster.js'
import { taintKeys } from '../cluster/names.js'
import type { TaintGroup } from '../cluster/node-index.js'
import { and, size, slotsOf, without, type NodeSet } from '../cluster/node-set.js'
import { isControlPlaneKey } from '../kube/labels.js'
import type { PodSpec, Taint } from '../kube/objects.js'
import { narrowAll, type Check } from '../scheduler/check.js'
import { keepsOut } from '../scheduler/filters/taint-toleration.js'
import { fitsOnPool } from '../scheduler/pools.js'

/** Taints that are the only thing keeping the pod off some nodes, or off a pool. */
export interface BlockingTaints {
  taints: Taint[]
  nodes: NodeSet
  controlPlane: boolean
}

/** Few clusters have more lists of taints than this, and a finding names only a few. */
const mostGroups = 32

/** The groups that have one of these nodes. If they are many, those that a toleration may be meant for are among them. */
function groupsOn(nodes: NodeSet, { tolerations = [] }: PodSpec, cluster: Cluster): TaintGroup[] {
  const { untainted, taintGroups, taintGroupsByKey } = cluster.nodes
  if (taintGroups.size <= mostGroups)
    return [...taintGroups.values()].filter(({ members }) => members.intersects(nodes))
  const meant = tolerations
    .slice(0, 8)
    .flatMap(({ key = '' }) => [key, taintKeys(cluster).nearMiss(key) ?? key])
    .flatMap((key) => [...taintGroupsByKey.get(key)].slice(0, mostGroups))
  const groups = new Set(meant.filter(({ members }) => members.intersects(nodes)))
  for (let left = without(nodes, untainted), count = 0; count < mostGroups; count++) {
    const group = cluster.nodes.taintGroupAt(slotsOf(left, 1)[0] ?? -1)
    if (!group) break
    groups.add(group)
    left = without(left, group.members.nodes)
  }
  return [...groups]
}

/** The nodes must pass `checks`. The fewest taints come first, then the most nodes. The control plane comes last. */
export function blockingTaintsOf(
  { pod, view, pools }: BestCase,
  checks: readonly Check[],
  among: NodeSet,
): BlockingTaints[] {
  const matching = narrowAll(checks, among)
  const blocking = (all: readonly Taint[], nodes: NodeSet): BlockingTaints => {
    const taints = all.filter((taint) => keepsOut(taint, pod, view.ignoresTaint))
    return { taints, nodes, controlPlane: taints.some(({ key }) => isControlPlaneKey(key)) }
  }
  return [
    ...groupsOn(matching, pod.template.spec, view.cluster).map(({ taints, members }) =>
      blocking(taints, and(matching, members.nodes)),
    ),
    ...pools
      .filter((pool) => pool.taints.length > 0 && fitsOnPool(checks, pool, view.budget).length > 0)
      .map(({ taints }) => blocking(taints, [])),
  ]
    .filter(({ taints }) => taints.length > 0)
    .sort(
      (a, b) =>
        Number(a.controlPlane) - Number(b.controlPlane) ||
        a.taints.length - b.taints.length ||
        size(b.nodes) - size(a.nodes),
    )
}

// TaintToleration, 1.34.0: spec.tolerations against NoSchedule and NoExecute taints.
import type { NodeIndex, TaintGroup } from '../../cluster/node-index.js'
import type { NodeTaint } from '../../cluster/node-info.js'
import { and, type NodeSet } from '../../cluster/node-set.js'
import { blocks, isTolerated } from '../../kube/taints.js'
import type { Pod } from '../../workload/pod.js'
import type { Filter, Reasons } from '../check.js'
import type { TaintTest, View } from '../view.js'

/** The wording since 1.34.2, which stopped naming taints because they can be sensitive. */
export const UNTOLERATED = 'node(s) had untolerated taint(s)'

type Tolerant = Pick<Pod, 'tolerations' | 'nodeName'>

/** With `nodeName` set only the kubelet checks, and it looks only at NoExecute taints. */
export const keepsOut = (taint: NodeTaint, pod: Tolerant, isIgnored: View['ignoresTaint']): boolean =>
  (pod.nodeName === undefined ? blocks(taint) : taint.effect === 'NoExecute') &&
  !isTolerated(pod.tolerations, taint) &&
  !isIgnored(taint)

/** A node lets the pod in only if the pod gets past its first taint, so a few keys often find all such nodes. */
function groupsToTry({ tolerations, nodeName }: Tolerant, nodes: NodeIndex, { keys }: TaintTest): Iterable<TaintGroup> {
  const isFew = nodes.taintGroups.size <= 8 + tolerations.length
  if (isFew || !keys || nodeName !== undefined || tolerations.some(({ key }) => !key)) return nodes.taintGroups.values()
  const passable = new Set(['', ...keys, ...tolerations.map(({ key = '' }) => key)])
  return [...passable].flatMap((key) => [...nodes.taintGroupsByKey.get(key)])
}

/** The nodes whose taints do not keep the pod out. */
export function toleratedNodes(pod: Tolerant, view: View, isIgnored = view.ignoresTaint): NodeSet {
  const { untainted } = view.cluster.nodes
  let tolerated: number[] | undefined
  for (const { taints, members } of groupsToTry(pod, view.cluster.nodes, isIgnored)) {
    view.budget(1 + ((taints.length * pod.tolerations.length) >> 6))
    if (!taints.some((taint) => keepsOut(taint, pod, isIgnored))) members.addTo((tolerated ??= untainted.slice()))
  }
  return tolerated ?? untainted
}

// A string that is made once is also hashed only once.
const reasonsByTaint = new WeakMap<NodeTaint, string>()

function reasonFor(taint: NodeTaint): string {
  let reason = reasonsByTaint.get(taint)
  if (!reason)
    reasonsByTaint.set(taint, (reason = `node(s) had untolerated taint {${taint.key}: ${taint.value ?? ''}}`))
  return reason
}

/** The scheduler names the first taint that keeps the pod off each node. */
function untoleratedOn(failed: NodeSet, pod: Tolerant, view: View, most: number): Reasons {
  const counts = new Map<string, number>()
  for (const { taints, members } of view.cluster.nodes.taintGroups.values()) {
    const count = members.countIn(failed)
    const first = count > 0 && taints.find((taint) => keepsOut(taint, pod, view.ignoresTaint))
    if (!first) continue
    const reason = reasonFor(first)
    if (counts.set(reason, (counts.get(reason) ?? 0) + count).size > most) break
  }
  return counts
}

export const taintToleration: Filter = (pod, view) => {
  const { all } = view.cluster.nodes
  const tolerated = toleratedNodes(pod, view)
  return [
    {
      cause: { kind: 'taint' },
      reason: UNTOLERATED,
      narrow: (among) => (among === all ? tolerated : and(among, tolerated)),
      reasons: (failed, most) => untoleratedOn(failed, pod, view, most),
      onPool: (pool) => (pool.taints.some((taint) => keepsOut(taint, pod, view.ignoresTaint)) ? 0 : Infinity),
    },
  ]
}

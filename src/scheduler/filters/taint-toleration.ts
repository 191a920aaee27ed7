// TaintToleration, 1.34.0: spec.tolerations against NoSchedule and NoExecute taints.
import type { NodeIndex, TaintGroup } from '../../cluster/node-index.js'
import type { NodeTaint } from '../../cluster/node-info.js'
import { emptyLike, without, type NodeSet } from '../../cluster/node-set.js'
import { blocks, isTolerated } from '../../kube/taints.js'
import type { Pod } from '../../workload/pod.js'
import type { Filter } from '../check.js'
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

export function taintedNodes(pod: Tolerant, view: View, isIgnored = view.ignoresTaint): NodeSet {
  const { tainted } = view.cluster.nodes
  // Most pods tolerate few of the taints, so it is quicker to collect the nodes that let them in.
  let allowed: number[] | undefined
  for (const { taints, members } of groupsToTry(pod, view.cluster.nodes, isIgnored)) {
    view.budget(1 + ((taints.length * pod.tolerations.length) >> 6))
    if (!taints.some((taint) => keepsOut(taint, pod, isIgnored))) members.addTo((allowed ??= emptyLike(tainted)))
  }
  return allowed ? without(tainted, allowed) : tainted
}

export const taintToleration: Filter = (pod, view) => {
  const barred = taintedNodes(pod, view)
  return [
    {
      cause: { kind: 'taint' },
      reason: UNTOLERATED,
      narrow: (among) => without(among, barred),
      *reasons(failed) {
        for (const { taints, members } of view.cluster.nodes.taintGroups.values()) {
          const count = members.countIn(failed)
          const first = count > 0 && taints.find((taint) => keepsOut(taint, pod, view.ignoresTaint))
          if (first) yield [`node(s) had untolerated taint {${first.key}: ${first.value ?? ''}}`, count]
        }
      },
      onPool: (pool) => (pool.taints.some((taint) => keepsOut(taint, pod, view.ignoresTaint)) ? 0 : Infinity),
    },
  ]
}

// The nodes on which a DaemonSet's controller makes no pod. Each node is given under the first reason that applies.
import { and, intersects, noNodes, or, size, without, type NodeSet } from '../cluster/node-set.js'
import { sampleOf, type Sample } from '../evaluate/notes.js'
import type { PodSetEvaluation } from '../evaluate/outcome.js'
import { noLabels } from '../kube/labels.js'
import type { Taint } from '../kube/objects.js'
import { formatTaint } from '../kube/taints.js'
import type { Cause } from '../scheduler/check.js'
import { selectorChecks } from '../scheduler/filters/node-affinity.js'
import { keepsOut } from '../scheduler/filters/taint-toleration.js'
import { currentView, type EvaluationContext } from '../scheduler/view.js'
import { templateTolerations } from '../workload/pod.js'

export type LeftOutReason = { cause: Cause } | { taint: Taint }

export interface LeftOut {
  /** How many nodes are left out, and how many the cluster has. */
  count: number
  total: number
  /** The reasons with the most nodes. */
  groups: (LeftOutReason & { nodes: Sample })[]
}

const mostReasons = 5

/** Undefined for a pod set of another kind, and for a DaemonSet that targets every node. */
export function leftOutBy({ pod, podSet }: PodSetEvaluation, context: EvaluationContext): LeftOut | undefined {
  const { nodes } = context.cluster
  let left = without(nodes.all, podSet.pod.targets ?? nodes.all)
  const count = size(left)
  if (count === 0) return undefined
  const reasons = new Map<unknown, LeftOutReason & { nodes: NodeSet }>()
  const blame = (key: unknown, reason: LeftOutReason, some: NodeSet): void => {
    if (!intersects(left, some)) return
    reasons.set(key, { ...reason, nodes: or(reasons.get(key)?.nodes ?? noNodes, and(left, some)) })
    left = without(left, some)
  }
  // The controller reads the template alone, before admission adds anything.
  const { nodeSelector = noLabels, nodeName } = pod.template.spec
  if (nodeName) blame('name', { cause: { kind: 'nodeName', name: nodeName } }, without(left, nodes.named([nodeName])))
  const view = currentView(pod, context, true)
  for (const { cause, narrow } of selectorChecks({ nodeSelector, nodeAffinity: pod.nodeAffinity }, view))
    blame(cause, { cause }, without(left, narrow(left)))
  const tolerant = { tolerations: templateTolerations(pod.template), nodeName: undefined }
  for (const { taints, members } of nodes.taintGroups.values()) {
    const taint = members.intersects(left) ? taints.find((each) => keepsOut(each, tolerant, () => false)) : undefined
    if (taint) blame(formatTaint(taint), { taint }, members.nodes)
  }
  const groups = [...reasons.values()]
    .sort((a, b) => size(b.nodes) - size(a.nodes))
    .slice(0, mostReasons)
    .map((each) => ({ ...each, nodes: sampleOf(nodes, each.nodes) }))
  return { count, total: nodes.size, groups }
}

import { and, size } from '../cluster/node-set.js'
import { noLabels } from '../kube/labels.js'
import { replicaGroupsOf, type ReplicaGroup } from '../workload/claims.js'
import { templateTolerations, type Pod } from '../workload/pod.js'
import { narrowAll } from './check.js'
import { selectorChecks } from './filters/node-affinity.js'
import { toleratedNodes } from './filters/taint-toleration.js'
import { currentView, type EvaluationContext } from './view.js'

/** The pods that one template makes. */
export interface PodSet {
  pod: Pod
  wanted: number
  groups: readonly ReplicaGroup[]
}

/** `count` replicas of the pod, the first `skip` of which exist already. */
export const replicasOf = (pod: Pod, { cluster }: EvaluationContext, count: number, skip = 0): PodSet => ({
  pod,
  wanted: count - skip,
  groups: replicaGroupsOf(pod.template, cluster, count, skip),
})

/**
 * The controller picks nodes by the template alone, before admission adds anything, and replaces the pod's node
 * affinity with one that names its node.
 */
function daemonPod(pod: Pod, context: EvaluationContext): Pod {
  const { nodes } = context.cluster
  const view = currentView(pod, context, true)
  const selected = narrowAll(
    selectorChecks({ nodeSelector: pod.template.spec.nodeSelector ?? noLabels, nodeAffinity: pod.nodeAffinity }, view),
    nodes.all,
  )
  const tolerated = and(
    selected,
    toleratedNodes({ tolerations: templateTolerations(pod.template), nodeName: undefined }, view),
  )
  return {
    ...pod,
    nodeAffinity: undefined,
    targets: pod.nodeName === undefined ? tolerated : and(tolerated, nodes.named([pod.nodeName])),
  }
}

export function podSetOf(pod: Pod, context: EvaluationContext): PodSet {
  const { definition, idle } = pod.workload
  if (!definition.onePodPerNode) return replicasOf(pod, context, idle ? 0 : pod.template.count)
  const daemon = daemonPod(pod, context)
  return replicasOf(daemon, context, size(daemon.targets ?? []))
}

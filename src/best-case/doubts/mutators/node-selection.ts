// The other doubts ask how admission can give a pod more nodes. This asks whether it can take some away.
import type { Cluster } from '../../../cluster/cluster.js'
import type { ExistingPods } from '../../../cluster/pod-info.js'
import { toSegments } from '../../../cluster/policies/fields.js'
import { ownPods, type EvaluationContext } from '../../../scheduler/view.js'
import { writtenTemplate, type Pod } from '../../../workload/pod.js'
import { isMutated } from '../../../workload/workload.js'
import { mutatorsOf } from '../mutators.js'
import { Reach } from './reach.js'
import { touches } from './touches.js'
import { isOpenTo, reachingWebhooks } from './webhooks.js'

/** A selector for any label can rule out a whole group of nodes. */
const selectingFields = [
  'nodeSelector',
  'affinity/nodeAffinity',
  'runtimeClassName',
  'schedulerName',
  'schedulingGates',
  'nodeName',
].map((field) => toSegments(`/spec/${field}`))

/** A few of a namespace's pods are enough to show what a webhook does there. */
const mostPods = 256

const gotSelector = (key: string, pods: ExistingPods, cluster: Cluster): boolean =>
  pods.selection.includes(key) && cluster.templates.of(pods)?.includes(key) === false

/** Whether admission gave a pod of the namespace a selector for this label. */
function anyGotSelector(key: string, namespace: string, cluster: Cluster): boolean {
  let left = mostPods
  for (const pods of cluster.pods.byNamespace.get(namespace)) {
    if (gotSelector(key, pods, cluster)) return true
    if (--left === 0) break
  }
  return false
}

/** Whether admission may keep the pod to the nodes that have one value of this label. */
export function maySelectNodesBy(key: string, pod: Pod, context: EvaluationContext): boolean {
  if (isMutated(pod.workload) || writtenTemplate(pod.template)) return false
  const { cluster } = context
  if (mutatorsOf(pod, context).some((mutator) => selectingFields.some((field) => touches(mutator, field)))) return true
  if (ownPods(pod, cluster).some((pods) => gotSelector(key, pods, cluster))) return true
  const reach = new Reach(pod, context, {})
  const isUnfamiliar =
    cluster.incompleteKinds.has('MutatingWebhookConfiguration') ||
    reachingWebhooks(reach).some((each) => !each.isHarmless && isOpenTo(each, reach))
  return isUnfamiliar && anyGotSelector(key, pod.namespace, cluster)
}

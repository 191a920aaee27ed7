import type { Condition, PodObject } from './objects.js'

export interface ScheduledCondition extends Condition {
  message?: string
  lastTransitionTime?: string
}

/** Whether the pod still needs a node, and has none. */
export const isPending = ({ metadata, spec, status }: PodObject): boolean =>
  !spec?.nodeName && !metadata?.deletionTimestamp && (status?.phase ?? 'Pending') === 'Pending'

/**
 * The condition in which the scheduler says that it found no node for the pod. A gated pod has another reason there. A
 * pod with a nominated node only waits for other pods to end.
 */
export const unschedulableCondition = (pod: PodObject): ScheduledCondition | undefined =>
  isPending(pod) && !pod.status?.nominatedNodeName
    ? pod.status?.conditions?.find(({ type, reason }) => type === 'PodScheduled' && reason === 'Unschedulable')
    : undefined

// With no cluster to read, declared pools stand for it. Their nodes are empty, so "now" is the same as the best case.
import { bestCaseOf } from '../best-case/best-case.js'
import { targetedPools } from '../best-case/targeted-pools.js'
import type { Placement } from '../scheduler/placement.js'
import { podSetOf, replicasOf, type PodSet } from '../scheduler/pod-set.js'
import type { EvaluationContext } from '../scheduler/view.js'
import type { Pod } from '../workload/pod.js'

/** A DaemonSet counts as one pod for each pool that it targets. */
export const podSetOnPools = (pod: Pod, context: EvaluationContext): PodSet =>
  pod.workload.definition.onePodPerNode
    ? replicasOf(pod, context, targetedPools(pod, context).length)
    : podSetOf(pod, context)

export const placeOnPools = (podSet: PodSet, context: EvaluationContext): Placement => ({
  placed: podSet.wanted - bestCaseOf(podSet, context).unschedulable,
  bySlot: () => new Map(),
  diagnosis: undefined,
  hasSpare: () => false,
})

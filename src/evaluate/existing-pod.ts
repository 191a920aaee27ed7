import type { PodObject } from '../kube/objects.js'
import type { EvaluationContext } from '../scheduler/view.js'
import { toWorkload } from '../workload/workload.js'
import { evaluateCreate, type Evaluation } from './evaluation.js'

/**
 * One Pending pod of the cluster, as it is. It has passed admission, so no default, mutator or quota applies to it.
 * It is judged without its owner, because an evaluation takes the other pods of the same owner off their nodes.
 */
export function evaluateExistingPod(pod: PodObject, context: EvaluationContext): Evaluation {
  const alone = { ...pod, metadata: { ...pod.metadata, ownerReferences: undefined } }
  return evaluateCreate(toWorkload('Pod', alone, true), context)
}

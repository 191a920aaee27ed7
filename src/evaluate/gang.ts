// A Job that asks for a gang. Its pods cannot take turns, because none of them starts until `minCount` can.
import type { Doubt } from '../best-case/doubt.js'
import { podSetOf, type PodSet } from '../scheduler/pod-set.js'
import { ownPods, type EvaluationContext } from '../scheduler/view.js'
import { jobSchedulingOf } from '../workload/not-simulated.js'
import { podOf } from '../workload/pod.js'
import { toWorkload, type KindDefinition, type Workload } from '../workload/workload.js'
import type { Outcome, PodSetEvaluation } from './outcome.js'

const gateMayBeOff: Doubt = {
  kind: {
    source: 'feature-gate',
    code: 'unseen-feature-gate',
    words: (name) => [
      `if the feature gate ${name} is on, no pod starts; if it is off, the gang is ignored and the pods take turns`,
    ],
  },
  name: 'WorkloadWithJob',
}

/**
 * The same Job as if it had only the pods that must start together, and they did not end. The change is in the
 * definition, so that it also holds for the edited copies with which fixes are simulated.
 */
function asGang({ kind, object, admitted, definition }: Workload): Workload {
  const podSets: KindDefinition['podSets'] = (each) =>
    definition.podSets(each).map((podSet) => {
      const { minCount = podSet.count, countPath } = podSet.scheduling?.gang ?? {}
      return { ...podSet, count: Math.min(podSet.count, minCount), countPath }
    })
  return toWorkload(kind, object, admitted, { ...definition, podSets, runsToCompletion: false })
}

/** `whenPending` gives the outcome of pods that do not all have a node now. */
export function withGang(
  evaluation: PodSetEvaluation,
  context: EvaluationContext,
  whenPending: (podSet: PodSet) => Outcome,
): PodSetEvaluation {
  const { pod, now, outcome } = evaluation
  const { workload } = pod
  if (outcome.basis !== 'possible' || !jobSchedulingOf(pod.template, context.cluster.features)?.gang) return evaluation
  const [template] = asGang(workload).templates
  // A gang that has started keeps running, even if its size is raised.
  if (!template || now.placed >= template.count || ownPods(pod, context.cluster).length > 0) return evaluation
  const gang = podSetOf(podOf(template, context.cluster), context)
  const own = whenPending(gang)
  // Only an object that the API server has passed on shows that it keeps the field.
  const isUnproved = own.verdict === 'stuck' && !workload.admitted
  return {
    ...evaluation,
    gang,
    outcome: isUnproved ? { verdict: 'unknown', basis: 'doubt', doubts: [gateMayBeOff], bestCase: own.bestCase } : own,
  }
}

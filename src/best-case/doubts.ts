import type { Cluster } from '../cluster/cluster.js'
import type { EvaluationContext } from '../scheduler/view.js'
import { writtenTemplate, type Pod } from '../workload/pod.js'
import { isMutated } from '../workload/workload.js'
import type { BestCase } from './best-case.js'
import { distrusts, type Doubt } from './doubt.js'
import { admissionPluginDoubts } from './doubts/admission-plugins.js'
import { capabilityDoubts } from './doubts/capabilities.js'
import { incompleteViewDoubts } from './doubts/incomplete-view.js'
import { mutatorDoubts, standingMutatorDoubts } from './doubts/mutators.js'
import { versionDoubts } from './doubts/version.js'
import { minimize } from './minimize.js'
import { supplyOf } from './providers.js'

/** Everything unseen that could help this pod. The first one that does gives the finding its code. */
export const doubtsAbout = (pod: Pod, context: EvaluationContext): Doubt[] => [
  ...incompleteViewDoubts(context.cluster),
  ...(isMutated(pod.workload) ? [] : admissionPluginDoubts(pod, context)),
  ...mutatorDoubts(pod, context),
  ...supplyOf(context.cluster).doubts,
  ...capabilityDoubts(pod, context),
  ...versionDoubts(pod, context),
]

/** The doubts that can turn denials into warnings anywhere in the cluster. */
export const standingDoubts = (cluster: Cluster): Doubt[] =>
  [...incompleteViewDoubts(cluster), ...supplyOf(cluster).doubts, ...standingMutatorDoubts(cluster)].filter(
    ({ kind }) => kind.standing,
  )

/** Each doubt that is enough by itself. If there is none, a smallest set of them that is enough together. */
export function curingDoubts(doubts: Doubt[], cures: (some: readonly Doubt[]) => boolean): Doubt[] {
  const harmless = doubts.filter(({ mayHurt }) => !mayHurt)
  const sets = harmless.length < doubts.length ? [harmless, doubts] : [doubts]
  const helpful = sets.find((some) => some.length > 0 && cures(some)) ?? []
  const alone = helpful.length > 1 ? helpful.filter((doubt) => cures([doubt])) : helpful
  return alone.length > 0 ? alone : minimize(helpful.toReversed(), cures).reverse()
}

export interface Proof {
  bestCase: BestCase
  /** Some pod has no node in the best case, and no doubt could change that. */
  proved: boolean
  /** The doubts that prevent the proof. */
  doubts: Doubt[]
}

/** Tries to prove that pods stay Pending. `ask` gives the best case if the given doubts turn out well. */
export function prove(pod: Pod, context: EvaluationContext, ask: (doubts: readonly Doubt[]) => BestCase): Proof {
  const bestCase = ask([])
  if (bestCase.unschedulable === 0) return { bestCase, proved: false, doubts: [] }
  const cures = (some: readonly Doubt[]): boolean => {
    if (distrusts(some, ['Node']) || some.some(({ curesAll }) => curesAll)) return true
    const { unschedulable, bound } = ask(some)
    return unschedulable === 0 || (bound.count > 0 && some.some(({ onePodIsEnough }) => onePodIsEnough))
  }
  const isSettled = context.assumesUnchanged === true || writtenTemplate(pod.template) !== undefined
  const open = doubtsAbout(pod, context).filter(({ mutator }) => !isSettled || !mutator?.dryRunShows)
  const doubts = curingDoubts(open, cures)
  return { bestCase, proved: doubts.length === 0, doubts }
}

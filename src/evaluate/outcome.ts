// The verdict on one pod set.
import { isDeepStrictEqual } from 'node:util'
import { bestCaseOf, type BestCase } from '../best-case/best-case.js'
import type { Doubt } from '../best-case/doubt.js'
import { prove } from '../best-case/doubts.js'
import { incompleteViewDoubts } from '../best-case/doubts/incomplete-view.js'
import { dryRunShowsRealPod } from '../best-case/doubts/mutators.js'
import { supplyOf } from '../best-case/providers.js'
import { assumingClasses } from '../best-case/providers/declared-only.js'
import { withFargate } from '../best-case/providers/fargate-daemons.js'
import type { Cluster } from '../cluster/cluster.js'
import { selectionOf } from '../cluster/pod-info.js'
import { place, type Placement } from '../scheduler/placement.js'
import { podSetOf, replicasOf, type PodSet } from '../scheduler/pod-set.js'
import { currentView, type EvaluationContext } from '../scheduler/view.js'
import type { ClaimUse } from '../workload/claims.js'
import { dryRunTemplate } from '../workload/dry-run-template.js'
import { whyNotSimulated, type NotSimulated } from '../workload/not-simulated.js'
import { isCreated, podOf, type Pod } from '../workload/pod.js'
import { surgeOf } from '../workload/rollout.js'
import type { PodSetTemplate } from '../workload/workload.js'
import { claimWithoutDriver, classNotes } from './claims.js'
import { placeOnPools, podSetOnPools } from './declared-only.js'
import type { Note } from './notes.js'
import { withGang } from './gang.js'
import { fitsWithRelease } from './partners.js'
import { nextRollout } from './rollout.js'

export type Verdict = 'fits' | 'waits' | 'stuck' | 'unknown'

/** The verdict, and what it is based on. */
export type Outcome =
  | { verdict: 'fits'; basis: 'placed' }
  | { verdict: 'fits'; basis: 'idle' | 'next-rollout'; bestCase: BestCase }
  | { verdict: 'waits'; basis: 'no-nodes' }
  | { verdict: 'waits'; basis: 'no-driver'; use: ClaimUse; notes: Note[] }
  | { verdict: 'waits'; basis: 'possible'; bestCase: BestCase }
  | { verdict: 'stuck'; basis: 'impossible' | 'rollout'; bestCase: BestCase }
  | { verdict: 'unknown'; basis: 'not-simulated'; reason: NotSimulated }
  | { verdict: 'unknown'; basis: 'refused'; refusal: string }
  | { verdict: 'unknown'; basis: 'doubt'; doubts: Doubt[]; bestCase?: BestCase }

export interface PodSetEvaluation {
  /** The pod as its template gives it, before a DaemonSet ties it to a node. */
  pod: Pod
  podSet: PodSet
  now: Placement
  outcome: Outcome
  /** It is stuck, but the change in question adds no stuck pods. */
  noWorse?: boolean
  /** The pods that must start together, if too few of them have a node now. The outcome is then theirs. */
  gang?: PodSet
}

const unplaced: Placement = { placed: 0, bySlot: () => new Map(), diagnosis: undefined, hasSpare: () => false }
const placed: Outcome = { verdict: 'fits', basis: 'placed' }

export const stuckCount = ({ outcome }: PodSetEvaluation): number =>
  outcome.verdict === 'stuck' ? outcome.bestCase.unschedulable : 0

const isEmptyCluster = (cluster: Cluster): boolean => cluster.nodes.size === 0 && supplyOf(cluster).pools.length === 0

function whenIdle(pod: Pod, context: EvaluationContext): Outcome {
  if (pod.workload.idle === 'finished' || isEmptyCluster(context.cluster)) return placed
  const one = replicasOf(pod, context, 1)
  const { bestCase, proved } = prove(pod, context, (doubts) => bestCaseOf(one, context, { doubts }))
  return proved ? { verdict: 'fits', basis: 'idle', bestCase } : placed
}

function whenPlaced(podSet: PodSet, now: Placement, context: EvaluationContext): Outcome {
  const use = claimWithoutDriver(podSet, context)
  if (use) return { verdict: 'waits', basis: 'no-driver', use, notes: classNotes(use, context.cluster) }
  if (!surgeOf(podSet.pod.workload) || now.hasSpare()) return placed
  const { bestCase, proved } = prove(podSet.pod, context, (doubts) => nextRollout(podSet, context, doubts))
  return proved ? { verdict: 'fits', basis: 'next-rollout', bestCase } : placed
}

function whenPending(podSet: PodSet, context: EvaluationContext): Outcome {
  const aboutNodes = incompleteViewDoubts(context.cluster).filter(({ name }) => name === 'Node')
  if (aboutNodes.length > 0) return { verdict: 'unknown', basis: 'doubt', doubts: aboutNodes }
  const { bestCase, proved, doubts } = prove(podSet.pod, context, (some) =>
    bestCaseOf(podSet, context, { doubts: some }),
  )
  if (doubts.length > 0) return { verdict: 'unknown', basis: 'doubt', doubts, bestCase }
  if (isEmptyCluster(context.cluster)) return { verdict: 'waits', basis: 'no-nodes' }
  if (proved) return { verdict: 'stuck', basis: 'impossible', bestCase }
  return fitsWithRelease(podSet, context) ? placed : { verdict: 'waits', basis: 'possible', bestCase }
}

function outcomeOf(pod: Pod, podSet: PodSet, now: Placement, context: EvaluationContext): Outcome {
  const reason = whyNotSimulated(pod.template)
  if (reason) return { verdict: 'unknown', basis: 'not-simulated', reason }
  if (podSet.wanted === 0) return whenIdle(pod, context)
  if (pod.refusal) return { verdict: 'unknown', basis: 'refused', refusal: pod.refusal }
  return now.placed === podSet.wanted ? whenPlaced(podSet, now, context) : whenPending(podSet, context)
}

function evaluatePods(pod: Pod, podSet: PodSet, context: EvaluationContext): PodSetEvaluation {
  const now = isCreated(pod) ? place(podSet, withFargate(currentView(podSet.pod, context), podSet.pod)) : unplaced
  const evaluation = { pod, podSet, now, outcome: outcomeOf(pod, podSet, now, context) }
  return withGang(evaluation, context, (gang) => whenPending(gang, context))
}

function evaluateOnPools(pod: Pod, context: EvaluationContext): PodSetEvaluation {
  const podSet = podSetOnPools(pod, context)
  const now = isCreated(pod) ? placeOnPools(podSet, context) : unplaced
  return { pod, podSet, now, outcome: outcomeOf(pod, podSet, now, context) }
}

/**
 * A mutator can give each ordinal or node its own zone or size. So if it changed those in the one pod that was asked
 * about, that pod does not show how many of the others fit.
 */
function mayMiscount(mutated: PodSetEvaluation, written: Pod): boolean {
  const { pod, wanted } = mutated.podSet
  const stuck = stuckCount(mutated)
  const podsDiffer = pod.targets !== undefined || pod.varying.some((key) => key in pod.labels)
  const needsOf = ({ nodeSelector, nodeAffinity, requests }: Pod): unknown[] => [
    selectionOf(nodeSelector, nodeAffinity),
    requests,
  ]
  return podsDiffer && stuck > 0 && stuck < wanted && !isDeepStrictEqual(needsOf(mutated.pod), needsOf(written))
}

/** Undefined if the dry run settles nothing. `podSet` is as the manifest gives it. */
function evaluateDryRun(written: Pod, podSet: PodSet, context: EvaluationContext): PodSetEvaluation | undefined {
  const dryRun = context.dryRuns?.get(written.template.spec)
  const template = dryRun && dryRunShowsRealPod(written, context) && dryRunTemplate(written.template, dryRun)
  if (!template) return undefined
  const pod = podOf(template, context.cluster)
  // A DaemonSet's controller picks the nodes before admission sees any pod.
  const { targets, nodeAffinity } = podSet.pod
  const replicas = replicasOf(targets ? { ...pod, targets, nodeAffinity } : pod, context, podSet.wanted)
  const evaluation = evaluatePods(pod, replicas, context)
  return mayMiscount(evaluation, written) ? undefined : evaluation
}

export function evaluatePodSet(template: PodSetTemplate, context: EvaluationContext): PodSetEvaluation {
  const pod = assumingClasses(podOf(template, context.cluster), context.cluster)
  if (context.cluster.isDeclaredOnly) return evaluateOnPools(pod, context)
  const podSet = podSetOf(pod, context)
  return evaluateDryRun(pod, podSet, context) ?? evaluatePods(pod, podSet, context)
}

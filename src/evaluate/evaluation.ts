import type { Doubt } from '../best-case/doubt.js'
import type { Diagnosis } from '../scheduler/message.js'
import type { EvaluationContext } from '../scheduler/view.js'
import type { Workload } from '../workload/workload.js'
import { finding, type Finding, type Rule } from './finding.js'
import type { Impact } from './impact.js'
import { evaluatePodSet, type PodSetEvaluation, type Verdict } from './outcome.js'
import { outcomeFindings } from './outcome-findings.js'
import { withQuotas } from './quota/quotas.js'
import { addsStuckPods, contentionIn, withJointOutcomes } from './release/pod-sets.js'
import { evictionLoop } from './rules/eviction-loop.js'
import { missingCpuUnit } from './rules/missing-cpu-unit.js'
import { multiAttach } from './rules/multi-attach.js'
import { conflictingNamespaceSelector } from './rules/namespace-selector.js'
import { operatingSystem } from './rules/operating-system.js'
import { resourceClaims, undecidedBy } from './rules/resource-claims.js'
import { wrongUnit } from './rules/wrong-unit.js'

/** The facts about a workload that every output gives. */
export interface Summary {
  workload: Workload
  verdict: Verdict
  replicas?: { wanted: number; placeable: number }
  /** For the first pod that has no node now. */
  diagnosis?: Diagnosis
  /** The doubts that turned `stuck` into `unknown`. */
  doubts: readonly Doubt[]
  /** For a stored workload: how many of its pods have a node, and how many have none. */
  pods?: { running: number; pending: number }
  impact?: Impact
}

/** The verdict and the finding codes are final here. No later step changes them. */
export interface Evaluation {
  summary: Summary
  findings: Finding[]
  podSets: readonly PodSetEvaluation[]
  context: EvaluationContext
  /** For an update, the workload as it was. */
  stored?: Workload
}

const worstFirst: Verdict[] = ['stuck', 'unknown', 'waits']

export const worstOf = (verdicts: ReadonlySet<Verdict>): Verdict =>
  worstFirst.find((each) => verdicts.has(each)) ?? 'fits'

export const verdictOf = (podSets: readonly PodSetEvaluation[]): Verdict =>
  worstFirst.find((verdict) =>
    podSets.some((each) => (undecidedBy(each) ? 'unknown' : each.outcome.verdict) === verdict),
  ) ?? 'fits'

/** Each rule finds one mistake that the verdict alone would miss. */
const rules: Rule[] = [
  resourceClaims,
  operatingSystem,
  wrongUnit,
  multiAttach,
  evictionLoop,
  conflictingNamespaceSelector,
]

/** A doubt about nodes of a size that nobody meant would only distract from the mistake. */
function mainFindings(each: PodSetEvaluation, context: EvaluationContext, stored: Workload | undefined): Finding[] {
  const mistakes = missingCpuUnit(each, context, stored)
  if (mistakes.length === 0) return outcomeFindings(each)
  return each.outcome.basis === 'doubt' || each.outcome.basis === 'possible'
    ? mistakes.map((mistake) => ({ ...mistake, replaces: outcomeFindings(each) }))
    : [...outcomeFindings(each), ...mistakes]
}

/** For an update, `stored` is the workload as it was. */
export function evaluationOf(
  workload: Workload,
  podSets: PodSetEvaluation[],
  context: EvaluationContext,
  stored?: Workload,
): Evaluation {
  const findings: Finding[] = []
  const doubts: Doubt[] = []
  const replicas = { wanted: 0, placeable: 0 }
  for (const each of podSets) {
    replicas.wanted += each.podSet.wanted
    replicas.placeable += each.now.placed
    if (each.outcome.basis === 'doubt') doubts.push(...each.outcome.doubts)
    const own = mainFindings(each.gang ? { ...each, podSet: each.gang } : each, context, stored)
    if (own[0]) own[0].diagnosis = each.now.diagnosis
    if (each.gang) own[0]?.notes.unshift({ type: 'gang', minCount: each.gang.wanted })
    for (const rule of rules) own.push(...rule(each, context))
    const contention = stored && contentionIn(each)
    const noWorse = contention ? !addsStuckPods(contention, stored, evaluatePodSets(stored, context)) : each.noWorse
    for (const finding of own) findings.push(noWorse ? { ...finding, noWorse: true } : finding)
  }
  const diagnosis = podSets.find(({ now }) => now.diagnosis)?.now.diagnosis
  let verdict = verdictOf(podSets)
  const error = verdict === 'stuck' ? undefined : workload.definition.unread?.(workload.object)
  if (error) {
    verdict = 'unknown'
    findings.push(finding('unreadable-workload', [error.path], [{ type: 'field', error }]))
  }
  return { summary: { workload, verdict, replicas, diagnosis, doubts }, findings, podSets, context, stored }
}

export const evaluatePodSets = ({ templates }: Workload, context: EvaluationContext): PodSetEvaluation[] =>
  withJointOutcomes(
    templates.map((template) => evaluatePodSet(template, context)),
    context,
  )

/** Expects a workload with no shape errors. Throws `OverBudget` if the budget runs out. `stored` is the same workload in the cluster. */
export const evaluateCreate = (workload: Workload, context: EvaluationContext, stored?: Workload): Evaluation =>
  withQuotas(evaluationOf(workload, evaluatePodSets(workload, context), context), context, { stored })

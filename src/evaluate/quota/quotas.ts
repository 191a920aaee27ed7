// A quota may change in the same commit as the workload, so it gives warnings, and never the verdict `stuck`.
import type { Code } from '../../config/codes.js'
import type { EvaluationContext } from '../../scheduler/view.js'
import type { Workload } from '../../workload/workload.js'
import { worstOf, type Evaluation } from '../evaluation.js'
import type { Finding } from '../finding.js'
import type { Verdict } from '../outcome.js'
import { accountOf } from './account.js'
import { isCharged, needsOf } from './needs.js'
import { requirementFinding } from './requirements.js'
import { exceededFinding, surgeFinding } from './room.js'

interface Options {
  /** The workload as the cluster holds it. */
  stored?: Workload
  /** Whether the change in question surely starts a rollout. */
  startsRollout?: boolean
}

export const isQuotaCode = (code: Code): boolean => code.includes('quota')

function quotaFindings(
  { summary: { workload }, podSets }: Evaluation,
  context: EvaluationContext,
  options: Options,
): Finding[] {
  const account = accountOf(workload.namespace, context)
  if (!account) return []
  if (options.stored) account.remember(options.stored)
  const charged = podSets.map(({ podSet }) => podSet).filter(isCharged)
  const needs = charged.flatMap((podSet) => needsOf(podSet, account, context))
  context.budget((needs.length * account.resources.length) >> 2)
  const given = { workload, needs, account, context }
  const found = [
    ...charged.flatMap(({ pod }) => requirementFinding(pod, account.quotas, context, options.stored) ?? []),
    ...[exceededFinding(given) ?? []].flat(),
  ]
  return found.length > 0 ? found : [surgeFinding(given, options.startsRollout === true) ?? []].flat()
}

function verdictFor({ code, notes }: Finding): Verdict {
  if (code === 'next-rollout-over-quota') return 'fits'
  return notes.some(({ type }) => type === 'quota-mutator') ? 'unknown' : 'waits'
}

/** Adds what the ResourceQuotas of the workload's namespace say. */
export function withQuotas(evaluation: Evaluation, context: EvaluationContext, options: Options = {}): Evaluation {
  const found = quotaFindings(evaluation, context, options)
  if (found.length === 0) return evaluation
  const { summary, findings } = evaluation
  const verdict = worstOf(new Set([summary.verdict, ...found.map(verdictFor)]))
  return { ...evaluation, summary: { ...summary, verdict }, findings: [...findings, ...found] }
}

// A stored workload's template may fit while the cluster shows that its pods do not run.
import type { EvaluationContext } from '../scheduler/view.js'
import type { StoredWorkload } from '../workload/inventory.js'
import { worstOf, type Evaluation } from './evaluation.js'
import { finding, type Finding } from './finding.js'
import { hasReason, missingPodNotes } from './observed/controllers.js'
import { worstPendingPod } from './observed/pending.js'
import { stalledFinding } from './observed/stalled.js'
import { isQuotaCode, withQuotas } from './quota/quotas.js'
import { evaluateStored } from './stored.js'

function withFinding(evaluation: Evaluation, added: Finding): Evaluation {
  const { summary, findings } = evaluation
  const verdict = worstOf(new Set([summary.verdict, 'waits']))
  return { ...evaluation, summary: { ...summary, verdict }, findings: [...findings, added] }
}

/** A real pod settles every doubt about admission, so one that is stuck overrules the template. */
function withPendingPods(evaluation: Evaluation, stored: StoredWorkload, context: EvaluationContext): Evaluation {
  const { summary, findings } = evaluation
  const pod = summary.verdict === 'stuck' ? undefined : worstPendingPod(stored, context)
  if (!pod || (summary.verdict !== 'fits' && pod.summary.verdict !== 'stuck')) return evaluation
  const { verdict, diagnosis, doubts } = pod.summary
  const kept = summary.verdict === 'fits' ? findings : []
  const added = pod.findings.filter(({ code }) => !kept.some((each) => each.code === code))
  return { ...evaluation, summary: { ...summary, verdict, diagnosis, doubts }, findings: [...added, ...kept] }
}

function withMissingPods(evaluation: Evaluation, stored: StoredWorkload, { cluster }: EvaluationContext): Evaluation {
  const { summary, findings } = evaluation
  const notes = missingPodNotes(stored, summary.replicas?.wanted ?? 0, cluster)
  // Without a reason, the missing pods add nothing to a finding that already says why the workload does not run.
  if (notes.length === 0 || (!hasReason(notes) && summary.verdict !== 'fits')) return evaluation
  const isQuota = notes.some((note) => note.type === 'controller-says' && /(exceeded|failed) quota/.test(note.message))
  const predicted = isQuota ? findings.find(({ code }) => isQuotaCode(code)) : undefined
  const rest = { ...evaluation, findings: findings.filter((each) => each !== predicted) }
  if (!predicted || predicted.code === 'next-rollout-over-quota')
    return withFinding(rest, finding('pods-not-created', [], notes))
  return withFinding(rest, { ...predicted, notes: [...notes, ...predicted.notes] })
}

/** Adds what the cluster shows to the evaluation of a stored workload's template. */
export function withObservations(template: Evaluation, stored: StoredWorkload): Evaluation {
  const { context } = template
  const charged = withQuotas(withPendingPods(template, stored, context), context, { stored: stored.workload })
  const evaluation = withMissingPods(charged, stored, context)
  const stalled = evaluation.summary.verdict === 'fits' ? stalledFinding(stored) : undefined
  return stalled ? withFinding(evaluation, stalled) : evaluation
}

/** Never `fits` while a pod is Pending or missing, or a rollout is held up. */
export const evaluateObserved = (stored: StoredWorkload, context: EvaluationContext): Evaluation =>
  withObservations(evaluateStored(stored, context), stored)

// Applying a manifest is a create or an update, depending on what the cluster holds.
import type { DoubtKind } from '../best-case/doubt.js'
import { set } from '../kube/edits.js'
import { valueAt } from '../kube/schema-errors.js'
import type { EvaluationContext } from '../scheduler/view.js'
import { statesCount, type AppliedWorkload, type AppliedWorkloads } from '../workload/applied.js'
import { editedWorkload, type Workload } from '../workload/workload.js'
import { templateChangeOf } from './applied-change.js'
import { evaluateCreate, type Evaluation } from './evaluation.js'
import type { PodSetEvaluation } from './outcome.js'
import { evaluateUpdate, type UpdateOptions } from './update.js'

const resetsCount: DoubtKind = {
  source: 'replicas',
  code: 'unknown-replicas',
  namedByManifest: true,
  words: (name) => [
    `the manifest of ${name} states no count, so it keeps the stored one unless the manifest that was applied last stated one`,
    'state the count in the manifest, unless an autoscaler sets it',
  ],
}

/**
 * A manifest that states no count keeps the stored one, which an autoscaler may have set. But Helm and `kubectl apply`
 * remove a count that the earlier manifest stated, and only `kubectl apply` records that manifest in the object.
 */
function withStoredCounts(workload: Workload, { stored, lastApplied }: AppliedWorkload): Workload {
  const edits = workload.templates.flatMap((after) => {
    const index = stored.templates.findIndex(({ name }) => name === after.name)
    const before = stored.templates[index]
    if (!after.countPath || !before?.countPath || statesCount(after) || lastApplied[index]?.statesCount) return []
    return statesCount(before) ? set(after.countPath, valueAt(stored.object, before.countPath)) : []
  })
  return edits.length > 0 ? editedWorkload(workload, edits) : workload
}

const fails = ({ outcome, noWorse }: PodSetEvaluation): boolean => outcome.verdict === 'stuck' && !noWorse

/** Gives admission's answer if the manifest changes a stored template. Otherwise the workload is judged as a new one. */
export function evaluateApply(workload: Workload, context: EvaluationContext, applied?: AppliedWorkloads): Evaluation {
  const found = applied?.find(workload)
  if (!found) return evaluateCreate(workload, context)
  const { stored, lastApplied } = found
  const changes = new Map(workload.templates.map((each) => [each.name, templateChangeOf(each, found, context)]))
  const all = [...changes.values()]
  const resumes = stored.idle === 'paused' && workload.idle === undefined
  if (all.every((each) => each === 'none') && !resumes) return evaluateCreate(workload, context, stored)
  const options: UpdateOptions = {
    isChanged: (_, after) => changes.get(after.name) !== 'none',
    isSure: resumes || all.includes('sure'),
  }
  const kept = withStoredCounts(workload, found)
  const evaluation = evaluateUpdate(stored, kept, context, options)
  const isCountSure = kept === workload || lastApplied.length > 0
  if (isCountSure || !evaluation.podSets.some(fails)) return evaluation
  if (evaluateUpdate(stored, workload, context, options).podSets.some(fails)) return evaluation
  const doubts = [{ kind: resetsCount, name: `${workload.kind} ${workload.name}` }]
  const revise = (each: PodSetEvaluation): PodSetEvaluation => {
    const bestCase = each.outcome.basis === 'impossible' ? each.outcome.bestCase : undefined
    return fails(each) ? { ...each, outcome: { verdict: 'unknown', basis: 'doubt', doubts, bestCase } } : each
  }
  return evaluateUpdate(stored, kept, context, { ...options, revise })
}

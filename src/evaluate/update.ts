// An update is denied only if it would make new stuck pods.
import { bestCaseOf } from '../best-case/best-case.js'
import type { Doubt } from '../best-case/doubt.js'
import { prove } from '../best-case/doubts.js'
import type { UpdateContext } from '../best-case/doubts/mutators/running-pods.js'
import { fargateTargets } from '../best-case/providers/fargate-daemons.js'
import { size, without } from '../cluster/node-set.js'
import { selectionOf, type ExistingPods } from '../cluster/pod-info.js'
import { templateText } from '../cluster/spec-text.js'
import { isRecord, type PodSpec } from '../kube/objects.js'
import { podSetOf, replicasOf, type PodSet } from '../scheduler/pod-set.js'
import { ownPods, type EvaluationContext } from '../scheduler/view.js'
import { podOf, writtenTemplate, type Pod } from '../workload/pod.js'
import { rolloutState } from '../workload/rollout.js'
import type { PodSetTemplate, Workload } from '../workload/workload.js'
import { mayBeMutated } from './applied-change.js'
import { evaluatePodSets, evaluationOf, type Evaluation } from './evaluation.js'
import { evaluatePodSet, stuckCount, type PodSetEvaluation } from './outcome.js'
import { withQuotas } from './quota/quotas.js'
import { evaluateRollout, runningCount, runningPod } from './rollout.js'

/** How one pod set differs from the stored one. */
interface Change {
  before: PodSetTemplate
  templateChanged: boolean
  /** The template is unchanged, but a lower partition or the end of `OnDelete` lets it replace more pods. */
  resumesRollout: boolean
  /** `paused` or `suspend` was cleared, or the count raised from zero. */
  starts: boolean
}

/** On a template of 3 MiB, Node.js's own deep comparison takes longer than a whole review may. A null field is absent. */
function isSame(a: unknown, b: unknown): boolean {
  if (Array.isArray(a) && Array.isArray(b))
    return a.length === b.length && a.every((item, index) => isSame(item, b[index]))
  if (!isRecord(a) || !isRecord(b)) return a === b
  for (const key in a) if (!isSame(a[key], b[key])) return false
  for (const key in b) if (b[key] !== undefined && !Object.hasOwn(a, key)) return false
  return true
}

/** How many of the existing replicas a rollout leaves as they are. */
const keptCount = ({ onDelete, partition = 0 }: PodSetTemplate): number => (onDelete ? Infinity : partition)

type Comparison = (before: PodSetTemplate, after: PodSetTemplate) => boolean

/** This holds only if the API server has given both templates their defaults. */
const differs: Comparison = (before, after) => !isSame(before.source, after.source)

/** Undefined for a pod set that the stored workload does not have. */
function changeOf(stored: Workload, after: PodSetTemplate, isChanged = differs): Change | undefined {
  const before = stored.templates.find(({ name }) => name === after.name)
  if (!before) return undefined
  const starts = stored.idle !== undefined && after.workload.idle === undefined
  const templateChanged = isChanged(before, after)
  const followsCount = after.partitionIsShare === true && after.count < before.count
  const resumesRollout =
    !templateChanged && !followsCount && keptCount(after) < keptCount(before) && rolloutState(stored) === 'under-way'
  return { before, templateChanged, resumesRollout, starts }
}

/** False for scaling down, and for a change to the object's labels or finalizers. */
export const mayMakePods = (stored: Workload, workload: Workload): boolean =>
  workload.templates.some((after) => {
    const change = changeOf(stored, after)
    return (
      !change || change.templateChanged || change.resumesRollout || change.starts || after.count > change.before.count
    )
  })

/** Running pods stay where they are, even on a node that would not take them today. Only the added pods need a node. */
function addedPodsAreStuck(pod: Pod, context: EvaluationContext): boolean {
  const running = runningCount(pod, context)
  const { count } = pod.template
  if (running === 0 || running >= count) return running === 0
  const added = replicasOf(runningPod(pod, context), context, count, running)
  return prove(added.pod, context, (doubts) => bestCaseOf(added, context, { doubts, keepsOwnPods: true })).proved
}

/** Whether the template that these pods were made from is known, and has a toleration that the new one lacks. */
function dropsToleration(pods: ExistingPods, { template, workload }: Pod, context: EvaluationContext): boolean {
  // An operator, or admission of a manifest that has not passed it yet, may put the toleration back.
  if (workload.definition.custom || (!workload.admitted && mayBeMutated(template, context)('/spec/tolerations/')))
    return false
  const tolerationsIn = (text: string): string[] =>
    ((JSON.parse(text) as PodSpec).tolerations ?? []).map(({ key = '', operator, value = '', effect = '' }) =>
      [key, operator || 'Equal', value, effect].join(),
    )
  const revision = context.cluster.templates.of(pods)
  const stated = templateText(template.spec)
  if (revision === undefined || stated === undefined) return false
  const kept = new Set(tolerationsIn(stated))
  return tolerationsIn(revision).some((each) => !kept.has(each))
}

/**
 * Going back to a revision whose pods still run keeps those pods, even if they could not be placed today. podfit cannot
 * compute the revision's hash, so it recognises the pods by their selectors and requests. A pod's own tolerations may come
 * from admission, so only those of its revision's template can show that the update is no rollback.
 */
function isRollback(pod: Pod, stored: Workload, context: EvaluationContext): boolean {
  const selection = selectionOf(pod.nodeSelector, pod.nodeAffinity)
  const isLike = (group: ExistingPods): boolean =>
    !group.terminating &&
    !group.nominated &&
    group.selection === selection &&
    [...pod.requests].every(([name, amount]) => amount <= (group.requests.get(name) ?? 0)) &&
    !dropsToleration(group, pod, context)
  return ['under-way', 'not-started'].includes(rolloutState(stored)) && ownPods(pod, context.cluster).some(isLike)
}

/** The pods that get the new template, where the update strategy leaves some out. */
function podsMade({ pod }: PodSet, before: PodSetTemplate, context: EvaluationContext): PodSet {
  const { count, onDelete, partition = 0 } = pod.template
  if (pod.targets && onDelete) {
    const targets = without(pod.targets, podSetOf(podOf(before, context.cluster), context).pod.targets ?? [])
    return replicasOf({ ...pod, targets }, context, size(targets))
  }
  if (pod.targets) return replicasOf(pod, context, size(pod.targets))
  return replicasOf(pod, context, count, Math.min(count, onDelete ? before.count : partition))
}

/** Whether the update strategy keeps the template from some replicas. */
function isStaged(
  { onDelete, partition }: PodSetTemplate,
  { before, templateChanged, resumesRollout }: Change,
): boolean {
  if (resumesRollout || (templateChanged && onDelete)) return true
  // Replicas that are added below the partition get the earlier template, unless every pod has this one already.
  return Boolean(partition) && (templateChanged || rolloutState(before.workload) !== 'complete')
}

const makesNoPod = ({ podSet }: PodSetEvaluation, change: Change, context: EvaluationContext): boolean =>
  isStaged(podSet.pod.template, change) && podsMade(podSet, change.before, context).wanted === 0

function isWorse(after: PodSetEvaluation, change: Change, context: EvaluationContext): boolean {
  const { before, templateChanged, resumesRollout, starts } = change
  const { pod, wanted } = after.podSet
  if ((templateChanged || resumesRollout) && isRollback(pod, before.workload, context)) return false
  if (isStaged(pod.template, change)) {
    const made = podsMade(after.podSet, before, context)
    const { proved } = prove(made.pod, context, (doubts) => bestCaseOf(made, context, { doubts }))
    if (!proved || resumesRollout) return proved
  }
  // A DaemonSet that targets only Fargate nodes has no running pod to lose, so only more Pending pods are worse.
  if (templateChanged && stuckCount(after) >= wanted && size(fargateTargets(pod, context.cluster)) < wanted) return true
  // Resuming a Deployment whose pods all have its template starts no pod.
  if (starts) return rolloutState(before.workload) !== 'complete' || templateChanged || wanted > before.count
  if (stuckCount(after) <= stuckCount(evaluatePodSet(before, context))) return false
  return templateChanged || addedPodsAreStuck(after.pod, context)
}

/**
 * A doubt may give only some of the pods a node. The workload is then still stuck, but a new template may be no worse
 * than the stored one.
 */
function doubtsThatExcuse({ podSet }: PodSetEvaluation, change: Change, context: EvaluationContext): Doubt[] {
  if (!change.templateChanged || change.starts || podSet.wanted === 1) return []
  const before = evaluatePodSet(change.before, context).podSet
  return prove(podSet.pod, context, (doubts) => {
    const bestCase = bestCaseOf(podSet, context, { doubts })
    const { unschedulable } = bestCase
    const isNoWorse =
      unschedulable < podSet.wanted && unschedulable <= bestCaseOf(before, context, { doubts }).unschedulable
    return { ...bestCase, unschedulable: isNoWorse ? 0 : unschedulable }
  }).doubts
}

function evaluateStuck(after: PodSetEvaluation, change: Change, context: EvaluationContext): PodSetEvaluation {
  if (!isWorse(after, change, context)) return { ...after, noWorse: true }
  const doubts = doubtsThatExcuse(after, change, context)
  return doubts.length > 0 ? { ...after, outcome: { verdict: 'unknown', basis: 'doubt', doubts } } : after
}

/** Only a rollout that follows a complete one can be predicted. This is also what allows a rollback. */
function startsRollout({ pod, podSet }: PodSetEvaluation, change: Change, context: EvaluationContext): boolean {
  const { before, templateChanged, starts } = change
  const state = rolloutState(before.workload)
  const rolls = state === 'complete' ? templateChanged : state === 'not-started' && (templateChanged || starts)
  // With a lower count, some old pods go first, and nobody can say which.
  return (
    rolls && pod.template.count >= before.count && runningCount(pod, context) <= Math.max(before.count, podSet.wanted)
  )
}

export interface UpdateOptions {
  isChanged?: Comparison
  /** False if admission may undo the change, so that no rollout may start at all. */
  isSure?: boolean
  /** Applied to the evaluation of each pod set. */
  revise?: (evaluation: PodSetEvaluation) => PodSetEvaluation
}

export function evaluateUpdate(
  stored: Workload,
  workload: Workload,
  base: EvaluationContext,
  { isChanged, isSure = true, revise = (each) => each }: UpdateOptions = {},
): Evaluation {
  const context: UpdateContext = { ...base, stored }
  let rolls = false
  const podSets = evaluatePodSets(workload, context).map((after) => {
    const change = changeOf(stored, writtenTemplate(after.pod.template) ?? after.pod.template, isChanged)
    if (!change || after.podSet.wanted === 0) return after
    if (after.outcome.verdict === 'stuck') return evaluateStuck(after, change, context)
    if (after.outcome.verdict !== 'fits' && makesNoPod(after, change, context)) return { ...after, noWorse: true }
    if (after.outcome.verdict === 'unknown') return after
    if (!isSure || !startsRollout(after, change, context)) return after
    rolls = true
    return evaluateRollout(after, context)
  })
  const evaluation = evaluationOf(workload, podSets.map(revise), context, stored)
  return withQuotas(evaluation, base, { stored, startsRollout: rolls })
}

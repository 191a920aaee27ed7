// What podfit can say for certain about one unschedulable pod.
import type { Cluster } from '../../cluster/cluster.js'
import { codes, type Code } from '../../config/codes.js'
import type { Finding } from '../../evaluate/finding.js'
import { evaluatePending, somePodsMayRun } from '../../evaluate/pending.js'
import { explain } from '../../explain/explain.js'
import { budgetOf, OverBudget } from '../../kube/budget.js'
import type { KubeObject, PodObject } from '../../kube/objects.js'
import { valueAt } from '../../kube/schema-errors.js'
import { unschedulableCondition } from '../../kube/unschedulable.js'
import { decide } from '../../policy/decide.js'
import { ignoreReason } from '../../policy/exemptions.js'
import { eventMessage } from '../../report/event.js'
import { workloadsAmong } from '../../workload/owner-chain.js'
import type { Workload } from '../../workload/workload.js'
import { confirmDenial, withStale, type Confirmer } from '../confirm.js'
import { isDenial, type Judged, type ReviewOutcome } from '../evaluate-review.js'

export interface LastingCause {
  code: Code
  /** The code, and the fields at fault with their values. A changed field is a new cause. */
  cause: string
  message: string
  /** False if the workload is stuck, but this pod may be one of those that still get a node. */
  holdsForPod: boolean
}

export interface Judge {
  cluster: Cluster
  confirmer: Confirmer
  now: () => number
  /** Is told how long each evaluation kept reviews waiting. */
  took: (ms: number) => void
}

/** As many as a review has. */
const steps = 150_000
const confirmMs = 10_000
/** An autoscaler that can add a node of the size that `cpu: 500` asks for has done so after this time. */
const autoscalerMs = 10 * 60_000

/** A Deployment copies its annotations to its ReplicaSets, and never removes one there. */
const isIgnored = (workloads: readonly Workload[], code?: Code): boolean =>
  workloads.some(
    (each, index) =>
      ignoreReason(each, code) !== undefined &&
      !(each.kind === 'ReplicaSet' && workloads[index + 1]?.kind === 'Deployment'),
  )

function causesIn({ evaluation, decision }: Judged): LastingCause[] {
  // With its pods counted, a workload is worded as one that the cluster holds.
  const summary = { ...evaluation.summary, pods: { running: 0, pending: 1 } }
  const { context } = evaluation
  const holdsForPod = !somePodsMayRun(evaluation)
  const causeOf = ({ code, paths }: Pick<Finding, 'code' | 'paths'>): string =>
    JSON.stringify([code, ...paths.map((path) => [path, valueAt(summary.workload.object, path)])])
  return explain(evaluation, decision).findings.map((finding, index) => ({
    code: finding.code,
    // Another count of replicas is the same cause.
    cause: finding.code === 'too-many-replicas' ? finding.code : causeOf(decision.findings[index] ?? finding),
    message: eventMessage(finding, summary, context.cluster.config.details === 'always'),
    holdsForPod,
  }))
}

/** Judges the pod as a denial is judged: the objects that a cause rests on are confirmed first. Undefined if they are not. */
export async function lastingCauses(
  object: PodObject,
  owners: readonly KubeObject[],
  { cluster, confirmer, now, took }: Judge,
): Promise<LastingCause[] | undefined> {
  const workloads = workloadsAmong([object, ...owners], cluster.config)
  const [pod, ...above] = workloads
  if (!pod || isIgnored(workloads)) return []
  const waitedMs = now() - Date.parse(unschedulableCondition(object)?.lastTransitionTime ?? '')

  function timed<T>(work: () => T): T {
    const started = performance.now()
    try {
      return work()
    } finally {
      took(performance.now() - started)
    }
  }

  const judgeOn = (state: Cluster): ReviewOutcome => {
    const context = { cluster: state, budget: budgetOf(steps, () => false) }
    const evaluation = timed(() => evaluatePending(pod, above, context))
    // `rules` can turn a cause off. It cannot make a temporary cause last, or a lasting one end.
    const lasts = ({ code }: Finding): boolean =>
      codes[code].severity === 'error' &&
      cluster.config.rules[code] !== 'off' &&
      !isIgnored(workloads, code) &&
      (evaluation.summary.verdict === 'stuck' || (code === 'missing-cpu-unit' && waitedMs > autoscalerMs))
    const findings = evaluation.findings.filter(lasts)
    const decision = decide({ ...evaluation, findings }, { rules: {}, mode: 'enforce' })
    return { outcome: 'judged', evaluation, decision, mode: 'enforce' }
  }

  try {
    const review = judgeOn(withStale(cluster, []))
    if (!isDenial(review)) return []
    // Like an update, an owner's evaluation depends on its running pods.
    const isUpdate = review.evaluation.summary.workload.kind !== 'Pod'
    const final = await confirmDenial({ review, isUpdate, judgeOn }, cluster, confirmer, performance.now() + confirmMs)
    if (final.outcome !== 'judged') return undefined
    if (final.decision.fails) return timed(() => causesIn(final))
    return final.evaluation.summary.doubts.some(({ kind }) => kind.source === 'stale') ? undefined : []
  } catch (error) {
    if (error instanceof OverBudget) return []
    throw error
  }
}

// One review, from the request to the response.
import type { Doubt } from '../best-case/doubt.js'
import type { Cluster } from '../cluster/cluster.js'
import { explain, type Result } from '../explain/explain.js'
import { budgetOf } from '../kube/budget.js'
import type { KubeObject } from '../kube/objects.js'
import { valueAt } from '../kube/schema-errors.js'
import type { UserInfo } from '../live/access.js'
import type { Prober } from '../live/dry-run.js'
import type { Log } from '../live/watch-cluster.js'
import { isFailure } from '../policy/decide.js'
import { denialText, warningLines } from '../report/admission.js'
import { clip, plain } from '../report/plain.js'
import { confirmDenial, untilDeadline, withStale, type Confirmer } from './confirm.js'
import type { Deadlines } from './deadlines.js'
import { probesForReview } from './dry-run.js'
import { evaluateReview, isDenial, type Judged, type ReviewContext, type ReviewOutcome } from './evaluate-review.js'
import type { Metrics } from './metrics.js'
import type { NodeWarner } from './node-warnings.js'
import type { ReferenceReader } from './read-reference.js'
import type { AdmissionRequest, AdmissionResponse } from './review.js'
import { asScaleWarning, updateOf } from './scale.js'

export interface Admitter extends Pick<ReviewContext, 'cluster' | 'ownNamespace'> {
  log: Log
  metrics: Metrics
  /** Absent where `userInfo` cannot be trusted. */
  mayListNodes?: (user: UserInfo) => Promise<boolean>
  confirmer?: Confirmer
  /** Given with `dryRunPods`. */
  probe?: Prober
  /** Absent where `userInfo` cannot be trusted. */
  readReference?: ReferenceReader
  warnOfNode?: NodeWarner
  /** The most steps that one evaluation and its explanation may take. */
  steps?: number
}

/** A step takes about a microsecond. A plain Deployment takes about 100, and 4,000 replicas with anti-affinity 5,000. */
const defaultSteps = 150_000

const unjudgedBecause = {
  'over-budget': 'is too large or complex to judge',
  unconfirmed: 'may stay Pending, but the API server did not confirm that',
  malformed: 'could not be read',
  failed: 'was not judged, because of an internal error',
}

/** kubectl prints a warning only once in a run, so this one names its object. */
function unjudged({ kind, object, namespace, name }: AdmissionRequest, why: keyof typeof unjudgedBecause): string {
  const text = (value: unknown, most: number): string => (typeof value === 'string' ? clip(value, most) : '')
  const own = text(name || valueAt(object, ['metadata', 'name']) || valueAt(object, ['metadata', 'generateName']), 80)
  const title = `${text(kind?.kind ?? object?.kind, 30)} ${namespace ? `${clip(namespace, 40)}/` : ''}${own}`
  return plain(`podfit: ${title} ${unjudgedBecause[why]}; the verdict is unknown`)
}

const loggable = ({ kind, name }: Doubt): string => (kind.namedByManifest ? kind.source : `${kind.source} ${name}`)

/** Counts and logs the decision, and returns it as audit annotations. */
function record(
  request: AdmissionRequest,
  review: Judged,
  { log, metrics }: Admitter,
): Record<string, string> | undefined {
  const { summary } = review.evaluation
  const { action, fails, findings } = review.decision
  const { mode } = review
  const { workload, verdict } = summary
  const decision = action === 'deny' ? 'denied' : fails ? 'would-deny' : 'allowed'
  metrics.judged(summary, findings, decision)
  const reasons = review.decision.ignoredFindings?.map(({ code, reason }) => `${code}: ${reason}`).join('; ')
  const ignored = reasons === undefined ? undefined : { ignored: plain(clip(reasons, 512)) }
  if (findings.length === 0) return ignored && { verdict, decision, ...ignored }
  const codes = [...new Set(findings.map(({ code }) => code))].join(',')
  const doubts = summary.doubts.length > 0 ? summary.doubts.slice(0, 5).map(loggable) : undefined
  const { uid, dryRun } = request
  const namespace = clip(workload.namespace, 63)
  const name = clip(workload.name, 253)
  log.info({ uid, kind: workload.kind, namespace, name, dryRun, mode, verdict, decision, codes, doubts }, 'review')
  return { verdict, decision, codes, ...ignored }
}

function deliver(uid: string, { action, findings, summary }: Result, details: boolean): AdmissionResponse {
  const warned = action === 'deny' ? findings.filter((each) => !isFailure(each)) : findings
  const warnings = warned.length > 0 ? warningLines(warned, summary, details) : undefined
  if (action !== 'deny') return { uid, allowed: true, warnings }
  const errors = findings.filter((each) => isFailure(each))
  // With this reason kubectl prints the whole message.
  const status = { code: 403, reason: 'Forbidden', message: denialText(errors, summary, details) }
  return { uid, allowed: false, status, warnings }
}

type Answer = AdmissionResponse | Promise<AdmissionResponse>

function respond(request: AdmissionRequest, review: ReviewOutcome, admitter: Admitter, deadline: number): Answer {
  const { uid } = request
  if (review.outcome !== 'judged') {
    admitter.metrics.unjudged(review.outcome)
    if (review.outcome === 'ignored')
      return { uid, allowed: true, auditAnnotations: { ignored: plain(clip(review.reason, 512)) } }
    return review.outcome === 'exempt'
      ? { uid, allowed: true }
      : { uid, allowed: true, warnings: [unjudged(request, review.outcome)], auditAnnotations: { verdict: 'unknown' } }
  }
  const auditAnnotations = record(request, review, admitter)
  if (review.decision.action === 'allow') return { uid, allowed: true, auditAnnotations }
  const result = explain(review.evaluation, review.decision)
  const withDetails = (told: boolean): AdmissionResponse =>
    Object.assign(deliver(uid, result, told), { auditAnnotations })
  const mayBeTold = detailsFor(request, admitter)
  return typeof mayBeTold === 'boolean'
    ? withDetails(mayBeTold)
    : untilDeadline(mayBeTold, deadline, false).then(withDetails)
}

function detailsFor(
  { userInfo = {} }: AdmissionRequest,
  { cluster, mayListNodes }: Admitter,
): boolean | Promise<boolean> {
  const { details } = cluster.config
  return details === 'authorized' && mayListNodes ? mayListNodes(userInfo) : details === 'always'
}

type Judge = (cluster: Cluster, more?: Pick<ReviewContext, 'dryRuns' | 'assumesUnchanged'>) => ReviewOutcome

/** `adjust` is applied to each outcome before anything acts on it. */
type Judging = Admitter & { adjust?: (review: ReviewOutcome) => ReviewOutcome }

function judge(request: AdmissionRequest, admitter: Judging, deadlines: Deadlines, referenced?: KubeObject): Answer {
  const { confirmBy, answerBy } = deadlines
  const { cluster, ownNamespace, confirmer, probe, readReference, metrics, steps = defaultSteps } = admitter
  const judgeWritten: Judge = (state, more) => {
    const budget = budgetOf(steps, () => performance.now() > answerBy)
    const review = evaluateReview(request, { cluster: state, ownNamespace, referenced, budget, ...more })
    return admitter.adjust?.(review) ?? review
  }
  // A stale kind does not prevent a denial, because the kinds that a denial depends on are read again anyway.
  const assumed = (): Cluster => (confirmer ? withStale(cluster, []) : cluster)

  function conclude(review: ReviewOutcome, judgedOn: Cluster, judgeOn: Judge): Answer {
    if (!confirmer || !isDenial(review))
      return respond(request, judgedOn === cluster ? review : judgeOn(cluster), admitter, answerBy)
    // Starting this now lets it run beside the reads.
    void detailsFor(request, admitter)
    const denial = { review, isUpdate: request.operation === 'UPDATE', judgeOn }
    return confirmDenial(denial, cluster, confirmer, confirmBy).then((final) =>
      respond(request, final, admitter, answerBy),
    )
  }

  const first = assumed()
  const review = judgeWritten(first)
  // The read gets half of the time that is left. If it fails, the review goes on without a reader, and is unknown.
  if (review.unseen && readReference)
    return readReference(review.unseen, request, (performance.now() + confirmBy) / 2).then((found) =>
      judge(request, { ...admitter, readReference: undefined }, deadlines, found),
    )
  const probes = probe ? probesForReview(review, () => judgeWritten(first, { assumesUnchanged: true })) : []
  if (!probe || probes.length === 0) return conclude(review, first, judgeWritten)
  // The dry run gets half of the time that is left, since a denial has to be confirmed after it.
  return probe(probes, (performance.now() + confirmBy) / 2).then((result) => {
    metrics.probed(result.outcome)
    const dryRuns = result.outcome === 'returned' ? result.dryRuns : undefined
    const state = assumed()
    const judgeOn = (each: Cluster): ReviewOutcome => judgeWritten(each, { dryRuns })
    return conclude(judgeOn(state), state, judgeOn)
  })
}

/** It never denies, so nothing has to be confirmed. */
async function judgeScale(
  request: AdmissionRequest,
  admitter: Admitter,
  deadlines: Deadlines,
): Promise<AdmissionResponse> {
  const { readReference } = admitter
  const update =
    readReference && (await updateOf(request, readReference, (performance.now() + deadlines.confirmBy) / 2))
  if (!update) return respond(request, { outcome: 'exempt' }, admitter, deadlines.answerBy)
  return judge(update, { ...admitter, confirmer: undefined, probe: undefined, adjust: asScaleWarning }, deadlines)
}

async function judgeNode(
  request: AdmissionRequest,
  { warnOfNode, log }: Admitter,
  deadline: number,
): Promise<AdmissionResponse> {
  const { uid, dryRun, name = '' } = request
  const warnings = (await warnOfNode?.(request, deadline)) ?? []
  if (warnings.length === 0) return { uid, allowed: true }
  log.info({ uid, kind: 'Node', name: clip(name, 253), dryRun, decision: 'allowed' }, 'warned of a change to a node')
  return { uid, allowed: true, warnings }
}

function answer(request: AdmissionRequest, admitter: Admitter, deadlines: Deadlines): Answer {
  const { subResource, kind } = request
  if (subResource === 'scale') return judgeScale(request, admitter, deadlines)
  if (kind?.kind === 'Node' && !kind.group) return judgeNode(request, admitter, deadlines.answerBy)
  return judge(request, admitter, deadlines)
}

/** An error's message may quote the manifest, so only its kind and its stack's frames are logged. */
function failOpen(request: AdmissionRequest, error: unknown, { log, metrics }: Admitter): AdmissionResponse {
  const { uid } = request
  const { name, stack = '' } = error as Error
  const frames = stack.split('\n').filter((line) => /^ {4}at .*:\d+:\d+\)?$/.test(line))
  log.warn({ uid, error: name, frames: frames.slice(0, 5) }, 'review failed open')
  metrics.unjudged('failed')
  return { uid, allowed: true, warnings: [unjudged(request, 'failed')] }
}

/** Never throws and never rejects: any failure of podfit's own allows the request. */
export function admit(request: AdmissionRequest, admitter: Admitter, deadlines: Deadlines): Answer {
  try {
    const response = answer(request, admitter, deadlines)
    return response instanceof Promise
      ? response.catch((error: unknown) => failOpen(request, error, admitter))
      : response
  } catch (error) {
    return failOpen(request, error, admitter)
  }
}

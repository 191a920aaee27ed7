// A Scale holds only a count. With the workload that it belongs to, it is judged like any update of `replicas`.
import { codes } from '../config/codes.js'
import type { Finding } from '../evaluate/finding.js'
import { applyEdits, set } from '../kube/edits.js'
import type { KubeObject } from '../kube/objects.js'
import { valueAt } from '../kube/schema-errors.js'
import { actionOf } from '../policy/decide.js'
import type { ReviewOutcome } from './evaluate-review.js'
import type { ReferenceReader } from './read-reference.js'
import type { AdmissionRequest } from './review.js'

/** The API server leaves a count of zero out. */
function replicasIn(scale: KubeObject | null | undefined): number {
  const count = valueAt(scale, ['spec', 'replicas'])
  return Number.isSafeInteger(count) ? (count as number) : 0
}

/** The update that the request stands for. Undefined if it adds no replica, or if its workload cannot be read. */
export async function updateOf(
  request: AdmissionRequest,
  read: ReferenceReader,
  deadline: number,
): Promise<AdmissionRequest | undefined> {
  const { resource: { group = '', version = '', resource: plural = '' } = {}, name = '' } = request
  const before = replicasIn(request.oldObject)
  const after = replicasIn(request.object)
  if (request.operation !== 'UPDATE' || after <= before) return undefined
  const stored = await read({ group, version, plural, name }, request, deadline)
  const withCount = (replicas: number): KubeObject => applyEdits(stored ?? {}, [set(['spec', 'replicas'], replicas)])
  return (
    stored && {
      ...request,
      kind: undefined,
      subResource: undefined,
      object: withCount(after),
      oldObject: withCount(before),
    }
  )
}

/** Keeps the findings which say that added replicas are stuck, or would be but for a doubt. None of them fails. */
export function asScaleWarning(review: ReviewOutcome): ReviewOutcome {
  if (review.outcome !== 'judged') return review
  const isAboutAdded = ({ code, noWorse }: Finding): boolean =>
    !noWorse && (code === 'missing-cpu-unit' || ['stuck', 'unknown'].includes(codes[code].lead ?? ''))
  const findings = review.decision.findings.filter(isAboutAdded)
  const action = actionOf(findings.length, false, review.mode)
  return { ...review, decision: { ...review.decision, findings, fails: false, action } }
}

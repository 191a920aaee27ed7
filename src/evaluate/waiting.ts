import type { BestCase } from '../best-case/best-case.js'
import { intersects, isEmpty, type NodeSet } from '../cluster/node-set.js'
import type { Code } from '../config/codes.js'
import type { Cause } from '../scheduler/check.js'
import type { Diagnosis } from '../scheduler/message.js'
import { causeCodes, pathOf } from './causes.js'
import { finding, type Evidence, type Finding } from './finding.js'
import { countNote } from './notes.js'
import type { PodSetEvaluation } from './outcome.js'

const classFields = { RuntimeClass: 'runtimeClassName', PriorityClass: 'priorityClassName' }

const waitCode = (cause: Cause): Code =>
  cause.kind === 'podAffinity' && cause.partners === 0 ? 'missing-partner' : causeCodes[cause.kind].waits

/** These say where the pod belongs, as a selector does. */
const saysWhere = ({ kind }: Cause): boolean => kind === 'target' || kind === 'volume' || kind === 'podAffinity'

/** Of the nodes of the best case, those that its volumes and partners allow now. What is in the way there is the cause. */
export function nodesInQuestion(diagnosis: Diagnosis | undefined, { nodes }: BestCase): NodeSet {
  let among = nodes
  for (const check of diagnosis?.checks ?? []) {
    const left = saysWhere(check.cause) ? diagnosis?.passing(check, among) : undefined
    if (left && !isEmpty(left)) among = left
  }
  return among
}

/** What a pod with no node now is waiting for. */
export function waitingFindings({ podSet: { pod, wanted }, now }: PodSetEvaluation, bestCase: BestCase): Finding[] {
  const { specPath } = pod.template
  if (pod.missing.length > 0)
    return pod.missing.map(({ kind, name }) =>
      finding('missing-class', [[...specPath, classFields[kind]]], [], { type: 'missing-class', kind, name }),
    )
  const among = nodesInQuestion(now.diagnosis, bestCase)
  const failures = (now.diagnosis?.failures ?? []).filter(
    ({ check, nodes }) => check.cause.kind !== 'target' && (check.phase === 'reject' || intersects(nodes, among)),
  )
  // The last check that failed is the one on the nodes where the pod came closest to fitting.
  const last = failures.at(-1)?.check
  const own = last ? waitCode(last.cause) : 'no-room-now'
  const newNodeHelps = isEmpty(bestCase.nodes) || own === 'no-room-now' || own === 'node-unavailable'
  const needsNewNode = (bestCase.fits.length > 0 || bestCase.canGrow) && newNodeHelps && last?.phase !== 'reject'
  const { placed } = now
  const count = { wanted, possible: placed, daemon: Boolean(pod.targets), now: true }
  const path = last && last.cause.kind !== 'taint' ? pathOf(pod, last.cause) : specPath
  const evidence: Evidence = { type: 'waiting', bestCase, diagnosis: now.diagnosis, placed }
  return [
    finding(needsNewNode ? 'needs-new-node' : own, [path], placed > 0 ? [countNote(count, last?.cause)] : [], evidence),
  ]
}

import type { BestCase } from '../best-case/best-case.js'
import { supplyOf } from '../best-case/providers.js'
import { isEmpty } from '../cluster/node-set.js'
import type { Code } from '../config/codes.js'
import { flatMap } from '../kube/flat-map.js'
import { surgeOf } from '../workload/rollout.js'
import { conflictFinding, conflictsOf } from './conflicts.js'
import { daemonSetFindings } from './daemon-set.js'
import { finding, type Evidence, type Finding } from './finding.js'
import { withCordonNamed } from './node-change/cordon.js'
import type { Note } from './notes.js'
import type { PodSetEvaluation } from './outcome.js'
import { contentionNotes, contentionPaths } from './release/contention.js'
import { waitingFindings } from './waiting.js'

/** Why some pod has no node in the best case. */
export function stuckFindings(bestCase: BestCase, wanted: number): Finding[] {
  const { pod, nodes, fits } = bestCase
  const { specPath, countPath = specPath } = pod.template
  const { contention } = bestCase
  const last = contention?.contenders.at(-1)
  if (contention && last)
    return [finding('too-many-replicas', contentionPaths(contention, last), contentionNotes(contention))]
  if (pod.targets ?? bestCase.failingPools) return daemonSetFindings(bestCase)
  const conflicts =
    isEmpty(nodes) && fits.length === 0 ? flatMap(conflictsOf(bestCase), conflictFinding).map(withCordonNamed) : []
  if (conflicts.length > 0) return conflicts
  return [finding('too-many-replicas', [countPath], [], { type: 'too-many-replicas', bestCase, wanted })]
}

function deadlockFindings(code: Code, bestCase: BestCase): Finding[] {
  const { workload, template, targets } = bestCase.pod
  const surge = surgeOf(workload)
  const note: Note = { type: 'surge', daemon: targets !== undefined, replicas: template.count }
  return surge
    ? [finding(code, [[...surge.path, 'maxUnavailable']], [note], { type: 'deadlock', bestCase, surge })]
    : []
}

/** The findings that follow from the verdict. */
export function outcomeFindings(evaluation: PodSetEvaluation): Finding[] {
  const { outcome, podSet } = evaluation
  const { workload, template } = evaluation.pod
  const paths = [template.specPath]
  switch (outcome.basis) {
    case 'placed':
      return []
    case 'idle': {
      const why: Note = {
        type: 'idle',
        why:
          workload.idle ?? (workload.definition.onePodPerNode ? 'a DaemonSet that targets no node' : 'scaled to zero'),
      }
      return stuckFindings(outcome.bestCase, 1).map((each) => ({ ...each, code: 'unplaceable-template', notes: [why] }))
    }
    case 'next-rollout':
      return deadlockFindings('next-rollout-deadlock', outcome.bestCase)
    case 'rollout':
      return deadlockFindings('rollout-deadlock', outcome.bestCase)
    case 'no-nodes':
      return [finding('node-unavailable', paths, [{ type: 'no-nodes' }])]
    case 'no-driver':
      return [finding('volume-pending', [outcome.use.path], outcome.notes)]
    case 'possible':
      return waitingFindings(evaluation, outcome.bestCase)
    case 'impossible': {
      const findings = stuckFindings(outcome.bestCase, podSet.wanted)
      // Admission cannot see a NodePool that comes later in the same release.
      const poolMayFollow = workload.admitted && supplyOf(outcome.bestCase.view.cluster).poolKinds.includes('NodePool')
      if (poolMayFollow && findings[0]?.evidence?.type === 'conflict') findings[0].notes.push({ type: 'pool-order' })
      return findings
    }
    case 'not-simulated':
      return [finding('not-simulated', [outcome.reason.path], [{ type: 'not-simulated', reason: outcome.reason }])]
    case 'refused': {
      const code = workload.definition.isPod ? 'invalid-manifest' : 'pod-refused'
      return [finding(code, paths, [{ type: 'refused', refusal: outcome.refusal }])]
    }
    case 'doubt': {
      const { doubts, bestCase } = outcome
      const notes = doubts.slice(0, 3).map((doubt): Note => ({ type: 'doubt', doubt }))
      const evidence: Evidence | undefined = bestCase && { type: 'doubt', bestCase, wanted: podSet.wanted }
      return doubts.slice(0, 1).map(({ kind }) => finding(kind.code, paths, notes, evidence))
    }
  }
}

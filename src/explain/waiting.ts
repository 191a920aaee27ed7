// Notes on what a pod with no node now is waiting for.
import { mayQueue, type BestCase } from '../best-case/best-case.js'
import type { Cluster } from '../cluster/cluster.js'
import { objectNames } from '../cluster/names.js'
import type { Code } from '../config/codes.js'
import { causeCodes } from '../evaluate/causes.js'
import { classNotes } from '../evaluate/claims.js'
import type { Evidence } from '../evaluate/finding.js'
import { sampleNames, sampleOf, type Note } from '../evaluate/notes.js'
import type { Cause } from '../scheduler/check.js'
import { currentView } from '../scheduler/view.js'
import type { Pod } from '../workload/pod.js'
import { blockersOf, type Blocker } from './blockers.js'
import { blockingTaintsOf } from './blocking-taints.js'
import { heldNote, largestNote } from './conflict-notes.js'
import type { Explanation } from './explain.js'
import { bestFixes } from './fixes/choose.js'
import { lowerings } from './fixes/resources.js'
import { completeFix, type Trial } from './fixes/trial.js'
import { holdersNote, waitsForRoom } from './full-cluster.js'

export function missingNotes(
  kind: 'RuntimeClass' | 'PriorityClass' | 'PersistentVolumeClaim',
  name: string,
  cluster: Cluster,
  namespace = '',
): Note[] {
  const known = objectNames(kind, cluster, namespace).nearMiss(name)
  return [
    { type: 'missing', kind, name },
    ...(known === undefined ? [] : [{ type: 'near', what: kind, typed: name, known } as const]),
  ]
}

function claimNotes({ use, problem }: Extract<Cause, { kind: 'claim' }>, pod: Pod, cluster: Cluster): Note[] {
  const { name, claim } = use
  if (!claim) return missingNotes('PersistentVolumeClaim', name, cluster, pod.namespace)
  return [{ type: 'claim', name, problem }, ...(problem === 'unbound' ? classNotes(use, cluster) : [])]
}

const partnerNotes = (pod: Pod, { pods }: Cluster): Note[] =>
  pod.affinity
    .flatMap(({ selector = [] }) => selector)
    .flatMap(({ key, operator, values: [typed = ''] = [] }): Note[] => {
      const known = operator === 'In' && !pods.hasLabel(key, typed) ? pods.labelValues(key).nearMiss(typed) : undefined
      return known === undefined
        ? []
        : [{ type: 'near', what: 'pod label', typed: `${key}=${typed}`, known: `${key}=${known}` }]
    })

function blockerNotes({ cause, nodes, isOnlyCause }: Blocker, bestCase: BestCase, placed: number): Note[] {
  const { pod, view } = bestCase
  const { cluster } = view
  const sample = sampleOf(cluster.nodes, nodes)
  if (cause.kind === 'cordon') return [{ type: 'cordoned', nodes: sample }]
  if (cause.kind === 'claim') return claimNotes(cause, pod, cluster)
  if (cause.kind === 'taint')
    return blockingTaintsOf({ ...bestCase, view: currentView(pod, view), pools: [] }, [], nodes)
      .slice(0, 2)
      .map((each) => ({
        type: 'tainted',
        taints: each.taints,
        nodes: sampleOf(cluster.nodes, each.nodes),
        passing: true,
      }))
  if (cause.kind === 'podAffinity' && cause.partners === 0)
    return [{ type: 'no-partner' }, ...partnerNotes(pod, cluster)]
  if (cause.kind === 'resource' && (placed === 0 || pod.targets))
    return [largestNote(cause, currentView(pod, view), nodes, isOnlyCause)]
  if ('holders' in cause && cause.holders.length > 0) return [heldNote(cause, false)]
  const isRoom = cause.kind === 'resource' || 'holders' in cause
  return [{ type: isOnlyCause && isRoom ? 'limit' : 'lacks', cause, nodes: sample }]
}

function supplyNotes({ fits, canGrow, headroom }: BestCase): Note[] {
  const pools = sampleNames([...new Set(fits.map(({ pool }) => pool.title))])
  const notes: Note[] =
    fits.length > 0 ? [{ type: 'pool-supplies', pools, notReady: fits.every(({ pool }) => pool.notReady) }] : []
  return canGrow ? [...notes, { type: 'headroom', nodes: headroom }] : notes
}

/** On a cluster that cannot grow, the reader needs to know who holds the room, and what would fit beside them. */
function explainNoRoom(blockers: readonly Blocker[], bestCase: BestCase, trial: Trial): Explanation {
  const { pod, view } = bestCase
  const short = blockers.flatMap(({ cause, nodes }) => (cause.kind === 'resource' ? { cause, nodes } : []))
  const holders = short.slice(0, 2).flatMap(({ cause, nodes }) => holdersNote(cause, nodes, currentView(pod, view)))
  const mayPass = blockers.some(({ cause }) => causeCodes[cause.kind].waits !== 'no-room-now')
  if (mayPass || !waitsForRoom(bestCase)) return { notes: holders, fixes: [] }
  const remedies = short.map(({ cause }) => ({ alternatives: lowerings(pod, cause, cause.amount, trial) }))
  const fixes = bestFixes(remedies, (edits) => completeFix(pod.template, edits, trial), 1)
  return {
    notes: [...holders, { type: 'until-freed' }],
    fixes: fixes.filter(({ effect }) => effect.verdict === 'fits'),
  }
}

export function explainWait(evidence: Evidence & { type: 'waiting' }, code: Code, trial: Trial): Explanation {
  const { bestCase, diagnosis, placed } = evidence
  const { blockers = [], ties = [] } = diagnosis ? blockersOf(diagnosis, bestCase) : {}
  const notes = [
    ...ties.map(({ cause, nodes }): Note => ({
      type: 'tied',
      cause,
      nodes: sampleOf(trial.context.cluster.nodes, nodes),
    })),
    ...blockers.flatMap((blocker) => blockerNotes(blocker, bestCase, placed)),
  ]
  const queues = placed > 0 && mayQueue(bestCase.pod)
  if (queues) notes.push({ type: 'queues' })
  if (code === 'needs-new-node') notes.push(...supplyNotes(bestCase))
  if (code !== 'no-room-now' || queues) return { notes, fixes: [] }
  const more = explainNoRoom(blockers, bestCase, trial)
  return { notes: [...notes, ...more.notes], fixes: more.fixes }
}

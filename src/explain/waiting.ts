// Notes on what a pod with no node now is waiting for.
import { mayQueue, type BestCase } from '../best-case/best-case.js'
import type { Cluster } from '../cluster/cluster.js'
import type { NodeSet } from '../cluster/node-set.js'
import type { Code } from '../config/codes.js'
import { classNotes } from '../evaluate/claims.js'
import type { Evidence } from '../evaluate/finding.js'
import { sampleNames, sampleOf, type Note } from '../evaluate/notes.js'
import { nearMiss } from '../kube/near-miss.js'
import { nameOf } from '../kube/objects.js'
import type { Cause } from '../scheduler/check.js'
import { currentView } from '../scheduler/view.js'
import type { Pod } from '../workload/pod.js'
import { blockingTaintsOf } from './blocking-taints.js'
import { heldNote, largestNote } from './conflict-notes.js'

export function missingNotes(
  kind: 'RuntimeClass' | 'PriorityClass' | 'PersistentVolumeClaim',
  name: string,
  cluster: Cluster,
  namespace = '',
): Note[] {
  const known = nearMiss(name, cluster.list(kind, namespace).map(nameOf))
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
      const values = operator === 'In' ? pods.withLabelKey(key) : []
      const known = values.includes(typed) ? undefined : nearMiss(typed, values)
      return known === undefined
        ? []
        : [{ type: 'near', what: 'pod label', typed: `${key}=${typed}`, known: `${key}=${known}` }]
    })

/** `nodes` would take the pod in the best case, but this cause blocks them now. */
function blockerNotes(cause: Cause, nodes: NodeSet, bestCase: BestCase, placed: number): Note[] {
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
    return [largestNote(cause, currentView(pod, view), nodes)]
  if ('holders' in cause && cause.holders.length > 0) return [heldNote(cause, false)]
  return [{ type: 'limit', cause, nodes: sample }]
}

function supplyNotes({ fits, canGrow, headroom }: BestCase): Note[] {
  const pools = sampleNames([...new Set(fits.map(({ pool }) => pool.title))])
  const notes: Note[] =
    fits.length > 0 ? [{ type: 'pool-supplies', pools, notReady: fits.every(({ pool }) => pool.notReady) }] : []
  return canGrow ? [...notes, { type: 'headroom', nodes: headroom }] : notes
}

export const waitingNotes = ({ bestCase, blockers, placed }: Evidence & { type: 'waiting' }, code: Code): Note[] => [
  ...blockers.flatMap(({ cause, nodes }) => blockerNotes(cause, nodes, bestCase, placed)),
  ...(placed > 0 && mayQueue(bestCase.pod) ? [{ type: 'queues' } as const] : []),
  ...(code === 'needs-new-node' ? supplyNotes(bestCase) : []),
]

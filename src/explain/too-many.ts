// Why some pods fit and the rest never can.
import type { BestCase } from '../best-case/best-case.js'
import { and, isEmpty, size, slotsOf, without } from '../cluster/node-set.js'
import { pathOf } from '../evaluate/causes.js'
import { addedToEveryTerm } from '../evaluate/daemon-set.js'
import { countNote, sampleOf, type Note } from '../evaluate/notes.js'
import { set, type Edit } from '../kube/edits.js'
import { HOSTNAME } from '../kube/labels.js'
import type { Check } from '../scheduler/check.js'
import { place } from '../scheduler/placement.js'
import { replicasOf } from '../scheduler/pod-set.js'
import { currentView } from '../scheduler/view.js'
import { conflictNotes, originNotes } from './conflict-notes.js'
import type { Explanation } from './explain.js'
import { bestFixes, type Remedy } from './fixes/choose.js'
import { relaxation } from './fixes/labels.js'
import { lowerings, otherPorts } from './fixes/resources.js'
import { tolerationRemedies } from './fixes/tolerations.js'
import { completeFix, type Fix, type Trial } from './fixes/trial.js'
import { unitTypos } from './fixes/units.js'

/** The check that sets the bound. If the room on the nodes sets it, the check that leaves the least room. */
export function limitOf({ bound, checks, nodes, fits }: BestCase): Check | undefined {
  if (bound.by) return bound.by
  const slots = slotsOf(nodes, 64)
  const total = ({ room, onPool }: Check): number =>
    slots.length > 0
      ? slots.reduce((sum, slot) => sum + (room?.(slot, 0) ?? Infinity), 0)
      : fits.reduce((sum, { pool, asked }) => sum + (onPool?.(pool, asked) ?? Infinity), 0)
  return checks.filter(({ room, cause }) => room && cause.kind !== 'target').sort((a, b) => total(a) - total(b) || 0)[0]
}

export function limitNotes(bestCase: BestCase, { cause }: Check): Note[] {
  const { pod, view, bound, checks, fits } = bestCase
  const { nodes } = view.cluster
  const pools: Note[] =
    fits.length > 0
      ? [{ type: 'pool-supplies', pools: { names: [fits[0]?.pool.title ?? ''], count: fits.length }, notReady: false }]
      : []
  if (cause.kind !== 'spread')
    return [{ type: 'limit', cause, nodes: sampleOf(nodes, bestCase.nodes) }, ...originNotes(pod, cause), ...pools]
  const { topologyKey: key, maxSkew } = cause.spread
  const domain = nodes.withValues(key, [bound.smallest?.domain ?? ''])
  const tainted =
    !isEmpty(domain) && checks.some((check) => check.cause.kind === 'taint' && isEmpty(check.narrow(domain)))
  return [{ type: 'skew', key, maxSkew, smallest: bound.smallest, tainted }, ...pools]
}

const fixesAll = ({ pod }: BestCase, remedies: Iterable<Remedy>, trial: Trial): Fix[] =>
  bestFixes(remedies, (edits) => completeFix(pod.template, edits, trial), 3)

/** `isOwn` is whether the count that the best case allows follows from the manifest, and not from the nodes' room. */
function* lowerCounts({ pod, wanted, unschedulable }: BestCase, isOwn: boolean, trial: Trial): Iterable<Remedy> {
  const { countPath } = pod.template
  const { context } = trial
  const possible = wanted - unschedulable
  if (!countPath || possible === 0) return
  const now = place(replicasOf(pod, context, possible), currentView(pod, context)).placed
  if (now > 0 && now < possible) yield { alternatives: [[set(countPath, now)]] }
  if (isOwn || now === 0 || now === possible) yield { alternatives: [[set(countPath, possible)]], isOwn }
}

function* replicaRemedies(bestCase: BestCase, limit: Check, isOwn: boolean, trial: Trial): Iterable<Remedy> {
  const { pod, view, nodes, wanted, checks } = bestCase
  const { cause } = limit
  if (cause.kind === 'spread' && cause.spread.nodeTaintsPolicy !== 'Honor')
    yield { alternatives: [[set([...pathOf(pod, cause), 'nodeTaintsPolicy'], 'Honor')]], isOwn: true }
  if (cause.kind === 'resource' && !isEmpty(nodes)) {
    const each = Math.floor(view.free(cause.name).rangeOf(nodes).least / Math.ceil(wanted / size(nodes)))
    yield { alternatives: [unitTypos(pod, cause.name)], isOwn: true }
    yield { alternatives: lowerings(pod, cause, each, trial) }
  }
  yield* lowerCounts(bestCase, isOwn, trial)
  yield { alternatives: relaxation(pod, limit), isOwn: true }
  const untainted = checks.filter((check) => check.cause.kind !== 'taint')
  yield { alternatives: tolerationRemedies(bestCase, untainted).flatMap(({ alternatives }) => [...alternatives]) }
}

export function explainTooManyReplicas(bestCase: BestCase, wanted: number, trial: Trial): Explanation {
  const { pod } = bestCase
  const { countPath } = pod.template
  const limit = limitOf(bestCase)
  const possible = wanted - bestCase.unschedulable
  const count = countNote({ wanted, possible, daemon: false }, limit?.cause)
  if (!limit) return { notes: [count], fixes: [] }
  return {
    paths: [...(countPath ? [countPath] : []), pathOf(pod, limit.cause)],
    notes: [count, ...limitNotes(bestCase, limit)],
    fixes: fixesAll(bestCase, replicaRemedies(bestCase, limit, count.type === 'count', trial), trial),
  }
}

/** Keeps the DaemonSet off these nodes, in every term of its affinity. */
function exclusion({ pod: { template }, view }: BestCase, slots: number[]): Edit[] {
  const requirement = {
    key: HOSTNAME,
    operator: 'NotIn',
    values: slots.flatMap((slot) => view.cluster.nodes.labelAt(slot, HOSTNAME) ?? []),
  }
  return requirement.values.length > 0 ? addedToEveryTerm(template, requirement) : []
}

export function explainDaemonSet(bestCase: BestCase, trial: Trial): Explanation {
  const { pod, view, checks, wanted, unschedulable } = bestCase
  const targets = pod.targets ?? []
  const failing = without(targets, bestCase.nodes)
  const blockers = checks.filter(({ narrow }) => !isEmpty(without(failing, narrow(failing))))
  const limit = blockers.length === 0 ? limitOf(bestCase) : undefined
  const notes = blockers.flatMap((check) => {
    const among = without(failing, check.narrow(failing))
    return conflictNotes({ bestCase, among, checks: [check], aside: blockers.filter((other) => other !== check) })
  })
  const smaller = blockers.flatMap(({ cause }): Remedy[] =>
    cause.kind === 'resource'
      ? [
          { alternatives: [unitTypos(pod, cause.name)], isOwn: true },
          { alternatives: lowerings(pod, cause, view.free(cause.name).rangeOf(targets).least, trial) },
        ]
      : [{ alternatives: otherPorts(pod, cause) }],
  )
  const few = size(failing) <= 10 && !isEmpty(and(targets, bestCase.nodes))
  const atFault = limit ? [limit] : blockers
  const tooSmall: Note = { type: 'too-small', nodes: sampleOf(view.cluster.nodes, failing) }
  const count: Note = { type: 'count', wanted, possible: wanted - unschedulable, daemon: true }
  const excluding = few ? [exclusion(bestCase, slotsOf(failing))] : []
  return {
    paths: atFault.map(({ cause }) => pathOf(pod, cause)),
    notes: [count, ...(limit ? limitNotes(bestCase, limit) : [tooSmall, ...notes])],
    fixes: fixesAll(
      bestCase,
      [...smaller, { alternatives: excluding }, ...atFault.map((check) => ({ alternatives: relaxation(pod, check) }))],
      trial,
    ),
  }
}

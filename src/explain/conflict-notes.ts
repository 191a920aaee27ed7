import type { BestCase } from '../best-case/best-case.js'
import { minimize } from '../best-case/minimize.js'
import { nodeNames } from '../cluster/names.js'
import { and, areSame, isEmpty, size, type NodeSet } from '../cluster/node-set.js'
import { containerRequestsOf, isFromRuntimeClass } from '../evaluate/causes.js'
import { checksExcept, nodesExcept, type Conflict } from '../evaluate/conflicts.js'
import { sampleNames, sampleOf, type Note } from '../evaluate/notes.js'
import { flatMap } from '../kube/flat-map.js'
import { nearMiss } from '../kube/near-miss.js'
import type { Requirement } from '../kube/objects.js'
import { ownRequests } from '../kube/requests.js'
import { cordonTaint, isTolerated } from '../kube/taints.js'
import { narrowAll, type Cause, type Check } from '../scheduler/check.js'
import { defaultProfile } from '../scheduler/filters.js'
import { fitsOnPool } from '../scheduler/pools.js'
import type { View } from '../scheduler/view.js'
import type { Pod } from '../workload/pod.js'
import { blockingTaintsOf } from './blocking-taints.js'
import { holderTitle } from './full-cluster.js'
import { meantRequirement, nearToleration, requirementsIn } from './near-misses.js'

const few = 3

function labelNotes(requirement: Requirement, { view, pools }: BestCase): Note[] {
  const { nodes } = view.cluster
  if (!isEmpty(nodes.matching(requirement))) return []
  const meant = meantRequirement(requirement, view, pools)
  const known = nodes.values(requirement.key)
  const values: { value: string; nodes: NodeSet }[] = []
  for (const [value, members] of known) if (values.push({ value, nodes: members.nodes }) >= few) break
  const notes: Note[] = [
    {
      type: 'values',
      requirement,
      values: values.map((each) => ({ value: each.value, nodes: sampleOf(nodes, each.nodes) })),
      count: known.size,
    },
  ]
  if (!meant) return notes
  const spell = ({ key, values: [...all] = [] }: Requirement): string =>
    all.length > 0 ? `${key}=${all.join(',')}` : key
  return [...notes, { type: 'near', what: 'label', typed: spell(requirement), known: spell(meant) }]
}

/** Names the workloads whose pods hold what the pod needs. */
export function heldNote(cause: Extract<Cause, { holders: unknown }>, lasting: boolean): Note {
  const owners = cause.holders.map(holderTitle)
  return { type: 'held', cause, by: sampleNames([...new Set(owners)].sort()), lasting }
}

/** `areMatching` is whether the nodes are those that meet all of the pod's other constraints. If not, the note names them. */
export function largestNote(
  { name, amount }: Extract<Cause, { kind: 'resource' }>,
  view: View,
  among: NodeSet,
  areMatching: boolean,
): Note {
  const { nodes } = view.cluster
  const free = view.free(name)
  const slot = free.roomiest(among)
  const most = free.at(slot)
  const scope =
    view.profile !== defaultProfile
      ? free.at(slot) < (nodes.at(slot)?.allocatable.get(name) ?? 0)
        ? 'permanent'
        : 'empty'
      : 'now'
  const of = areMatching ? undefined : size(among) === nodes.size ? 'all' : sampleOf(nodes, among)
  return { type: 'largest', resource: name, amount, most, node: nodes.at(slot)?.name, scope, of }
}

/** Whether these are the very nodes that pass each of the checks but one. */
export function areMatching(among: NodeSet, checks: readonly Check[], except: Check, { cluster }: View): boolean {
  const others = checks.filter((check) => check !== except)
  const matching = narrowAll(others, cluster.nodes.all)
  return areSame(among, matching)
}

/** Where a constraint came from, if the manifest does not show it. */
export function originNotes(pod: Pod, cause: Cause): Note[] {
  const runtimeClass: Note = {
    type: 'origin',
    cause,
    kind: 'RuntimeClass',
    name: pod.template.spec.runtimeClassName ?? '',
  }
  if (cause.kind !== 'resource') return isFromRuntimeClass(pod, cause) ? [runtimeClass] : []
  const defaulted =
    pod.limitRanges.length > 0 &&
    containerRequestsOf(pod, cause.name).some(({ container }) => !ownRequests(container).has(cause.name))
  const range = defaulted ? pod.limitRanges.find(({ requests }) => requests.has(cause.name)) : undefined
  return [
    ...(range ? [{ type: 'origin', cause, kind: 'LimitRange', name: range.name } as const] : []),
    ...(pod.runtimeClass?.overhead?.podFixed?.[cause.name] === undefined ? [] : [runtimeClass]),
  ]
}

function taintNotes(conflict: Conflict, check: Check): Note[] {
  const { pod, view } = conflict.bestCase
  const blocking = blockingTaintsOf(conflict.bestCase, checksExcept(conflict, check), conflict.among).slice(0, few)
  const near = flatMap(blocking, ({ taints }) =>
    flatMap(taints, (taint) => nearToleration(pod.template.spec.tolerations ?? [], taint) ?? []),
  )
  return [
    ...blocking
      .filter(({ nodes }) => !isEmpty(nodes))
      .map(({ taints, nodes }): Note => ({ type: 'tainted', taints, nodes: sampleOf(view.cluster.nodes, nodes) })),
    ...near.slice(0, 2),
  ]
}

const nearNote = (what: string, typed: string, known: Iterable<string>): Note[] => {
  const meant = nearMiss(typed, known)
  return meant === undefined ? [] : [{ type: 'near', what, typed, known: meant }]
}

function notesOn(conflict: Conflict, check: Check): Note[] {
  const { cause } = check
  const { view } = conflict.bestCase
  const { nodes } = view.cluster
  if ('holders' in cause) return [heldNote(cause, true)]
  switch (cause.kind) {
    case 'taint':
      return taintNotes(conflict, check)
    case 'cordon': {
      const lost = and(nodesExcept(conflict, check), nodes.cordoned)
      return [{ type: 'tainted', taints: [cordonTaint], nodes: sampleOf(nodes, lost) }]
    }
    case 'resource': {
      const unknown = nodes.free.empty.of(cause.name).extremes.most === 0
      const among = nodesExcept(conflict, check)
      return [
        largestNote(cause, view, among, areMatching(among, conflict.bestCase.checks, check, view)),
        ...(unknown ? nearNote('resource', cause.name, nodes.free.empty.resources) : []),
      ]
    }
    case 'nodeName':
      return nodes.get(cause.name)
        ? []
        : [
            { type: 'missing', kind: 'node', name: cause.name },
            ...nearNote('node', cause.name, nodeNames(view.cluster).near(cause.name)),
          ]
    case 'volume':
      return [{ type: 'reach', claim: cause.use.name, source: cause.source, terms: cause.terms }]
    case 'topologyKey':
      return labelNotes({ key: cause.key, operator: 'Exists' }, conflict.bestCase)
    default: {
      const requirements = requirementsIn(cause).slice(0, 8)
      return flatMap(requirements, ({ requirement }) => labelNotes(requirement, conflict.bestCase)).slice(0, 4)
    }
  }
}

function poolNotes({ bestCase: { pod, pools, view }, checks }: Conflict): Note[] {
  const failures = flatMap(pools, ({ perhaps, ...sure }) => {
    // podfit must not say that a pool cannot make a node that it only is not sure to make.
    const pool = perhaps ?? sure
    if (fitsOnPool(checks, pool, view.budget).length > 0) return []
    const failing = minimize(checks, (some) => fitsOnPool(some, pool, view.budget).length === 0)
    const taints = pool.taints.filter((taint) => !isTolerated(pod.tolerations, taint))
    return { type: 'pool-fails', pool: pool.title, causes: failing.map(({ cause }) => cause), taints } as const
  })
  // A pool that only a taint rules out is the nearest to what was meant.
  return failures
    .sort((a, b) => Number(b.causes[0]?.kind === 'taint') - Number(a.causes[0]?.kind === 'taint'))
    .slice(0, few)
}

export function conflictNotes(conflict: Conflict): Note[] {
  const { bestCase, among, checks } = conflict
  const { nodes } = bestCase.view.cluster
  const members = checks.map(({ cause, narrow }) => ({ cause, nodes: sampleOf(nodes, narrow(among)) }))
  const notes = flatMap(checks, (check) => [...notesOn(conflict, check), ...originNotes(bestCase.pod, check.cause)])
  const alone: Note[] =
    (members.length > 1 && members.every((each) => each.nodes.count > 0)) || notes.length === 0
      ? [{ type: 'alone', members }]
      : []
  return [...alone, ...notes, ...poolNotes(conflict)]
}

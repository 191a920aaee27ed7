// Where declared pools stand for the cluster there are no nodes to name, so notes and fixes speak of the pools.
import type { BestCase } from '../best-case/best-case.js'
import { isSatisfiable, requirementsByKey, type Pool } from '../cluster/pool.js'
import { pathOf } from '../evaluate/causes.js'
import { checksExcept, type Conflict } from '../evaluate/conflicts.js'
import { addedToEveryTerm } from '../evaluate/daemon-set.js'
import type { Evidence } from '../evaluate/finding.js'
import { sampleNames, type Note } from '../evaluate/notes.js'
import type { Edit } from '../kube/edits.js'
import { exists } from '../kube/labels.js'
import type { Requirement } from '../kube/objects.js'
import type { Cause, Check } from '../scheduler/check.js'
import { fitsOnPool } from '../scheduler/pools.js'
import { conflictNotes, originNotes } from './conflict-notes.js'
import type { Explanation } from './explain.js'
import { bestFixes, type Remedy } from './fixes/choose.js'
import { conflictFixes } from './fixes/conflict.js'
import { relaxation } from './fixes/labels.js'
import { lowerings } from './fixes/resources.js'
import { completeFix, type Fix, type Trial } from './fixes/trial.js'
import { unitTypos } from './fixes/units.js'
import { requirementsIn } from './near-misses.js'
import { explainTooManyReplicas } from './too-many.js'

type Resource = Extract<Cause, { kind: 'resource' }>

const aboutNodes: Note['type'][] = ['alone', 'values', 'largest', 'pool-supplies']
const withoutNodes = (notes: readonly Note[]): Note[] => notes.filter(({ type }) => !aboutNodes.includes(type))

function valuesNote(requirement: Requirement, pools: readonly Pool[]): Note[] {
  const { key } = requirement
  if (pools.some((pool) => isSatisfiable(requirementsByKey(pool, [requirement])(key)))) return []
  const values = pools.flatMap(({ declared }) =>
    declared.flatMap((each) => (each.key === key && each.operator === 'In' ? (each.values ?? []) : [])),
  )
  // A pool may limit a label that it does not declare, as it does its instance type.
  if (values.length === 0 && pools.some((pool) => pool.otherwise(key).length === 0)) return []
  return [{ type: 'pool-values', requirement, values: sampleNames([...new Set(values)]) }]
}

/** How much of the resource a node of each pool has, if the pool passes the checks. The largest comes first. */
const sizesOf = (name: string, checks: readonly Check[], pools: readonly Pool[], { view }: BestCase): Size[] =>
  pools
    .flatMap((pool) => fitsOnPool(checks, pool, view.budget))
    .map(({ pool, asked }) => ({ pool: pool.title, most: pool.allocatable(name, asked) }))
    .sort((a, b) => b.most - a.most || 0)

interface Size {
  pool: string
  most: number
}

const sizeNote = ({ name, amount }: Resource, size: Size, isLargest: boolean): Note => ({
  type: 'pool-size',
  resource: name,
  amount,
  ...size,
  isLargest,
})

/** A pool's size may be that of the whole machine, so the fix leaves a quarter for the system and for DaemonSets. */
function lowering({ pod }: BestCase, cause: Resource, { most }: Size, trial: Trial): Remedy {
  const usable = cause.name === 'cpu' || cause.name === 'memory' ? Math.floor(most * 0.75) : most
  return { alternatives: lowerings(pod, cause, usable, trial) }
}

const fixesOf = ({ pod }: BestCase, remedies: readonly Remedy[], trial: Trial): Fix[] =>
  bestFixes(remedies, (edits) => completeFix(pod.template, edits, trial), 2)

function explainConflict(conflict: Conflict, trial: Trial): Explanation {
  const { bestCase, checks } = conflict
  const notes: Note[] = []
  const remedies: Remedy[] = []
  for (const check of checks) {
    const { cause } = check
    const asked =
      cause.kind === 'topologyKey' ? [exists(cause.key)] : requirementsIn(cause).map((each) => each.requirement)
    notes.push(...asked.slice(0, 4).flatMap((each) => valuesNote(each, bestCase.pools)))
    const [largest] =
      cause.kind === 'resource' ? sizesOf(cause.name, checksExcept(conflict, check), bestCase.pools, bestCase) : []
    if (cause.kind !== 'resource' || !largest) continue
    notes.push(sizeNote(cause, largest, true))
    remedies.push(lowering(bestCase, cause, largest, trial))
  }
  // One note on all the pools says more than the same note on each.
  const isCovered = notes.length > 0 && checks.length === 1
  const others = withoutNodes(conflictNotes(conflict)).filter(({ type }) => !isCovered || type !== 'pool-fails')
  return {
    notes: [...notes, ...others],
    fixes: [...conflictFixes(conflict, trial), ...fixesOf(bestCase, remedies, trial)],
  }
}

/** Keeps the DaemonSet off a few pools, by a label that sets them apart from the other pools that it targets. */
function avoiding({ pod, targetedPools = [], failingPools = [] }: BestCase): Edit[][] {
  const valuesOf = (pools: readonly Pool[], key: string): (string | undefined)[] =>
    pools.flatMap<string | undefined>(
      ({ declared }) => declared.find((each) => each.key === key)?.values ?? [undefined],
    )
  const others = targetedPools.filter((pool) => !failingPools.includes(pool))
  const keys =
    others.length > 0 && failingPools.length <= 10 ? (failingPools[0]?.declared ?? []).map(({ key }) => key) : []
  return keys.flatMap((key) => {
    const values = [...new Set(valuesOf(failingPools, key))]
    if (values.includes(undefined) || valuesOf(others, key).some((each) => values.includes(each))) return []
    return [
      addedToEveryTerm(pod.template, { key, operator: 'NotIn', values: values.filter((each) => each !== undefined) }),
    ]
  })
}

function explainOnEachPool(bestCase: BestCase, trial: Trial): Explanation {
  const { pod, view, checks, failingPools = [] } = bestCase
  const blockers = checks.filter((check) =>
    failingPools.some((pool) => fitsOnPool([check], pool, view.budget).length === 0),
  )
  const notes: Note[] = [{ type: 'pools-too-small', pools: sampleNames(failingPools.map(({ title }) => title)) }]
  const remedies: Remedy[] = []
  for (const check of blockers) {
    const { cause } = check
    const smallest = cause.kind === 'resource' ? sizesOf(cause.name, [], failingPools, bestCase).at(-1) : undefined
    if (cause.kind === 'resource' && smallest) {
      notes.push(sizeNote(cause, smallest, false))
      remedies.push(
        { alternatives: [unitTypos(pod, cause.name)], isOwn: true },
        lowering(bestCase, cause, smallest, trial),
      )
    } else {
      notes.push({ type: 'pool-fails', pool: failingPools[0]?.title ?? '', causes: [cause], taints: [] })
      remedies.push({ alternatives: relaxation(pod, check) })
    }
    notes.push(...originNotes(pod, cause))
  }
  const fixes = fixesOf(bestCase, [...remedies, { alternatives: avoiding(bestCase) }], trial)
  return { paths: blockers.length > 0 ? blockers.map(({ cause }) => pathOf(pod, cause)) : undefined, notes, fixes }
}

function explainTooMany(bestCase: BestCase, wanted: number, trial: Trial): Explanation {
  const explanation = explainTooManyReplicas(bestCase, wanted, trial)
  const limited = bestCase.fits.filter(({ pool }) => Number.isFinite(pool.maxNodes)).slice(0, 3)
  const rooms = limited.map(({ pool: { title, maxNodes }, room }): Note => ({
    type: 'pool-room',
    pool: title,
    maxNodes,
    room: bestCase.bound.by ? Infinity : room,
  }))
  return { ...explanation, notes: [...withoutNodes(explanation.notes), ...rooms] }
}

/** Undefined where the usual explanation names no node. */
export function explainOnPools(evidence: Evidence | undefined, trial: Trial): Explanation | undefined {
  if (!trial.context.cluster.isDeclaredOnly) return undefined
  if (evidence?.type === 'conflict') return explainConflict(evidence.conflict, trial)
  if (evidence?.type === 'daemonset') return explainOnEachPool(evidence.bestCase, trial)
  return evidence?.type === 'too-many-replicas' ? explainTooMany(evidence.bestCase, evidence.wanted, trial) : undefined
}

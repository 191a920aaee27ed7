// Runs the same checks against nodes that do not exist yet.
import { isSatisfiable, possibleValues, requirementsByKey, type Pool, type RequirementsByKey } from '../cluster/pool.js'
import type { Budget } from '../kube/budget.js'
import { flatMap } from '../kube/flat-map.js'
import type { NodeSelectorTerm, Requirement } from '../kube/objects.js'
import type { Check } from './check.js'
import { isEmptyTerm, isMalformed } from './node-terms.js'

/** One kind of node that a pool can make for the pod, and how many replicas each such node takes. */
export interface PoolFit {
  pool: Pool
  asked: RequirementsByKey
  room: number
}

/** Past this many combinations of terms, further checks are assumed to pass, which can never cause a denial. */
const mostCombinations = 64

function usable(term: NodeSelectorTerm, check: Check, pool: Pool): boolean {
  const isOwn = check.cause.kind === 'label' || check.cause.kind === 'terms'
  if (isEmptyTerm(term) || (isOwn && pool.refuses?.(term))) return false
  return !term.matchFields?.some(({ operator }) => operator === 'In') && !term.matchExpressions?.some(isMalformed)
}

const knownValues = new WeakMap<Pool, Map<string, readonly string[] | 'any'>>()

/** The values that the label can have on the pool's nodes. Keys come from manifests, so only some are remembered. */
function valuesOn(pool: Pool, key: string): readonly string[] | 'any' {
  let known = knownValues.get(pool)
  if (!known) knownValues.set(pool, (known = new Map<string, readonly string[] | 'any'>()))
  let values = known.get(key)
  if (values) return values
  values = possibleValues(requirementsByKey(pool, [])(key))
  if (known.size < 32) known.set(key, values)
  return values
}

/** Most pools fail on one selector, which is much quicker to see than to go through the combinations. */
function failsSelector({ cause, terms }: Check, pool: Pool): boolean {
  if (!terms || cause.kind !== 'label' || cause.field || cause.requirement.operator !== 'In') return false
  const values = valuesOn(pool, cause.requirement.key)
  return values !== 'any' && !cause.requirement.values?.some((value) => values.includes(value))
}

export function fitsOnPool(checks: readonly Check[], pool: Pool, budget: Budget): PoolFit[] {
  budget()
  for (const check of checks) if (failsSelector(check, pool)) return []
  let combinations: Requirement[][] = [[]]
  for (const check of checks) {
    if (!check.terms || combinations.length * check.terms.length > mostCombinations) continue
    if (pool.ignoresTopology && check.cause.kind === 'topologyKey') continue
    const terms = check.terms.filter((term) => usable(term, check, pool))
    combinations = flatMap(combinations, (chosen) =>
      flatMap(terms, ({ matchExpressions: added = [] }) => {
        budget()
        const all = chosen.concat(added)
        const asked = requirementsByKey(pool, all)
        return added.every(({ key }) => isSatisfiable(asked(key))) ? [all] : []
      }),
    )
    if (combinations.length === 0) return []
  }
  return flatMap(combinations, (requirements) => {
    const asked = requirementsByKey(pool, requirements)
    const room = checks.reduce(
      (least, { onPool }) => (least >= 1 && onPool ? Math.min(least, onPool(pool, asked)) : least),
      Infinity,
    )
    return room >= 1 ? { pool, asked, room } : []
  })
}

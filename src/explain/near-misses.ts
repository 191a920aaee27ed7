import { labelKeys, labelValues } from '../cluster/names.js'
import { isEmpty } from '../cluster/node-set.js'
import type { Pool } from '../cluster/pool.js'
import type { ClusterNote } from '../evaluate/notes.js'
import { flatMap } from '../kube/flat-map.js'
import { isControlPlaneKey } from '../kube/labels.js'
import { nearMiss } from '../kube/near-miss.js'
import type { Path, Requirement, Taint, Toleration } from '../kube/objects.js'
import type { Cause } from '../scheduler/check.js'
import type { EvaluationContext } from '../scheduler/view.js'

const declaredBy = (pools: readonly Pool[]): Requirement[] =>
  flatMap(pools, ({ declared }) => declared.filter(({ operator }) => operator !== 'NotIn'))

/** The requirement as it was probably meant, if it asks for a key or value that no node or pool has. */
export function meantRequirement(
  requirement: Requirement,
  { cluster, budget }: EvaluationContext,
  pools: readonly Pool[],
): Requirement | undefined {
  const { operator, values = [] } = requirement
  const { nodes } = cluster
  // Nobody mistypes every value of a long list.
  if (operator === 'NotIn' || operator === 'DoesNotExist' || values.length > 3 || !isEmpty(nodes.matching(requirement)))
    return undefined
  const declared = declaredBy(pools)
  const exists = nodes.values(requirement.key).size > 0 || declared.some((each) => each.key === requirement.key)
  const key = exists
    ? requirement.key
    : nearMiss(requirement.key, [...labelKeys(cluster).near(requirement.key), ...declared.map((each) => each.key)])
  if (key === undefined) return undefined
  const ofPools = flatMap(declared, (each) => (each.key === key ? (each.values ?? []) : []))
  const corrected = (value: string): string =>
    nodes.values(key).has(value) || ofPools.includes(value)
      ? value
      : (nearMiss(value, labelValues(cluster, key).near(value).concat(ofPools), budget) ?? value)
  const meant = operator === 'In' ? values.map(corrected) : values
  if (exists && meant.every((value, index) => value === values[index])) return undefined
  return { ...requirement, key, ...(meant.length > 0 && { values: meant }) }
}

export type NearToleration = Extract<ClusterNote, { type: 'near-toleration' }> & { index: number }

/** The pod's own toleration that was probably meant for this taint, and how it misses. */
export function nearToleration(tolerations: readonly Toleration[], taint: Taint): NearToleration | undefined {
  const keys = tolerations.map(({ key = '' }) => key)
  const key = keys.includes(taint.key)
    ? taint.key
    : (nearMiss(taint.key, keys) ?? keys.find((each) => isControlPlaneKey(each) && isControlPlaneKey(taint.key)))
  const index = key === undefined ? -1 : keys.indexOf(key)
  const toleration = tolerations[index]
  if (!toleration) return undefined
  const differs: NearToleration['differs'] = []
  if (key !== taint.key) differs.push('key')
  if (toleration.operator !== 'Exists' && (toleration.value ?? '') !== (taint.value ?? '')) differs.push('value')
  if (toleration.effect && toleration.effect !== taint.effect) differs.push('effect')
  return { type: 'near-toleration', toleration, taint, differs, index }
}

/** The requirements on labels within a cause, each with its path in the pod spec. */
export function requirementsIn(cause: Cause): { requirement: Requirement; at: Path }[] {
  if (cause.kind === 'label') return cause.field ? [] : [cause]
  if (cause.kind !== 'terms') return []
  return flatMap(cause.terms, ({ matchExpressions = [] }, term) =>
    matchExpressions.map((requirement, index) => ({ requirement, at: [...cause.at, term, 'matchExpressions', index] })),
  )
}

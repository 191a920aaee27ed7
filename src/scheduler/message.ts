// The FailedScheduling message of kube-scheduler 1.34.0, up to its preemption part.
import { isEmpty, or, size, without, type NodeSet } from '../cluster/node-set.js'
import type { Check } from './check.js'
import { UNTOLERATED } from './filters/taint-toleration.js'

/** Why no node takes a pod: each check that was the first to fail some nodes, and those nodes. */
export interface Diagnosis {
  total: number
  failures: { check: Check; nodes: NodeSet }[]
  /** All of the pod's checks, and the nodes that pass one once the earlier replicas are placed. */
  checks: readonly Check[]
  passing: (check: Check, among: NodeSet) => NodeSet
}

const turnOf = ({ phase }: Check): number => (phase === 'preselect' ? -1 : Number(phase === 'retry'))

export function diagnose(checks: readonly Check[], all: NodeSet, passing: Diagnosis['passing']): Diagnosis {
  const total = size(all)
  const rejected = checks.find(({ phase }) => phase === 'reject')
  if (rejected) return { total, failures: [{ check: rejected, nodes: all }], checks, passing }
  const ordered = checks.toSorted((a, b) => turnOf(a) - turnOf(b))
  const failures: Diagnosis['failures'] = []
  let left = all
  let entering = all
  for (const [index, check] of ordered.entries()) {
    if (!check.plugin || check.plugin !== ordered[index - 1]?.plugin) entering = left
    if (isEmpty(entering)) break
    const failed = without(entering, passing(check, entering))
    if (isEmpty(failed)) continue
    failures.push({ check, nodes: failed })
    left = without(left, failed)
  }
  return { total, failures, checks, passing }
}

/** The number of nodes for each of a check's reasons. Undefined if it has one reason, or more taints than are named. */
function itemized(
  { check, nodes }: Diagnosis['failures'][number],
  mostTaints: number,
): Map<string, number> | undefined {
  const most = check.reason === UNTOLERATED ? mostTaints : Infinity
  if (!check.reasons || most === 0) return undefined
  const counts = new Map<string, number>()
  for (const [reason, count] of check.reasons(nodes))
    if (counts.set(reason, (counts.get(reason) ?? 0) + count).size > most) return undefined
  return counts
}

/** With more than `mostTaints` distinct taints it has the wording of 1.34.2 and later, which names none. */
export function schedulerMessage({ total, failures }: Diagnosis, mostTaints = Infinity): string {
  if (total === 0) return 'no nodes available to schedule pods'
  const [first] = failures
  if (first?.check.phase === 'reject') return `0/${total} nodes are available: ${first.check.reason}.`
  const byReason = new Map<string, NodeSet>()
  const counts: [reason: string, count: number][] = []
  for (const failure of failures) {
    const { check, nodes } = failure
    const items = itemized(failure, mostTaints)
    for (const item of items ?? []) counts.push(item)
    if (!items) byReason.set(check.reason, or(byReason.get(check.reason) ?? [], nodes))
  }
  for (const [reason, nodes] of byReason) counts.push([reason, size(nodes)])
  // Sorted as strings, so 10 comes before 2.
  const parts = counts
    .filter(([, count]) => count > 0)
    .map(([reason, count]) => `${count} ${reason}`)
    .sort()
  return `0/${total} nodes are available: ${parts.join(', ')}.`
}

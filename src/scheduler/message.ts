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
  let [left, entering] = [all, all]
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

/** Without `namesTaints` it has the wording of 1.34.2 and later. */
export function schedulerMessage({ total, failures }: Diagnosis, namesTaints = true): string {
  if (total === 0) return 'no nodes available to schedule pods'
  const [first] = failures
  if (first?.check.phase === 'reject') return `0/${total} nodes are available: ${first.check.reason}.`
  const byReason = new Map<string, NodeSet>()
  for (const { check, nodes } of failures) {
    const itemized = check.reasons && (namesTaints || check.reason !== UNTOLERATED)
    for (const [reason, set] of (itemized && check.reasons?.(nodes)) || [[check.reason, nodes] as const]) {
      byReason.set(reason, or(byReason.get(reason) ?? [], set))
    }
  }
  // Sorted as strings, so 10 comes before 2.
  const parts = [...byReason]
    .filter(([, nodes]) => !isEmpty(nodes))
    .map(([reason, nodes]) => `${size(nodes)} ${reason}`)
    .sort()
  return `0/${total} nodes are available: ${parts.join(', ')}.`
}

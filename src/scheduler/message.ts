// The FailedScheduling message of kube-scheduler 1.34.0, up to its preemption part.
import type { NodeIndex } from '../cluster/node-index.js'
import { and, isEmpty, noNodes, or, size, without, type NodeSet } from '../cluster/node-set.js'
import type { Check, Reasons } from './check.js'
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

export function diagnose(checks: readonly Check[], nodes: NodeIndex, passing: Diagnosis['passing']): Diagnosis {
  const { all, size: total } = nodes
  const rejected = checks.find(({ phase }) => phase === 'reject')
  if (rejected) return { total, failures: [{ check: rejected, nodes: all }], checks, passing }
  const ordered = checks.some(({ phase }) => phase) ? checks.toSorted((a, b) => turnOf(a) - turnOf(b)) : checks
  const failures: Diagnosis['failures'] = []
  let left: NodeSet = all
  let entering = left
  let plugin: Check['plugin']
  for (const check of ordered) {
    if (!check.plugin || check.plugin !== plugin) entering = left
    plugin = check.plugin
    if (isEmpty(entering)) break
    const passed = passing(check, entering)
    const failed = without(entering, passed)
    if (isEmpty(failed)) continue
    failures.push({ check, nodes: failed })
    left = left === entering ? passed : and(left, passed)
  }
  return { total, failures, checks, passing }
}

/** The number of nodes for each of a check's reasons. Undefined if it has one reason, or more taints than are named. */
function itemized({ check, nodes }: Diagnosis['failures'][number], mostTaints: number): Reasons | undefined {
  const most = check.reason === UNTOLERATED ? mostTaints : Infinity
  const counts = most > 0 ? check.reasons?.(nodes, most) : undefined
  return counts && counts.size <= most ? counts : undefined
}

/** With more than `mostTaints` distinct taints it has the wording of 1.34.2 and later, which names none. */
export function schedulerMessage({ total, failures }: Diagnosis, mostTaints = Infinity): string {
  if (total === 0) return 'no nodes available to schedule pods'
  const [first] = failures
  if (first?.check.phase === 'reject') return `0/${total} nodes are available: ${first.check.reason}.`
  const byReason = new Map<string, NodeSet>()
  const parts: string[] = []
  const add = (count: number, reason: string): void => {
    if (count > 0) parts.push(`${count} ${reason}`)
  }
  for (const failure of failures) {
    const { check, nodes } = failure
    const items = itemized(failure, mostTaints)
    if (items) items.forEach(add)
    else byReason.set(check.reason, or(byReason.get(check.reason) ?? noNodes, nodes))
  }
  for (const [reason, nodes] of byReason) add(size(nodes), reason)
  // Sorted as strings, so 10 comes before 2.
  return `0/${total} nodes are available: ${parts.sort().join(', ')}.`
}

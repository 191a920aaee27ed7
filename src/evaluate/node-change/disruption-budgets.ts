// PodDisruptionBudgets, as the disruption controller counts them and the eviction API applies them, 1.27 to 1.34.
import type { Cluster } from '../../cluster/cluster.js'
import type { PodDisruptionBudget } from '../../cluster/stored.js'
import { matches, noLabels, toSelector } from '../../kube/labels.js'
import { nameOf, type Labels } from '../../kube/objects.js'
import { LabelIndex } from '../../scheduler/label-index.js'
import type { StoredPod, StoredWorkload } from '../../workload/inventory.js'
import { scaled } from '../../workload/rollout.js'
import { isBarePod, type Workload } from '../../workload/workload.js'

/** Why the eviction API refuses a pod. */
export interface Refusal {
  budgets: string[]
  /**
   * `several`: the pod is under more than one budget. `no-scale`: the budget needs a replica count that the pods do not
   * have. `no-slack`: it would refuse even if every pod were ready. `unavailable`: too many pods are not ready.
   */
  problem: 'several' | 'no-scale' | 'no-slack' | 'unavailable'
  healthy: number
  desired: number
}

/** Pods of one workload that have the same labels. */
interface Siblings {
  workload: Workload
  labels: Labels
  pods: StoredPod[]
}

export interface DisruptionBudget {
  name: string
  alwaysAllowsUnready: boolean
  /** Undefined if the controller cannot count the pods. */
  desired: number | undefined
  /** How many pods there are, or will be once the controllers have made them all. */
  total: number
  healthy: number
}

/** The sum of the replica counts of the pods' controllers, or undefined if a controller has no scale subresource. */
function expectedScale({ status }: PodDisruptionBudget, members: readonly Siblings[]): number | undefined {
  const workloads = [...new Set(members.map(({ workload }) => workload))].filter((each) => !isBarePod(each))
  const isCustom = ({ definition }: Workload): boolean => definition.custom !== undefined || definition.isPod === true
  const lacksScale = ({ definition }: Workload): boolean =>
    definition.onePodPerNode === true || definition.runsToCompletion === true
  if (workloads.some((each) => !isCustom(each) && lacksScale(each))) return undefined
  // Only the controller can ask an operator's object for its scale, so its answer is taken from the status.
  if (workloads.some(isCustom)) {
    if (status?.conditions?.some(({ reason }) => reason === 'SyncFailed')) return undefined
    if (status?.expectedPods) return status.expectedPods
  }
  // Pods with no controller are left out of the sum, and the controller allows no eviction if it expects no pod.
  return workloads.flatMap(({ templates }) => templates).reduce((sum, { count }) => sum + count, 0) || undefined
}

function count(object: PodDisruptionBudget, members: readonly Siblings[]): DisruptionBudget {
  const { minAvailable, maxUnavailable, unhealthyPodEvictionPolicy } = object.spec ?? {}
  const pods = members.flatMap((each) => each.pods)
  const needsScale = maxUnavailable !== undefined || typeof minAvailable === 'string'
  const expected = needsScale ? expectedScale(object, members) : minAvailable === undefined ? undefined : pods.length
  // Both percentages round up: 50% of 3 pods is 2 that must stay, or 2 that may go.
  const desiredOf = (total: number): number =>
    maxUnavailable === undefined
      ? scaled(minAvailable ?? 0, total, Math.ceil)
      : Math.max(0, total - scaled(maxUnavailable, total, Math.ceil))
  return {
    name: nameOf(object),
    alwaysAllowsUnready: unhealthyPodEvictionPolicy === 'AlwaysAllow',
    desired: expected === undefined ? undefined : desiredOf(expected),
    total: Math.max(expected ?? 0, pods.length),
    healthy: pods.filter(({ unready }) => !unready).length,
  }
}

const siblingsOf = ({ workload, pods: all }: StoredWorkload): Siblings[] =>
  [...Map.groupBy(all, ({ labels = noLabels }) => labels)].map(([labels, pods]) => ({ workload, labels, pods }))

/** The budgets over each pod of these workloads, which must be all the workloads of the namespace. */
export function budgetsIn(
  namespace: string,
  workloads: readonly StoredWorkload[],
  cluster: Cluster,
): Map<StoredPod, DisruptionBudget[]> {
  const objects = cluster.list('PodDisruptionBudget', namespace)
  const byPod = new Map<StoredPod, DisruptionBudget[]>()
  if (objects.length === 0) return byPod
  const index = new LabelIndex(workloads.flatMap(siblingsOf), ({ labels }) => labels)
  for (const object of objects) {
    const selector = toSelector(object.spec?.selector)
    const members = index.candidates(selector).filter(({ labels }) => matches(selector, labels))
    const budget = count(object, members)
    for (const pod of members.flatMap(({ pods }) => pods)) byPod.getOrInsert(pod, []).push(budget)
  }
  return byPod
}

/** The eviction API's answer now: undefined if the pod may go. */
export function refusalOf({ unready }: StoredPod, budgets: readonly DisruptionBudget[]): Refusal | undefined {
  const [budget] = budgets
  if (!budget || unready === 'Pending') return undefined
  const { healthy, desired, total, alwaysAllowsUnready } = budget
  const refusal = (problem: Refusal['problem']): Refusal => ({
    budgets: budgets.map(({ name }) => name).sort(),
    problem,
    healthy,
    desired: desired ?? 0,
  })
  if (budgets.length > 1) return refusal('several')
  if (unready && alwaysAllowsUnready) return undefined
  if (desired === undefined) return refusal('no-scale')
  // A pod that is not ready uses none of the budget, but it may go only while the budget is met.
  if (healthy > desired || (unready && desired > 0 && healthy === desired)) return undefined
  return refusal(desired >= total ? 'no-slack' : 'unavailable')
}

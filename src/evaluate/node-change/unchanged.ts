import type { Cluster } from '../../cluster/cluster.js'
import { selectionOf, type ExistingPods } from '../../cluster/pod-info.js'
import { isTolerated } from '../../kube/taints.js'
import { ownPods } from '../../scheduler/view.js'
import type { StoredPod } from '../../workload/inventory.js'
import type { Pod } from '../../workload/pod.js'

/**
 * Whether the workload's running pods show that admission does nothing that would help its next pod. A mutator is then
 * no reason to doubt what a change to nodes does to it.
 */
export function runsAsWritten(pod: Pod, pods: readonly StoredPod[], before: Cluster, after: Cluster): boolean {
  const taints = [...after.nodes.taintGroups.values()].flatMap((group) => group.taints)
  const barring = taints.filter((taint) => !isTolerated(pod.tolerations, taint))
  const selection = selectionOf(pod.nodeSelector, pod.nodeAffinity)
  const isAsWritten = (group: ExistingPods): boolean =>
    group.selection === selection &&
    [...pod.requests].every(([name, amount]) => amount <= (group.requests.get(name) ?? 0))
  const groups = ownPods(pod, before)
  return (
    groups.length > 0 &&
    groups.every(isAsWritten) &&
    !pods.some(({ tolerations }) => barring.some((taint) => isTolerated(tolerations, taint)))
  )
}

import type { PodInfo } from '../cluster/pod-info.js'
import type { Pod } from '../workload/pod.js'

/** What the pod index holds of a pod that podfit itself has placed. It has no owner, and only the shared claims. */
export function placedInfoOf(pod: Pod): PodInfo {
  const { namespace, labels, priority, requests, hostPorts, disks, claims, antiAffinity } = pod
  return {
    ...{ namespace, labels, priority, requests, hostPorts, disks, antiAffinity },
    claims: claims.filter(({ perPod }) => !perPod).map(({ name }) => name),
    owners: [],
    daemonSet: undefined,
    serviceAccount: '',
    terminating: false,
    nominated: false,
    selection: '',
  }
}

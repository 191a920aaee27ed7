// The Events in which controllers say that they could not create a pod.
import { derived, type Cluster } from '../../cluster/cluster.js'
import type { FailureEvent } from '../../cluster/failures.js'
import { namespaceOf } from '../../kube/objects.js'
import { ownerKey } from '../../kube/owners.js'
import type { Workload } from '../../workload/workload.js'

export const timeOf = ({ lastTimestamp = '' }: FailureEvent): string => lastTimestamp

/** The latest Event of each object. A Deployment's ReplicaSets are not in a snapshot, so their Events also go by its name. */
const latestEvents = derived(['Event'], (cluster) => {
  const latest = new Map<string, FailureEvent>()
  for (const event of cluster.list('Event').sort((a, b) => timeOf(a).localeCompare(timeOf(b)))) {
    const { kind = '', name = '' } = event.involvedObject ?? {}
    const namespace = namespaceOf(event)
    latest.set(ownerKey(kind, namespace, name), event)
    if (kind === 'ReplicaSet') latest.set(ownerKey('Deployment', namespace, name.replace(/-[^-]*$/, '')), event)
  }
  return latest
})

export const eventOf = ({ kind, namespace, name }: Workload, cluster: Cluster): FailureEvent | undefined =>
  latestEvents(cluster).get(ownerKey(kind, namespace, name))

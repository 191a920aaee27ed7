// Why nothing will give a claim its volume.
import type { Cluster } from '../cluster/cluster.js'
import { missingDriverOf } from '../cluster/csi-drivers.js'
import { matchingVolumes } from '../cluster/matching-volumes.js'
import { classNameOf, ownClassName } from '../cluster/storage.js'
import { nearMiss } from '../kube/near-miss.js'
import { nameOf } from '../kube/objects.js'
import { delayingClassOf } from '../scheduler/filters/volume-binding.js'
import type { PodSet } from '../scheduler/pod-set.js'
import type { EvaluationContext } from '../scheduler/view.js'
import type { ClaimUse } from '../workload/claims.js'
import type { Note, Sample } from './notes.js'

/** Cluster notes on volumes. */
export type VolumeNote =
  | { type: 'classes'; classes: Sample; byDefault: string }
  | { type: 'no-driver'; className: string; provisioner: string; driver: string }
  | { type: 'attached'; claim: string; driver: string; nodes: Sample; canGrow: boolean }

const mostClasses = 8

function classesNote(cluster: Cluster): Note[] {
  if (cluster.incompleteKinds.has('StorageClass')) return []
  const names = cluster.list('StorageClass').map(nameOf).sort()
  const classes = { names: names.slice(0, mostClasses), count: names.length }
  return [{ type: 'classes', classes, byDefault: classNameOf({}, cluster) }]
}

/** What is wrong with the class of a claim that has no volume. Empty if nothing is known to be. */
export function classNotes({ name, claim }: ClaimUse, cluster: Cluster): Note[] {
  if (!claim || claim.spec?.volumeName) return []
  const className = classNameOf(claim, cluster)
  const storageClass = cluster.get('StorageClass', className)
  if (storageClass) {
    const driver = missingDriverOf(storageClass, cluster)
    const { provisioner = '' } = storageClass
    return driver ? [{ type: 'no-driver', className, provisioner, driver }] : []
  }
  if (cluster.incompleteKinds.has('StorageClass')) return []
  if (className === '')
    return [{ type: 'no-class', name, isChosen: ownClassName(claim) === '' }, ...classesNote(cluster)]
  const known = nearMiss(className, cluster.list('StorageClass').map(nameOf))
  return [
    { type: 'missing', kind: 'StorageClass', name: className },
    ...(known === undefined ? [] : [{ type: 'near', what: 'StorageClass', typed: className, known } as const]),
    ...classesNote(cluster),
  ]
}

/** A CSI driver reaches the nodes through a DaemonSet. */
const bringsDriver = ({ release }: EvaluationContext): boolean =>
  release?.workloads().some(({ definition, name }) => definition.onePodPerNode && name.includes('csi')) ?? false

/**
 * A claim that waits for its first consumer passes the scheduler's filters even if its driver is not installed. The
 * scheduler then waits in vain for the volume, and the pod stays Pending.
 */
export function claimWithoutDriver({ pod, groups }: PodSet, context: EvaluationContext): ClaimUse | undefined {
  const { cluster } = context
  if (pod.claims.length === 0 || pod.nodeName !== undefined) return undefined
  const lacksDriver = ({ claim }: ClaimUse): boolean => {
    const storageClass = claim && !claim.spec?.volumeName ? delayingClassOf(claim, cluster) : undefined
    if (!claim || !storageClass || !missingDriverOf(storageClass, cluster)) return false
    return matchingVolumes(claim, cluster).length === 0
  }
  const use = groups.flatMap(({ claims }) => claims).find(lacksDriver)
  return use && !bringsDriver(context) ? use : undefined
}

// A claim whose class binds immediately keeps its pod Pending only until a volume is found or made, which takes seconds.
// So a new claim is judged as it will be then. One that the cluster has left Pending is judged as it is.
import { derived, type Cluster } from '../../cluster/cluster.js'
import { missingDriverOf } from '../../cluster/csi-drivers.js'
import { isReservedFor, matchingVolumes } from '../../cluster/matching-volumes.js'
import { canProvision, classNameOf } from '../../cluster/storage.js'
import type { PersistentVolume } from '../../cluster/stored.js'
import type { PersistentVolumeClaim } from '../../kube/objects.js'
import type { ClaimUse } from '../../workload/claims.js'
import type { Workload } from '../../workload/workload.js'
import { labelCheck, type Check } from '../check.js'
import type { View } from '../view.js'
import { reach, topologyTerms, VOLUME_AFFINITY, volumeTerms } from './volume-provisioning.js'

const recentMs = 2 * 60 * 1000

/**
 * A claim from a manifest or a template has no phase. At admission, Helm or kubectl has usually just created the claim.
 * The API server gives an object its time of creation before admission, and its resourceVersion only afterwards.
 */
function isNew(claim: PersistentVolumeClaim, { admitted, object: { metadata } }: Workload): boolean {
  if (claim.status?.phase === undefined) return true
  const age = Date.parse(metadata?.creationTimestamp ?? '') - Date.parse(claim.metadata?.creationTimestamp ?? '')
  return admitted && !metadata?.resourceVersion && age < recentMs
}

/** For each class, how many claims still look for a volume. */
const seekers = derived(['PersistentVolumeClaim', 'StorageClass'], (cluster) => {
  const counts = new Map<string, number>()
  for (const claim of cluster.list('PersistentVolumeClaim')) {
    const name = classNameOf(claim, cluster)
    if (!claim.spec?.volumeName) counts.set(name, (counts.get(name) ?? 0) + 1)
  }
  return counts
})

/** The existing volume that the claim will surely get. The controller picks it without looking at the pod. */
function volumeFor(use: ClaimUse, claim: PersistentVolumeClaim, cluster: Cluster): PersistentVolume | undefined {
  const volumes = use.perPod ? [] : matchingVolumes(claim, cluster)
  const [first] = volumes
  if (!first || claim.spec?.volumeName || isReservedFor(first, claim)) return first
  const isEnough = volumes.length >= (seekers(cluster).get(classNameOf(claim, cluster)) ?? 0)
  return isEnough && (volumes.length === 1 || !volumes.some(volumeTerms)) ? first : undefined
}

/** What a new claim will ask of the pod's node once it is bound. Undefined if nothing shows that it will be bound. */
export function checksOnceBound(
  use: ClaimUse,
  claim: PersistentVolumeClaim,
  workload: Workload,
  view: View,
): Check[] | undefined {
  const { cluster } = view
  if (!isNew(claim, workload)) return undefined
  const volume = volumeFor(use, claim, cluster)
  const storageClass = cluster.get('StorageClass', classNameOf(claim, cluster))
  // Provisioners refuse a claim that has a selector.
  const isProvisioned =
    storageClass &&
    canProvision(storageClass) &&
    !missingDriverOf(storageClass, cluster) &&
    !claim.spec?.volumeName &&
    !claim.spec?.selector
  if (!volume && !isProvisioned) return undefined
  const terms = volume ? volumeTerms(volume) : storageClass && topologyTerms(storageClass)
  const cause = { kind: 'claim', use, problem: 'no-volume' } as const
  return terms ? [{ ...labelCheck(cause, VOLUME_AFFINITY, reach(view, terms), terms), plugin: 'VolumeBinding' }] : []
}

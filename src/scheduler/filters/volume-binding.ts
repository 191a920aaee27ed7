// VolumeBinding, 1.34: claims that are not ready, and the node affinity of bound volumes.
import type { Cluster } from '../../cluster/cluster.js'
import { classNameOf, isBound } from '../../cluster/storage.js'
import type { StorageClass } from '../../cluster/stored.js'
import type { PersistentVolumeClaim } from '../../kube/objects.js'
import type { ClaimUse } from '../../workload/claims.js'
import { labelCheck, rejection, type Check, type Filter } from '../check.js'
import { termNodes } from '../node-terms.js'
import type { View } from '../view.js'
import { checksOnceBound } from './volume-immediate.js'
import { delayedChecks, VOLUME_AFFINITY, volumeTerms, type Delayed } from './volume-provisioning.js'

const UNBOUND = 'pod has unbound immediate PersistentVolumeClaims'

export function unusable(use: ClaimUse, claim: PersistentVolumeClaim): Check[] {
  const subject = `persistentvolumeclaim "${use.name}"`
  if (claim.status?.phase === 'Lost') {
    return [
      rejection(
        { kind: 'claim', use, problem: 'lost' },
        `${subject} bound to non-existent persistentvolume "${claim.spec?.volumeName ?? ''}"`,
      ),
    ]
  }
  return claim.metadata?.deletionTimestamp
    ? [rejection({ kind: 'claim', use, problem: 'deleting' }, `${subject} is being deleted`)]
    : []
}

/** The claim's class, if it delays binding until the pod has a node. */
export function delayingClassOf(claim: PersistentVolumeClaim, cluster: Cluster): StorageClass | undefined {
  const storageClass = cluster.get('StorageClass', classNameOf(claim, cluster))
  return storageClass?.volumeBindingMode === 'WaitForFirstConsumer' ? storageClass : undefined
}

export function boundCheck(use: ClaimUse, volumeName: string, view: View): Check[] {
  const terms = volumeTerms(view.cluster.get('PersistentVolume', volumeName))
  if (!terms) return []
  const cause = { kind: 'volume', use, source: `volume ${volumeName}`, terms } as const
  return [{ ...labelCheck(cause, VOLUME_AFFINITY, termNodes(view, terms), terms), plugin: 'VolumeBinding' }]
}

export const volumeBinding: Filter = (pod, view) => {
  const broken: Check[] = []
  const immediate: Check[] = []
  const bound: Check[] = []
  const delayed: Delayed[] = []
  for (const use of pod.claims) {
    view.budget()
    const { claim } = use
    if (!claim) continue
    const problems = unusable(use, claim)
    const volumeName = claim.spec?.volumeName
    const storageClass = volumeName ? undefined : delayingClassOf(claim, view.cluster)
    if (problems.length > 0) broken.push(...problems)
    else if (volumeName && isBound(claim)) bound.push(...boundCheck(use, volumeName, view))
    else if (storageClass) delayed.push({ use, claim, storageClass })
    else {
      const checks = checksOnceBound(use, claim, pod.workload, view)
      if (checks) bound.push(...checks)
      else immediate.push(rejection({ kind: 'claim', use, problem: 'unbound' }, UNBOUND))
    }
  }
  return [...broken, ...immediate, ...bound, ...delayedChecks(delayed, view)]
}

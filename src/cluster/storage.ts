import { label, matches, toSelector } from '../kube/labels.js'
import { MultiMap } from '../kube/multimap.js'
import { nameOf, namespaceOf, type KubeObject, type PersistentVolumeClaim } from '../kube/objects.js'
import { toMilli } from '../kube/quantity.js'
import { derived, type Cluster } from './cluster.js'
import type { PersistentVolume, StorageClass } from './stored.js'

export const annotation = (object: KubeObject, key: string): string | undefined =>
  label(object.metadata?.annotations, key)

const isDefault = (storageClass: StorageClass): boolean =>
  ['storageclass.kubernetes.io', 'storageclass.beta.kubernetes.io'].some(
    (domain) => annotation(storageClass, `${domain}/is-default-class`) === 'true',
  )

const defaultClassName = derived(['StorageClass'], (cluster) => {
  const created = (each: StorageClass): string => each.metadata?.creationTimestamp ?? ''
  const [newest] = cluster
    .list('StorageClass')
    .filter(isDefault)
    .sort((a, b) => created(b).localeCompare(created(a)) || (nameOf(a) < nameOf(b) ? -1 : 1))
  return newest ? nameOf(newest) : ''
})

export const ownClassName = (object: PersistentVolumeClaim | PersistentVolume): string | undefined =>
  annotation(object, 'volume.beta.kubernetes.io/storage-class') ?? object.spec?.storageClassName

/** An absent class becomes the default one; the empty string means none. */
export const classNameOf = (claim: PersistentVolumeClaim, cluster: Cluster): string =>
  ownClassName(claim) ?? defaultClassName(cluster)

/** The scheduler decides this from the annotation, and ignores `status.phase`. */
export const isBound = (claim: PersistentVolumeClaim): boolean =>
  Boolean(claim.spec?.volumeName) && annotation(claim, 'pv.kubernetes.io/bind-completed') !== undefined

export const canProvision = (storageClass: StorageClass): boolean =>
  Boolean(storageClass.provisioner) && storageClass.provisioner !== 'kubernetes.io/no-provisioner'

export const claimSize = (claim: PersistentVolumeClaim): bigint =>
  toMilli(claim.spec?.resources?.requests?.storage ?? 0)
const volumeSize = (volume: PersistentVolume): bigint => toMilli(volume.spec?.capacity?.storage ?? 0)

const isUnbound = ({ metadata, status }: PersistentVolume): boolean =>
  !metadata?.deletionTimestamp && status?.phase !== 'Bound'

const unboundVolumes = derived(['PersistentVolume'], (cluster) =>
  cluster
    .list('PersistentVolume')
    .filter(isUnbound)
    .sort((a, b) => Number(volumeSize(a) - volumeSize(b))),
)

/** The uid distinguishes the claim from an earlier one of the same name. The volume's phase does not matter. */
export function isReservedFor({ spec }: PersistentVolume, claim: PersistentVolumeClaim): boolean {
  const { name, namespace, uid } = spec?.claimRef ?? {}
  return name === nameOf(claim) && namespace === namespaceOf(claim) && (!uid || uid === claim.metadata?.uid)
}

/** A claim that names its volume can get no other. */
function volumesInQuestion({ spec }: PersistentVolumeClaim, cluster: Cluster): PersistentVolume[] {
  if (!spec?.volumeName) return unboundVolumes(cluster)
  const named = cluster.get('PersistentVolume', spec.volumeName)
  return named && isUnbound(named) ? [named] : []
}

/** The volumes that a claim could be bound to: one reserved for it, then the free ones, smallest first. */
export function matchingVolumes(claim: PersistentVolumeClaim, cluster: Cluster): PersistentVolume[] {
  const {
    accessModes = [],
    selector = {},
    volumeMode = 'Filesystem',
    volumeAttributesClassName = '',
  } = claim.spec ?? {}
  const [className, size, requirements] = [classNameOf(claim, cluster), claimSize(claim), toSelector(selector)]
  const suitable = volumesInQuestion(claim, cluster).filter(
    (volume) =>
      (ownClassName(volume) ?? '') === className &&
      volumeSize(volume) >= size &&
      (volume.spec?.volumeMode ?? 'Filesystem') === volumeMode &&
      (volume.spec?.volumeAttributesClassName ?? '') === volumeAttributesClassName &&
      accessModes.every((mode) => volume.spec?.accessModes?.includes(mode)),
  )
  const reserved = suitable.find((volume) => isReservedFor(volume, claim))
  // A volume that comes with the manifests has no status yet.
  const free = suitable.filter(
    ({ spec, status, metadata }) =>
      !spec?.claimRef && (status?.phase ?? 'Available') === 'Available' && matches(requirements, metadata?.labels),
  )
  return reserved ? [reserved, ...free] : free
}

/** The CSI driver behind a claim and an id for its volume, which need not exist yet. */
export function attachmentOf(
  claim: PersistentVolumeClaim,
  cluster: Cluster,
): { driver: string; id: string } | undefined {
  const volume = cluster.get('PersistentVolume', claim.spec?.volumeName ?? '')
  const driver = volume
    ? volume.spec?.csi?.driver
    : cluster.get('StorageClass', classNameOf(claim, cluster))?.provisioner
  return driver ? { driver, id: volume ? nameOf(volume) : `${namespaceOf(claim)}/${nameOf(claim)}` } : undefined
}

export const attachmentsByNode = derived(['VolumeAttachment'], (cluster) => {
  const byNode = new MultiMap<string, { driver?: string; id: string }>()
  for (const { spec } of cluster.list('VolumeAttachment')) {
    const id = spec?.source?.persistentVolumeName
    if (id) byNode.set(spec.nodeName ?? '', { driver: spec.attacher, id }, true)
  }
  return byNode
})

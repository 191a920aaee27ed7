import { label } from '../kube/labels.js'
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

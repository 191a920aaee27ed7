// What the cluster shows of the CSI driver behind a StorageClass or a volume.
import { inTreeDisks } from '../kube/in-tree-disks.js'
import { nameOf, type PersistentVolumeClaim } from '../kube/objects.js'
import { valueAt } from '../kube/schema-errors.js'
import { derived, type Cluster } from './cluster.js'
import { classNameOf } from './storage.js'
import type { PersistentVolume, StorageClass } from './stored.js'

/** Kubernetes no longer has these provisioners, and hands their claims to a CSI driver that must be installed. */
const migrated = new Map([
  ['kubernetes.io/aws-ebs', 'ebs.csi.aws.com'],
  ['kubernetes.io/azure-disk', 'disk.csi.azure.com'],
  ['kubernetes.io/azure-file', 'file.csi.azure.com'],
  ['kubernetes.io/cinder', 'cinder.csi.openstack.org'],
  ['kubernetes.io/gce-pd', 'pd.csi.storage.gke.io'],
  ['kubernetes.io/vsphere-volume', 'csi.vsphere.vmware.com'],
])

/** The drivers for block disks. Each attaches a volume to one node before a pod can mount it. */
const diskDrivers = new Set([...inTreeDisks.values(), 'ebs.csi.eks.amazonaws.com'])

/** Undefined unless something shows that the provisioner is a CSI driver. Many are not, such as rancher.io/local-path. */
export function csiDriverOf({ provisioner }: StorageClass, cluster: Cluster): string | undefined {
  if (typeof provisioner !== 'string') return undefined
  if (provisioner === 'kubernetes.io/portworx-volume' && cluster.features.portworxMigration) return 'pxd.portworx.com'
  const isCsi = cluster.get('CSIDriver', provisioner) !== undefined || provisioner.split('.').includes('csi')
  return migrated.get(provisioner) ?? (isCsi ? provisioner : undefined)
}

const registeredDrivers = derived(['CSINode'], (cluster) => {
  const all = cluster.list('CSINode')
  // Every kubelet makes a CSINode, even with no driver. With none at all, they were not read.
  return all.length > 0 ? new Set(all.flatMap(({ spec }) => spec?.drivers ?? []).map(({ name }) => name)) : undefined
})

/** The class's CSI driver, if it is known that no node has it. */
export function missingDriverOf(storageClass: StorageClass, cluster: Cluster): string | undefined {
  const driver = csiDriverOf(storageClass, cluster)
  const isKnown = driver !== undefined && !cluster.incompleteKinds.has('CSINode')
  return isKnown && registeredDrivers(cluster)?.has(driver) === false ? driver : undefined
}

const attachers = derived(
  ['VolumeAttachment'],
  (cluster) => new Set(cluster.list('VolumeAttachment').map(({ spec }) => spec?.attacher)),
)

/**
 * Whether the driver is known to attach its volumes. The API server always fills in `attachRequired`, so a CSIDriver
 * without it comes from an older snapshot or from a manifest.
 */
const attaches = (driver: string, cluster: Cluster): boolean =>
  cluster.get('CSIDriver', driver)?.spec?.attachRequired ?? (diskDrivers.has(driver) || attachers(cluster).has(driver))

/** Kubernetes attaches the volumes of a driver that has no CSIDriver. A file may have left out that of a file share. */
const attachesByDefault = (driver: string, cluster: Cluster): boolean =>
  !cluster.get('CSIDriver', driver) &&
  !cluster.isDeclaredOnly &&
  !cluster.incompleteKinds.has('CSIDriver') &&
  !/fs|file|smb|s3|blob/.test(driver)

function driverOf(
  claim: PersistentVolumeClaim,
  volume: PersistentVolume | undefined,
  cluster: Cluster,
): string | undefined {
  const own = volume?.spec?.csi?.driver ?? [...inTreeDisks].find(([source]) => valueAt(volume, ['spec', source]))?.[1]
  // A volume that was written by hand can be of any type, whatever its class is. A provisioner names its volumes pvc-UID.
  if (own !== undefined || (volume && !nameOf(volume).startsWith('pvc-'))) return own
  const storageClass = cluster.get('StorageClass', classNameOf(claim, cluster))
  return storageClass && csiDriverOf(storageClass, cluster)
}

/** The driver that attaches the claim's volume, if there is one. `volume` is undefined until it is made. */
export function attacherOf(
  claim: PersistentVolumeClaim,
  volume: PersistentVolume | undefined,
  cluster: Cluster,
): string | undefined {
  const driver = driverOf(claim, volume, cluster)
  return driver && (attaches(driver, cluster) || attachesByDefault(driver, cluster)) ? driver : undefined
}

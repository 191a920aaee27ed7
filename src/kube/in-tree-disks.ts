/** The fields of a PersistentVolume, besides `csi`, that stand for a disk which is attached to a node, and what attaches it. */
export const inTreeDisks = new Map([
  ['awsElasticBlockStore', 'ebs.csi.aws.com'],
  ['azureDisk', 'disk.csi.azure.com'],
  ['cinder', 'cinder.csi.openstack.org'],
  ['gcePersistentDisk', 'pd.csi.storage.gke.io'],
  ['vsphereVolume', 'csi.vsphere.vmware.com'],
  ['fc', 'kubernetes.io/fc'],
  ['iscsi', 'kubernetes.io/iscsi'],
])

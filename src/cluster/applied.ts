import type { Kind } from '../kube/kinds.js'
import { nameOf, namespaceOf, type KubeObject, type NodeObject } from '../kube/objects.js'
import type { Cluster } from './cluster.js'
import { appliedQuota } from './quotas.js'

/** Applying one of these again keeps the binding and the status that the cluster gave it. */
function isBoundAlready(cluster: Cluster, kind: Kind, object: KubeObject): boolean {
  if (kind === 'PersistentVolume') return cluster.get(kind, nameOf(object)) !== undefined
  const isClaim = kind === 'PersistentVolumeClaim' || kind === 'ResourceClaim'
  return isClaim && cluster.get(kind, nameOf(object), namespaceOf(object)) !== undefined
}

/** Adds an object that comes with the manifests as `kubectl apply` would leave it. */
export function applyManifest(cluster: Cluster, kind: Kind, object: KubeObject): void {
  const name = nameOf(object)
  // No pod was made from a revision that only the manifests hold.
  if (kind === 'ControllerRevision') return
  if (isBoundAlready(cluster, kind, object)) return
  if (kind === 'Node' && !(object as NodeObject).status && cluster.nodes.get(name)) return
  if (kind === 'NodePool' && !cluster.get(kind, name)) cluster.newNodePools.add(name)
  if (kind === 'ResourceQuota') object = appliedQuota(object, cluster.get(kind, name, namespaceOf(object)))
  const stored = kind === 'Namespace' ? cluster.get(kind, name)?.metadata : undefined
  const merged = stored && {
    labels: { ...stored.labels, ...object.metadata?.labels },
    annotations: { ...stored.annotations, ...object.metadata?.annotations },
  }
  // A new default class is newer than every stored one.
  const created =
    kind === 'StorageClass' ? { creationTimestamp: cluster.get(kind, name)?.metadata?.creationTimestamp ?? '9999' } : {}
  cluster.apply(kind, { ...object, metadata: { ...object.metadata, ...merged, ...created } })
}

import type { Kind } from '../kube/kinds.js'
import { nameOf, namespaceOf, type KubeObject, type NodeObject } from '../kube/objects.js'
import type { Cluster } from './cluster.js'
import { appliedQuota } from './quotas.js'

const isClaim = (kind: Kind): kind is 'PersistentVolumeClaim' | 'ResourceClaim' =>
  kind === 'PersistentVolumeClaim' || kind === 'ResourceClaim'

/** Adds an object that comes with the manifests as `kubectl apply` would leave it. */
export function applyManifest(cluster: Cluster, kind: Kind, object: KubeObject): void {
  const name = nameOf(object)
  // No pod was made from a revision that only the manifests hold.
  if (kind === 'ControllerRevision') return
  // Applying these again keeps the binding and the status that the cluster gave them.
  if (isClaim(kind) && cluster.get(kind, name, namespaceOf(object))) return
  if (kind === 'PersistentVolume' && cluster.get(kind, name)) return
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

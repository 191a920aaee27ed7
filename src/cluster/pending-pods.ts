import type { Features } from '../kube/features.js'
import { MultiMap } from '../kube/multimap.js'
import type { PodObject } from '../kube/objects.js'
import { nodeNameOf, podInfoOf, type PodInfo } from './pod-info.js'

export type PendingPod = Pick<PodInfo, 'namespace' | 'owners' | 'requests' | 'terminating' | 'specText'>

/** The pods that wait for a node. They take nothing from any node, but a ResourceQuota counts them. */
export class PendingPods {
  readonly byNamespace = new MultiMap<string, PendingPod>()
  private readonly pods = new Map<string, PendingPod>()

  keys(): Iterable<string> {
    return this.pods.keys()
  }

  /** Forgets a pod that has a node, or has ended. */
  upsert(key: string, pod: PodObject, features: Features): void {
    this.remove(key)
    if (nodeNameOf(pod) !== undefined || (pod.status?.phase ?? 'Pending') !== 'Pending') return
    const { namespace, owners, requests, terminating, specText } = podInfoOf(pod, features)
    const pending = { namespace, owners, requests, terminating, specText }
    this.pods.set(key, pending)
    this.byNamespace.set(namespace, pending, true)
  }

  remove(key: string): void {
    const pending = this.pods.get(key)
    if (!pending) return
    this.pods.delete(key)
    this.byNamespace.set(pending.namespace, pending, false)
  }
}

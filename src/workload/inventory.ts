import { nodeNameOf } from '../cluster/resident.js'
import type { WorkloadKind } from '../kube/kinds.js'
import {
  controllerOf,
  nameOf,
  namespaceOf,
  type KubeObject,
  type Labels,
  type PodObject,
  type Toleration,
} from '../kube/objects.js'
import { isMirrorPod, ownerKey, ownersOf } from '../kube/owners.js'
import { toWorkload, type Workload } from './workload.js'

export interface StoredPod {
  name: string
  /** Undefined while it is Pending. */
  node: string | undefined
  labels: Labels | undefined
  tolerations: readonly Toleration[]
}

export interface StoredWorkload {
  workload: Workload
  pods: StoredPod[]
}

/** The cluster's workloads, each under its top owner that podfit knows. */
export class Inventory {
  private readonly controllers = new Map<string, { kind: WorkloadKind; object: KubeObject }>()
  private readonly pods: PodObject[] = []

  add(kind: WorkloadKind, object: KubeObject): void {
    if (kind !== 'Pod') this.controllers.set(ownerKey(kind, namespaceOf(object), nameOf(object)), { kind, object })
    // The kubelet owns a mirror pod, and a pod that has ended or is ending needs no node.
    else if (!isMirrorPod(object) && !object.metadata?.deletionTimestamp && !toWorkload(kind, object, true).idle)
      this.pods.push(object)
  }

  workloads(): StoredWorkload[] {
    const tops = new Map<string, StoredWorkload>()
    for (const [key, { kind, object }] of this.controllers) {
      if (this.topOf(key) === key) tops.set(key, { workload: toWorkload(kind, object, true), pods: [] })
    }
    for (const pod of this.pods) {
      const node = pod.spec?.nodeName ? nodeNameOf(pod) : undefined
      const stored = { name: nameOf(pod), node, labels: pod.metadata?.labels, tolerations: pod.spec?.tolerations ?? [] }
      const owner = ownersOf(pod).findLast((key) => this.controllers.has(key))
      const top = owner === undefined ? undefined : tops.get(this.topOf(owner))
      if (top) top.pods.push(stored)
      // The scheduler wrote `nodeName`; the question is whether it could do so again.
      else
        tops.set(ownerKey('Pod', namespaceOf(pod), stored.name), {
          workload: toWorkload('Pod', { ...pod, spec: { ...pod.spec, nodeName: undefined } as object }, true),
          pods: [stored],
        })
    }
    return [...tops].sort(([a], [b]) => (a < b ? -1 : 1)).map(([, stored]) => stored)
  }

  private topOf(key: string, depth = 0): string {
    const { object = {} } = this.controllers.get(key) ?? {}
    const controller = controllerOf(object)
    const parent = controller && ownerKey(controller.kind, namespaceOf(object), controller.name)
    return parent !== undefined && this.controllers.has(parent) && depth < 8 ? this.topOf(parent, depth + 1) : key
  }
}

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
import { unreadyPhaseOf } from '../kube/readiness.js'
import { valueAt } from '../kube/schema-errors.js'
import type { CustomKind } from './custom/custom-kind.js'
import { customOwners, hasCustomController } from './custom/owners.js'
import { withReference } from './custom/references.js'
import { trimCustom } from './custom/trim.js'
import type { AnyWorkloadKind } from './kinds.js'
import { barePod } from './kinds/pod.js'
import { toWorkload, type Workload } from './workload.js'

export interface StoredPod {
  name: string
  /** Undefined while it is Pending. */
  node: string | undefined
  labels: Labels | undefined
  tolerations: readonly Toleration[]
  /** Absent for a pod that runs and is ready. */
  unready?: 'Pending' | 'Running'
  /** Kept only while it has no node. */
  object?: PodObject
}

export interface StoredWorkload {
  workload: Workload
  pods: StoredPod[]
  /** The objects of Kubernetes' own kinds that make its pods, which may include the workload itself. */
  controllers?: { kind: WorkloadKind; object: KubeObject }[]
}

interface Controller {
  kind: WorkloadKind
  object: KubeObject
  pods: StoredPod[]
}

/** Pods of one controller share their labels and tolerations, since 150,000 copies would take too much memory. */
function toStored(pod: PodObject, sibling?: StoredPod): StoredPod {
  const share = <T>(own: T, other: T | undefined): T =>
    other && JSON.stringify(own) === JSON.stringify(other) ? other : own
  return {
    name: nameOf(pod),
    node: pod.spec?.nodeName || undefined,
    unready: unreadyPhaseOf(pod),
    labels: share(pod.metadata?.labels, sibling?.labels),
    tolerations: share<readonly Toleration[]>(pod.spec?.tolerations ?? [], sibling?.tolerations),
    object: pod.spec?.nodeName ? undefined : pod,
  }
}

/** The cluster's workloads, each under its top owner that podfit knows and can read. */
export class Inventory {
  private readonly controllers = new Map<string, Controller>()
  private readonly customs = new Map<string, { kind: CustomKind; object: KubeObject }>()
  /** Pods whose controller has not come yet, is a custom object, or never will come. */
  private orphans: PodObject[] = []

  add(kind: AnyWorkloadKind, object: KubeObject): void {
    if (typeof kind !== 'string') {
      const kept = trimCustom(kind, object)
      this.customs.set(`${ownerKey(kind.kind, namespaceOf(kept), nameOf(kept))} ${kind.group}`, { kind, object: kept })
    } else if (kind !== 'Pod') {
      const key = ownerKey(kind, namespaceOf(object), nameOf(object))
      this.controllers.set(key, { kind, object, pods: this.controllers.get(key)?.pods ?? [] })
    } else {
      // The kubelet owns a mirror pod, and a pod that has ended or is ending needs no node.
      const matters = !isMirrorPod(object) && !object.metadata?.deletionTimestamp && !barePod.inactive?.(object)
      if (matters && !this.adopt(object)) this.orphans.push(object)
    }
  }

  workloads(): StoredWorkload[] {
    this.orphans = this.orphans.filter((pod) => !this.adopt(pod))
    const tops = this.customWorkloads()
    const customOwnerOf = customOwners([...tops.values()])
    const addController = (top: StoredWorkload, { kind, object, pods }: Controller): void => {
      for (const pod of pods) top.pods.push(pod)
      ;(top.controllers ??= []).push({ kind, object })
    }
    for (const [key, own] of this.controllers) {
      const topKey = this.topOf(key)
      const { kind, object } = this.controllers.get(topKey) ?? own
      const custom = customOwnerOf(object)
      const top = custom ?? tops.get(topKey) ?? { workload: toWorkload(kind, object, true), pods: [] }
      if (!custom) tops.set(topKey, top)
      addController(top, own)
    }
    for (const pod of this.orphans) {
      const custom = customOwnerOf(pod)
      if (custom) {
        custom.pods.push(toStored(pod, custom.pods.at(-1)))
        continue
      }
      // The scheduler wrote `nodeName`. The question is whether it could find a node again.
      const unbound: PodObject = { ...pod, spec: { ...pod.spec, nodeName: undefined } }
      const workload = toWorkload('Pod', unbound, true)
      tops.set(ownerKey('Pod', workload.namespace, workload.name), { workload, pods: [toStored(pod)] })
    }
    return [...tops]
      .filter(([, { workload }]) => !workload.definition.custom || !customOwnerOf(workload.object))
      .sort(([a], [b]) => (a < b ? -1 : 1))
      .map(([, top]) => ({ ...top, pods: top.pods.sort((a, b) => (a.name < b.name ? -1 : 1)) }))
  }

  private customWorkloads(): Map<string, StoredWorkload> {
    const find = (key: string): unknown => valueAt(this.controllers.get(key)?.object, ['spec', 'template'])
    return new Map(
      [...this.customs].map(([key, { kind, object }]) => [
        key,
        { workload: withReference(toWorkload(kind, object, true), find), pods: [] },
      ]),
    )
  }

  private adopt(pod: PodObject): boolean {
    if (hasCustomController(pod)) return false
    const owner = this.controllers.get(ownersOf(pod).findLast((key) => this.controllers.has(key)) ?? '')
    owner?.pods.push(toStored(pod, owner.pods.at(-1)))
    return owner !== undefined
  }

  private topOf(key: string, depth = 0): string {
    const { object = {} } = this.controllers.get(key) ?? {}
    const controller = hasCustomController(object) ? undefined : controllerOf(object)
    const parent = controller && ownerKey(controller.kind, namespaceOf(object), controller.name)
    return parent !== undefined && this.controllers.has(parent) && depth < 8 ? this.topOf(parent, depth + 1) : key
  }
}

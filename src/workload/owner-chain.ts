import { trim } from '../cluster/trim.js'
import { controllerOf, type KubeObject, type OwnerReference } from '../kube/objects.js'
import type { KindsConfig } from './custom-kinds.js'
import { workloadKindOf } from './kinds.js'
import { toWorkload, type Workload } from './workload.js'

/**
 * Gives the object that a reference names, in the namespace of the object that holds the reference. Of an owner that it
 * cannot read, it gives only the kind, name and uid. It gives nothing if the owner is gone, or has no namespace.
 */
export type OwnerReader = (reference: OwnerReference, child: KubeObject) => Promise<KubeObject | undefined>

/** Objects can own each other in a circle. */
const mostOwners = 8

/** What an owner reference says of its object. */
export const objectNamedBy = (
  { apiVersion, kind, name, uid }: OwnerReference & { uid?: string },
  child: KubeObject,
): KubeObject => ({ apiVersion, kind, metadata: { name, namespace: child.metadata?.namespace, uid } })

/** The object's controller, that controller's controller, and so on. */
export async function ownerChain(object: KubeObject, read: OwnerReader): Promise<KubeObject[]> {
  const chain: KubeObject[] = []
  for (let child = object; chain.length < mostOwners;) {
    const reference = controllerOf(child)
    const owner = reference && (await read(reference, child))
    if (!owner) break
    chain.push((child = owner))
  }
  return chain
}

/** The workloads among these objects of the cluster. An owner that was not read has no spec, and is left out. */
export const workloadsAmong = (objects: readonly KubeObject[], config: KindsConfig): Workload[] =>
  objects.flatMap((object) => {
    const kind = 'spec' in object ? workloadKindOf(object, config) : undefined
    return kind ? toWorkload(kind, typeof kind === 'string' ? trim(kind, object) : object, true) : []
  })

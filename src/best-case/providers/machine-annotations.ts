// Cluster Autoscaler reads the same annotations on the machine objects of Cluster API and of OpenShift.
import type { NodeGroup } from '../../cluster/autoscaler-status.js'
import { annotation } from '../../cluster/storage.js'
import { parseLabels } from '../../kube/labels.js'
import { nameOf, namespaceOf, type KubeObject, type Labels, type Quantity, type Taint } from '../../kube/objects.js'
import { tryMilli, unitsOf } from '../../kube/quantity.js'
import { parseTaint } from '../../kube/taints.js'

/** An annotation may hold any value in a file that no API server has checked. */
export function textAnnotation(object: KubeObject, key: string): string | undefined {
  const value: unknown = annotation(object, key)
  return typeof value === 'string' || typeof value === 'number' ? String(value) : undefined
}

export const capacityAnnotation = (object: KubeObject, name: string): string | undefined =>
  textAnnotation(object, `capacity.cluster-autoscaler.kubernetes.io/${name}`)

/** Leaves out each amount that is missing or is not a quantity. */
export const validUnits = (sizes: Record<string, Quantity | undefined>): Map<string, number> =>
  unitsOf(
    Object.fromEntries(
      Object.entries(sizes).filter(
        (entry): entry is [string, Quantity] => entry[1] !== undefined && tryMilli(entry[1]) !== undefined,
      ),
    ),
  )

/** The labels and taints of the template, with those that the annotations add. */
export const withAnnotated = (
  object: KubeObject,
  labels: Labels | undefined,
  taints: readonly Taint[] = [],
): { labels: Labels; taints: Taint[] } => ({
  labels: { ...labels, ...parseLabels(capacityAnnotation(object, 'labels')) },
  taints: [...taints, ...(capacityAnnotation(object, 'taints')?.split(',').map(parseTaint) ?? [])],
})

/** The id that Cluster Autoscaler's status gives the object's group. */
export const machineGroupId = (kind: string, object: KubeObject): string =>
  `${kind}/${namespaceOf(object)}/${nameOf(object)}`

/** Undefined unless both size annotations under this domain make the object an autoscaled group. */
export function autoscaledGroup(
  kind: string,
  object: KubeObject & { spec?: { replicas?: number } },
  domain: string,
): NodeGroup | undefined {
  const bound = (name: string): number =>
    Number(textAnnotation(object, `${domain}/cluster-api-autoscaler-node-group-${name}-size`))
  const replicas = object.spec?.replicas ?? 0
  const maxSize = bound('max')
  if (![bound('min'), maxSize].every((size) => Number.isSafeInteger(size) && size >= 0)) return undefined
  return { name: machineGroupId(kind, object), registered: replicas, target: replicas, maxSize }
}

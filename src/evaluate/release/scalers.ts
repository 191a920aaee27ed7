// A HorizontalPodAutoscaler or a KEDA ScaledObject in the input decides how many replicas its target really has.
import { groupOf, nameOf, namespaceOf, type KubeObject } from '../../kube/objects.js'
import { valueAt } from '../../kube/schema-errors.js'
import type { PodSetTemplate, Workload } from '../../workload/workload.js'

export interface Scaler {
  kind: string
  name: string
  min: number
  max: number
  minField: string
  maxField: string
}

const scalerKinds = new Map([
  [
    'HorizontalPodAutoscaler',
    { group: 'autoscaling', minField: 'minReplicas', maxField: 'maxReplicas', max: Infinity },
  ],
  ['ScaledObject', { group: 'keda.sh', minField: 'minReplicaCount', maxField: 'maxReplicaCount', max: 100 }],
])

export const isScaler = ({ kind = '', apiVersion }: KubeObject): boolean =>
  typeof apiVersion === 'string' && scalerKinds.get(kind)?.group === groupOf(apiVersion)

/** KEDA takes any value that is not one of Go's spellings of false as true. */
const offValues: unknown[] = [undefined, false, 0, '0', 'f', 'F', 'false', 'False', 'FALSE']

function isPaused({ metadata }: KubeObject): boolean {
  const value = (name: string): unknown => metadata?.annotations?.[`autoscaling.keda.sh/${name}`]
  const isOn = (name: string): boolean => !offValues.includes(value(name))
  return value('paused-replicas') !== undefined || isOn('paused') || isOn('paused-scale-out')
}

const targetKey = (...parts: unknown[]): string => JSON.stringify(parts)

/** The scaler and its target's key. Undefined if it is paused, or so malformed that it scales nothing. */
function scalerOf(object: KubeObject): [target: string, scaler: Scaler] | undefined {
  const { kind = '' } = object
  const fields = scalerKinds.get(kind)
  const isKeda = kind === 'ScaledObject'
  if (!fields || typeof object.metadata?.name !== 'string' || (isKeda && isPaused(object))) return undefined
  const at = (...path: string[]): unknown => valueAt(object, ['spec', ...path])
  const min = at(fields.minField) ?? 0
  const max = at(fields.maxField) ?? fields.max
  const version = at('scaleTargetRef', 'apiVersion') ?? 'apps/v1'
  if (typeof min !== 'number' || typeof max !== 'number' || typeof version !== 'string') return undefined
  if (!Number.isInteger(min) || Math.floor(max) !== max || min > max || max < 1) return undefined
  const targetKind = at('scaleTargetRef', 'kind') ?? (isKeda ? 'Deployment' : '')
  const key = targetKey(groupOf(version), targetKind, namespaceOf(object), at('scaleTargetRef', 'name'))
  return [key, { ...fields, kind, name: nameOf(object), min, max }]
}

/** The scalers that act, by their target. Of two for one target, only the lower minimum is sure. */
export function scalersOf(objects: readonly KubeObject[]): Map<string, Scaler> {
  const scalers = new Map<string, Scaler>()
  for (const [key, scaler] of objects.map(scalerOf).filter((each) => each !== undefined))
    if (scaler.min < (scalers.get(key)?.min ?? Infinity)) scalers.set(key, scaler)
  return scalers
}

export const isScaled = ({ countPath }: PodSetTemplate): boolean => countPath?.join('.') === 'spec.replicas'

export interface Scaled {
  scaler: Scaler
  replicas: number
  /** The workload's object with that count. */
  object: KubeObject
}

/** Undefined if no scaler changes the count. A Prometheus is scaled by its shards, which podfit does not follow. */
export function scaledBy(scalers: ReadonlyMap<string, Scaler>, workload: Workload): Scaled | undefined {
  const { object, namespace, name, templates, idle } = workload
  if (scalers.size === 0 || idle === 'scaled to zero' || object.kind === 'Prometheus') return undefined
  const scaler = scalers.get(targetKey(groupOf(object.apiVersion ?? ''), object.kind, namespace, name))
  if (!scaler || !templates.some(isScaled)) return undefined
  const { spec } = object as { spec?: { replicas?: number } }
  const written = spec?.replicas ?? 1
  const replicas = Math.min(Math.max(written, scaler.min), scaler.max)
  const changed = { ...object, spec: { ...spec, replicas } }
  return written === 0 || replicas === written ? undefined : { scaler, replicas, object: changed }
}

// The workloads that a cluster already holds, so that a manifest can be judged as an update of one.
import { annotation } from '../cluster/storage.js'
import { normalize } from '../kube/normalize.js'
import { isRecord, nameOf, namespaceOf, type KubeObject } from '../kube/objects.js'
import { ownerKey } from '../kube/owners.js'
import { valueAt } from '../kube/schema-errors.js'
import { shapeErrors, type AnyWorkloadKind } from './kinds.js'
import { digestOf } from './template-digest.js'
import { toWorkload, type PodSetTemplate, type Workload } from './workload.js'

/** In a snapshot, a digest of each pod template stands for the fields that are left out. */
interface Applied extends KubeObject {
  templateDigests?: unknown
  lastApplied?: unknown
}

/** A pod set in the manifest that `kubectl apply` last sent, before admission changed anything. */
export interface LastApplied {
  digest: string
  statesCount: boolean
}

export interface AppliedWorkload {
  stored: Workload
  /** This list and the next have an item for each of the stored templates, or are empty. */
  digests: readonly (string | undefined)[]
  lastApplied: readonly (LastApplied | undefined)[]
}

/** A Pod's or a Job's template cannot be updated, and a change to a ReplicaSet's replaces no pod. */
export const rollingKinds = ['Deployment', 'StatefulSet', 'DaemonSet'] as const

export const canRollOut = (kind: AnyWorkloadKind): boolean =>
  typeof kind !== 'string' || rollingKinds.some((each) => each === kind)

const keyOf = (kind: string, group: string | undefined, object: KubeObject): string =>
  `${group ?? ''} ${ownerKey(kind, namespaceOf(object), nameOf(object))}`

const isReadable = (kind: AnyWorkloadKind, object: KubeObject): boolean =>
  typeof kind !== 'string' || shapeErrors(kind, object).length === 0

export const statesCount = ({ countPath, workload }: PodSetTemplate): boolean =>
  countPath !== undefined && valueAt(workload.object, countPath) !== undefined

function lastAppliedIn(kind: AnyWorkloadKind, stored: KubeObject): LastApplied[] | undefined {
  const text = annotation(stored, 'kubectl.kubernetes.io/last-applied-configuration')
  // Helm does not keep the annotation up to date.
  if (text === undefined || annotation(stored, 'meta.helm.sh/release-name') !== undefined) return undefined
  try {
    const object = JSON.parse(text) as KubeObject
    normalize(object, Infinity, 'normalize')
    if (!isReadable(kind, object)) return undefined
    const { templates } = toWorkload(kind, object, false)
    return templates.map((each) => ({ digest: digestOf(each.source), statesCount: statesCount(each) }))
  } catch {
    // Anyone may write any text in an annotation.
    return undefined
  }
}

/** What a snapshot adds to the trimmed form of this object. */
export function digestsOf(kind: AnyWorkloadKind, object: KubeObject): Omit<Applied, keyof KubeObject> {
  if (!canRollOut(kind) || !isReadable(kind, object)) return {}
  const templateDigests = toWorkload(kind, object, true).templates.map(({ source }) => digestOf(source))
  const lastApplied = lastAppliedIn(kind, object)
  return { templateDigests, ...(lastApplied && { lastApplied }) }
}

const listOf = <T>(value: unknown, isItem: (item: unknown) => boolean): (T | undefined)[] =>
  Array.isArray(value) ? value.map((item) => (isItem(item) ? (item as T) : undefined)) : []

export class AppliedWorkloads {
  private readonly objects = new Map<string, { kind: AnyWorkloadKind; object: Applied }>()

  get size(): number {
    return this.objects.size
  }

  add(kind: AnyWorkloadKind, object: KubeObject): void {
    if (!canRollOut(kind)) return
    const key = typeof kind === 'string' ? keyOf(kind, undefined, object) : keyOf(kind.kind, kind.group, object)
    this.objects.set(key, { kind, object })
  }

  /** The stored workload that applying this one would update. */
  find({ kind, definition, object }: Workload): AppliedWorkload | undefined {
    const found = this.objects.get(keyOf(kind, definition.custom?.group, object))
    if (!found || !isReadable(found.kind, found.object)) return undefined
    const { templateDigests, lastApplied = lastAppliedIn(found.kind, found.object) } = found.object
    return {
      stored: toWorkload(found.kind, found.object, true),
      digests: listOf(templateDigests, (each) => typeof each === 'string'),
      lastApplied: listOf(lastApplied, (each) => isRecord(each) && typeof each.digest === 'string'),
    }
  }
}

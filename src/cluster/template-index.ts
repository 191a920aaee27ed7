import type { Kind } from '../kube/kinds.js'
import { label } from '../kube/labels.js'
import { controllerOf, type Condition, type KubeObject, type PodSpec } from '../kube/objects.js'
import type { PodInfo } from './pod-info.js'
import { templateText } from './spec-text.js'

interface Holder {
  replicas?: number
  template?: { spec?: PodSpec }
}

interface Revision extends KubeObject {
  spec?: Holder
  data?: { spec?: Holder }
  status?: { replicas?: number; conditions?: Condition[]; updateRevision?: string }
}

/** For each kind of controller, the kind that holds the template from which one of its pods was made. */
const holders = new Map<string, Kind>([
  ['ReplicaSet', 'ReplicaSet'],
  ['ReplicationController', 'ReplicationController'],
  ['Job', 'Job'],
  ['StatefulSet', 'ControllerRevision'],
  ['DaemonSet', 'ControllerRevision'],
])

export const templateKinds = [...new Set(holders.values())]

const HASH = 'controller-revision-hash'

/** Whether pods that run may have been made from this very template. */
function isInUse(kind: Kind, object: Revision): boolean {
  const { metadata, spec, status } = object
  if (kind === 'ControllerRevision') return true
  if (kind === 'Job')
    return (
      !Array.isArray(status?.conditions) ||
      !status.conditions.some((each) => /^(Complete|Failed)$/.test(each.type) && each.status === 'True')
    )
  // Anyone may edit the template of a ReplicaSet that no Deployment owns, and its pods then stay as they were.
  const isUnchanged = (metadata?.generation ?? 1) === 1 || controllerOf(object) !== undefined
  return isUnchanged && (spec?.replicas !== 0 || Boolean(status?.replicas))
}

/** The kind and the `namespace/name` of the object that holds the template of these pods' revision. */
export function holderOf({ owners: [owner = ''], namespace, labels }: PodInfo): [Kind, string] | undefined {
  const [controller = '', , name = ''] = owner.split('/')
  const kind = holders.get(controller)
  const hash = label(labels, HASH) ?? ''
  const revision = controller === 'StatefulSet' ? hash : controller === 'DaemonSet' ? `${name}-${hash}` : name
  return kind && [kind, `${namespace}/${revision}`]
}

/** The templates that pods were made from, as text. A ReplicaSet with no pods, as most are, takes no memory. */
export class TemplateIndex {
  /** Grows with every change. */
  revision = 0
  private readonly texts = new Map<Kind, Map<string, string>>()

  /** For a cluster file with no ControllerRevisions: each StatefulSet's and DaemonSet's own template, by owner key. */
  private readonly latest = new Map<string, { revision: string | undefined; text: string | undefined }>()

  upsert(kind: Kind, key: string, object: Revision): void {
    if (kind !== 'Pod' && kind !== 'Node') this.revision++
    if (kind === 'StatefulSet' || kind === 'DaemonSet') {
      const revision =
        object.status?.updateRevision ?? label(object.metadata?.annotations, 'deprecated.daemonset.template.generation')
      this.latest.set(`${kind}/${key}`, { revision, text: templateText(object.spec?.template?.spec) })
    }
    if (!templateKinds.includes(kind)) return
    const text = isInUse(kind, object) ? templateText((object.data ?? object).spec?.template?.spec) : undefined
    if (text === undefined) this.remove(kind, key)
    else this.texts.set(kind, (this.texts.get(kind) ?? new Map<string, string>()).set(key, text))
  }

  remove(kind: Kind, key: string): void {
    this.revision++
    this.texts.get(kind)?.delete(key)
    this.latest.delete(`${kind}/${key}`)
  }

  has(kind: Kind, key: string): boolean {
    return this.texts.get(kind)?.has(key) ?? false
  }

  keys(kind: Kind): string[] {
    return [...(this.texts.get(kind)?.keys() ?? [])]
  }

  of(pods: PodInfo): string | undefined {
    const holder = holderOf(pods)
    const latest = this.latest.get(pods.owners[0] ?? '')
    const revision = label(pods.labels, 'pod-template-generation') ?? label(pods.labels, HASH)
    return (
      (holder && this.texts.get(holder[0])?.get(holder[1])) ??
      (latest?.revision === revision ? latest?.text : undefined)
    )
  }
}

import { isDeepStrictEqual } from 'node:util'
import type { Config, DeclaredPool } from '../config/schema.js'
import { featuresOf } from '../kube/features.js'
import { isWorkloadKind, resourceOf, type Kind } from '../kube/kinds.js'
import { AUTOSCALER_STATUS } from '../kube/kinds/pools.js'
import { nameOf, namespaceOf, type KubeObject, type Labels } from '../kube/objects.js'
import { valueAt } from '../kube/schema-errors.js'
import { isAutoscaler } from './autoscaler-status.js'
import { failureEventOf, isFailureEvent } from './failures.js'
import { NodeIndex } from './node-index.js'
import { nodeInfoOf, type NodeInfo } from './node-info.js'
import { PendingPods } from './pending-pods.js'
import { PodIndex } from './pod-index.js'
import { areReplicas, nodeNameOf, podInfoOf, type PodInfo } from './pod-info.js'
import type { Stored } from './stored.js'
import { checkStored } from './stored-check.js'
import { TemplateIndex, templateKinds } from './template-index.js'
import { trim } from './trim.js'

/** Why what the model holds of a kind cannot be relied on. */
export type Incompleteness = 'forbidden' | 'stale' | 'malformed'

/** `namespace/name`, with an empty namespace for cluster-scoped kinds. */
export const keyOf = (kind: Kind, object: KubeObject): string =>
  `${resourceOf(kind).namespaced ? namespaceOf(object) : ''}/${nameOf(object)}`

const split = (key: string): [string, string] => [key.slice(0, key.indexOf('/')), key.slice(key.indexOf('/') + 1)]

/** OpenShift acts on no MachineSet outside this namespace. */
const MACHINE_API = 'openshift-machine-api'

function isStored(kind: Kind, object: KubeObject): boolean {
  if (kind === 'ConfigMap') return nameOf(object) === AUTOSCALER_STATUS
  if (kind === 'OpenShiftMachineSet') return namespaceOf(object) === MACHINE_API
  return !isWorkloadKind(kind) && kind !== 'ControllerRevision'
}

export const systemNamespaces = ['kube-system', MACHINE_API]

/** The indexed model of a cluster. Objects go in one at a time, and it is updated in place. */
export class Cluster {
  nodes = new NodeIndex()
  pods = new PodIndex(this.nodes)
  /** An overlay shares these two, and never changes them. */
  readonly pendingPods = new PendingPods()
  readonly templates = new TemplateIndex()
  /** By owner key, for a Rollout that refers to one. The webhook reads no Deployments, so it has none. */
  readonly deploymentTemplates = new Map<string, unknown>()
  /** For a snapshot with no pods: by namespace, the fields in which its pods differed from their templates. */
  readonly mutatedFields = new Map<string, readonly string[]>()
  readonly incompleteKinds = new Map<Kind, Incompleteness>()
  /** The Pods and Deployments that are named like Cluster Autoscaler, with the namespace of each. */
  readonly autoscalers = new Map<string, string>()
  /** The names of NodePools that only the manifests hold. */
  readonly newNodePools = new Set<string>()
  /** Nodes that `whatif` changed, as they were: their autoscaler group can still make more like them. */
  readonly formerNodes: NodeInfo[] = []
  /** The ids of the autoscaler's groups that `whatif` deleted. */
  deletedGroups: readonly string[] = []
  features = featuresOf()
  /** False for a plain file that says nothing of storage. */
  knowsVolumes = true
  /** No cluster was read, so the configuration's `nodePools` stand for it, and nothing is known of its other objects. */
  isDeclaredOnly = false
  /** `why` has not listed the pods, so nodes look emptier than they are. */
  lacksPods = false

  /** For a snapshot, the kinds that it was made from. Its other kinds were not served, or not known to its podfit. */
  snapshotKinds: readonly string[] | undefined

  /** For an overlay, the cluster as it was read. */
  readonly base: Cluster | undefined

  /** If set, only these namespaces and the system's own can hold an autoscaler. */
  private autoscalerNamespaces: ReadonlySet<string> | undefined
  private lastPod: { pod: KubeObject; info: PodInfo } | undefined
  private readonly servedKinds = new Set<Kind>()
  private readonly stores = new Map<Kind, Map<string, Map<string, KubeObject>>>()
  private readonly revisions = new Map<Kind, number>()
  /** The kinds that an overlay still shares with its base. `Node` stands for both the node and the pod index. */
  private readonly shared = new Set<Kind>()

  constructor(public config: Config) {}

  set serverVersion(version: string) {
    this.features = featuresOf(version)
  }

  /** A cluster that can be changed without changing this one. It copies each part only when it first writes to it. */
  overlay(): Cluster {
    return Object.assign(new Cluster(this.config), this, {
      base: this.base ?? this,
      incompleteKinds: new Map(this.incompleteKinds),
      autoscalers: new Map(this.autoscalers),
      newNodePools: new Set(this.newNodePools),
      formerNodes: [...this.formerNodes],
      stores: new Map(this.stores),
      revisions: new Map(this.revisions),
      shared: new Set(['Node', ...this.stores.keys()]),
    })
  }

  /** Throws, and changes nothing, if the object is malformed. */
  apply(kind: Kind, object: KubeObject): void {
    const key = keyOf(kind, object)
    this.templates.upsert(kind, key, object)
    if (kind === 'Node') this.setNode(nodeInfoOf(checkStored(kind, object)))
    else if (kind === 'Pod') this.applyPod(key, object)
    else if (kind === 'Event') {
      if (isFailureEvent(object)) this.store(kind, key, checkStored(kind, failureEventOf(object)))
    } else if (kind === 'DaemonSet') this.store(kind, key, trim(kind, { metadata: object.metadata }))
    else if (kind === 'Deployment') {
      this.markAutoscaler(`Deployment/${key}`, isAutoscaler(object) && namespaceOf(object))
      this.deploymentTemplates.set(`Deployment/${key}`, valueAt(object, ['spec', 'template']))
    } else if (isStored(kind, object)) {
      this.store(kind, key, checkStored(kind, trim(kind, object)))
    }
  }

  setNode(node: NodeInfo): void {
    this.own('Node')
    if (this.nodes.upsert(node)) this.changed('Node')
  }

  setPod(key: string, pod: PodInfo, nodeName: string): void {
    this.own('Node')
    this.pods.upsert(key, pod, nodeName)
  }

  remove(kind: Kind, key: string): void {
    const [namespace, name] = split(key)
    this.own(kind === 'Pod' ? 'Node' : kind)
    if (kind === 'Pod') {
      this.pods.remove(key)
      this.pendingPods.remove(key)
      this.markAutoscaler(key, false)
      return
    }
    if (kind === 'Node') this.nodes.remove(name)
    this.templates.remove(kind, key)
    const store = this.stores.get(kind)
    store?.get(namespace)?.delete(name)
    if (store?.get(namespace)?.size === 0) store.delete(namespace)
    this.changed(kind)
  }

  /** From now on these autoscaler groups and these pools of the configuration make no nodes. */
  deletePools(groups: readonly string[], declared: readonly DeclaredPool[]): void {
    this.deletedGroups = [...this.deletedGroups, ...groups]
    this.config = { ...this.config, nodePools: this.config.nodePools?.filter((pool) => !declared.includes(pool)) }
    this.changed('Node')
  }

  keys(kind: Kind): string[] {
    if (kind === 'Pod') return [...this.pods.keys(), ...this.pendingPods.keys(), ...this.autoscalers.keys()]
    if (kind === 'Node') return this.nodes.names().map((name) => `/${name}`)
    if (templateKinds.includes(kind)) return this.templates.keys(kind)
    return this.list(kind as keyof Stored).map((object) => keyOf(kind, object))
  }

  get<K extends keyof Stored>(kind: K, name: string, namespace = ''): Stored[K] | undefined {
    return this.stores.get(kind)?.get(namespace)?.get(name)
  }

  list<K extends keyof Stored>(kind: K, namespace?: string): Stored[K][] {
    const store = this.stores.get(kind)
    if (!store) return []
    if (namespace !== undefined) return [...(store.get(namespace)?.values() ?? [])]
    return [...store.values()].flatMap((objects) => [...objects.values()])
  }

  readonly namespaceLabels = (name: string): Labels => ({
    ...this.get('Namespace', name)?.metadata?.labels,
    'kubernetes.io/metadata.name': name,
  })

  /** Grows whenever an object of these kinds changes. For Pod, only whether an autoscaler runs counts. */
  revision(kinds: readonly Kind[]): number {
    let sum = 0
    for (const kind of kinds) sum += this.revisions.get(kind) ?? 0
    return sum
  }

  /** `namespace` is false if the object is no autoscaler, or is gone. */
  markAutoscaler(key: string, namespace: string | false): void {
    if (this.autoscalers.has(key) === (namespace !== false)) return
    if (namespace === false) this.autoscalers.delete(key)
    else this.autoscalers.set(key, namespace)
    this.changed('Pod')
  }

  /** Whether the API server is known to have this optional kind, even if it has no object of it. */
  serves(kind: Kind): boolean {
    return this.servedKinds.has(kind) || this.snapshotKinds?.includes(kind) === true
  }

  markServed(kind: Kind, isServed: boolean): void {
    if (resourceOf(kind).version || this.servedKinds.has(kind) === isServed) return
    if (isServed) this.servedKinds.add(kind)
    else this.servedKinds.delete(kind)
    this.changed(kind)
  }

  /** Whether a status ConfigMap or an autoscaler's pod in this namespace counts. */
  believesAutoscalerIn(namespace: string): boolean {
    return systemNamespaces.includes(namespace) || (this.autoscalerNamespaces?.has(namespace) ?? true)
  }

  believeAutoscalersOnlyIn(namespaces: ReadonlySet<string>): void {
    if (isDeepStrictEqual(namespaces, this.autoscalerNamespaces)) return
    this.autoscalerNamespaces = namespaces
    this.changed('Pod')
  }

  private applyPod(key: string, pod: KubeObject): void {
    const nodeName = nodeNameOf(pod)
    if (nodeName === undefined) this.remove('Pod', key)
    else {
      const info =
        this.lastPod && areReplicas(pod, this.lastPod.pod) ? this.lastPod.info : podInfoOf(pod, this.features)
      this.lastPod = { pod, info }
      this.setPod(key, info, nodeName)
    }
    this.pendingPods.upsert(key, pod, this.features)
    this.markAutoscaler(key, nodeName !== undefined && isAutoscaler(pod) && namespaceOf(pod))
  }

  private own(kind: Kind): void {
    if (!this.shared.delete(kind)) return
    if (kind === 'Node') {
      const nodes = new NodeIndex()
      for (const node of this.nodes.list()) nodes.upsert(node)
      this.nodes = nodes
      this.pods = this.pods.copyOnto(nodes)
    } else this.stores.set(kind, new Map([...(this.stores.get(kind) ?? [])].map(([key, all]) => [key, new Map(all)])))
  }

  private store(kind: Kind, key: string, object: KubeObject): void {
    this.own(kind)
    const [namespace, name] = split(key)
    const store = this.stores.get(kind) ?? new Map<string, Map<string, KubeObject>>()
    const objects = store.get(namespace) ?? new Map<string, KubeObject>()
    if (isDeepStrictEqual(objects.get(name), object)) return
    this.stores.set(kind, store.set(namespace, objects.set(name, object)))
    this.changed(kind)
  }

  private changed(kind: Kind): void {
    this.revisions.set(kind, this.revision([kind]) + 1)
  }
}

/** Something worked out from a cluster's objects of these kinds, and kept until one of them changes. */
export function derived<T>(kinds: readonly Kind[], compute: (cluster: Cluster) => T): (cluster: Cluster) => T {
  const cache = new WeakMap<Cluster, { revision: number; value: T }>()
  return (cluster) => {
    const revision = cluster.revision(kinds)
    let entry = cache.get(cluster)
    if (entry?.revision !== revision) cache.set(cluster, (entry = { revision, value: compute(cluster) }))
    return entry.value
  }
}

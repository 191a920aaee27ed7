import type { Selector } from '../kube/labels.js'
import { MultiMap } from '../kube/multimap.js'
import { NameIndex } from '../kube/name-index.js'
import type { Labels } from '../kube/objects.js'
import type { NodeIndex } from './node-index.js'
import type { ExistingPods, PodInfo } from './pod-info.js'

const pair = (key: string, value: string): string => `${key}=${value}`

/** For each `In` requirement, the label pairs of which a matching pod must have one. */
const anchorsOf = (selector: Selector): string[][] =>
  selector
    ?.filter(({ operator }) => operator === 'In')
    .map(({ key, values = [] }) => values.map((value) => pair(key, value))) ?? []

// Loading node:crypto takes 3 ms, which a cluster with no pods need not pay.
const idOf = (facts: PodInfo): string =>
  process.getBuiltinModule('node:crypto').hash('sha256', JSON.stringify([facts, ...facts.requests]), 'base64')

/** The pods on nodes, in groups of identical ones, with an index for each lookup that a filter needs. */
export class PodIndex {
  readonly byOwner = new MultiMap<string, ExistingPods>()
  readonly byNamespace = new MultiMap<string, ExistingPods>()
  readonly byPort = new MultiMap<number, ExistingPods>()
  readonly byPriority = new MultiMap<number, ExistingPods>()
  readonly byDisk = new MultiMap<string, ExistingPods>()
  /** By `namespace/claim`. */
  readonly byClaim = new MultiMap<string, ExistingPods>()
  /** The pods with claims, by their node's slot. */
  readonly mounting = new MultiMap<number, ExistingPods>()
  readonly permanent = new Set<ExistingPods>()
  readonly nominated = new Set<ExistingPods>()

  /** Grows whenever a group comes or goes. */
  revision = 0

  private values: { key: string; revision: number; index: NameIndex } | undefined
  private readonly pods = new Map<string, { group: ExistingPods; slot: number }>()
  private readonly groups = new Map<string, ExistingPods>()
  private readonly bySlot: (ExistingPods[] | undefined)[] = []
  private readonly byLabel = new MultiMap<string, ExistingPods>()
  /** The pods with anti-affinity, by a label that its selector requires, or by the empty string if it requires none. */
  private readonly byRepelled = new MultiMap<string, ExistingPods>()

  /** A snapshot gives one DaemonSet's pod for thousands of nodes in a row. */
  private last: { facts: PodInfo; id: string } | undefined

  constructor(private readonly nodes: NodeIndex) {}

  get size(): number {
    return this.pods.size
  }

  keys(): Iterable<string> {
    return this.pods.keys()
  }

  get(key: string): ExistingPods | undefined {
    return this.pods.get(key)?.group
  }

  upsert(key: string, facts: PodInfo, nodeName: string): void {
    const id = facts === this.last?.facts ? this.last.id : idOf(facts)
    this.last = { facts, id }
    const before = this.pods.get(key)
    if (before?.group.id === id && before.slot === this.nodes.slotOf(nodeName)) return
    this.remove(key)
    this.add(key, facts, id, nodeName)
  }

  copyOnto(nodes: NodeIndex): PodIndex {
    const copy = new PodIndex(nodes)
    for (const [key, { group, slot }] of this.pods) copy.add(key, group, group.id, this.nodes.nameAt(slot))
    return copy
  }

  private add(key: string, facts: PodInfo, id: string, nodeName: string): void {
    let group = this.groups.get(id)
    if (!group) this.index((group = { ...facts, id, slots: [] }), true)
    const slot = this.nodes.hold(nodeName)
    group.slots.push(slot)
    ;(this.bySlot[slot] ??= []).push(group)
    this.pods.set(key, { group, slot })
    this.account(group, slot, -1)
  }

  remove(key: string): void {
    const pod = this.pods.get(key)
    if (!pod) return
    const { group, slot } = pod
    this.pods.delete(key)
    group.slots.splice(group.slots.indexOf(slot), 1)
    this.bySlot[slot]?.splice(this.onNode(slot).indexOf(group), 1)
    this.account(group, slot, 1)
    this.nodes.release(slot)
    if (group.slots.length === 0) this.index(group, false)
  }

  /** A group comes once for each of its pods on the node. */
  onNode(slot: number): readonly ExistingPods[] {
    return this.bySlot[slot] ?? []
  }

  /** A superset of the groups that the selector matches. */
  candidates(selector: Selector): Iterable<ExistingPods> {
    if (!selector) return []
    const weight = (pairs: string[]): number => pairs.reduce((sum, each) => sum + this.byLabel.count(each), 0)
    const [rarest] = anchorsOf(selector).sort((a, b) => weight(a) - weight(b))
    return rarest ? [...new Set(rarest)].flatMap((each) => [...this.byLabel.get(each)]) : this.groups.values()
  }

  /** A superset of the groups whose anti-affinity matches a pod with these labels. */
  repelling(labels: Labels): Iterable<ExistingPods> {
    if (this.byRepelled.size === 0) return []
    const found = new Set(this.byRepelled.get(''))
    for (const key in labels) for (const group of this.byRepelled.get(pair(key, labels[key] ?? ''))) found.add(group)
    return found
  }

  inNamespace(namespace: string): ExistingPods[] {
    return [...this.byNamespace.get(namespace)]
  }

  hasLabel(key: string, value: string): boolean {
    return this.byLabel.count(pair(key, value)) > 0
  }

  labelValues(key: string): NameIndex {
    const prefix = pair(key, '')
    if (this.values?.key !== key || this.values.revision !== this.revision) {
      const pairs = [...this.byLabel.keys()].filter((each) => each.startsWith(prefix))
      this.values = {
        key,
        revision: this.revision,
        index: new NameIndex(pairs.map((each) => each.slice(prefix.length))),
      }
    }
    return this.values.index
  }

  private account(group: ExistingPods, slot: number, sign: number): void {
    if (group.claims.length > 0) this.mounting.set(slot, group, this.onNode(slot).includes(group))
    // Whether a nominated pod counts depends on the priority of the pod that asks.
    if (group.nominated) return
    this.nodes.free.now.add(slot, group.requests, sign)
    if (group.daemonSet !== undefined) this.nodes.free.permanent.add(slot, group.requests, sign)
  }

  private index(group: ExistingPods, present: boolean): void {
    this.revision++
    if (present) this.groups.set(group.id, group)
    else this.groups.delete(group.id)
    const special = group.nominated ? this.nominated : group.daemonSet === undefined ? undefined : this.permanent
    special?.[present ? 'add' : 'delete'](group)
    this.byNamespace.set(group.namespace, group, present)
    this.byPriority.set(group.priority, group, present)
    for (const owner of group.owners) this.byOwner.set(owner, group, present)
    for (const { port } of group.hostPorts) this.byPort.set(port, group, present)
    for (const { id } of group.disks) this.byDisk.set(id, group, present)
    for (const claim of group.claims) this.byClaim.set(`${group.namespace}/${claim}`, group, present)
    for (const [key, value] of Object.entries(group.labels)) this.byLabel.set(pair(key, value), group, present)
    const repelled = group.antiAffinity.flatMap(({ selector }) => anchorsOf(selector)[0] ?? [''])
    for (const each of repelled) this.byRepelled.set(each, group, present)
  }
}

import { isDeepStrictEqual } from 'node:util'
import { accepts, label } from '../kube/labels.js'
import { MultiMap } from '../kube/multimap.js'
import type { Requirement } from '../kube/objects.js'
import { blocks } from '../kube/taints.js'
import { FreeResources } from './free-resources.js'
import { Members } from './members.js'
import type { NodeInfo, NodeTaint } from './node-info.js'
import { noNodes, put, setOf, size, slotsOf, without, type NodeSet } from './node-set.js'

interface KeyIndex {
  holders: number[]
  count: number
  values: Map<string, Members>
}

/** The nodes that have one and the same list of taints. */
export interface TaintGroup {
  taints: readonly NodeTaint[]
  members: Members
}

const noValues: ReadonlyMap<string, Members> = new Map()

/** The cluster's nodes as bitsets. A name has a slot while a node or a pod uses it; a pod may be seen before its node. */
export class NodeIndex {
  readonly all: number[] = []
  readonly cordoned: number[] = []
  readonly leaving: number[] = []
  readonly untainted: number[] = []
  readonly taintGroups = new Map<string, TaintGroup>()
  /** By the key of the first taint that keeps pods out, or by the empty string if there is none. */
  readonly taintGroupsByKey = new MultiMap<string, TaintGroup>()
  /** Free resources on empty nodes, beside the pods that never leave, and beside every pod. */
  readonly free = {
    empty: new FreeResources(this.all),
    permanent: new FreeResources(this.all),
    now: new FreeResources(this.all),
  }
  size = 0

  private readonly keys = new Map<string, KeyIndex>()
  private readonly slots = new Map<string, number>()
  private readonly entries: { name: string; users: number; node?: NodeInfo; taintGroup?: TaintGroup }[] = []
  private readonly vacant: number[] = []

  /** Returns whether anything that placement reads has changed. */
  upsert(node: NodeInfo): boolean {
    const before = this.get(node.name)
    if (before && isDeepStrictEqual(before, node)) return false
    const slot = this.hold(node.name)
    this.remove(node.name)
    this.index(slot, node, true)
    return true
  }

  remove(name: string): void {
    const slot = this.slots.get(name) ?? -1
    const node = this.at(slot)
    if (!node) return
    this.index(slot, node, false)
    this.release(slot)
  }

  hold(name: string): number {
    const slot = this.slots.get(name) ?? this.vacant.pop() ?? this.entries.length
    const entry = this.entries[slot]
    if (entry?.users) entry.users++
    else this.entries[slot] = { name, users: 1 }
    this.slots.set(name, slot)
    return slot
  }

  release(slot: number): void {
    const entry = this.entries[slot]
    if (!entry || --entry.users > 0) return
    this.slots.delete(entry.name)
    this.vacant.push(slot)
  }

  at(slot: number): NodeInfo | undefined {
    return this.entries[slot]?.node
  }

  /** Only for a tainted node. */
  taintGroupAt(slot: number): TaintGroup | undefined {
    return this.entries[slot]?.taintGroup
  }

  nameAt(slot: number): string {
    return this.entries[slot]?.name ?? ''
  }

  /** The node's slot, or -1. */
  slotOf(name: string): number {
    const slot = this.slots.get(name) ?? -1
    return this.at(slot) ? slot : -1
  }

  get(name: string): NodeInfo | undefined {
    return this.at(this.slotOf(name))
  }

  labelAt(slot: number, key: string): string | undefined {
    return label(this.at(slot)?.labels, key)
  }

  named(names: Iterable<string>): NodeSet {
    return setOf([...names].map((name) => this.slotOf(name)).filter((slot) => slot >= 0))
  }

  list(set: NodeSet = this.all, limit = Infinity): NodeInfo[] {
    return slotsOf(set, limit).flatMap((slot) => this.at(slot) ?? [])
  }

  names(set: NodeSet = this.all, limit = Infinity): string[] {
    return slotsOf(set, limit)
      .map((slot) => this.nameAt(slot))
      .sort()
  }

  /** The one of these nodes whose name sorts first. */
  firstByName(set: NodeSet): NodeSet {
    const slots = slotsOf(set)
    if (slots.length === 0) return noNodes
    return setOf([slots.reduce((first, slot) => (this.nameAt(slot) < this.nameAt(first) ? slot : first))])
  }

  labelKeys(): Iterable<string> {
    return this.keys.keys()
  }

  holders(key: string): NodeSet {
    return this.keys.get(key)?.holders ?? noNodes
  }

  values(key: string): ReadonlyMap<string, Members> {
    return this.keys.get(key)?.values ?? noValues
  }

  /** How many distinct values of the key these nodes have. */
  countDomains(key: string, among: NodeSet): number {
    const index = this.keys.get(key)
    if (!index) return 0
    if (index.values.size === index.count) return size(index.holders, among)
    let count = 0
    for (const members of index.values.values()) count += Number(members.intersects(among))
    return count
  }

  matching(requirement: Requirement): NodeSet {
    const { key, operator, values = [] } = requirement
    if (operator === 'Exists') return this.holders(key)
    if (operator === 'DoesNotExist') return without(this.all, this.holders(key))
    if (operator === 'In') return this.withValues(key, values)
    if (operator === 'NotIn') return without(this.all, this.withValues(key, values))
    return this.withValues(
      key,
      [...this.values(key).keys()].filter((value) => accepts(requirement, value)),
    )
  }

  withValues(key: string, values: readonly string[]): NodeSet {
    const known = this.values(key)
    if (values.length === 1) return known.get(values[0] ?? '')?.nodes ?? noNodes
    const union: number[] = []
    for (const value of values) known.get(value)?.addTo(union)
    return union
  }

  private index(slot: number, node: NodeInfo, present: boolean): void {
    const entry = this.entries[slot]
    if (entry) entry.node = present ? node : undefined
    this.size += present ? 1 : -1
    put(this.all, slot, present)
    if (node.unschedulable) put(this.cordoned, slot, present)
    if (node.leaving) put(this.leaving, slot, present)
    for (const free of Object.values(this.free)) {
      free.add(slot, node.allocatable, present ? 1 : -1)
      free.touch(slot)
    }
    for (const key in node.labels) this.indexLabel(slot, key, label(node.labels, key) ?? '', present)
    if (node.taints.length === 0) {
      put(this.untainted, slot, present)
      return
    }
    const id = JSON.stringify(node.taints)
    const group = this.taintGroups.get(id) ?? { taints: node.taints, members: new Members() }
    group.members.set(slot, present)
    if (group.members.size > 0) this.taintGroups.set(id, group)
    else this.taintGroups.delete(id)
    this.taintGroupsByKey.set(node.taints.find(blocks)?.key ?? '', group, group.members.size > 0)
    if (entry) entry.taintGroup = present ? group : undefined
  }

  private indexLabel(slot: number, key: string, value: string, present: boolean): void {
    let index = this.keys.get(key)
    if (!index) this.keys.set(key, (index = { holders: [], count: 0, values: new Map() }))
    let members = index.values.get(value)
    if (!members) index.values.set(value, (members = new Members()))
    members.set(slot, present)
    put(index.holders, slot, present)
    index.count += present ? 1 : -1
    if (members.size === 0) index.values.delete(value)
    if (index.count === 0) this.keys.delete(key)
  }
}

import type { Requests } from '../kube/requests.js'
import { find, lowestBit, noNodes, type NodeSet } from './node-set.js'

/** How much of one resource is free on each node. */
export class FreeAmounts {
  private range: { least: number; most: number } | undefined

  /** `nodes` is the index's live set of all nodes. */
  constructor(
    private readonly nodes: NodeSet,
    private readonly free: number[] = [],
  ) {}

  at(slot: number): number {
    return this.free[slot] ?? 0
  }

  add(slot: number, amount: number): void {
    while (this.free.length <= slot) this.free.push(0)
    this.free[slot] = this.at(slot) + amount
    this.range = undefined
  }

  copy(): FreeAmounts {
    return new FreeAmounts(this.nodes, this.free.slice())
  }

  /** The least and the most that any of these nodes has. */
  rangeOf(among: NodeSet): { least: number; most: number } {
    if (among === this.nodes && this.range) return this.range
    let least = Infinity
    let most = 0
    for (let index = 0; index < among.length; index++) {
      for (let word = among[index] ?? 0; word !== 0; word &= word - 1) {
        const free = this.at((index << 5) | lowestBit(word))
        if (free < least) least = free
        if (free > most) most = free
      }
    }
    return { least, most }
  }

  get extremes(): { least: number; most: number } {
    return (this.range ??= this.rangeOf(this.nodes))
  }

  /** The first of these nodes with the most, or -1 if each has less than nothing. */
  roomiest(among: NodeSet): number {
    const { most } = this.rangeOf(among)
    return find(among, (slot) => this.at(slot) >= most)
  }

  atLeast(amount: number, among: NodeSet): NodeSet {
    const { least, most } = this.extremes
    if (amount <= least) return among
    if (amount > most) return noNodes
    const kept = among.slice()
    for (let index = 0; index < kept.length; index++) {
      let enough = 0
      for (let word = kept[index] ?? 0; word !== 0; word &= word - 1) {
        const bit = lowestBit(word)
        enough |= Number(this.at((index << 5) | bit) >= amount) << bit
      }
      kept[index] = enough
    }
    return kept
  }
}

/** Allocatable minus the requests of some of the pods, for each resource. */
export class FreeResources {
  private readonly columns = new Map<string, FreeAmounts>()
  private readonly unlisted: FreeAmounts

  constructor(private readonly nodes: NodeSet) {
    this.unlisted = new FreeAmounts(nodes)
  }

  get resources(): Iterable<string> {
    return this.columns.keys()
  }

  of(resource: string): FreeAmounts {
    return this.columns.get(resource) ?? this.unlisted
  }

  add(slot: number, amounts: Requests, sign: number): void {
    for (const [resource, amount] of amounts) {
      let column = this.columns.get(resource)
      if (!column) this.columns.set(resource, (column = new FreeAmounts(this.nodes)))
      column.add(slot, sign * amount)
    }
  }

  /** Called when a node comes or goes. That also changes the range of each resource that the node does not list. */
  touch(slot: number): void {
    for (const column of [this.unlisted, ...this.columns.values()]) column.add(slot, 0)
  }
}

import type { NodeIndex } from '../../cluster/node-index.js'
import { put, type NodeSet } from '../../cluster/node-set.js'
import type { NewNodes } from '../new-nodes.js'

/** Numbers the places that are not live nodes, starting after the last slot. */
export class Places {
  private readonly numbers = new Map<unknown, number>()
  private readonly newNodes = new Map<number, NewNodes[]>()

  constructor(private readonly index: NodeIndex) {}

  numberOf(key: unknown): number {
    const number = this.numbers.get(key) ?? this.index.all.length * 32 + this.numbers.size
    this.numbers.set(key, number)
    return number
  }

  /** These places, and one more for each pool or node group that the new nodes come from. */
  including(places: NodeSet, added: readonly NewNodes[]): NodeSet {
    if (added.length === 0) return places
    const all = places.slice()
    for (const each of added) {
      const place = this.numberOf(each.source)
      this.newNodes.getOrInsert(place, []).push(each)
      put(all, place)
    }
    return all
  }

  /** The most that any contender expects of this place's new nodes. Undefined for any other place. */
  mostAt(place: number, amountOf: (nodes: NewNodes) => number): number | undefined {
    return this.newNodes.get(place)?.reduce((most, each) => Math.max(most, amountOf(each)), 0)
  }

  /** For something that each node or domain has one of. */
  readonly oneEach = (place: number): number => this.mostAt(place, ({ nodes }) => nodes) ?? 1
}

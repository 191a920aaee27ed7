import { addAll, has, intersects, put, setOf, size, type NodeSet } from './node-set.js'

const mostListed = 8

/** The nodes with one label value. Few are kept as a list: a bitset for each of 5,000 hostnames would take megabytes. */
export class Members {
  size = 0
  private listed: number[] = []
  private bits: number[] | undefined

  set(slot: number, present: boolean): void {
    this.size += present ? 1 : -1
    if (this.bits) put(this.bits, slot, present)
    else this.listed = present ? [...this.listed, slot] : this.listed.filter((other) => other !== slot)
    if (this.listed.length > mostListed) {
      this.bits = setOf(this.listed)
      this.listed = []
    }
  }

  get nodes(): NodeSet {
    return this.bits ?? setOf(this.listed)
  }

  addTo(set: number[]): void {
    if (this.bits) addAll(set, this.bits)
    else for (const slot of this.listed) put(set, slot)
  }

  intersects(set: NodeSet): boolean {
    return this.bits ? intersects(this.bits, set) : this.listed.some((slot) => has(set, slot))
  }

  countIn(set: NodeSet): number {
    return this.bits ? size(this.bits, set) : this.listed.filter((slot) => has(set, slot)).length
  }
}

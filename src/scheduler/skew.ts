import type { NodeIndex } from '../cluster/node-index.js'
import { put } from '../cluster/node-set.js'
import type { Spread } from '../workload/pod.js'

interface Tally {
  /** Matching pods by domain. A domain with none is left out, so 5,000 empty hosts cost nothing. */
  counts: Map<string, number>
  /** Matching nominated pods by node. They count only while their own node is tried. */
  nominees: ReadonlyMap<number, number>
  domains: number
  /** Whether the incoming pod matches the selector. */
  self: boolean
}

/** One spread constraint's counts as replicas are placed, and the nodes that they close. */
export class Skew {
  readonly blocked: number[] = []
  private minimum = 0
  private atMinimum = 0

  constructor(
    private readonly nodes: NodeIndex,
    private readonly spread: Spread,
    private readonly tally: Tally,
  ) {
    this.recount()
  }

  room(slot: number): number {
    const count = this.tally.counts.get(this.domainAt(slot)) ?? 0
    return Math.max(1, this.minimum + this.spread.maxSkew - count - (this.tally.nominees.get(slot) ?? 0))
  }

  assume(slot: number, placed: number): void {
    const domain = this.domainAt(slot)
    const before = this.tally.counts.get(domain) ?? 0
    this.tally.counts.set(domain, before + placed)
    const leftMinimum = before === this.minimum && --this.atMinimum === 0
    if (leftMinimum || this.tally.nominees.size > 0) this.recount()
    else this.close(domain, before + placed)
  }

  private domainAt(slot: number): string {
    return this.nodes.labelAt(slot, this.spread.topologyKey) ?? ''
  }

  private exceeds(count: number, minimum: number): boolean {
    return count + Number(this.tally.self) - minimum > this.spread.maxSkew
  }

  private close(domain: string, count: number): void {
    if (this.exceeds(count, this.minimum)) this.nodes.values(this.spread.topologyKey).get(domain)?.addTo(this.blocked)
  }

  private recount(): void {
    const { counts, domains, nominees } = this.tally
    const tooFew = domains < (this.spread.minDomains ?? 1)
    const empty = tooFew ? Infinity : domains - counts.size
    let lowest = Infinity
    let atLowest = 0
    for (const count of counts.values()) {
      if (count <= lowest) atLowest = count < lowest ? 1 : atLowest + 1
      lowest = Math.min(lowest, count)
    }
    this.minimum = empty > 0 || atLowest === 0 ? 0 : lowest
    this.atMinimum = empty > 0 ? empty : atLowest
    for (let index = 0; index < this.blocked.length; index++) this.blocked[index] = 0
    counts.forEach((count, domain) => {
      this.close(domain, count)
    })
    if (nominees.size > 0) this.closeNominated(empty > 0)
  }

  private closeNominated(hasEmptyDomain: boolean): void {
    const { counts, nominees } = this.tally
    const nextLowest = [...counts.values()].sort((a, b) => a - b)[hasEmptyDomain ? 0 : 1] ?? Infinity
    for (const [slot, more] of nominees) {
      const count = counts.get(this.domainAt(slot)) ?? 0
      const alone = count === this.minimum && this.atMinimum === 1
      if (this.exceeds(count + more, alone ? Math.min(count + more, nextLowest) : this.minimum)) put(this.blocked, slot)
    }
  }
}

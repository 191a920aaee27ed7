import { unlimited } from './budget.js'
import { firstIndex } from './first-index.js'
import { nearMiss } from './near-miss.js'

/** How many names are compared on each side of the typed one, in each of the two orders. */
const reach = 32

const reversed = (name: string): string => name.split('').reverse().join('')

function around(sorted: readonly string[], name: string): string[] {
  const at = firstIndex(sorted, (each) => each >= name)
  return sorted.slice(Math.max(0, at - reach), at + reach)
}

/**
 * Finds a near miss among thousands of names without comparing it to each. A typo leaves the start or the end of a
 * name as it was, so the name that was meant sorts close to it, either as it is written or from its end.
 */
export class NameIndex {
  private readonly names: string[]
  private readonly endings: string[]

  constructor(names: Iterable<string>) {
    this.names = [...names].sort()
    this.endings = this.names.length > 4 * reach ? this.names.map(reversed).sort() : []
  }

  get size(): number {
    return this.names.length
  }

  /** The names that `typed` could be a typo for. */
  near(typed: string): readonly string[] {
    if (this.endings.length === 0) return this.names
    return around(this.names, typed).concat(around(this.endings, reversed(typed)).map(reversed))
  }

  nearMiss(typed: string, budget = unlimited): string | undefined {
    return nearMiss(typed, this.near(typed), budget)
  }
}

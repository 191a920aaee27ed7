/**
 * A set of nodes, a bit for each slot of the index. Missing words count as zero, so a set stays valid as the cluster grows.
 * Plain arrays of small integers are several times cheaper to allocate than typed arrays.
 */
export type NodeSet = readonly number[]

export const noNodes: NodeSet = []

/** A read past the end of an array would make V8 compile slower code for every later read. */
export const wordAt = (set: NodeSet, index: number): number => (index < set.length ? (set[index] ?? 0) : 0)

export const has = (set: NodeSet, slot: number): boolean => (wordAt(set, slot >>> 5) & (1 << slot)) !== 0

export function put(set: number[], slot: number, present = true): void {
  const index = slot >>> 5
  while (set.length <= index) set.push(0)
  set[index] = present ? (set[index] ?? 0) | (1 << slot) : (set[index] ?? 0) & ~(1 << slot)
}

export function setOf(slots: Iterable<number>): number[] {
  const set: number[] = []
  for (const slot of slots) put(set, slot)
  return set
}

export function and(a: NodeSet, b: NodeSet): NodeSet {
  if (a === b || a.length === 0) return a
  const both = a.slice(0, b.length)
  for (let index = 0; index < both.length; index++) both[index] = (both[index] ?? 0) & (b[index] ?? 0)
  return both
}

export function without(a: NodeSet, b: NodeSet): NodeSet {
  if (a.length === 0 || b.length === 0) return a
  if (a === b) return noNodes
  const rest = a.slice()
  const length = Math.min(a.length, b.length)
  for (let index = 0; index < length; index++) rest[index] = (rest[index] ?? 0) & ~(b[index] ?? 0)
  return rest
}

export function addAll(set: number[], more: NodeSet): number[] {
  const shared = Math.min(set.length, more.length)
  for (let index = 0; index < shared; index++) set[index] = (set[index] ?? 0) | (more[index] ?? 0)
  for (let index = shared; index < more.length; index++) set.push(more[index] ?? 0)
  return set
}

export const or = (a: NodeSet, b: NodeSet): NodeSet =>
  a.length === 0 ? b : b.length === 0 ? a : a.length < b.length ? addAll(b.slice(), a) : addAll(a.slice(), b)

export function intersects(a: NodeSet, b: NodeSet): boolean {
  const length = Math.min(a.length, b.length)
  for (let index = 0; index < length; index++) if (((a[index] ?? 0) & (b[index] ?? 0)) !== 0) return true
  return false
}

export const isEmpty = (set: NodeSet): boolean => !intersects(set, set)

export function areSame(a: NodeSet, b: NodeSet): boolean {
  const length = Math.max(a.length, b.length)
  for (let index = 0; index < length; index++) if (wordAt(a, index) !== wordAt(b, index)) return false
  return true
}

/** The size of the set, or of its intersection with `within`. */
export function size(set: NodeSet, within = set): number {
  const length = Math.min(set.length, within.length)
  let total = 0
  for (let index = 0; index < length; index++) {
    let word = (set[index] ?? 0) & (within[index] ?? 0)
    word -= (word >>> 1) & 0x55555555
    word = (word & 0x33333333) + ((word >>> 2) & 0x33333333)
    total += Math.imul((word + (word >>> 4)) & 0x0f0f0f0f, 0x01010101) >>> 24
  }
  return total
}

export const lowestBit = (word: number): number => 31 - Math.clz32(word & -word)

/** The first slot for which `test` holds, or -1. */
export function find(set: NodeSet, test: (slot: number) => boolean): number {
  for (let index = 0; index < set.length; index++) {
    for (let word = set[index] ?? 0; word !== 0; word &= word - 1) {
      const slot = (index << 5) | lowestBit(word)
      if (test(slot)) return slot
    }
  }
  return -1
}

export function filter(set: NodeSet, keep: (slot: number) => boolean): NodeSet {
  const kept = set.slice()
  find(set, (slot) => {
    if (!keep(slot)) put(kept, slot, false)
    return false
  })
  return kept
}

export function slotsOf(set: NodeSet, limit = Infinity): number[] {
  const slots: number[] = []
  find(set, (slot) => slots.push(slot) >= limit)
  return slots
}

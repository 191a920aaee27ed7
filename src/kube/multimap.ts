const nothing: ReadonlySet<never> = new Set()

/** A map from a key to a set of values. A key with no values left is dropped, so churn leaves nothing behind. */
export class MultiMap<K, V> {
  // Most keys have one value, and a Set for each of those would double the memory of the pod index.
  private readonly map = new Map<K, V | Set<V>>()

  get size(): number {
    return this.map.size
  }

  get(key: K): Iterable<V> {
    const held = this.map.get(key)
    return held instanceof Set ? held : held === undefined ? nothing : [held]
  }

  count(key: K): number {
    const held = this.map.get(key)
    return held instanceof Set ? held.size : Number(held !== undefined)
  }

  keys(): Iterable<K> {
    return this.map.keys()
  }

  set(key: K, value: V, present: boolean): void {
    const held = this.map.get(key)
    if (held instanceof Set) {
      if (present) held.add(value)
      else if (held.delete(value) && held.size === 0) this.map.delete(key)
    } else if (present) this.map.set(key, held === undefined || held === value ? value : new Set([held, value]))
    else if (held === value) this.map.delete(key)
  }
}

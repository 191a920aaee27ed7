import type { Selector } from '../kube/labels.js'
import { MultiMap } from '../kube/multimap.js'
import type { Labels } from '../kube/objects.js'

/** Finds the pods of a release by their labels, so that a selector need not be tried on each of them. */
export class LabelIndex<T extends object> {
  private readonly byKey = new Map<string, MultiMap<string, T>>()

  constructor(
    private readonly items: readonly T[],
    private readonly labelsOf: (item: T) => Labels,
  ) {}

  /** A superset of the items that the selector matches. */
  candidates(selector: Selector): readonly T[] {
    if (!selector) return []
    const anchors = selector
      .filter(({ operator }) => operator === 'In')
      .map(({ key, values = [] }) => {
        const index = this.valuesOf(key)
        return { index, values, count: values.reduce((sum, value) => sum + index.count(value), 0) }
      })
    const [rarest] = anchors.sort((a, b) => a.count - b.count)
    return rarest ? [...new Set(rarest.values)].flatMap((value) => [...rarest.index.get(value)]) : this.items
  }

  private valuesOf(key: string): MultiMap<string, T> {
    if (this.byKey.size === 0) for (const item of this.items) this.add(item)
    return this.byKey.get(key) ?? new MultiMap()
  }

  private add(item: T): void {
    for (const [key, value] of Object.entries(this.labelsOf(item)))
      this.byKey.getOrInsertComputed(key, () => new MultiMap()).set(value, item, true)
  }
}

import type { NewNodes } from '../../best-case/new-nodes.js'
import type { Pod } from '../../workload/pod.js'

/** The room on nodes that autoscalers can still add. All workloads share it, so each part is promised only once. */
export class NewRoom {
  private readonly used = new Map<object, Map<string, number>>()

  /** How many such pods the new nodes could still take. */
  left(pod: Pod, all: readonly NewNodes[]): number {
    const mostOf = (same: NewNodes[]): number => Math.max(...same.map((each) => this.leftOn(pod, each)))
    return [...Map.groupBy(all, ({ source }) => source).values()].reduce((sum, same) => sum + mostOf(same), 0)
  }

  take(pod: Pod, all: readonly NewNodes[], count: number): void {
    let wanted = count
    for (const each of all) {
      const taken = Math.min(wanted, this.leftOn(pod, each))
      const used = this.used.getOrInsert(each.source, new Map())
      for (const [name, amount] of pod.requests) used.set(name, (used.get(name) ?? 0) + taken * amount)
      wanted -= taken
    }
  }

  private leftOn({ requests }: Pod, { source, nodes, room, offers, limits }: NewNodes): number {
    let left = nodes * room
    for (const [name, amount] of requests) {
      const total = Math.min(nodes * offers(name), limits?.get(name) ?? Infinity)
      if (amount > 0) left = Math.min(left, Math.floor((total - (this.used.get(source)?.get(name) ?? 0)) / amount))
    }
    return left > 0 ? left : 0
  }
}

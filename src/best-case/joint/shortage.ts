// Finds places that are too small for the demands that are confined to them, by a maximum flow. A demand may be split
// at will here, so a shortage holds for whole pods too, in any order.
import { addAll, isEmpty, put, size, slotsOf, without, type NodeSet } from '../../cluster/node-set.js'
import type { Budget } from '../../kube/budget.js'
import { firstOpen } from '../../scheduler/placement.js'

/** A place is a number that stands for a node, a topology domain or a group of new nodes. */
export interface Demand {
  amount: number
  places: NodeSet
}

export interface Shortage<D> {
  /** The demands that have no place outside `places`. */
  demands: D[]
  places: NodeSet
  wanted: number
  available: number
}

/** A demand that can leave a place, to make room there for the demand of the step before. */
interface Step {
  demand: Demand
  before?: { step: Step; place: number }
}

class Flow {
  private readonly full: number[] = []
  private readonly places = new Map<number, { spare: number; held: Map<Demand, number> }>()

  constructor(
    private readonly capacityOf: (place: number) => number,
    private readonly budget: Budget,
  ) {}

  /** Gives the demand its amount. If that is impossible, returns the full places that it can reach. */
  add(demand: Demand): NodeSet | undefined {
    for (let left = demand.amount; left > 0;) {
      const found = this.search(demand)
      if (!('step' in found)) return found
      left -= this.move(found.step, found.place, left)
    }
    return undefined
  }

  private at(place: number): { spare: number; held: Map<Demand, number> } {
    return this.places.getOrInsertComputed(place, () => ({ spare: this.capacityOf(place), held: new Map() }))
  }

  private search(demand: Demand): { step: Step; place: number } | NodeSet {
    const steps = new Map<Demand, Step>([[demand, { demand }]])
    const reached: number[] = []
    for (const step of steps.values()) {
      this.budget()
      const open = firstOpen(step.demand.places, [this.full], 0)
      if (open >= 0) return { step, place: open }
      for (const place of slotsOf(without(step.demand.places, reached))) {
        const { held } = this.at(place)
        this.budget(1 + held.size)
        const movable = [...held.keys()].filter((other) => held.get(other) && !steps.has(other))
        for (const other of movable) steps.set(other, { demand: other, before: { step, place } })
      }
      addAll(reached, step.demand.places)
    }
    return reached
  }

  private move(last: Step, place: number, most: number): number {
    const end = this.at(place)
    let amount = Math.min(most, end.spare)
    for (let step = last; step.before; step = step.before.step)
      amount = Math.min(amount, this.at(step.before.place).held.get(step.demand) ?? 0)
    const change = (where: number, { demand }: Step, by: number): void => {
      const { held } = this.at(where)
      held.set(demand, (held.get(demand) ?? 0) + by)
    }
    change(place, last, amount)
    for (let step = last; step.before; step = step.before.step) {
      change(step.before.place, step, -amount)
      change(step.before.place, step.before.step, amount)
    }
    if ((end.spare -= amount) <= 0) put(this.full, place)
    return amount
  }
}

export function findShortage<D extends Demand>(
  all: readonly D[],
  capacityOf: (place: number) => number,
  budget: Budget,
): Shortage<D> | undefined {
  const flow = new Flow(capacityOf, budget)
  const asking = all.filter(({ amount }) => amount > 0)
  // With the most confined demands first, few have to move later, and the shortage that is found is a narrow one.
  const ranked = asking.map((demand) => ({ demand, choices: size(demand.places) }))
  for (const { demand } of ranked.sort((a, b) => a.choices - b.choices)) {
    const places = flow.add(demand)
    if (!places) continue
    const demands = asking.filter((each) => isEmpty(without(each.places, places)))
    const wanted = demands.reduce((sum, { amount }) => sum + amount, 0)
    const available = slotsOf(places).reduce((sum, place) => sum + capacityOf(place), 0)
    return wanted > available ? { demands, places, wanted, available } : undefined
  }
  return undefined
}

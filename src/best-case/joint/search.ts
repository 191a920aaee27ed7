// For a few pods on a few nodes: tries every assignment. That finds what no sum shows, as when one node lacks cpu and
// the other lacks memory.
import { or, size, slotsOf, type NodeSet } from '../../cluster/node-set.js'
import type { View } from '../../scheduler/view.js'
import { minimize } from '../minimize.js'
import type { Contender, Contention } from './contender.js'
import { keysBetween, portsClash } from './exclusion.js'
import { freeFor, isCounted, requestOf } from './room.js'

const mostNodes = 16
const mostPods = 48
const mostSteps = 5000

const nodesOf = (all: readonly Contender[]): NodeSet => all.reduce<NodeSet>((set, { nodes }) => or(set, nodes), [])
const podsOf = (all: readonly Contender[]): number => all.reduce((sum, { wanted }) => sum + wanted, 0)

/** Whether a pod of `a` in one slot rules out a pod of `b` in another. */
function conflictOf(a: Contender, b: Contender): (slot: number, other: number) => boolean {
  const { nodes } = a.view.cluster
  const ownKeys = a.checks.flatMap(({ limit }) => (limit?.kind === 'exclusive' ? limit.key : []))
  const keys = a === b ? ownKeys : keysBetween(a, b)
  const clashes = portsClash(a, b)
  return (slot, other) =>
    (clashes && slot === other) ||
    keys.some((key) => nodes.labelAt(slot, key) !== undefined && nodes.labelAt(slot, key) === nodes.labelAt(other, key))
}

/** False also if the search is given up. The depth of its recursion is at most `mostPods`. */
function hasNoAssignment(all: readonly Contender[], free: View['free']): boolean {
  const pods = all.flatMap((contender, set) => {
    const slots = slotsOf(contender.nodes)
    const requests = [...contender.pod.requests.keys()].map((name) => ({ name, amount: requestOf(contender, name) }))
    const shared = {
      set,
      requests: requests.filter(({ amount }) => amount > 0),
      conflicts: all.map((other) => conflictOf(contender, other)),
    }
    return Array.from({ length: contender.wanted }, (_, index) => ({
      ...shared,
      slots: contender.pod.targets ? slots.slice(index, index + 1) : slots,
    }))
  })
  pods.sort((a, b) => a.slots.length - b.slots.length)
  const names = new Set(pods.flatMap(({ requests }) => requests.map(({ name }) => name)))
  const left = new Map([...names].map((name) => [name, free(name).copy()]))
  const placed: { set: number; slot: number }[] = []
  let steps = 0
  const canFinish = (): boolean => {
    const pod = pods[placed.length]
    const last = placed.at(-1)
    if (!pod || ++steps > mostSteps) return true
    return pod.slots.some((slot) => {
      // Replicas are alike, so only one order of them is tried.
      if (last?.set === pod.set && slot < last.slot) return false
      if (pod.requests.some(({ name, amount }) => (left.get(name)?.at(slot) ?? 0) < amount)) return false
      if (placed.some((other) => pod.conflicts[other.set]?.(slot, other.slot))) return false
      for (const { name, amount } of pod.requests) left.get(name)?.add(slot, -amount)
      placed.push({ set: pod.set, slot })
      if (canFinish()) return true
      placed.pop()
      for (const { name, amount } of pod.requests) left.get(name)?.add(slot, amount)
      return false
    })
  }
  return !canFinish()
}

export function searchedContention(everyone: readonly Contender[]): Contention | undefined {
  const few = everyone.filter((each) => each.newNodes.length === 0 && size(each.nodes) <= mostNodes && isCounted(each))
  if (!few[0] || few.length < 2 || podsOf(few) > mostPods) return undefined
  const [free] = freeFor(few, [], few[0].view)
  if (!hasNoAssignment(few, free)) return undefined
  const contenders = minimize(few, (some) => hasNoAssignment(some, free))
  const wanted = podsOf(contenders)
  return {
    over: { kind: 'arrangement' },
    contenders,
    daemons: [],
    wanted,
    available: wanted - 1,
    nodes: nodesOf(contenders),
  }
}

// Places replicas one after another on the cluster as it is now, as the scheduler would.
import {
  and,
  filter,
  lowestBit,
  noNodes,
  put,
  setOf,
  size,
  slotsOf,
  without,
  wordAt,
  type NodeSet,
} from '../cluster/node-set.js'
import { narrowAll, stepsPerNode, type Check } from './check.js'
import { checksFor } from './filters.js'
import { diagnose, type Diagnosis } from './message.js'
import type { PodSet } from './pod-set.js'
import type { View } from './view.js'

export interface Placement {
  placed: number
  /** How many replicas each node got. */
  bySlot: () => ReadonlyMap<number, number>
  /** The nodes that the first pod could take, where the checks can still tell that after the placement. */
  feasible?: () => NodeSet | undefined
  /** The nodes that pass the checks which no placement changes, such as selectors and taints. */
  allowed?: NodeSet
  /** For the first pod with no node. */
  diagnosis: Diagnosis | undefined
  /** Whether a node would take one more pod after all of them. */
  hasSpare: () => boolean
}

/** Far above the 150,000 pods that Kubernetes supports; it only stops a node that claims room for billions. */
const mostSteps = 2_000_000

export function firstOpen(open: NodeSet, closed: readonly NodeSet[], from: number): number {
  for (let index = from; index < open.length; index++) {
    let word = open[index] ?? 0
    for (let each = 0; word !== 0 && each < closed.length; each++) word &= ~wordAt(closed[each] ?? noNodes, index)
    if (word !== 0) return (index << 5) | lowestBit(word)
  }
  return -1
}

/** Places replicas that have the same checks. It works out a node's room only when it is about to use that node. */
class Placer {
  readonly allowed: NodeSet
  private readonly metered: Check[] = []
  private readonly counting: Check[] = []
  private readonly full: number[] = []
  private readonly closed: NodeSet[] = [this.full]
  private open: NodeSet
  private firstWord: number
  private hasWrapped: boolean
  private misses = 0
  private room = 0
  private placedThere = 0
  private tightest: Check | undefined

  constructor(
    private readonly checks: readonly Check[],
    private readonly view: View,
    private readonly bySlot: Map<number, number>,
  ) {
    let open: NodeSet = view.cluster.nodes.all
    for (const check of checks) {
      if (check.room) this.metered.push(check)
      if (check.assume) this.counting.push(check)
      if (check.blocked) this.closed.push(check.blocked)
      if (!check.room && !check.blocked) open = check.narrow(open)
    }
    this.firstWord = view.firstWord ?? 0
    this.hasWrapped = this.firstWord === 0
    this.allowed = open
    this.open = open
  }

  /** The nodes that take a first replica. Undefined if a check keeps count of the placements. */
  feasible(): NodeSet | undefined {
    return this.counting.length > 0 ? undefined : narrowAll(this.metered, this.allowed)
  }

  /** Returns how many of them got a node. */
  place(wanted: number): number {
    let left = wanted
    for (let step = 0; left > 0 && step < mostSteps; step++) {
      const slot = this.next()
      if (slot < 0) break
      const count = Math.min(left, this.room)
      this.bySlot.set(slot, this.placedThere + count)
      for (const check of this.counting) check.assume?.(slot, count)
      // Only a check with state, such as a spread, can open a full node again after later placements.
      if (count === this.room && !this.tightest?.assume) put(this.full, slot)
      left -= count
    }
    return wanted - left
  }

  /** A node with room for one more replica, or -1. */
  next(): number {
    for (;;) {
      this.view.budget(stepsPerNode(this.checks))
      const { open, full } = this
      while (this.firstWord < open.length && (wordAt(open, this.firstWord) & ~wordAt(full, this.firstWord)) === 0)
        this.firstWord++
      const slot = firstOpen(open, this.closed, this.firstWord)
      if (slot < 0 && !this.hasWrapped) {
        this.firstWord = 0
        this.hasWrapped = true
        continue
      }
      if (slot < 0 || this.measure(slot) >= 1) return slot
      put(full, slot)
      // On a crowded cluster, filtering all nodes at once is quicker than trying each full node. Claims have no such index.
      if (this.tightest && !('use' in this.tightest.cause) && !this.bySlot.has(slot) && ++this.misses % 8 === 0)
        this.open = this.tightest.narrow(open)
    }
  }

  /** Returns the node's room, and keeps it along with the check that sets it and the replicas that are there. */
  private measure(slot: number): number {
    const placed = (this.placedThere = this.bySlot.get(slot) ?? 0)
    this.room = Infinity
    for (const check of this.metered) {
      const room = check.room?.(slot, placed) ?? Infinity
      if (room >= this.room) continue
      this.room = room
      this.tightest = check
      if (room < 1) break
    }
    return this.room
  }

  /** The scheduler prefers an empty node. That matters when affinity makes the other replicas follow the first. */
  startWithRoomiest(): void {
    const ranked = slotsOf(narrowAll(this.checks, this.open)).map((slot) => [slot, this.measure(slot)] as const)
    const [roomiest] = ranked.sort((a, b) => b[1] - a[1])
    if (roomiest)
      for (const { cause, assume } of this.checks) if (cause.kind === 'podAffinity') assume?.(roomiest[0], 0)
  }
}

/** The nodes that have replicas, and how many each has. */
interface Used {
  nodes: NodeSet
  countAt: (slot: number) => number
}

function diagnosisOf({ pod }: PodSet, checks: readonly Check[], view: View, used: Used): Diagnosis {
  const { nodes } = view.cluster
  const passing = ({ narrow, room, blocked }: Check, among: NodeSet): NodeSet =>
    room && !blocked && used.nodes.length > 0
      ? without(
          narrow(among),
          filter(and(used.nodes, among), (slot) => room(slot, used.countAt(slot)) < 1),
        )
      : narrow(among)
  if (!pod.targets) return diagnose(checks, nodes, passing)
  // Each pod of a DaemonSet can go to one node only. The message is for the first node that got no pod.
  const own = nodes.firstByName(without(pod.targets, used.nodes))
  return diagnose(checks, nodes, (check, among) =>
    check.cause.kind === 'target' ? and(among, own) : passing(check, among),
  )
}

/** A DaemonSet's pods are on different nodes. Unless a check counts them, they can all be placed at once. */
function placeOnEach(podSet: PodSet, checks: readonly Check[], view: View, placer: Placer): Placement | undefined {
  const nodes = placer.feasible()
  const placed = nodes && size(nodes)
  if (!nodes || placed === undefined || placed > podSet.wanted) return undefined
  view.budget(checks.length * nodes.length)
  return {
    placed,
    bySlot: () => new Map(slotsOf(nodes).map((slot) => [slot, 1])),
    feasible: () => nodes,
    allowed: placer.allowed,
    diagnosis: placed < podSet.wanted ? diagnosisOf(podSet, checks, view, { nodes, countAt: () => 1 }) : undefined,
    hasSpare: () => false,
  }
}

/** `adapt` lets a caller ask what a changed set of checks would give. */
export function place(podSet: PodSet, view: View, adapt?: (checks: Check[]) => Check[]): Placement {
  const { pod, groups } = podSet
  const checksOf = checksFor(pod, view)
  const bySlot = new Map<number, number>()
  const countAt = (slot: number): number => bySlot.get(slot) ?? 0
  let placed = 0
  let diagnosis: Diagnosis | undefined
  let placer: Placer | undefined
  for (const { count, claims } of groups) {
    const checks = adapt ? adapt(checksOf(claims)) : checksOf(claims)
    placer = new Placer(checks, view, bySlot)
    const atOnce = pod.targets && groups.length === 1 && placeOnEach(podSet, checks, view, placer)
    if (atOnce) return atOnce
    if (placed === 0 && count > 1 && pod.affinity.length > 0) placer.startWithRoomiest()
    const got = placer.place(count)
    placed += got
    if (got < count) diagnosis ??= diagnosisOf(podSet, checks, view, { nodes: setOf(bySlot.keys()), countAt })
    // Under OrderedReady a Pending pod keeps the later ones from being made.
    if (got < count && pod.template.ordered) break
  }
  return {
    placed,
    bySlot: () => bySlot,
    feasible: () => (groups.length === 1 ? placer?.feasible() : undefined),
    allowed: placer?.allowed,
    diagnosis,
    hasSpare: () => (placer?.next() ?? -1) >= 0,
  }
}

export const firstPodChecks = ({ pod, groups }: PodSet, view: View): Check[] =>
  checksFor(pod, view)(groups[0]?.claims ?? pod.claims)

/** The nodes that the first pod could take. */
export const feasibleNodes = (podSet: PodSet, view: View): NodeSet =>
  narrowAll(firstPodChecks(podSet, view), view.cluster.nodes.all)

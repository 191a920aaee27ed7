// Looks for one placement of all members on the cluster as it is now, without the running pods that they replace.
import type { Member } from '../../best-case/joint/contender.js'
import { withinSteps } from '../../best-case/joint/prove.js'
import type { Cluster } from '../../cluster/cluster.js'
import type { FreeAmounts } from '../../cluster/free-resources.js'
import { lowestBit, size, type NodeSet } from '../../cluster/node-set.js'
import type { ExistingPods } from '../../cluster/pod-info.js'
import type { Budget } from '../../kube/budget.js'
import { MultiMap } from '../../kube/multimap.js'
import { LabelIndex } from '../../scheduler/label-index.js'
import { place } from '../../scheduler/placement.js'
import { podSetOf } from '../../scheduler/pod-set.js'
import { currentView, freeAfter, type View } from '../../scheduler/view.js'
import { podOf, type Pod } from '../../workload/pod.js'
import { placedInfoOf } from '../placed-pod.js'

export interface Placeable extends Member {
  /** The nodes that its labels and tolerations allow. */
  allowed: NodeSet
}

const termCount = ({ spread, affinity, antiAffinity }: Pod): number =>
  spread.length + affinity.length + antiAffinity.length

/** Such a pod asks only for room on one of its allowed nodes. */
const isPlain = (pod: Pod): boolean =>
  !pod.targets && termCount(pod) + pod.hostPorts.length + pod.claims.length + pod.disks.length === 0

/** The members that can affect another by more than their requests. Only their pods must go into the pod index. */
function interacting(members: readonly Placeable[], budget: Budget): Set<Placeable> {
  const found = new Set<Placeable>()
  const users = new MultiMap<string | number, Placeable>()
  const index = new LabelIndex(members, ({ podSet }) => podSet.pod.labels)
  for (const member of members) {
    const { pod } = member.podSet
    if (isPlain(pod)) continue
    const held = [
      ...pod.hostPorts.map(({ port }) => port),
      ...pod.claims.map(({ name }) => name),
      ...pod.disks.map(({ id }) => id),
    ]
    for (const key of held) users.set(key, member, true)
    const terms = [...pod.spread, ...pod.affinity, ...pod.antiAffinity]
    const selected = terms.flatMap(({ selector }) => index.candidates(selector))
    budget(selected.length)
    for (const other of selected) if (other !== member) found.add(other).add(member)
  }
  for (const key of users.keys()) if (users.count(key) > 1) for (const member of users.get(key)) found.add(member)
  return found
}

/** One try at placing the members, one after another. */
class Attempt {
  private readonly cluster: Cluster
  private readonly keepsSlots: boolean
  private readonly shared: Pick<View, 'includes' | 'free' | 'takenVolumes'>
  private word = 0
  private added = 0

  constructor(
    base: Cluster,
    isReplaced: (group: ExistingPods) => boolean,
    private readonly indexed: ReadonlySet<Placeable>,
    private readonly budget: Budget,
  ) {
    this.cluster = indexed.size > 0 ? base.overlay() : base
    // The overlay copies the nodes at its first change, and numbers them without gaps. That must happen before any is used.
    if (indexed.size > 0) this.cluster.remove('Pod', '')
    const { nodes, pods } = this.cluster
    this.keepsSlots = size(nodes.all, base.nodes.all) === base.nodes.size
    const gone = [...pods.candidates([])].filter((group) => !group.nominated && isReplaced(group))
    const start = freeAfter(
      nodes.free.now,
      gone,
      [...pods.nominated].filter((group) => !isReplaced(group)),
    )
    const columns = new Map<string, FreeAmounts>()
    const free = (name: string): FreeAmounts => {
      let column = columns.get(name)
      if (!column) columns.set(name, (column = start(name).copy()))
      return column
    }
    this.shared = { includes: (group) => !isReplaced(group), free, takenVolumes: new Map() }
  }

  /** Whether all its pods got a node. If not, the attempt can go on only if the member is not plain. */
  add(member: Placeable): boolean {
    const { pod } = member.podSet
    if (this.keepsSlots && isPlain(pod) && !this.indexed.has(member)) return this.fill(member)
    const context = { ...member.context, cluster: this.cluster }
    const podSet =
      this.keepsSlots || !pod.targets ? member.podSet : podSetOf(podOf(pod.template, this.cluster), context)
    const { placed, bySlot } = place(podSet, {
      ...currentView(pod, context, true),
      ...this.shared,
      firstWord: this.word,
    })
    this.budget(10)
    if (placed < podSet.wanted) return false
    const info = this.indexed.has(member) ? placedInfoOf(pod) : undefined
    for (const [slot, count] of bySlot()) {
      this.word = slot >>> 5
      for (const [name, amount] of pod.requests) this.shared.free(name).add(slot, -amount * count)
      for (let replica = 0; info && replica < count; replica++) {
        this.budget()
        this.cluster.setPod(`/${this.added++}`, info, this.cluster.nodes.nameAt(slot))
      }
    }
    return true
  }

  /** Goes on near the node that was used last, so that a large release does not try the full nodes again and again. */
  private fill({ podSet: { pod, wanted }, allowed }: Placeable): boolean {
    const columns: FreeAmounts[] = []
    const amounts: number[] = []
    for (const [name, amount] of pod.requests) {
      columns.push(this.shared.free(name))
      amounts.push(amount)
    }
    let left = wanted
    for (let turn = 0; turn < allowed.length; turn++) {
      const index = (this.word + turn) % allowed.length
      for (let word = allowed[index] ?? 0; word !== 0; word &= word - 1) {
        const slot = (index << 5) | lowestBit(word)
        let count = left
        for (let each = 0; count > 0 && each < columns.length; each++)
          count = Math.min(count, Math.floor((columns[each]?.at(slot) ?? 0) / (amounts[each] ?? 1)))
        if (!(count > 0)) continue
        for (let each = 0; each < columns.length; each++) columns[each]?.add(slot, -count * (amounts[each] ?? 0))
        if ((left -= count) > 0) continue
        this.word = index
        return true
      }
    }
    return false
  }
}

/** DaemonSets go first, then the members with the fewest nodes to choose from, and among those the largest pods. */
function hardestFirst(members: readonly Placeable[]): Placeable[] {
  const ranked = members.map((member) => {
    const { pod } = member.podSet
    const rank = pod.targets ? -1 : size(member.allowed) + (isPlain(pod) ? 0.5 : 0)
    return { member, rank, cpu: pod.requests.get('cpu') ?? 0 }
  })
  return ranked.sort((a, b) => a.rank - b.rank || b.cpu - a.cpu).map(({ member }) => member)
}

/** A member that waits for a partner, or for a spread's other pods, is tried again after the rest. */
function firstUnplaced(order: readonly Placeable[], attempt: Attempt): Placeable | undefined {
  for (let pending = order; pending.length > 0;) {
    const waiting: Placeable[] = []
    for (const member of pending) {
      if (attempt.add(member)) continue
      const { affinity, spread } = member.podSet.pod
      if (affinity.length + spread.length === 0) return member
      waiting.push(member)
    }
    if (waiting.length === pending.length) return waiting[0]
    // A chain of partners is placed in two passes, in whichever direction the input lists it.
    pending = waiting.reverse()
  }
  return undefined
}

/** A small release is cheap to try again, with the member that failed in front. */
const attemptsFor = (members: number, { nodes, pods }: Cluster): number =>
  Math.min(8, Math.ceil(500 / members), Math.ceil(20_000 / (1 + nodes.size + pods.size)))

/** Returns `placed`, or a member for which no room was found, or undefined if the search was given up. */
export function placeTogether(members: readonly Placeable[], cluster: Cluster): 'placed' | Placeable | undefined {
  const owners = new Set(cluster.pods.size > 0 ? members.map(({ podSet }) => podSet.pod.owner) : [])
  const isReplaced = (group: ExistingPods): boolean => group.owners.some((owner) => owners.has(owner))
  return withinSteps(members.length + cluster.nodes.size, (budget) => {
    const indexed = interacting(members, budget)
    let order = hardestFirst(members)
    for (let left = attemptsFor(members.length, cluster); ; left--) {
      const failed = firstUnplaced(order, new Attempt(cluster, isReplaced, indexed, budget))
      if (!failed) return 'placed'
      if (left <= 1 || failed === order[0]) return failed
      order = [failed, ...order.filter((each) => each !== failed)]
    }
  })
}

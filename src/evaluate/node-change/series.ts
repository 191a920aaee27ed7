// Finds the running workloads that a change to a node strands. `kubectl taint --all` sends one request for each node, and
// with a dry run none of them is stored. So the same change is followed from node to node, on a copy of the nodes.
import { bestCaseOf, type BestCase } from '../../best-case/best-case.js'
import { supplyOf } from '../../best-case/providers.js'
import type { Cluster } from '../../cluster/cluster.js'
import { NodeIndex } from '../../cluster/node-index.js'
import type { NodeInfo } from '../../cluster/node-info.js'
import { and, has, isEmpty, size, without } from '../../cluster/node-set.js'
import { PodIndex } from '../../cluster/pod-index.js'
import type { ExistingPods } from '../../cluster/pod-info.js'
import { codes } from '../../config/codes.js'
import { budgetOf, OverBudget } from '../../kube/budget.js'
import { HOSTNAME, label } from '../../kube/labels.js'
import { secondsToEviction } from '../../kube/taints.js'
import type { Check } from '../../scheduler/check.js'
import { place } from '../../scheduler/placement.js'
import { podSetOf, replicasOf } from '../../scheduler/pod-set.js'
import { currentView, type EvaluationContext } from '../../scheduler/view.js'
import { podOf } from '../../workload/pod.js'
import type { Workload } from '../../workload/workload.js'
import { evaluateCreate, type Evaluation } from '../evaluation.js'
import { finding } from '../finding.js'
import { applyStep, cordoned, keepFormerNodes, uncordoned, type NodeChange } from '../node-change.js'
import { runningUnder, workloadsOf, type Running } from './running.js'

/** Each `yield` is a point at which the caller may do other work, or give up. */
export type Work = Generator<void, void>

export interface Stranded {
  workload: Workload
  /** The owner key of its top owner. */
  owner: string
  /** Set if its pods are evicted at once. */
  evicted?: 'lost' | 'no-room' | 'stuck'
}

/** `stuck` counts its pods that no node would take after the change. */
type Suspect = Stranded & { stuck: number }

/** One workload may take this many steps, so that the time between two `yield`s stays short. */
const contextOn = (cluster: Cluster): EvaluationContext => ({ cluster, budget: budgetOf(50_000, () => false) })

/**
 * Whether each replica could have a node of its own in the very domains of the changed node. The loss of that node then
 * cannot matter to a spread or to anti-affinity, which are costly to work out.
 */
function hasStandIns({ pod, nodes, view }: BestCase, before: NodeInfo, after: NodeInfo): boolean {
  const keys = [...pod.spread, ...pod.antiAffinity].map(({ topologyKey }) => topologyKey)
  let standIns = nodes
  for (const key of keys) {
    const value = label(before.labels, key)
    if (value === undefined || value !== label(after.labels, key)) return false
    if (key !== HOSTNAME) standIns = and(standIns, view.cluster.nodes.withValues(key, [value]))
  }
  return size(standIns) >= pod.template.count
}

export class Series {
  /** The nodes that have had the change, in order. */
  readonly names: string[] = []
  /** Whether the last node's search left a workload out, for its complexity or for lack of time. */
  isIncomplete = false
  /** The live nodes with no pods, since a copy of the pods would take too much time and memory. */
  private readonly copy: Cluster
  /** By controller, how many nodes must have changed before its pods can be stuck. */
  private readonly dueAt = new Map<string, number>()
  private readonly reported = new Set<string>()

  constructor(
    private readonly live: Cluster,
    private readonly changes: readonly NodeChange[],
  ) {
    this.copy = live.overlay()
    this.copy.nodes = new NodeIndex()
    this.copy.pods = new PodIndex(this.copy.nodes)
  }

  /** `node` is as before the change. Each workload is found only once. The search ends early once `isLate` says so. */
  *change(node: NodeInfo, found: Stranded[], isLate: () => boolean): Work {
    const { live, copy } = this
    const isFirst = this.names.push(node.name) === 1
    for (const each of isFirst ? live.nodes.list() : []) {
      this.setNode(each)
      yield
    }
    this.setNode(node)
    const before = copy.nodes.get(node.name) ?? node
    for (const change of this.changes) applyStep(copy, { change, nodes: [copy.nodes.get(node.name) ?? node] })

    const after = copy.nodes.get(node.name) ?? node
    const own = new Set(live.pods.onNode(live.nodes.slotOf(node.name)))
    const suspects: Suspect[] = []
    this.isIncomplete = false
    for (const running of this.candidates(own, isFirst)) {
      if (running) suspects.push(...this.check(running, own, (bestCase) => hasStandIns(bestCase, before, after)))
      yield
      if (!isLate()) continue
      this.isIncomplete = true
      break
    }
    if (suspects.length === 0) return

    copy.setNode(before)
    for (const { stuck, ...each } of suspects) {
      const isWorse = each.evicted !== undefined || stuck > (this.bestCaseOf(each.workload)?.unschedulable ?? Infinity)
      if (isWorse && this.reported.size < this.reported.add(each.owner).size) found.push(each)
      yield
    }
    copy.setNode(after)
  }

  /** Undefined if the workload is too complex. */
  evaluate({ workload, evicted }: Stranded): Evaluation | undefined {
    const evaluation = this.within(() => evaluateCreate(workload, contextOn(this.copy)))
    if (!evaluation) return undefined
    const { summary } = evaluation
    const causes = evaluation.findings.filter(({ code }) => ['stuck', 'unknown'].includes(codes[code].lead ?? ''))
    const isLeft = evicted === 'no-room' || (evicted === 'stuck' && summary.verdict === 'stuck')
    const code = evicted === 'lost' ? 'pod-lost' : isLeft ? 'evicted-without-room' : undefined
    if (!evicted) summary.pods = { running: summary.replicas?.wanted ?? 1, pending: 0 }
    return { ...evaluation, findings: code ? [finding(code, [], [])] : causes.slice(0, 1) }
  }

  /** Those on the node come first. Undefined stands for one that needs no check. */
  private *candidates(own: ReadonlySet<ExistingPods>, isFirst: boolean): Iterable<Running | undefined> {
    const { live, dueAt, names } = this
    const controllers = new Set([...own].flatMap(({ owners }) => owners.slice(0, 1)))
    for (const [controller, count] of dueAt) if (count <= names.length) controllers.add(controller)
    for (const controller of controllers) yield runningUnder(controller, live)
    // Pods that run on nodes which would still take them show that their workload is not stuck. The others may be.
    for (const controller of isFirst ? live.pods.byOwner.keys() : []) {
      const running = controllers.has(controller) ? undefined : runningUnder(controller, live)
      yield running?.groups.some(this.mayBeMisplaced) ? running : undefined
    }
  }

  /** To the user who makes one more change, the cordons so far are as lasting as that one. */
  private setNode(node: NodeInfo): void {
    if (node.unschedulable && !node.leaving) keepFormerNodes(this.copy, [uncordoned(node)])
    this.copy.setNode(node.unschedulable && !node.leaving ? cordoned(node) : node)
  }

  private readonly mayBeMisplaced = ({ slots, selection }: ExistingPods): boolean => {
    const { all, untainted, cordoned: closed } = this.live.nodes
    const selectsChanged = (change: NodeChange): boolean =>
      change.verb === 'label' && [...Object.keys(change.add), ...change.remove].some((key) => selection.includes(key))
    return (
      slots.some((slot) => (has(all, slot) && !has(untainted, slot)) || has(closed, slot)) ||
      this.changes.some(selectsChanged)
    )
  }

  private within<T>(work: () => T): T | undefined {
    try {
      return work()
    } catch (error) {
      if (!(error instanceof OverBudget)) throw error
      this.isIncomplete = true
      return undefined
    }
  }

  private bestCaseOf({ templates: [template] }: Workload, count?: number): BestCase | undefined {
    const context = contextOn(this.copy)
    const replicas = template && replicasOf(podOf(template, this.copy), context, count ?? template.count)
    return replicas && this.within(() => bestCaseOf(replicas, context))
  }

  /** `isSafe` judges by the best case of one replica, which is cheap. */
  private *check(
    running: Running,
    own: ReadonlySet<ExistingPods>,
    isSafe: (one: BestCase) => boolean,
  ): Iterable<Suspect> {
    const { controller, owner, groups } = running
    this.dueAt.delete(controller)
    if (this.reported.has(owner)) return
    const isHere = groups.some((group) => own.has(group))
    for (const workload of workloadsOf(running, own)) {
      const one = this.bestCaseOf(workload, 1)
      const bestCase = one && isSafe(one) ? one : this.bestCaseOf(workload)
      if (!bestCase) continue
      const { pod, nodes, unschedulable: stuck } = bestCase
      const evicted = isHere ? this.fateIfEvicted(running, bestCase) : undefined
      // A bare pod that stays is never placed again.
      if (evicted ?? (stuck > 0 && workload.kind !== 'Pod')) yield { workload, owner, evicted, stuck }
      // Each matching node holds at least one replica, unless the replicas limit each other by zone or the like.
      const spare = (size(nodes) - pod.template.count) >> (pod.spread.length + pod.antiAffinity.length > 0 ? 3 : 0)
      const dueAt = Math.min(this.names.length + 1 + Math.max(0, spare), this.dueAt.get(controller) ?? Infinity)
      if (!isEmpty(nodes)) this.dueAt.set(controller, dueAt)
    }
  }

  /** Undefined if the pods stay, or if their replacements can get a node. */
  private fateIfEvicted({ controller }: Running, bestCase: BestCase): Stranded['evicted'] {
    const { pod, unschedulable, canGrow, fits } = bestCase
    const added = this.changes.flatMap((change) => (change.verb === 'taint' ? change.add : []))
    if (secondsToEviction(pod.tolerations, added) > 0) return undefined
    if (pod.workload.kind === 'Pod') return 'lost'
    if (unschedulable > 0) return 'stuck'
    if (canGrow || fits.length > 0 || supplyOf(this.copy).doubts.length > 0) return undefined
    // Only the live cluster knows how full the other nodes are. The workload is placed there anew, and alone.
    const context = contextOn(this.live)
    const changed = this.live.nodes.named(this.names)
    const elsewhere: Check = { cause: { kind: 'taint' }, reason: '', narrow: (among) => without(among, changed) }
    const placeAll = (more: Check[]): number | undefined =>
      this.within(() => {
        const podSet = podSetOf({ ...pod, owner: controller }, context)
        return place(podSet, currentView(podSet.pod, context), (checks) => [...more, ...checks]).placed
      })
    const placed = placeAll([elsewhere]) ?? Infinity
    return placed < pod.template.count && placed < (placeAll([]) ?? 0) ? 'no-room' : undefined
  }
}

// Makes changes to nodes one after another, on an overlay, and follows the pods that they move.
import { matches, requirementsOf } from '../../kube/labels.js'
import type { EvaluationContext } from '../../scheduler/view.js'
import type { StoredPod, StoredWorkload } from '../../workload/inventory.js'
import { isBarePod, type PodSetTemplate, type Workload } from '../../workload/workload.js'
import { applyStep, isDrained, opensNodes, secondsLeft, type Step } from '../node-change.js'
import { Rescheduler, startDaemonPods, type Batch } from '../reschedule.js'
import { budgetsIn, refusalOf, type DisruptionBudget, type Refusal } from './disruption-budgets.js'

export interface Eviction {
  name: string
  node?: string
  afterSeconds: number
}

export interface BlockedPod extends Refusal {
  name: string
  node?: string
}

/** A workload with its pods as they are in the simulation. A replacement keeps the name of the pod that it replaces. */
export interface Tracked extends StoredWorkload {
  /** Each pod's first eviction. */
  evicted: Map<StoredPod, Eviction>
  blocked: Map<StoredPod, BlockedPod>
  /** Its pods run and none is ready, so a replacement will not be ready either. */
  crashes: boolean
}

interface Move {
  owner: Tracked
  pod: StoredPod
  afterSeconds: number
  budgets: readonly DisruptionBudget[]
}

/** Whether a pod that leaves its node is made again for another one. */
export const replacesPods = (workload: Workload): boolean => !workload.definition.onePodPerNode && !isBarePod(workload)

/** A pod belongs to the first template whose labels it has. */
const templateOf = ({ templates }: Workload, { labels }: StoredPod): PodSetTemplate | undefined =>
  templates.find((each) => matches(each.selector ?? requirementsOf(each.labels), labels)) ?? templates[0]

/** The eviction API lets these go most readily, so a refusal of one pod also holds for all after it. */
const rankOf = ({ pod: { unready } }: Move): number => (unready === 'Pending' ? 0 : unready ? 1 : 2)

export class Simulation {
  readonly context: EvaluationContext
  readonly workloads: readonly Tracked[]
  readonly rescheduler: Rescheduler
  /** Whether any step could let a pod onto a node that did not take it before. */
  opensNodes = false
  /** Whether any pod had to leave through the eviction API. */
  drains = false

  constructor(
    all: readonly StoredWorkload[],
    readonly base: EvaluationContext,
  ) {
    this.context = { ...base, cluster: base.cluster.overlay() }
    this.rescheduler = new Rescheduler(this.context)
    this.workloads = all.map(({ workload, pods }) => ({
      workload,
      pods: pods.map((pod) => ({ ...pod })),
      evicted: new Map(),
      blocked: new Map(),
      crashes: pods.every(({ unready }) => unready) && pods.some(({ unready }) => unready === 'Running'),
    }))
  }

  run(step: Step): void {
    applyStep(this.context.cluster, step)
    this.rescheduler.startStep()
    this.opensNodes ||= opensNodes(step.change)
    const waiting = this.waitingAfter(step)
    const moves = this.movesOf(step)
    // Pods under one budget leave in turn. Pods under none, or under several, each get the same answer at any time.
    const queues = [
      ...Map.groupBy(moves, ({ budgets }) => (budgets.length === 1 ? budgets[0] : budgets.length > 1)).values(),
    ]
    for (const queue of queues) queue.sort((a, b) => rankOf(a) - rankOf(b)).reverse()
    let evicted = queues.flatMap((queue) => this.evictFrom(queue))
    if (opensNodes(step.change)) this.startDaemons(step)
    this.replace(waiting)
    // A drain asks again and again. Each replacement that becomes ready lets one more pod go.
    for (; evicted.length > 0; evicted = queues.flatMap((queue) => this.evictFrom(queue))) this.replace(evicted)
    for (const { owner, pod, budgets } of queues.flat()) {
      const refusal = refusalOf(pod, budgets)
      if (refusal) owner.blocked.set(pod, { name: pod.name, node: pod.node, ...refusal })
    }
  }

  private movesOf({ change, nodes }: Step): Move[] {
    const changed = new Map(nodes.map((node) => [node.name, node]))
    const byNamespace = Map.groupBy(this.workloads, ({ workload }) => workload.namespace)
    return [...byNamespace].flatMap(([namespace, workloads]) => {
      let byPod: ReturnType<typeof budgetsIn> | undefined
      const moveOf = (owner: Tracked, pod: StoredPod): Move | [] => {
        const node = changed.get(pod.node ?? '')
        const afterSeconds = node ? secondsLeft(pod, owner.workload, change, this.context) : Infinity
        if (!node || afterSeconds === Infinity) return []
        if (!isDrained(change, node) || owner.workload.definition.onePodPerNode)
          return { owner, pod, afterSeconds, budgets: [] }
        this.drains = true
        byPod ??= budgetsIn(namespace, workloads, this.context.cluster)
        return { owner, pod, afterSeconds, budgets: byPod.get(pod) ?? [] }
      }
      return workloads.flatMap((owner) =>
        owner.pods.some(({ node = '' }) => changed.has(node)) ? owner.pods.flatMap((pod) => moveOf(owner, pod)) : [],
      )
    })
  }

  /** Evicts pods from the end of the queue until one is refused, and returns them. */
  private evictFrom(queue: Move[]): Move[] {
    const evicted: Move[] = []
    for (let move = queue.at(-1); move && !refusalOf(move.pod, move.budgets); move = queue.at(-1)) {
      const { owner, pod, afterSeconds, budgets } = move
      if (!owner.evicted.has(pod)) owner.evicted.set(pod, { name: pod.name, node: pod.node, afterSeconds })
      if (!pod.unready) for (const budget of budgets) budget.healthy--
      this.context.cluster.remove('Pod', `${owner.workload.namespace}/${pod.name}`)
      Object.assign(pod, { node: undefined, unready: 'Pending' })
      evicted.push(move)
      queue.pop()
    }
    return evicted
  }

  /** The pods that have no node yet, and for which the step may change that. They get new room before any other. */
  private waitingAfter({ change }: Step): Pick<Move, 'owner' | 'pod'>[] {
    const all = opensNodes(change)
    return this.workloads.flatMap((owner) => {
      const pods = owner.workload.definition.onePodPerNode ? [] : all ? owner.pods : [...owner.evicted.keys()]
      return pods.filter(({ node }) => node === undefined).map((pod) => ({ owner, pod }))
    })
  }

  private startDaemons({ nodes }: Step): void {
    const names = nodes.map(({ name }) => name)
    for (const owner of this.workloads.filter(({ workload }) => workload.definition.onePodPerNode))
      owner.pods = owner.pods.concat(startDaemonPods(owner, names, this.context))
  }

  private replace(moves: readonly (Pick<Move, 'owner' | 'pod'> & Partial<Move>)[]): void {
    const wanted = moves.filter(({ owner, pod }) => replacesPods(owner.workload) || !owner.evicted.has(pod))
    const byTemplate = Map.groupBy(wanted, ({ owner, pod }) => templateOf(owner.workload, pod))
    const batches = [...byTemplate].flatMap(([template, own]): Batch | [] => {
      if (!template) return []
      const pods = own.map(({ pod }) => pod).sort((a, b) => a.name.localeCompare(b.name, 'en', { numeric: true }))
      return {
        template,
        pods,
        sample: this.base.cluster.pods.get(`${template.workload.namespace}/${pods[0]?.name ?? ''}`),
      }
    })
    this.rescheduler.place(batches)
    for (const { owner, pod, budgets = [] } of wanted) {
      const starts = pod.node !== undefined || this.rescheduler.failures.get(pod)?.mayGetNode
      pod.unready = !starts ? 'Pending' : owner.crashes ? 'Running' : undefined
      if (!pod.unready) for (const budget of budgets) budget.healthy++
    }
  }
}

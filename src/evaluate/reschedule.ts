// Gives a node to the pods that have none, as the scheduler would. They stay in the context's cluster.
import { bestCaseOf, type BestCase } from '../best-case/best-case.js'
import type { Doubt } from '../best-case/doubt.js'
import { prove } from '../best-case/doubts.js'
import { and, size, without } from '../cluster/node-set.js'
import type { PodInfo } from '../cluster/pod-info.js'
import type { Diagnosis } from '../scheduler/message.js'
import { feasibleNodes, place } from '../scheduler/placement.js'
import { podSetOf, replicasOf, type PodSet } from '../scheduler/pod-set.js'
import { currentView, type EvaluationContext, type View } from '../scheduler/view.js'
import { claimsOf, podNamesOf, type ClaimUse } from '../workload/claims.js'
import type { StoredPod, StoredWorkload } from '../workload/inventory.js'
import { whyNotSimulated } from '../workload/not-simulated.js'
import { podOf, type Pod } from '../workload/pod.js'
import type { PodSetTemplate } from '../workload/workload.js'
import { NewRoom } from './node-change/new-room.js'
import { placedInfoOf } from './placed-pod.js'
import { runningPod } from './rollout.js'

/** Why a pod found no room, and what it can hope for. */
export interface Failure {
  diagnosis: Diagnosis | undefined
  /** Whether a node may still come for it, or another scheduler may find one. */
  mayGetNode: boolean
  /** Set if that is not sure. */
  doubts: readonly Doubt[]
}

/** Pods of one template. `sample` is one of them as it ran. */
export interface Batch {
  template: PodSetTemplate
  pods: StoredPod[]
  sample: PodInfo | undefined
}

/** Higher priority first, as in the scheduler's queue. Then the largest first, which packs best. */
const inQueueOrder = (a: Pod, b: Pod): number =>
  b.priority - a.priority ||
  (b.requests.get('cpu') ?? 0) - (a.requests.get('cpu') ?? 0) ||
  (b.requests.get('memory') ?? 0) - (a.requests.get('memory') ?? 0)

/** Admission will add the same tolerations and containers to the new pod as it did to the old one. */
function replacementOf({ template, pods: [first], sample }: Batch, context: EvaluationContext): Pod {
  const pod = runningPod(podOf(template, context.cluster), context, first?.labels)
  const requests = new Map(pod.requests)
  for (const [name, amount] of sample?.requests ?? []) requests.set(name, Math.max(amount, requests.get(name) ?? 0))
  return { ...pod, requests, tolerations: pod.tolerations.concat(first?.tolerations ?? []) }
}

export class Rescheduler {
  /** The last failure of each pod that has had one. */
  readonly failures = new Map<StoredPod, Failure>()
  /** The nodes that the first pod of each template could take when its turn came, in the last step that moved one. */
  readonly candidates = new Map<PodSetTemplate, string[]>()
  private newRoom = new NewRoom()
  private readonly seen = new Set<PodSetTemplate>()

  constructor(private readonly context: EvaluationContext) {}

  /** The pods that got no node before must be placed again, since the step may take away the pool that they wait for. */
  startStep(): void {
    this.newRoom = new NewRoom()
    this.seen.clear()
  }

  /** Places the pods of all batches together, and writes each one's node into it. */
  place(batches: readonly Batch[]): void {
    const queue = batches.map((batch) => ({ pods: batch.pods, pod: replacementOf(batch, this.context) }))
    queue.sort((a, b) => inQueueOrder(a.pod, b.pod))
    // A pod that waits for a partner, or for a spread's other pods, is tried again after the rest.
    const dependent = queue.length > 1 ? queue.filter(({ pod }) => pod.affinity.length + pod.spread.length > 0) : []
    for (const { pod, pods } of [...queue, ...dependent])
      this.placeReplicas(
        pod,
        pods.filter(({ node }) => !node),
      )
  }

  private placeReplicas(pod: Pod, pods: readonly StoredPod[]): void {
    const { template } = pod
    if (!template.claimTemplates?.length) {
      if (pods.length > 0) this.placeAlike(pod, pods, pod.claims)
      return
    }
    const { ordinalOf } = podNamesOf(template)
    let holdsUp: Failure | undefined
    for (const each of pods) {
      const failure =
        holdsUp ?? this.placeAlike(pod, [each], claimsOf(template, this.context.cluster, ordinalOf(each.name)))
      if (failure) this.failures.set(each, failure)
      // Under OrderedReady a Pending pod keeps the later ones from being made.
      if (template.ordered && failure?.mayGetNode === false) holdsUp = failure
    }
  }

  private placeAlike(pod: Pod, pods: readonly StoredPod[], claims: readonly ClaimUse[]): Failure | undefined {
    const { cluster } = this.context
    const podSet = (count: number): PodSet => ({ pod, wanted: count, groups: [{ count, claims }] })
    const view = (): View => currentView(pod, this.context, true)
    if (this.seen.size < this.seen.add(pod.template).size)
      this.candidates.set(pod.template, cluster.nodes.names(feasibleNodes(podSet(1), view())))
    const { placed, bySlot, diagnosis } = place(podSet(pods.length), view())
    const info = { ...placedInfoOf(pod), owners: [pod.owner], claims: claims.map(({ name }) => name) }
    const nodeNames = [...bySlot()].flatMap(([slot, count]) => Array<string>(count).fill(cluster.nodes.nameAt(slot)))
    for (const [index, each] of pods.slice(0, placed).entries())
      cluster.setPod(`${pod.namespace}/${each.name}`, info, (each.node = nodeNames[index] ?? ''))
    if (placed === pods.length) return undefined
    const { served, doubts } = this.askForNodes(podSet(pods.length - placed))
    for (const [index, each] of pods.slice(placed).entries())
      this.failures.set(each, { diagnosis, mayGetNode: index < served, doubts })
    return { diagnosis, mayGetNode: placed + served === pods.length, doubts }
  }

  /** For how many of these pods a node may come. */
  private askForNodes(podSet: PodSet): { served: number; doubts: Doubt[] } {
    const { pod, wanted } = podSet
    const { context, newRoom } = this
    if (whyNotSimulated(pod.template)) return { served: wanted, doubts: [] }
    // Only a new node counts. The best case would also move other workloads' pods away, which nothing will do.
    const onNewNodes = (doubts: readonly Doubt[]): BestCase => {
      const bestCase = bestCaseOf(podSet, context, { doubts, keepsOwnPods: true })
      const unschedulable = Math.max(bestCase.unschedulable, wanted - newRoom.left(bestCase.pod, bestCase.newNodes))
      return { ...bestCase, unschedulable }
    }
    const { bestCase, doubts } = prove(pod, { ...context, assumesUnchanged: true }, onNewNodes)
    newRoom.take(pod, bestCase.newNodes, wanted - bestCase.unschedulable)
    return { served: doubts.length > 0 ? wanted : wanted - bestCase.unschedulable, doubts }
  }
}

/** Gives the DaemonSet a pod on each of these nodes that it targets and has none on, and returns the new pods. */
export function startDaemonPods(
  { workload, pods }: StoredWorkload,
  names: readonly string[],
  context: EvaluationContext,
): StoredPod[] {
  const { cluster } = context
  return workload.templates.flatMap((template) => {
    const { pod: anywhere } = podSetOf(podOf(template, cluster), context)
    const served = cluster.nodes.named(pods.flatMap(({ node }) => node ?? []))
    const targets = without(and(anywhere.targets ?? [], cluster.nodes.named(names)), served)
    const pod = { ...anywhere, targets }
    const { bySlot } = place(replicasOf(pod, context, size(targets)), currentView(pod, context, true))
    const info = { ...placedInfoOf(pod), owners: [pod.owner], daemonSet: workload.name }
    return [...bySlot().keys()].map((slot) => {
      const node = cluster.nodes.nameAt(slot)
      const name = `${workload.name}-on-${node}`
      cluster.setPod(`${pod.namespace}/${name}`, info, node)
      return { name, node, labels: pod.labels, tolerations: pod.tolerations }
    })
  })
}

// How much of each quota of a namespace is taken, and by whom.
import type { Cluster } from '../../cluster/cluster.js'
import type { PendingPod } from '../../cluster/pending-pods.js'
import { countedBy, quotasOf, type Quota } from '../../cluster/quotas.js'
import { ownerKey } from '../../kube/owners.js'
import { isBytes } from '../../kube/quantity.js'
import { valueAt } from '../../kube/schema-errors.js'
import type { EvaluationContext } from '../../scheduler/view.js'
import { podOf } from '../../workload/pod.js'
import {
  appliesTo,
  claimCharge,
  existingQuotaPod,
  newQuotaPod,
  podCharge,
  type Charge,
} from '../../workload/quota-charge.js'
import type { Workload } from '../../workload/workload.js'

/** One resource of one quota. */
export interface QuotaResource {
  quota: Quota
  name: string
}

interface Holder {
  owners: readonly string[]
  charge: Charge
  count: number
  terminating: boolean
}

interface Tally {
  total: number
  terminating: number
  byOwner: Map<string, number>
}

export const amountFor = ({ quota, name }: QuotaResource, charge: Charge): number =>
  appliesTo(quota, charge) ? (charge.amounts.get(name) ?? 0) : 0

export const isForClaims = (name: string): boolean => /(^|\/)(persistentvolumeclaims|requests\.storage)$/.test(name)

/** A pod does not name its CronJob. Its Job is named after the CronJob, with the minutes since 1970. */
const withCronJob = (owners: readonly string[]): readonly string[] =>
  owners.flatMap((owner) => (/^Job\/.*-\d{8,}$/.test(owner) ? [owner, `Cron${owner.replace(/-\d+$/, '')}`] : owner))

export const ownerOf = ({ kind, namespace, name }: Workload): string => ownerKey(kind, namespace, name)

/** What the pods that a stored workload's status reports are charged, if they are all like its template. */
function reportedAmount(
  { definition, object, templates }: Workload,
  resource: QuotaResource,
  cluster: Cluster,
): number {
  const count = definition.progress?.(object).total ?? valueAt(object, ['status', 'active'])
  const [template, ...others] = templates
  if (typeof count !== 'number' || !template || others.length > 0) return 0
  return count * amountFor(resource, podCharge(newQuotaPod(podOf(template, cluster), cluster)))
}

const charges = new WeakMap<PendingPod, Charge>()

function holderFor(pod: PendingPod, count: number): Holder {
  const charge = charges.get(pod) ?? podCharge(existingQuotaPod(pod))
  charges.set(pod, charge)
  return { owners: withCronJob(pod.owners), charge, count, terminating: pod.terminating }
}

function tallyOf(holders: readonly Holder[], amountOf: (charge: Charge) => number): Tally {
  const tally: Tally = { total: 0, terminating: 0, byOwner: new Map() }
  for (const { owners, charge, count, terminating } of holders) {
    const amount = count * amountOf(charge)
    tally.total += amount
    if (terminating) tally.terminating += amount
    else for (const owner of owners) tally.byOwner.set(owner, (tally.byOwner.get(owner) ?? 0) + amount)
  }
  return tally
}

/** Each answer is worked out when it is first needed, so that a quota with plenty of room costs no pass over the pods. */
export class QuotaAccount {
  readonly resources: readonly QuotaResource[]
  private pods: Holder[] | undefined
  private claims: Holder[] | undefined
  private counts: Tally | undefined
  private readonly tallies = new Map<QuotaResource, Tally>()
  private readonly stored = new Map<string, Workload>()

  constructor(
    readonly quotas: readonly Quota[],
    private readonly namespace: string,
    private readonly context: EvaluationContext,
  ) {
    this.resources = quotas.flatMap((quota) => [...quota.hard.keys()].map((name) => ({ quota, name })))
    context.budget(this.resources.length)
  }

  /** What all objects of the namespace take. Without the pods, the quota's own count could hold a workload twice. */
  taken(resource: QuotaResource): number {
    const counted = resource.quota.used.get(resource.name)
    // A claim that comes with the manifests is in the model, and not yet in the quota's count.
    if (isForClaims(resource.name)) return Math.max(counted ?? 0, this.tally(resource).total)
    return counted === undefined || this.context.cluster.incompleteKinds.has('Pod')
      ? this.tally(resource).total
      : counted
  }

  /** The same, without the pods that are ending. */
  lasting(resource: QuotaResource): number {
    return Math.max(0, this.taken(resource) - this.tally(resource).terminating)
  }

  heldBy(owner: string, resource: QuotaResource): number {
    return this.tally(resource).byOwner.get(owner) ?? 0
  }

  podsOf(owner: string): number {
    return (this.counts ??= tallyOf(this.podHolders(), () => 1)).byOwner.get(owner) ?? 0
  }

  /** A cluster file may hold a workload and its quota's count, but not its pods. `unlistedOf` then goes by the workload. */
  remember(stored: Workload): void {
    this.stored.set(ownerOf(stored), stored)
  }

  /** How much of the quota's count is for pods of these workloads that the model lacks. */
  unlistedOf(workloads: readonly Workload[], resource: QuotaResource): number {
    const unexplained = this.taken(resource) - this.tally(resource).total
    if (unexplained <= 0) return 0
    const reported = (owner: string): number => {
      const stored = this.podsOf(owner) === 0 ? this.stored.get(owner) : undefined
      return stored ? reportedAmount(stored, resource, this.context.cluster) : 0
    }
    return Math.min(
      unexplained,
      workloads.reduce((sum, each) => sum + reported(ownerOf(each)), 0),
    )
  }

  /** Whether the quota counts pods, while the model has nothing to tell whether they are of these workloads. */
  lacksPods(workloads: readonly Workload[], resource: QuotaResource): boolean {
    if (isForClaims(resource.name) || workloads.every((each) => this.stored.has(ownerOf(each)))) return false
    return this.taken(resource) > 0 && this.tally(resource).total === 0
  }

  private podHolders(): Holder[] {
    const { pods, pendingPods } = this.context.cluster
    return (this.pods ??= [
      ...pods.inNamespace(this.namespace).map((group) => holderFor(group, group.slots.length)),
      ...[...pendingPods.byNamespace.get(this.namespace)].map((pod) => holderFor(pod, 1)),
    ])
  }

  private claimHolders(): Holder[] {
    const { cluster } = this.context
    return (this.claims ??= cluster
      .list('PersistentVolumeClaim', this.namespace)
      .map((claim) => ({ owners: [], charge: claimCharge(claim, cluster), count: 1, terminating: false })))
  }

  private tally(resource: QuotaResource): Tally {
    let tally = this.tallies.get(resource)
    if (tally) return tally
    const holders = isForClaims(resource.name) ? this.claimHolders() : this.podHolders()
    this.context.budget(holders.length >> 2)
    this.tallies.set(resource, (tally = tallyOf(holders, (charge) => amountFor(resource, charge))))
    return tally
  }
}

const accounts = new WeakMap<object, Map<string, QuotaAccount>>()

/** Undefined if the namespace has no quota. The workloads of one release or one audit share the account. */
export function accountOf(namespace: string, context: EvaluationContext): QuotaAccount | undefined {
  const quotas = quotasOf(context.cluster, namespace)
  if (quotas.length === 0) return undefined
  const known = accounts.getOrInsertComputed(context.release ?? context, () => new Map())
  return known.getOrInsertComputed(namespace, () => new QuotaAccount(quotas, namespace, context))
}

/**
 * How much more than `taken` the quota allows. The model rounds each pod's bytes up, as the scheduler does, while a
 * quota adds them exactly. So a few more bytes are allowed, or two pods of 1.1Gi would not fit in 2.2Gi.
 */
export function roomLeft({ quota, name }: QuotaResource, taken: number): number {
  const hard = quota.hard.get(name) ?? Infinity
  return hard - taken + (hard > 0 && isBytes(countedBy(name)) ? 4096 : 0)
}

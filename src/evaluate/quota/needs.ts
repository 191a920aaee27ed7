// What a workload needs of its namespace's quotas once all its pods exist.
import type { Cluster } from '../../cluster/cluster.js'
import { nameOf } from '../../kube/objects.js'
import { podSetOf, type PodSet } from '../../scheduler/pod-set.js'
import type { EvaluationContext } from '../../scheduler/view.js'
import type { ClaimUse } from '../../workload/claims.js'
import { whyNotSimulated } from '../../workload/not-simulated.js'
import { isCreated, podOf, type Pod } from '../../workload/pod.js'
import { claimCharge, newQuotaPod, podCharge, type Charge } from '../../workload/quota-charge.js'
import { isMutated, type Workload } from '../../workload/workload.js'
import { amountFor, ownerOf, type QuotaResource, type QuotaAccount } from './account.js'

/** Consecutive replicas that are each charged the same: for the pod, and for the claims that are made for it. */
export interface Need {
  pod: Pod
  count: number
  charges: readonly Charge[]
}

/** A pod that has passed admission has its quota already. Kueue, or a Job's other manager, may make the pods elsewhere or later. */
export function isCharged({ pod, wanted }: PodSet): boolean {
  const { kind } = whyNotSimulated(pod.template) ?? {}
  return wanted > 0 && isCreated(pod) && !isMutated(pod.workload) && kind !== 'queue' && kind !== 'manager'
}

function newClaimCharges(claims: readonly ClaimUse[], namespace: string, cluster: Cluster): Charge[] {
  if (cluster.incompleteKinds.has('PersistentVolumeClaim')) return []
  return claims.flatMap(({ name, claim, perPod }) =>
    perPod && claim && !cluster.get('PersistentVolumeClaim', name, namespace) ? claimCharge(claim, cluster) : [],
  )
}

/** The claim of an ephemeral volume is named after its pod. This is how many of the workload's pods have all theirs. */
function podsWithClaims(pod: Pod, volumes: readonly string[], account: QuotaAccount, cluster: Cluster): number {
  if (volumes.length === 0) return 0
  const names = cluster.list('PersistentVolumeClaim', pod.namespace).map(nameOf)
  const own = names.filter((name) => name.startsWith(`${pod.workload.name}-`))
  const counts = volumes.map((volume) => own.filter((name) => name.endsWith(`-${volume}`)).length)
  return Math.min(account.podsOf(pod.owner), ...counts)
}

export function needsOf({ pod, groups }: PodSet, account: QuotaAccount, { cluster }: EvaluationContext): Need[] {
  const charge = podCharge(newQuotaPod(pod, cluster))
  const volumes = pod.template.spec.volumes?.flatMap(({ name = '', ephemeral }) => (ephemeral ? name : [])) ?? []
  const ephemeral = new Set(volumes.map((volume) => `${pod.workload.name}-${volume}`))
  let existing = podsWithClaims(pod, volumes, account, cluster)
  const needOf = (count: number, claims: readonly ClaimUse[]): Need | [] =>
    count > 0 ? { pod, count, charges: [charge, ...newClaimCharges(claims, pod.namespace, cluster)] } : []
  return groups.flatMap(({ count, claims }) => {
    const old = Math.min(count, existing)
    existing -= old
    const lasting = claims.filter(({ name }) => !ephemeral.has(name))
    return [needOf(old, lasting), needOf(count - old, claims)].flat()
  })
}

export const perReplica = ({ charges }: Need, resource: QuotaResource): number =>
  charges.reduce((sum, charge) => sum + amountFor(resource, charge), 0)

export const totalOf = (needs: readonly Need[], resource: QuotaResource): number =>
  needs.reduce((sum, need) => sum + need.count * perReplica(need, resource), 0)

interface Freed {
  total: number
  byOwner: Map<string, number>
}

const freedCache = new WeakMap<QuotaResource, Freed>()

/** What the workloads of the release give back, because they replace their pods with fewer or smaller ones. */
function freedByRelease(resource: QuotaResource, account: QuotaAccount, context: EvaluationContext): Freed {
  let freed = freedCache.get(resource)
  if (freed) return freed
  freedCache.set(resource, (freed = { total: 0, byOwner: new Map() }))
  for (const workload of context.release?.workloads() ?? []) {
    const owner = ownerOf(workload)
    const held = account.heldBy(owner, resource)
    // A paused Deployment keeps its pods.
    if (held === 0 || workload.idle === 'paused' || freed.byOwner.has(owner)) continue
    const podSets = workload.templates.map((template) => podSetOf(podOf(template, context.cluster), context))
    const needs = podSets.flatMap((podSet) => needsOf(podSet, account, context))
    const amount = Math.max(0, held - totalOf(needs, resource))
    freed.byOwner.set(owner, amount)
    freed.total += amount
  }
  return freed
}

/** What the namespace takes besides these workloads, at the least, once their release is applied. */
export function takenByOthers(
  workloads: readonly Workload[],
  resource: QuotaResource,
  account: QuotaAccount,
  context: EvaluationContext,
): number {
  const freed = freedByRelease(resource, account, context)
  const kept = (owner: string): number => account.heldBy(owner, resource) - (freed.byOwner.get(owner) ?? 0)
  const own = workloads.reduce((sum, each) => sum + kept(ownerOf(each)), 0)
  return Math.max(0, account.lasting(resource) - freed.total - own - account.unlistedOf(workloads, resource))
}

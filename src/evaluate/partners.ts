// A pod's required affinity can be met by another workload of the same release.
import { isEmpty, noNodes, or, slotsOf, without, type NodeSet } from '../cluster/node-set.js'
import { MultiMap } from '../kube/multimap.js'
import { labelCheck, narrowAll, type Check } from '../scheduler/check.js'
import { checksFor } from '../scheduler/filters.js'
import { besideAll, isPartner } from '../scheduler/filters/inter-pod-affinity.js'
import { place } from '../scheduler/placement.js'
import { podSetOf, type PodSet } from '../scheduler/pod-set.js'
import { currentView, type EvaluationContext, type Release } from '../scheduler/view.js'
import { whyNotSimulated } from '../workload/not-simulated.js'
import { isCreated, type Pod } from '../workload/pod.js'

type Reach = Map<Pod, NodeSet>

/** For each release, the nodes that its pods can take. Each pod is worked out once, whoever asks. */
const known = new WeakMap<Release, Reach>()

/** Where thousands of workloads are each other's partners, a few of them are enough to show that a pod fits. */
const mostPartners = 64

function partnersOf(pod: Pod, context: EvaluationContext): Pod[] {
  const [first] = pod.affinity
  const partners: Pod[] = []
  if (!first) return partners
  const view = currentView(pod, context)
  for (const other of context.release?.candidates(first.selector) ?? [])
    if (other.template !== pod.template && isPartner(pod, other, view) && partners.push(other) >= mostPartners) break
  return partners
}

/** Widens the pod affinity checks to the domains in which a partner can be placed. */
function withPartners(pod: Pod, reach: Reach, context: EvaluationContext): (checks: Check[]) => Check[] {
  const reachable = partnersOf(pod, context).reduce((set, other) => or(set, reach.get(other) ?? noNodes), noNodes)
  const beside = besideAll(pod, [{ slots: slotsOf(reachable), nominated: false }], currentView(pod, context))
  const { all } = context.cluster.nodes
  return (checks) =>
    checks.map((check) => {
      if (check.cause.kind !== 'podAffinity' || isEmpty(without(beside, check.narrow(all)))) return check
      return labelCheck(check.cause, check.reason, or(beside, check.narrow(all)), [])
    })
}

function nodesFor(partner: Pod, reach: Reach, context: EvaluationContext): NodeSet {
  const { pod, wanted } = podSetOf(partner, context)
  if (wanted === 0 || !isCreated(pod) || pod.filterNotSimulated || whyNotSimulated(pod.template)) return noNodes
  const checks = checksFor(pod, currentView(pod, context))(pod.claims)
  return narrowAll(
    pod.affinity.length > 0 ? withPartners(pod, reach, context)(checks) : checks,
    context.cluster.nodes.all,
  )
}

/** Adds the pod's partners, and theirs. Each starts with no node, so pods that only wait for each other get none. */
function explore(start: Pod, reach: Reach, context: EvaluationContext): void {
  const found = new Set([start])
  const dependents = new MultiMap<Pod, Pod>()
  for (const pod of found)
    for (const partner of partnersOf(pod, context)) {
      if (reach.has(partner)) continue
      found.add(partner)
      if (pod !== start) dependents.set(partner, pod, true)
    }
  found.delete(start)
  // A Set visits what is added while it is read, so a pod is tried again whenever a partner of it gains a node.
  const pending = new Set([...found].reverse())
  for (const pod of pending) {
    pending.delete(pod)
    const before = reach.get(pod) ?? noNodes
    const nodes = nodesFor(pod, reach, context)
    reach.set(pod, or(before, nodes))
    if (!isEmpty(without(nodes, before))) for (const each of dependents.get(pod)) pending.add(each)
  }
}

/** Whether the pods lack only a pod that their affinity requires, and the release holds one that fits. */
export function fitsWithRelease(podSet: PodSet, context: EvaluationContext): boolean {
  const { pod, wanted } = podSet
  const { release } = context
  if (!release || !isCreated(pod) || partnersOf(pod, context).length === 0) return false
  const reach = known.getOrInsertComputed(release, () => new Map())
  explore(pod, reach, context)
  return place(podSet, currentView(pod, context), withPartners(pod, reach, context)).placed === wanted
}

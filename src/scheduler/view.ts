import type { Cluster } from '../cluster/cluster.js'
import type { FreeAmounts, FreeResources } from '../cluster/free-resources.js'
import type { NodeTaint } from '../cluster/node-info.js'
import { noNodes, type NodeSet } from '../cluster/node-set.js'
import type { ExistingPods } from '../cluster/pod-info.js'
import { attachmentsByNode } from '../cluster/storage.js'
import type { Budget } from '../kube/budget.js'
import type { PodSpec } from '../kube/objects.js'
import type { DryRun } from '../workload/dry-run-template.js'
import type { Selector } from '../kube/labels.js'
import type { Pod } from '../workload/pod.js'
import type { Workload } from '../workload/workload.js'
import { defaultProfile, type Profile } from './filters.js'

/** What every step of an evaluation needs. */
export interface EvaluationContext {
  cluster: Cluster
  budget: Budget
  release?: Release
  /** What dry runs returned, by the spec of the template that each was made from. */
  dryRuns?: ReadonlyMap<PodSpec, DryRun>
  /** Leaves out the doubts that a dry run would settle, to learn whether one is worth making. */
  assumesUnchanged?: boolean
}

/** The workloads that are applied together. They are worked out only when a verdict could depend on them. */
export interface Release {
  workloads: () => readonly Workload[]
  /** A superset of its pods that the selector matches. */
  candidates: (selector: Selector) => readonly Pod[]
  /** The nodes in whose domains one of its pods could ever run. */
  reachOf: (pod: Pod) => NodeSet
  /** The pod that the release puts in place of these DaemonSet pods. */
  successorOf: (group: ExistingPods) => Pod | undefined
  /** Whether the workload's namespace is set somewhere that podfit does not see. */
  lacksNamespace: (workload: Workload) => boolean
}

/** Picks the taints that do not count. `keys`, if it is known, holds those of `taintGroupsByKey` that they can have. */
export type TaintTest = ((taint: NodeTaint) => boolean) & { keys?: readonly string[] }

export const noTaint: TaintTest = Object.assign(() => false, { keys: [] })

/** The cluster as the filters see it for one pod. */
export interface View extends EvaluationContext {
  profile: Profile
  /** Whether these pods are on their nodes in this view. */
  includes: (group: ExistingPods) => boolean
  /** If false, a namespace may have any labels. */
  knowsNamespaces: boolean
  ignoresTaint: TaintTest
  free: (resource: string) => FreeAmounts
  /** The nodes that count as having any amount of the resource. */
  unlimitedOn: (resource: string) => NodeSet
  /** The volumes that are attached to a node, whether or not a pod uses them. */
  attachments: (nodeName: string) => Iterable<{ driver?: string; id: string }>
  /** The volumes that earlier replicas were given, and for which claim. */
  takenVolumes: Map<string, string>
  /** Placement tries the nodes from this word of the bitset on, and the earlier ones last. */
  firstWord?: number
}

/** Free resources after the `gone` pods have left and the `added` ones have arrived. */
export function freeAfter(
  free: FreeResources,
  gone: readonly ExistingPods[],
  added: readonly Pick<ExistingPods, 'requests' | 'slots'>[],
): View['free'] {
  if (gone.length + added.length === 0) return (resource) => free.of(resource)
  const known = new Map<string, FreeAmounts>()
  return (resource) => {
    let amounts = known.get(resource)
    if (amounts) return amounts
    known.set(resource, (amounts = free.of(resource).copy()))
    for (const { requests, slots } of gone) for (const slot of slots) amounts.add(slot, requests.get(resource) ?? 0)
    for (const { requests, slots } of added) for (const slot of slots) amounts.add(slot, -(requests.get(resource) ?? 0))
    return amounts
  }
}

export const ownPods = (pod: Pod, cluster: Cluster): ExistingPods[] => [...cluster.pods.byOwner.get(pod.owner)]

/** The cluster as it is now. The workload's running pods are left out, since it replaces them, unless `keepsOwnPods`. */
export function currentView(pod: Pod, { cluster, budget }: EvaluationContext, keepsOwnPods = false): View {
  const includes = (group: ExistingPods): boolean =>
    (keepsOwnPods || !group.owners.includes(pod.owner)) && (!group.nominated || group.priority >= pod.priority)
  const gone = keepsOwnPods ? [] : ownPods(pod, cluster).filter(({ nominated }) => !nominated)
  const nominees = cluster.pods.nominated.size > 0 ? [...cluster.pods.nominated].filter(includes) : []
  return {
    cluster,
    budget,
    profile: defaultProfile,
    includes,
    knowsNamespaces: true,
    ignoresTaint: noTaint,
    free: freeAfter(cluster.nodes.free.now, gone, nominees),
    unlimitedOn: () => noNodes,
    attachments: (nodeName) => attachmentsByNode(cluster).get(nodeName),
    takenVolumes: new Map(),
  }
}

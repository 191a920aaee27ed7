import { noNodes, or } from '../cluster/node-set.js'
import type { ExistingPods } from '../cluster/pod-info.js'
import { flatMap } from '../kube/flat-map.js'
import type { Profile } from '../scheduler/filters.js'
import { freeAfter, ownPods, type EvaluationContext, type View } from '../scheduler/view.js'
import type { Pod } from '../workload/pod.js'
import { distrusts, type Doubt } from './doubt.js'
import { bestCaseProfile, profileWithoutSkew } from './profile.js'
import { supplyOf } from './providers.js'
import { keptShare, mayBePruned, stillExcludes } from './replaced.js'

/** Declared pools do not list the labels by which a volume or a CSI driver picks its nodes. */
const withoutVolumeTopology = (profile: Profile): Profile => ({
  ...profile,
  volumes: profile.volumes.map(
    (filter) => (pod, view) => filter(pod, view).filter(({ cause }) => cause.kind !== 'volume'),
  ),
})

/**
 * The best that the cluster can become for this pod, if each of the doubts turns out well. Only DaemonSet and static
 * pods stay, and with `keepsOwnPods` the workload's own.
 */
export function bestCaseView(
  pod: Pod,
  context: EvaluationContext,
  doubts: readonly Doubt[] = [],
  keepsOwnPods = false,
): View {
  const { cluster, budget, release } = context
  const knowsPods = !distrusts(doubts, ['Pod', 'DaemonSet'])
  const stays = (group: ExistingPods): boolean => {
    if (!knowsPods || (pod.preempts && group.priority < pod.priority)) return false
    if (group.owners.includes(pod.owner)) return keepsOwnPods && !group.terminating && !group.nominated
    return group.daemonSet !== undefined && !mayBePruned(pod, group, context)
  }
  /** What the release's other DaemonSets put in place of their running pods. */
  const successorOf = (group: ExistingPods): Pod | undefined =>
    group.owners.includes(pod.owner) ? undefined : release?.successorOf(group)
  const includes = (group: ExistingPods): boolean => {
    const successor = successorOf(group)
    return (
      stays(group) && (!successor || (successor.owner !== pod.owner && stillExcludes(pod, group, successor, cluster)))
    )
  }
  const { permanent } = cluster.pods
  const { free } = cluster.nodes
  const gone = [...permanent].filter((group) => !stays(group) || successorOf(group))
  const kept = flatMap(gone, (group) => {
    const successor = successorOf(group)
    return successor && successor.owner !== pod.owner && stays(group) ? keptShare(group, successor) : []
  })
  const own = keepsOwnPods ? ownPods(pod, cluster).filter((group) => !permanent.has(group) && includes(group)) : []
  const added = [...own, ...kept]
  const { isTemporary } = supplyOf(cluster)
  // A RuntimeClass that does not exist yet may bring any toleration.
  const toleratesAll = pod.missing.some(({ kind }) => kind === 'RuntimeClass')
  const profile = knowsPods ? bestCaseProfile : profileWithoutSkew
  return {
    cluster,
    budget,
    release,
    profile: cluster.isDeclaredOnly ? withoutVolumeTopology(profile) : profile,
    includes,
    knowsNamespaces: !distrusts(doubts, ['Namespace']),
    ignoresTaint:
      toleratesAll || doubts.some(({ tolerates }) => tolerates)
        ? (taint) => toleratesAll || isTemporary(taint) || doubts.some(({ tolerates }) => tolerates?.(taint, pod))
        : isTemporary,
    free: gone.length === permanent.size ? freeAfter(free.empty, [], added) : freeAfter(free.permanent, gone, added),
    unlimitedOn: (resource) => doubts.reduce((set, { supplies }) => or(set, supplies?.(resource) ?? noNodes), noNodes),
    attachments: () => [],
    takenVolumes: new Map(),
  }
}

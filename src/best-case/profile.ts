// The constraints that still hold in the best case. A filter that is left out here can never make a workload stuck.
import { matchingVolumes } from '../cluster/matching-volumes.js'
import { or, slotsOf, without, type NodeSet } from '../cluster/node-set.js'
import { canProvision } from '../cluster/storage.js'
import { exists, HOSTNAME, matches } from '../kube/labels.js'
import { nameOf } from '../kube/objects.js'
import { labelCheck, topologyKeyCheck, type Check, type Filter } from '../scheduler/check.js'
import { domainsOf } from '../scheduler/existing-pods.js'
import type { Profile } from '../scheduler/filters.js'
import { AFFINITY_REASON, podAntiAffinity, REQUIRED } from '../scheduler/filters/inter-pod-affinity.js'
import { selectorChecks } from '../scheduler/filters/node-affinity.js'
import { nodeName } from '../scheduler/filters/node-name.js'
import { nodePorts } from '../scheduler/filters/node-ports.js'
import { nodeResourcesFit } from '../scheduler/filters/node-resources-fit.js'
import { nodeVolumeLimits } from '../scheduler/filters/node-volume-limits.js'
import { countSpread, nodesInSpread, SPREAD_REASON, spreadFilter } from '../scheduler/filters/pod-topology-spread.js'
import { taintToleration } from '../scheduler/filters/taint-toleration.js'
import { boundCheck, delayingClassOf, unusable } from '../scheduler/filters/volume-binding.js'
import { NO_VOLUME, reach, topologyTerms, volumeTerms, type Delayed } from '../scheduler/filters/volume-provisioning.js'
import { volumeRestrictions } from '../scheduler/filters/volume-restrictions.js'
import { volumeZone } from '../scheduler/filters/volume-zone.js'
import { termNodes } from '../scheduler/node-terms.js'
import { noTaint, type View } from '../scheduler/view.js'
import type { ClaimUse } from '../workload/claims.js'
import { podOf, type Pod, type Spread } from '../workload/pod.js'

/**
 * Drops the failures that end without help, such as a claim that does not exist yet. A check with a limit also loses
 * the state that placement keeps, since the upper bound must hold in any order of placement.
 */
const lasting =
  (filter: Filter): Filter =>
  (pod, view) =>
    filter(pod, view)
      .filter(({ phase }) => phase !== 'reject' && phase !== 'retry')
      .map((check) => (check.limit ? { ...check, room: undefined, assume: undefined, blocked: undefined } : check))

/** Storage capacity can be freed and a static volume can be added, so only the class's topology limits a new claim. */
function provisioningTopology({ use, claim, storageClass }: Delayed, view: View): Check[] {
  const terms = canProvision(storageClass) ? topologyTerms(storageClass) : undefined
  if (!terms) return []
  const ofVolumes = matchingVolumes(claim, view.cluster).map(volumeTerms)
  const allowed = ofVolumes.reduce((set, each) => or(set, reach(view, each)), termNodes(view, terms))
  const onPools = ofVolumes.slice(0, 32).flatMap((each) => each ?? [{ matchExpressions: [exists(HOSTNAME)] }])
  const cause = { kind: 'volume', use, source: `StorageClass ${nameOf(storageClass)}`, terms } as const
  return [labelCheck(cause, NO_VOLUME, allowed, [...terms, ...onPools])]
}

const boundFirst = (a: ClaimUse, b: ClaimUse): number =>
  Number(!a.claim?.spec?.volumeName) - Number(!b.claim?.spec?.volumeName)

/** A lost or deleted claim can be made again, and a claim that names its volume will be bound to it. */
const volumeTopology: Filter = (pod, view) =>
  pod.claims.toSorted(boundFirst).flatMap((use) => {
    view.budget()
    const { claim } = use
    if (!claim || unusable(use, claim).length > 0) return []
    if (claim.spec?.volumeName) return boundCheck(use, claim.spec.volumeName, view)
    const storageClass = delayingClassOf(claim, view.cluster)
    return storageClass ? provisioningTopology({ use, claim, storageClass }, view) : []
  })

/** Past this many, the pods of a release are taken to reach every node. */
const mostHelpers = 64

/** The nodes in whose domains the workload's other pod sets, or its release, can add pods that the spread counts. */
function filledByOthers(pod: Pod, { selector, topologyKey }: Spread, view: View): NodeSet {
  const { cluster, release } = view
  const counts = (other: Pod): boolean =>
    other.template !== pod.template && other.namespace === pod.namespace && matches(selector, other.labels)
  const siblings = pod.workload.templates.filter(({ name }) => name !== pod.template.name)
  if (siblings.some((each) => counts(podOf(each, cluster)))) return cluster.nodes.all
  const slots: number[][] = []
  for (const other of release?.candidates(selector) ?? []) {
    if (other.owner === pod.owner || other.workload.idle || !counts(other)) continue
    if (slots.push(slotsOf(release?.reachOf(other) ?? [])) > mostHelpers) return cluster.nodes.all
  }
  return domainsOf(view, [{ slots: slots.flat(), nominated: false }], topologyKey).nodes
}

/** Other workloads' pods can move to the smallest domain, so a spread that counts them sets no limit. */
function skewLimit(pod: Pod, spread: Spread, view: View): Check[] {
  const { counts, among, countsReplicas, selected } = countSpread(pod, spread, view)
  if (!countsReplicas || selected.some(({ owners }) => !owners.includes(pod.owner))) return []
  const firm = without(
    nodesInSpread(pod, spread, view, noTaint),
    or(view.cluster.nodes.leaving, filledByOthers(pod, spread, view)),
  )
  const limit = { kind: 'spread', spread, counts, firm, possible: among } as const
  return [{ cause: { kind: 'spread', spread }, reason: SPREAD_REASON, narrow: (all) => all, limit }]
}

/** A pod that satisfies the affinity can arrive on any node, so only the topology keys matter. */
const podAffinityKeys: Filter = (pod, view) =>
  pod.affinity.map(({ topologyKey }, index) =>
    topologyKeyCheck(topologyKey, ['affinity', 'podAffinity', REQUIRED, index], AFFINITY_REASON, view),
  )

const profileWith = (spread: Filter): Profile => ({
  nodes: [nodeName, taintToleration, selectorChecks, nodePorts, nodeResourcesFit],
  volumes: [lasting(volumeRestrictions), lasting(nodeVolumeLimits), volumeTopology, lasting(volumeZone)],
  pods: [spread, podAffinityKeys, lasting(podAntiAffinity)],
})

export const bestCaseProfile = profileWith(spreadFilter(skewLimit))

/** For a cluster whose pods are not all known: any of them may count in a spread. */
export const profileWithoutSkew = profileWith(spreadFilter(() => []))

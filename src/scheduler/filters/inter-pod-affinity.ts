// InterPodAffinity, 1.34: required affinity and anti-affinity, the pod's own and that of existing pods.
import { addAll, and, has, isEmpty, noNodes, or, without, type NodeSet } from '../../cluster/node-set.js'
import type { ExistingPods } from '../../cluster/pod-info.js'
import { HOSTNAME } from '../../kube/labels.js'
import { termMatches, type PodIdentity, type PodTerm } from '../../kube/pod-terms.js'
import { reachesSiblings, type Pod } from '../../workload/pod.js'
import { labelCheck, type Check, type Filter } from '../check.js'
import { domainsOf, nodesOf, present } from '../existing-pods.js'
import type { View } from '../view.js'

export const REQUIRED = 'requiredDuringSchedulingIgnoredDuringExecution'
export const AFFINITY_REASON = "node(s) didn't match pod affinity rules"

/** An existing pod is a partner only if it matches every term at once. */
export const isPartner = (pod: Pod, other: PodIdentity, view: View): boolean =>
  pod.affinity.every((term) => termMatches(term, other, view.cluster.namespaceLabels))

/** The nodes that share each term's domain with one of these nodes. */
export function besideAll(pod: Pod, groups: Pick<ExistingPods, 'slots' | 'nominated'>[], view: View): NodeSet {
  return pod.affinity.reduce<NodeSet>(
    (set, { topologyKey }) => and(set, domainsOf(view, groups, topologyKey).nodes),
    view.cluster.nodes.all,
  )
}

/** If a pod has affinity to its own labels, the first such pod may go to any node with the keys, and the rest must follow it. */
function firstOfItsKind(pod: Pod, view: View): Check {
  const { nodes } = view.cluster
  const keyed = pod.affinity.reduce<NodeSet>((set, { topologyKey }) => and(set, nodes.holders(topologyKey)), nodes.all)
  const blocked = [...without(nodes.all, keyed)]
  let anchored = !pod.affinity.every(({ selector }) => reachesSiblings(pod, selector))
  return {
    cause: { kind: 'podAffinity', partners: 1 },
    reason: AFFINITY_REASON,
    narrow: (among) => without(among, blocked),
    blocked,
    assume: (slot) => {
      if (!anchored) addAll(blocked, without(nodes.all, besideAll(pod, [{ slots: [slot], nominated: false }], view)))
      anchored = true
    },
  }
}

export const podAffinity: Filter = (pod, view) => {
  if (pod.affinity.length === 0) return []
  const matching = present(view, view.cluster.pods.candidates(pod.affinity[0]?.selector), (group) =>
    isPartner(pod, group, view),
  )
  const partners = matching.filter(({ nominated }) => !nominated)
  const counted = pod.affinity.some(
    ({ topologyKey }) => !isEmpty(and(nodesOf(partners), view.cluster.nodes.holders(topologyKey))),
  )
  if (!counted && isPartner(pod, pod, view)) return [firstOfItsKind(pod, view)]
  const check = (groups: ExistingPods[]): Check =>
    labelCheck({ kind: 'podAffinity', partners: partners.length }, AFFINITY_REASON, besideAll(pod, groups, view), [])
  return matching.length > partners.length
    ? [check(matching), { ...check(partners), phase: 'retry' }]
    : [check(partners)]
}

const outside = (key: string, values: string[]): Check['terms'] =>
  values.length === 0 || key === HOSTNAME ? undefined : [{ matchExpressions: [{ key, operator: 'NotIn', values }] }]

/** If the labels of namespaces are not known, only an empty namespace selector surely matches. */
export function repels(term: PodTerm, other: PodIdentity, { cluster, knowsNamespaces }: View): boolean {
  const known = knowsNamespaces || !term.namespaceSelector?.length ? term : { ...term, namespaceSelector: undefined }
  return termMatches(known, other, cluster.namespaceLabels)
}

/** A node without the topology key passes. */
function antiAffinity(pod: Pod, term: PodTerm, index: number, view: View): Check {
  const { nodes, pods } = view.cluster
  const key = term.topologyKey
  const holders = present(view, pods.candidates(term.selector), (group) => repels(term, group, view))
  const { nodes: blocked, values } = domainsOf(view, holders, key)
  const check: Check = {
    cause: { kind: 'antiAffinity', term, at: ['affinity', 'podAntiAffinity', REQUIRED, index], holders },
    reason: "node(s) didn't match pod anti-affinity rules",
    narrow: (among) => without(among, blocked),
    terms: outside(key, values),
  }
  if (!repels(term, pod, view) || !reachesSiblings(pod, term.selector)) return check
  return {
    ...check,
    limit: { kind: 'exclusive', key },
    blocked,
    room: (slot) => (has(nodes.holders(key), slot) ? 1 : Infinity),
    assume: (slot) => {
      const value = nodes.labelAt(slot, key)
      if (value !== undefined) nodes.values(key).get(value)?.addTo(blocked)
    },
  }
}

function repelled(pod: Pod, view: View): Check[] {
  const { nodes, pods } = view.cluster
  const against = (group: ExistingPods): PodTerm[] => group.antiAffinity.filter((term) => repels(term, pod, view))
  const holders = present(view, pods.repelling(pod.labels), (group) => against(group).length > 0)
  // If the pod has no terms and no placed pod repels it, PreFilter skips the plugin, so nominated pods do not count.
  const counted = (group: ExistingPods): boolean =>
    !group.nominated &&
    against(group).some(({ topologyKey }) => group.slots.some((slot) => has(nodes.holders(topologyKey), slot)))
  if (pod.affinity.length + pod.antiAffinity.length === 0 ? !holders.some(counted) : holders.length === 0) return []
  const keys = new Set(holders.flatMap(against).map(({ topologyKey }) => topologyKey))
  const blocked = [...keys].reduce<NodeSet>((set, key) => {
    const using = holders.filter((group) => against(group).some(({ topologyKey }) => topologyKey === key))
    return or(set, domainsOf(view, using, key).nodes)
  }, noNodes)
  return [
    {
      cause: { kind: 'repelled', holders },
      reason: "node(s) didn't satisfy existing pods anti-affinity rules",
      narrow: (among) => without(among, blocked),
    },
  ]
}

export const podAntiAffinity: Filter = (pod, view) => [
  ...pod.antiAffinity.map((term, index) => antiAffinity(pod, term, index, view)),
  ...repelled(pod, view),
]

// PodTopologySpread, 1.34: constraints with whenUnsatisfiable DoNotSchedule.
import { and, has, without, type NodeSet } from '../../cluster/node-set.js'
import type { ExistingPods } from '../../cluster/pod-info.js'
import { flatMap } from '../../kube/flat-map.js'
import { matches } from '../../kube/labels.js'
import { reachesSiblings, type Pod, type Spread } from '../../workload/pod.js'
import { narrowAll, topologyKeyCheck, type Check, type Filter } from '../check.js'
import { present } from '../existing-pods.js'
import { Skew } from '../skew.js'
import type { View } from '../view.js'
import { selectorChecks } from './node-affinity.js'
import { toleratedNodes } from './taint-toleration.js'

export const SPREAD_REASON = "node(s) didn't match pod topology spread constraints"

/** The nodes whose domains count. By default a tainted node counts too, which can keep the minimum at 0. */
export function nodesInSpread(pod: Pod, spread: Spread, view: View, isIgnored: View['ignoresTaint']): NodeSet {
  const { nodes } = view.cluster
  let set = pod.spread.reduce<NodeSet>((left, { topologyKey }) => and(left, nodes.holders(topologyKey)), nodes.all)
  if (spread.nodeAffinityPolicy !== 'Ignore') set = narrowAll(selectorChecks(pod, view), set)
  return spread.nodeTaintsPolicy === 'Honor' ? and(set, toleratedNodes(pod, view, isIgnored)) : set
}

function tally<K>(groups: ExistingPods[], among: NodeSet, keyOf: (slot: number) => K): Map<K, number> {
  const counts = new Map<K, number>()
  for (const slot of flatMap(groups, ({ slots }) => slots)) {
    if (has(among, slot)) counts.set(keyOf(slot), (counts.get(keyOf(slot)) ?? 0) + 1)
  }
  return counts
}

const isSelected = (pod: Pod, { selector }: Spread, group: ExistingPods): boolean =>
  group.namespace === pod.namespace && !group.terminating && matches(selector, group.labels)

interface SpreadCount {
  /** The existing pods that the constraint selects, whether or not they are in the view. */
  selected: ExistingPods[]
  among: NodeSet
  /** The selected pods in the view, by domain. */
  counts: Map<string, number>
  /** Whether each new replica adds to the count of its domain. */
  countsReplicas: boolean
}

export function countSpread(pod: Pod, spread: Spread, view: View): SpreadCount {
  const { nodes, pods } = view.cluster
  const { selector, topologyKey } = spread
  // An empty selector matches the incoming pod and nominated ones, and counts no placed pod.
  const countsPlaced = Boolean(selector?.length)
  const selected = countsPlaced ? [...pods.candidates(selector)].filter((group) => isSelected(pod, spread, group)) : []
  const among = nodesInSpread(pod, spread, view, view.ignoresTaint)
  const placed = present(view, selected, ({ nominated }) => !nominated)
  const counts = tally(placed, among, (slot) => nodes.labelAt(slot, topologyKey) ?? '')
  const countsReplicas = countsPlaced && matches(selector, pod.labels) && reachesSiblings(pod, selector)
  return { selected, among, counts, countsReplicas }
}

function skewCheck(pod: Pod, spread: Spread, view: View): Check[] {
  const { nodes, pods } = view.cluster
  const { among, counts, countsReplicas } = countSpread(pod, spread, view)
  const nominated = present(view, pods.nominated, (group) => isSelected(pod, spread, group))
  const skew = new Skew(nodes, spread, {
    counts,
    nominees: tally(nominated, among, (slot) => slot),
    self: matches(spread.selector, pod.labels),
    domains: nodes.countDomains(spread.topologyKey, among),
  })
  const cause = { kind: 'spread', spread } as const
  const check: Check = { cause, reason: SPREAD_REASON, narrow: (all) => without(all, skew.blocked) }
  if (!countsReplicas) return [check]
  return [
    {
      ...check,
      blocked: skew.blocked,
      room: (slot) => skew.room(slot),
      assume: (slot, count) => {
        skew.assume(slot, count)
      },
    },
  ]
}

/** Each constraint needs its topology key on the node, and then whatever `checkSkew` asks. */
export const spreadFilter =
  (checkSkew: typeof skewCheck): Filter =>
  (pod, view) =>
    flatMap(pod.spread, (spread) => {
      view.budget()
      const at = ['topologySpreadConstraints', spread.index]
      const hasKey = topologyKeyCheck(spread.topologyKey, at, `${SPREAD_REASON} (missing required label)`, view)
      // A DaemonSet's pod has affinity to its one node, which leaves one domain and no skew.
      return pod.targets && spread.nodeAffinityPolicy !== 'Ignore'
        ? [hasKey]
        : [hasKey, ...checkSkew(pod, spread, view)]
    })

export const podTopologySpread = spreadFilter(skewCheck)

// Fargate makes a node for one pod, and removes it with that pod. So no DaemonSet's pod ever gets a place there.
import type { Cluster } from '../../cluster/cluster.js'
import { and, isEmpty, noNodes, setOf, without, type NodeSet } from '../../cluster/node-set.js'
import type { Check, Filter } from '../../scheduler/check.js'
import { ownPods, type View } from '../../scheduler/view.js'
import type { Pod } from '../../workload/pod.js'
import { fargateNodes } from './fargate.js'

/** The Fargate nodes that a DaemonSet targets. A node on which its pod already runs only has Fargate's label. */
export function fargateTargets(pod: Pod, cluster: Cluster): NodeSet {
  const nodes = pod.targets ? and(pod.targets, fargateNodes(cluster)) : noNodes
  if (isEmpty(nodes)) return nodes
  return without(nodes, setOf(ownPods(pod, cluster).flatMap(({ nominated, slots }) => (nominated ? [] : slots))))
}

/** This holds even where the node's one pod is not known, as in a snapshot that has no pods. */
export const onePodPerFargateNode: Filter = (pod, { cluster }): Check[] => {
  const full = fargateTargets(pod, cluster)
  if (isEmpty(full)) return []
  return [
    {
      cause: { kind: 'resource', name: 'pods', amount: 1 },
      reason: 'Too many pods',
      narrow: (among) => without(among, full),
    },
  ]
}

/** The view, with that filter added for a DaemonSet. */
export const withFargate = (view: View, pod: Pod): View =>
  isEmpty(fargateTargets(pod, view.cluster))
    ? view
    : { ...view, profile: { ...view.profile, nodes: [...view.profile.nodes, onePodPerFargateNode] } }

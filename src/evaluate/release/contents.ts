// What a workload's evaluation may ask about the rest of its release. Each answer is worked out when it is first needed.
import { bestCaseOf } from '../../best-case/best-case.js'
import { doubtsAbout } from '../../best-case/doubts.js'
import { supplyOf } from '../../best-case/providers.js'
import type { Cluster } from '../../cluster/cluster.js'
import type { NodeSet } from '../../cluster/node-set.js'
import { unlimited } from '../../kube/budget.js'
import { ownerKey } from '../../kube/owners.js'
import { LabelIndex } from '../../scheduler/label-index.js'
import { podSetOf, replicasOf } from '../../scheduler/pod-set.js'
import type { EvaluationContext, Release } from '../../scheduler/view.js'
import { whyNotSimulated } from '../../workload/not-simulated.js'
import { podOf, type Pod } from '../../workload/pod.js'
import type { Workload } from '../../workload/workload.js'

const fixedCauses = ['label', 'terms', 'taint', 'nodeName']

/** If anything unseen or any new node could take the pod further, it may reach every node's domain. */
function reachOf(pod: Pod, context: EvaluationContext): NodeSet {
  const { poolsFor, headroom } = supplyOf(context.cluster)
  const isOpen = headroom > 0 || poolsFor(pod).length > 0 || doubtsAbout(pod, context).length > 0
  if (isOpen || whyNotSimulated(pod.template)) return context.cluster.nodes.all
  return bestCaseOf(replicasOf(pod, context, 1), context, { skips: ({ cause }) => !fixedCauses.includes(cause.kind) })
    .nodes
}

/** The input's DaemonSets by owner key. One whose namespace is set elsewhere is also under a key with no namespace. */
function daemonsOf(
  workloads: readonly Workload[],
  unplaced: ReadonlySet<Workload>,
  context: EvaluationContext,
): Map<string, Pod> {
  const daemons = new Map<string, Pod>()
  for (const workload of workloads) {
    const [template] = workload.templates
    if (!template || !workload.definition.onePodPerNode) continue
    const { pod } = podSetOf(podOf(template, context.cluster), context)
    // Of two objects with one name either may be applied, so neither is sure to hold anything.
    daemons.set(pod.owner, daemons.has(pod.owner) ? { ...pod, targets: [] } : pod)
    if (unplaced.has(workload) && context.cluster.pods.byOwner.count(pod.owner) === 0)
      daemons.set(ownerKey(workload.kind, '', workload.name), pod)
  }
  return daemons
}

export interface Unsettled {
  /** The workloads whose namespace neither their manifest nor the command gives. */
  unplaced: ReadonlySet<Workload>
  /** The workloads of a chart whose release name is not known. Helm puts that name in front of theirs. */
  unnamed: ReadonlySet<Workload>
}

export function releaseOf(
  workloads: readonly Workload[],
  { unplaced: withoutNamespace, unnamed }: Unsettled,
  cluster: Cluster,
): Release {
  const alone = { cluster, budget: unlimited }
  const reaches = new Map<Pod, NodeSet>()
  let index: LabelIndex<Pod> | undefined
  let daemons: Map<string, Pod> | undefined
  return {
    workloads: () => workloads,
    lacksNamespace: (workload) => withoutNamespace.has(workload),
    candidates(selector) {
      index ??= new LabelIndex(
        workloads.flatMap(({ templates }) => templates.map((each) => podOf(each, cluster))),
        ({ labels }) => labels,
      )
      return index.candidates(selector)
    },
    reachOf(pod) {
      const nodes = reaches.get(pod) ?? reachOf(pod, alone)
      reaches.set(pod, nodes)
      return nodes
    },
    successorOf({ daemonSet, namespace }) {
      if (!daemonSet) return undefined
      daemons ??= daemonsOf(workloads, withoutNamespace, alone)
      const same = (name: string): Pod | undefined =>
        daemons?.get(ownerKey('DaemonSet', namespace, name)) ?? daemons?.get(ownerKey('DaemonSet', '', name))
      const renamed = [...unnamed].find((each) => each.kind === 'DaemonSet' && daemonSet.endsWith(`-${each.name}`))
      return same(daemonSet) ?? (renamed && same(renamed.name))
    },
  }
}

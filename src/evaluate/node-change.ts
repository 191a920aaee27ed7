// What a change does to nodes, and which pods then have to leave them.
import { NODEPOOL } from '../best-case/providers/services.js'
import type { Cluster } from '../cluster/cluster.js'
import type { NodeInfo } from '../cluster/node-info.js'
import { isEmpty } from '../cluster/node-set.js'
import { HOSTNAME, label } from '../kube/labels.js'
import type { Labels, Taint } from '../kube/objects.js'
import { blocks, cordonTaint, secondsToEviction } from '../kube/taints.js'
import { narrowAll } from '../scheduler/check.js'
import { selectorChecks } from '../scheduler/filters/node-affinity.js'
import { currentView, type EvaluationContext } from '../scheduler/view.js'
import type { StoredPod } from '../workload/inventory.js'
import { podOf } from '../workload/pod.js'
import type { PodSetTemplate, Workload } from '../workload/workload.js'
import { addNode } from './node-change/add-node.js'
import { deletePools, type DeletedPools } from './node-change/delete-pool.js'

/** In a removal, an empty effect stands for every effect. */
export type NodeEdit =
  { verb: 'taint'; add: Taint[]; remove: Taint[] } | { verb: 'label'; add: Labels; remove: string[] }

export type NodeChange =
  | NodeEdit
  | { verb: 'cordon' | 'uncordon' | 'drain' | 'delete' }
  | { verb: 'delete-pool'; pools: DeletedPools }
  | { verb: 'add-node'; like: NodeInfo }

/** One change, and the nodes that it is made to. For `add-node` these are the new nodes. */
export interface Step {
  change: NodeChange
  nodes: readonly NodeInfo[]
}

export const isSameTaint = (taint: Taint, { key, effect }: Taint): boolean =>
  taint.key === key && (effect === '' || taint.effect === effect)

function retainted(node: NodeInfo, add: Taint[], remove: Taint[]): NodeInfo {
  const kept = node.taints.filter((taint) => ![...add, ...remove].some((other) => isSameTaint(taint, other)))
  // The change itself counts as lasting, whatever its key. kubectl puts new taints first.
  return { ...node, taints: [...add.filter(blocks).map((taint) => ({ ...taint, lasting: true })), ...kept] }
}

export function edited(node: NodeInfo, edit: NodeEdit): NodeInfo {
  if (edit.verb === 'taint') return retainted(node, edit.add, edit.remove)
  const kept = Object.entries(node.labels).filter(([key]) => !edit.remove.includes(key))
  return { ...node, labels: { ...Object.fromEntries(kept), ...edit.add } }
}

export const cordoned = (node: NodeInfo): NodeInfo => ({ ...retainted(node, [cordonTaint], []), unschedulable: true })

export const uncordoned = (node: NodeInfo): NodeInfo => ({
  ...retainted(node, [], [cordonTaint]),
  unschedulable: false,
})

/** Each of them becomes a pool, which every workload with no room is tried on. */
const mostFormerNodes = 20

/** A change to a node is no change to its autoscaler's group, which can still make nodes like the unchanged one. */
export function keepFormerNodes({ formerNodes, nodes: index }: Cluster, nodes: readonly NodeInfo[]): void {
  // A label with very many values, such as an instance's id, tells nodes apart and not their groups.
  const isOfGroup = ([key]: [string, string]): boolean => key !== HOSTNAME && index.values(key).size <= mostFormerNodes
  const shapeOf = ({ labels, taints, machineOwner }: NodeInfo): string =>
    JSON.stringify([Object.entries(labels).filter(isOfGroup), taints, machineOwner])
  const shapes = new Set(formerNodes.map(shapeOf))
  for (const node of nodes) {
    if (formerNodes.length >= mostFormerNodes) return
    const isFirstChange = !node.added && formerNodes.every(({ name }) => name !== node.name)
    if (isFirstChange && !node.taints.some(({ lasting }) => lasting) && shapes.size < shapes.add(shapeOf(node)).size)
      formerNodes.push(node)
  }
}

export function applyStep(cluster: Cluster, { change, nodes }: Step): void {
  if (change.verb === 'delete-pool') deletePools(cluster, change.pools, nodes)
  else keepFormerNodes(cluster, nodes)
  for (const node of nodes) {
    if (change.verb === 'delete' || change.verb === 'delete-pool') cluster.remove('Node', `/${node.name}`)
    else if (change.verb === 'add-node') addNode(cluster, node, change.like)
    else if (change.verb === 'taint' || change.verb === 'label') cluster.setNode(edited(node, change))
    else cluster.setNode(change.verb === 'uncordon' ? uncordoned(node) : cordoned(node))
  }
}

/** Whether the change can let a pod onto a node that did not take it before. */
export const opensNodes = (change: NodeChange): boolean =>
  change.verb === 'taint' || change.verb === 'label' || change.verb === 'uncordon' || change.verb === 'add-node'

/**
 * Whether the node's pods leave through the eviction API, which is the only way that a PodDisruptionBudget guards.
 * Karpenter drains a node of its own when that is deleted. Cluster API and OpenShift drain when a machine is deleted.
 */
export function isDrained({ verb }: NodeChange, { labels, machineOwner }: NodeInfo): boolean {
  if (verb !== 'delete' && verb !== 'delete-pool') return verb === 'drain'
  return label(labels, NODEPOOL) !== undefined || (verb === 'delete-pool' && machineOwner !== undefined)
}

/** The seconds until the change removes this pod from its node, or Infinity. `context` is that after the change. */
export function secondsLeft(
  { node = '', tolerations }: StoredPod,
  { definition: { onePodPerNode }, templates }: Workload,
  change: NodeChange,
  context: EvaluationContext,
): number {
  if (change.verb === 'taint') return secondsToEviction(tolerations, change.add)
  if (change.verb === 'delete' || change.verb === 'delete-pool') return 0
  if (!onePodPerNode) return change.verb === 'drain' ? 0 : Infinity
  // The controller deletes a DaemonSet's pod from a node that no longer has the labels that it selects.
  const isSelected = (template: PodSetTemplate): boolean => {
    const pod = podOf(template, context.cluster)
    const checks = selectorChecks(pod, currentView(pod, context, true))
    return !isEmpty(narrowAll(checks, context.cluster.nodes.named([node])))
  }
  return change.verb === 'label' && !templates.some(isSelected) ? 0 : Infinity
}

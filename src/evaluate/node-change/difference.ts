import type { NodeInfo } from '../../cluster/node-info.js'
import { label } from '../../kube/labels.js'
import type { Taint } from '../../kube/objects.js'
import { formatTaint } from '../../kube/taints.js'
import { isSameTaint, type NodeChange } from '../node-change.js'

/** The changes that turn one state of a node into the other. There are none unless a pod could lose the node. */
export function changesBetween(before: NodeInfo, after: NodeInfo): NodeChange[] {
  const onlyOn = (node: NodeInfo, other: NodeInfo): Taint[] => {
    const others = new Set(other.taints.map(formatTaint))
    return node.taints.filter((taint) => !others.has(formatTaint(taint)))
  }
  const added = onlyOn(after, before)
  const removed = onlyOn(before, after).filter((taint) => !added.some((other) => isSameTaint(taint, other)))
  const labels = Object.entries(after.labels).filter(([key, value]) => label(before.labels, key) !== value)
  const unlabelled = Object.keys(before.labels).filter((key) => label(after.labels, key) === undefined)
  const changes: NodeChange[] = []
  if (labels.length + unlabelled.length > 0)
    changes.push({ verb: 'label', add: Object.fromEntries(labels), remove: unlabelled })
  if (after.unschedulable && !before.unschedulable) changes.push({ verb: 'cordon' })
  if (changes.length + added.length === 0) return []
  if (added.length + removed.length > 0) changes.push({ verb: 'taint', add: added, remove: removed })
  if (before.unschedulable && !after.unschedulable) changes.push({ verb: 'uncordon' })
  return changes
}

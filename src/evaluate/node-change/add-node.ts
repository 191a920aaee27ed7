// New nodes that are like a live one.
import { supplyOf } from '../../best-case/providers.js'
import type { Cluster } from '../../cluster/cluster.js'
import type { NodeInfo } from '../../cluster/node-info.js'
import { HOSTNAME, label } from '../../kube/labels.js'

/** A label that holds the node's own name, as the hostname and some CSI drivers' keys do, gets the new name. */
export function nodesLike(like: NodeInfo, count: number, cluster: Cluster): NodeInfo[] {
  const { isTemporary } = supplyOf(cluster)
  const taints = like.taints.filter((taint) => !taint.lasting && !isTemporary(taint))
  const ownNames = [like.name, label(like.labels, HOSTNAME)]
  const nodes: NodeInfo[] = []
  for (let number = 1; nodes.length < count; number++) {
    const name = `new-node-${number}`
    if (cluster.nodes.get(name)) continue
    const labels = Object.fromEntries(
      Object.entries(like.labels).map(([key, value]) => {
        const isOwnName = key === HOSTNAME || (/(node|host)(-?name|-?id)?$/i.test(key) && ownNames.includes(value))
        return [key, isOwnName ? name : value]
      }),
    )
    nodes.push({ ...like, name, labels, taints, unschedulable: false, leaving: false, added: true })
  }
  return nodes
}

/** The node gets the same storage drivers, with the same limits. */
export function addNode(cluster: Cluster, node: NodeInfo, like: NodeInfo): void {
  cluster.setNode(node)
  const drivers = cluster.get('CSINode', like.name)
  if (drivers) cluster.apply('CSINode', { ...drivers, metadata: { name: node.name } })
}

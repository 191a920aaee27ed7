import type { BestCase } from '../best-case/best-case.js'
import { derived } from '../cluster/cluster.js'
import { isEmpty, or, without, type NodeSet } from '../cluster/node-set.js'
import { isControlPlaneKey } from '../kube/labels.js'
import { statedRequirements } from '../workload/pod.js'

export const controlPlaneNodes = derived(['Node'], ({ nodes }): NodeSet => {
  const labelled = ['control-plane', 'master'].map((role) => nodes.holders(`node-role.kubernetes.io/${role}`))
  const tainted = [...nodes.taintGroups.values()].filter(({ taints }) =>
    taints.some(({ key }) => isControlPlaneKey(key)),
  )
  return [...labelled, ...tainted.map(({ members }) => members.nodes)].reduce(or)
})

/** podfit suggests the control plane only if the pod asks for it by label or name, or if there is no other node. */
export const mayUseControlPlane = ({ pod, view: { cluster }, pools }: BestCase): boolean =>
  statedRequirements(pod).some(({ key, operator }) => isControlPlaneKey(key) && /^(In|Exists)$/.test(operator)) ||
  pod.nodeName !== undefined ||
  (pools.length === 0 && isEmpty(without(cluster.nodes.all, controlPlaneNodes(cluster))))

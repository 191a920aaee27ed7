// NodeDeclaredFeatures, 1.37: the features that the pod's spec implies, against the node's status.declaredFeatures.
import { derived } from '../../cluster/cluster.js'
import { and, noNodes, put } from '../../cluster/node-set.js'
import { BIND_MOUNT_OPTIONS, requiredFeatures } from '../../kube/declared-features.js'
import type { Check, Filter } from '../check.js'

const nodesByFeature = derived(['Node'], ({ nodes }) => {
  const byFeature = new Map<string, number[]>()
  for (const { name, declaredFeatures = [] } of nodes.list()) {
    for (const feature of declaredFeatures) put(byFeature.getOrInsert(feature, []), nodes.slotOf(name))
  }
  return byFeature
})

export const nodeDeclaredFeatures: Filter = ({ template, workload }, { cluster }) => {
  if (!cluster.features.nodeDeclaredFeatures) return []
  return [...requiredFeatures(template.spec)].flatMap(([name, at]): Check | [] => {
    const declaring = nodesByFeature(cluster).get(name)
    // The API server drops this field unless its gate is on. A node that declares the feature suggests that it is.
    const isKept = workload.admitted || (cluster.features.bindMountOptions && declaring !== undefined)
    if (name === BIND_MOUNT_OPTIONS && !isKept) return []
    return {
      cause: { kind: 'feature', name, at },
      reason: "node(s) didn't match Pod's required features",
      narrow: (among) => and(among, declaring ?? noNodes),
    }
  })
}

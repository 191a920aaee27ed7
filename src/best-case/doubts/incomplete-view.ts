// Kinds that podfit may not list, holds an old copy of, or cannot read an object of.
import type { Cluster, Incompleteness } from '../../cluster/cluster.js'
import { anyShape } from '../../cluster/pool.js'
import { advisoryKinds, resourceOf, type Kind } from '../../kube/kinds.js'
import { mutatorResources } from '../../kube/kinds/mutators.js'
import { mayBeDevice } from '../../kube/requests.js'
import { podOf } from '../../workload/pod.js'
import { isMutated } from '../../workload/workload.js'
import type { Doubt, DoubtKind } from '../doubt.js'
import { poolKinds } from '../providers.js'

const incomplete = (source: Incompleteness, words: (plural: string) => [string, string?]): DoubtKind => ({
  source,
  code: 'incomplete-view',
  standing: true,
  words: (kind) => words(resourceOf(kind as Kind).plural),
})

export const incompleteKinds: Record<Incompleteness, DoubtKind> = {
  forbidden: incomplete('forbidden', (all) => [`listing ${all} is forbidden`, `grant list and watch on ${all}`]),
  stale: incomplete('stale', (all) => [`podfit's copy of ${all} may be out of date`]),
  malformed: incomplete('malformed', (all) => [`one of the ${all} cannot be read`]),
}

/** How the objects of this kind that podfit does not know could help a pod. */
function helpFrom(kind: Kind, cluster: Cluster): Partial<Doubt> {
  if (poolKinds.includes(kind)) return { pools: () => [anyShape] }
  if (kind === 'DeviceClass') return { supplies: (resource) => (mayBeDevice(resource) ? cluster.nodes.all : []) }
  if (kind === 'Namespace') return { distrusts: kind, tolerates: (_, pod) => !isMutated(pod.workload) }
  // Which pods these could help depends on the mutator, so each mutator raises that doubt itself.
  if (kind in mutatorResources) return {}
  if (kind !== 'LimitRange' && kind !== 'RuntimeClass' && kind !== 'PriorityClass') return { distrusts: kind }
  return {
    rewrite: ({ template, labels, varying, targets, nodeAffinity }) => {
      const fresh = podOf(template, cluster, { unread: [...cluster.incompleteKinds.keys()] })
      return { ...fresh, labels, varying, targets, nodeAffinity }
    },
  }
}

export const incompleteViewDoubts = (cluster: Cluster): Doubt[] =>
  [...cluster.incompleteKinds]
    .filter(([name]) => !advisoryKinds.includes(name))
    .map(([name, why]) => ({ kind: incompleteKinds[why], name, ...helpFrom(name, cluster) }))

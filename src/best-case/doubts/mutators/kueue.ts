// Kueue adds the tolerations of a ResourceFlavor when it admits a workload (kubernetes-sigs/kueue, pkg/podset). A
// workload that names a queue is not simulated at all. One that names none goes to the LocalQueue called `default`.
import type { Cluster } from '../../../cluster/cluster.js'
import { anything } from '../../../cluster/policies/fields.js'
import { nameOf } from '../../../kube/objects.js'
import { isTolerated } from '../../../kube/taints.js'
import { mutatorKind, tenants, whyUnread, type Changes, type Mutator } from './mutator.js'
import type { Reach } from './reach.js'
import { engineWebhooks } from './webhooks.js'

const QUEUE = 'kueue.x-k8s.io/queue-name'

const queued = mutatorKind(
  (name) => [`Kueue may admit the workload through the LocalQueue ${name}, and then changes its pods`],
  tenants,
)

/** A ClusterQueue or a flavor that does not exist yet may bring any toleration. */
function changesBy(clusterQueue: string, cluster: Cluster): Changes {
  const { flavors, mayDoAnything } = cluster.get('ClusterQueue', clusterQueue)?.queue ?? {}
  if (mayDoAnything) return anything
  const all = flavors?.map((name) => cluster.get('ResourceFlavor', name)?.queue)
  return {
    // A flavor's node labels only narrow the selector.
    adds: ['/spec/nodeSelector'],
    tolerates: (taint) =>
      all?.some((each) => !each || each.mayDoAnything === true || isTolerated(each.tolerations ?? [], taint)) ?? true,
  }
}

export function kueueMutators(reach: Reach): Mutator[] {
  const { pod, context } = reach
  const { cluster, budget } = context
  const { reaches, rulesOut } = engineWebhooks('kueue', reach)
  if (rulesOut || !reach.canChange) return []
  if (!reaches && cluster.list('LocalQueue', pod.namespace).length === 0) return []
  const mayBeLabelled = reach.maySet('labels', QUEUE)
  const queues = cluster
    .list('LocalQueue', pod.namespace)
    .filter((each) => (budget(), mayBeLabelled || nameOf(each) === 'default'))
  const unread = (kind: 'LocalQueue' | 'ClusterQueue' | 'ResourceFlavor', changes: Changes): Mutator[] => {
    const why = whyUnread(kind, cluster, reaches)
    return why ? [{ kind: why, name: kind, dryRunShows: false, ...changes }] : []
  }
  // A LocalQueue that podfit cannot read may name any ClusterQueue.
  const throughAny = (): Changes[] => cluster.list('ClusterQueue').map((each) => changesBy(nameOf(each), cluster))
  const hidden = reaches ? unread('LocalQueue', {}) : []
  return [
    ...hidden.flatMap((mutator) => throughAny().map((changes) => ({ ...mutator, ...changes }))),
    ...(queues.length + hidden.length > 0
      ? [...unread('ClusterQueue', anything), ...unread('ResourceFlavor', { tolerates: () => true })]
      : []),
    ...queues.map(({ queue: { clusterQueue = '' } = {}, ...queue }) => ({
      kind: queued,
      name: nameOf(queue),
      dryRunShows: false,
      ...changesBy(clusterQueue, cluster),
    })),
  ]
}

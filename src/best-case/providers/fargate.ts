import type { Cluster } from '../../cluster/cluster.js'
import { intersects, isEmpty, type NodeSet } from '../../cluster/node-set.js'
import { absent, isWellKnown, open, poolOfShape, type Pool } from '../../cluster/pool.js'
import { FARGATE_WEBHOOK } from '../../kube/kinds/pools.js'
import { equals } from '../../kube/labels.js'
import { unitsOf } from '../../kube/quantity.js'
import { isMutated } from '../../workload/workload.js'
import type { DoubtKind } from '../doubt.js'
import type { NodeProvider } from '../providers.js'
import { eksService, settleWith } from './services.js'

export const COMPUTE_TYPE = 'eks.amazonaws.com/compute-type'

const profiles: DoubtKind = {
  source: 'fargate',
  code: 'unseen-nodes',
  standing: true,
  setting: 'harmlessMutators',
  words: () => [
    'a Fargate profile may select the pod, and the Kubernetes API does not show profiles',
    `${settleWith('aws eks list-fargate-profiles --cluster-name CLUSTER')}; or, if no profile selects such pods, add ${FARGATE_WEBHOOK} to harmlessMutators`,
  ],
}

/** The largest pod that Fargate runs. It has no GPUs. */
const largestPod = unitsOf({ cpu: 16, memory: '120Gi', 'ephemeral-storage': '175Gi' })

export const fargateNodes = ({ nodes }: Cluster): NodeSet => nodes.matching(equals(COMPUTE_TYPE, 'fargate'))

/** EKS Fargate makes one node for each pod, so the nodes that exist say nothing about size. */
export const fargate: NodeProvider = {
  kinds: [],
  isPresent: (cluster) =>
    !cluster.config.harmlessMutators.includes(FARGATE_WEBHOOK) &&
    (!isEmpty(fargateNodes(cluster)) ||
      cluster.get('MutatingWebhookConfiguration', FARGATE_WEBHOOK) !== undefined ||
      // Every EKS cluster has that webhook.
      (cluster.isDeclaredOnly && eksService.isPresent(cluster))),
  supply(cluster) {
    const labels = { [COMPUTE_TYPE]: 'fargate', 'kubernetes.io/os': 'linux', 'kubernetes.io/arch': 'amd64' }
    const mayHave = (key: string): boolean =>
      (isWellKnown(key) && !key.endsWith('instance-type')) ||
      intersects(fargateNodes(cluster), cluster.nodes.holders(key))
    const pool: Pool = {
      ...poolOfShape('Fargate', { labels, allocatable: largestPod, maxNodes: Infinity }),
      otherwise: (key) => (mayHave(key) ? open : absent(key)),
      ignoresTopology: true,
    }
    // Fargate's webhook takes a pod by changing its schedulerName, which a mutated Pod or a dry run would show.
    const { webhooks } = cluster.get('MutatingWebhookConfiguration', FARGATE_WEBHOOK) ?? {}
    const mutator = { dryRunShows: webhooks?.every(({ readsRequester }) => !readsRequester) ?? false }
    return {
      doubts: [{ kind: profiles, name: 'fargate', mutator, pools: (pod) => (isMutated(pod.workload) ? [] : [pool]) }],
    }
  },
}

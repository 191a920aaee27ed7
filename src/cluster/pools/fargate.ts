import { equals } from '../../kube/labels.js'
import type { Cluster } from '../cluster.js'
import { FARGATE_WEBHOOK } from '../mutators.js'
import { intersects, isEmpty } from '../node-set.js'
import { absent, isWellKnown, open, poolOfShape, type Pool } from './pool.js'

const COMPUTE_TYPE = 'eks.amazonaws.com/compute-type'

/**
 * Fargate's profiles live in the AWS API, so any pod may be taken. Its nodes are made to measure: those that exist
 * say nothing of size.
 */
export function fargatePool(cluster: Cluster): Pool | undefined {
  const live = cluster.nodes.matching(equals(COMPUTE_TYPE, 'fargate'))
  if (cluster.config.harmlessMutators.includes(FARGATE_WEBHOOK)) return undefined
  if (isEmpty(live) && !cluster.get('MutatingWebhookConfiguration', FARGATE_WEBHOOK)) return undefined
  const labels = { [COMPUTE_TYPE]: 'fargate', 'kubernetes.io/os': 'linux', 'kubernetes.io/arch': 'amd64' }
  const mayHave = (key: string): boolean =>
    (isWellKnown(key) && !key.endsWith('instance-type')) || intersects(live, cluster.nodes.holders(key))
  return {
    ...poolOfShape('Fargate', { labels, allocatable: new Map(), maxNodes: Infinity }),
    otherwise: (key) => (mayHave(key) ? open : absent(key)),
  }
}

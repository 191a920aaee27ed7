// An API server can load mutators from its own files, and the API does not list those. To doubt every pod for that
// reason would end most denials, so only the tolerations that running pods were given count. A lower request shows no
// mutator, because anyone may resize a pod.
import { isTolerated } from '../../../kube/taints.js'
import { ADD_TOLERATION } from '../../doubt.js'
import { mutatorKind, tenants, type Mutator } from './mutator.js'
import type { Reach } from './reach.js'
import { changesInNamespace } from './running-pods.js'
import { hasPlacementWebhook } from './webhooks.js'

const unlisted = mutatorKind(
  () => [
    'other pods of this namespace have a toleration that their templates lack, so a mutator that the API does not list may add it',
    ADD_TOLERATION,
  ],
  tenants,
)

export function mutatorsFromFiles(reach: Reach): Mutator[] {
  const { pod, context } = reach
  const { cluster, budget } = context
  if (!cluster.features.admissionFromFiles || !reach.canChange) return []
  // A mutator that the API lists may be what changed the other pods, and it has a doubt of its own where it applies.
  if (hasPlacementWebhook(cluster) || cluster.list('MutatingAdmissionPolicyBinding').length > 0) return []
  const tolerations = changesInNamespace(pod.namespace, context)
    .tolerations.filter(({ pods }) => pods.some(({ owners }) => !owners.includes(pod.owner)))
    .flatMap(({ added }) => added)
  const tolerates: Mutator['tolerates'] = (taint) => (budget(tolerations.length >> 6), isTolerated(tolerations, taint))
  return tolerations.length > 0 ? [{ kind: unlisted, name: 'unlisted', dryRunShows: true, tolerates }] : []
}

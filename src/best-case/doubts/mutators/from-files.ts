// An API server can load mutators from its own files, and the API does not list those. To doubt every pod for that
// reason would end most denials, so only what running pods show counts.
import { isTolerated } from '../../../kube/taints.js'
import { mutatorKind, tenants, type Mutator } from './mutator.js'
import type { Reach } from './reach.js'
import { abilities } from './relaxations.js'
import { changesIn, seenInNamespace } from './running-pods.js'
import { union, writing } from './touches.js'
import { hasPlacementWebhook } from './webhooks.js'

export function mutatorsFromFiles(reach: Reach): Mutator[] {
  const { pod, context } = reach
  const { cluster } = context
  if (!cluster.features.admissionFromFiles || !reach.matches({})) return []
  // A mutator that the API lists may be what changed the other pods, and it has a doubt of its own where it applies.
  if (hasPlacementWebhook(cluster) || cluster.list('MutatingAdmissionPolicyBinding').length > 0) return []
  const fields = seenInNamespace(pod.namespace, context) ?? {}
  const tolerations = cluster.pods
    .inNamespace(pod.namespace)
    .flatMap((pods) => changesIn(pods, cluster)?.tolerations ?? [])
  if (!fields.writes && tolerations.length === 0) return []
  const shown = abilities(union([fields, tolerations.length > 0 ? writing('tolerations') : {}]))
  const kind = mutatorKind(
    () => [
      `running pods of this namespace differ from their templates, so a mutator that the API does not list may ${shown}`,
    ],
    tenants,
  )
  const tolerates: Mutator['tolerates'] = (taint) => (
    context.budget(tolerations.length >> 6),
    isTolerated(tolerations, taint)
  )
  return [{ kind, name: 'unlisted', dryRunShows: true, ...fields, tolerates }]
}

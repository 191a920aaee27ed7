// Whether a manifest that differs from the stored workload really changes it. Admission may have overwritten a value
// of the workload itself, and then does so again when the same manifest is applied.
import { policyMutators } from '../best-case/doubts/mutators/policies.js'
import { Reach } from '../best-case/doubts/mutators/reach.js'
import { touches } from '../best-case/doubts/mutators/touches.js'
import { engineWebhooks, mayOverwrite } from '../best-case/doubts/mutators/webhooks.js'
import { ANY } from '../cluster/policies/fields.js'
import type { EvaluationContext } from '../scheduler/view.js'
import type { AppliedWorkload } from '../workload/applied.js'
import { podOf } from '../workload/pod.js'
import { changedFields, editedFields } from '../workload/template-digest.js'
import type { PodSetTemplate } from '../workload/workload.js'

export type TemplateChange = 'none' | 'possible' | 'sure'

/** Mutators move an image to another registry, which the comparison ignores. They do not choose its tag or a checksum. */
const isAuthors = (path: string): boolean => /\]\/image$|^\/metadata\/annotations\/checksum/.test(path)

/** The fields of which a policy's summary tells whether the policy touches them. */
const summarized =
  /^\/(metadata\/(labels|annotations)|spec\/(nodeSelector|tolerations|topologySpreadConstraints))\/|\/resources\//

const policyEngines = ['kyverno', 'kyverno-cel', 'kyverno-namespaced-cel', 'gatekeeper'] as const

/** Gives a test for whether some mutator of the workload's own kind may have written a field of the template. */
export function mayBeMutated(template: PodSetTemplate, context: EvaluationContext): (path: string) => boolean {
  const reach = new Reach(podOf(template, context.cluster), context, {}).workloadOnly()
  if (mayOverwrite(reach)) return () => true
  const policies = policyMutators(reach)
  // The model drops a rule that touches no placement field, so for other fields any engine counts.
  const hasEngine =
    policyEngines.some((engine) => engineWebhooks(engine, reach).reaches) ||
    context.cluster.list('MutatingAdmissionPolicyBinding').length > 0
  return (path) => {
    if (!summarized.test(path)) return hasEngine || policies.length > 0
    // An item of a list stands for any, and the last part may be a key with a slash of its own.
    const field = path.split('/').slice(1, path.includes('/resources/') ? 5 : 3)
    return policies.some((policy) =>
      touches(
        policy,
        field.map((part) => (part.startsWith('[') ? ANY : part)),
      ),
    )
  }
}

export function templateChangeOf(
  after: PodSetTemplate,
  { stored, digests, lastApplied }: AppliedWorkload,
  context: EvaluationContext,
): TemplateChange {
  const index = stored.templates.findIndex(({ name }) => name === after.name)
  const before = stored.templates[index]
  const last = lastApplied[index]
  const paths = before ? changedFields(after.source, before.source, digests[index]) : []
  if (paths.length === 0) return 'none'
  const edited = last ? editedFields(paths, after.source, last.digest) : paths
  if (edited.some(isAuthors)) return 'sure'
  const isMutable = mayBeMutated(after, context)
  return edited.some((path) => !isMutable(path)) ? 'sure' : 'possible'
}

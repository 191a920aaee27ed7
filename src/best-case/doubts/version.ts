// With no version to go by, a pod gets the pod-level defaults of 1.34, like the rest of the scheduler's message.
// Those of 1.37 can give it a smaller request, so they must not fit either before it is stuck.
import { smallerOf } from '../../kube/requests.js'
import type { EvaluationContext } from '../../scheduler/view.js'
import { requestsOf, type Pod } from '../../workload/pod.js'
import type { Doubt, DoubtKind } from '../doubt.js'

const unknownVersion: DoubtKind = {
  source: 'version',
  code: 'incomplete-view',
  words: (name) => [
    `the Kubernetes version is not known, and from ${name} the pod-level request defaults to a smaller amount`,
    'state the pod-level request, or use podfit snapshot, which records the version',
  ],
}

export function versionDoubts({ template }: Pod, { cluster: { features } }: EvaluationContext): Doubt[] {
  const mayBeEither = features.podLevelDefaultsBeforeAdmission && features.podLevelDefaultsAfterAdmission
  if (!mayBeEither || !template.spec.resources?.limits) return []
  const newer = { features: { ...features, podLevelDefaultsBeforeAdmission: false } }
  const rewrite = (pod: Pod): Pod => ({ ...pod, requests: smallerOf(pod.requests, requestsOf(pod, newer)) })
  return [{ kind: unknownVersion, name: '1.37', rewrite }]
}

// From 1.37, a pod-level request that is missing is filled in after admission. It is the limit only if no container
// has a request by then. So a mutator that only adds a sidecar can lower the pod's request from 8 cores to 100m.
import { aggregate } from '../../../kube/requests.js'
import { limitedRequests } from '../../../workload/limit-ranger.js'
import { mutatorKind, type Mutator } from './mutator.js'
import { policyMutators } from './policies.js'
import type { Reach } from './reach.js'
import { reachingWebhooks } from './webhooks.js'

const addsRequest = mutatorKind(
  (name) => [
    `${name} applies to the pod; if it adds a container or a request, the pod's request no longer defaults to its pod-level limit`,
    'state the pod-level request in the manifest to be sure',
  ],
  { setting: undefined, namedByManifest: true },
)

export function podLevelDefaultMutators(reach: Reach): Mutator[] {
  const { template, limitRanges } = reach.pod
  const { requests, limits } = template.spec.resources ?? {}
  if (!limits || !reach.context.cluster.features.podLevelDefaultsAfterAdmission) return []
  const containers = aggregate(template.spec, (container) => limitedRequests(container, limitRanges))
  const fromLimit = ['cpu', 'memory'].filter(
    (name) => limits[name] !== undefined && requests?.[name] === undefined && !containers.has(name),
  )
  if (fromLimit.length === 0) return []
  const all = [...reachingWebhooks(reach), ...policyMutators(reach)]
  return all.slice(0, 1).map(({ name }) => ({
    kind: addsRequest,
    name,
    dryRunShows: all.every((each) => each.dryRunShows),
    rewrite: (pod) => ({ ...pod, requests: new Map([...pod.requests].filter(([each]) => !fromLimit.includes(each))) }),
  }))
}

import { resourceOf, type Kind } from '../kube/kinds.js'
import { matches, toSelector } from '../kube/labels.js'
import { nameOf, type Labels } from '../kube/objects.js'
import { derived, type Cluster } from './cluster.js'
import type { Match, Rule } from './stored.js'

/** A mutating webhook or a bound mutating policy. The API shows whom it touches, not how. */
export interface Mutator {
  name: string
  /** The name of its configuration or binding. */
  parent: string
  rules: Rule[]
  matches: Match[]
}

export const FARGATE_WEBHOOK = '0500-amazon-eks-fargate-mutation.amazonaws.com'

// These add no toleration, or only ones that other doubts already allow for (Fargate's, GKE's, an extended resource's).
const harmlessNames = [
  /^(iam-for-pods|0500-amazon-eks-fargate-mutation)\.amazonaws\.com$/,
  /\.(vpc|elbv2)\.k8s\.aws$/,
  /\.eks\.amazonaws\.com$/,
  /\.common-webhooks\.networking\.gke\.io$/,
  /\.azmk8s\.io$/,
  /^mutation\.azure-workload-identity\.io$/,
  /^vpa\.k8s\.io$/,
  /(^|\.)sidecar-injector\.istio\.io$/,
  /injector\.linkerd\.io$/,
  /^vault\.hashicorp\.com$/,
  /^datadog\.webhook\./,
]
// OpenTelemetry's webhook has kubebuilder's default name, `mpod.kb.io`, so only its configuration identifies it.
const harmlessParents =
  /opentelemetry|otel-operator|^amazon-cloudwatch-observability|^(pod-identity|eks-load-balancing|datadog)-webhook$/

const lists = (list: string[] | undefined, ...wanted: string[]): boolean =>
  list?.some((each) => each === '*' || wanted.includes(each)) ?? false

export function mutates({ rules }: Mutator, kind: Kind): boolean {
  const { group, plural } = resourceOf(kind)
  return rules.some(
    ({ operations, apiGroups, resources, scope }) =>
      scope !== 'Cluster' &&
      lists(operations, 'CREATE') &&
      lists(apiGroups, group) &&
      lists(resources, plural, `${plural}/*`, '*/*'),
  )
}

/** Match conditions are CEL, which podfit does not run, so they count as met. */
export const reaches = (mutator: Mutator, labels: Labels | undefined, namespaceLabels: Labels): boolean =>
  mutator.matches.every(
    ({ namespaceSelector = {}, objectSelector = {} }) =>
      matches(toSelector(namespaceSelector), namespaceLabels) && matches(toSelector(objectSelector), labels),
  )

export const mutatorKinds: Kind[] = [
  'MutatingWebhookConfiguration',
  'MutatingAdmissionPolicy',
  'MutatingAdmissionPolicyBinding',
]

const allMutators = (cluster: Cluster): Mutator[] => [
  ...cluster.list('MutatingWebhookConfiguration').flatMap((configuration) =>
    (configuration.webhooks ?? []).map((webhook) => ({
      name: webhook.name ?? '',
      parent: nameOf(configuration),
      rules: webhook.rules ?? [],
      matches: [webhook],
    })),
  ),
  ...cluster.list('MutatingAdmissionPolicyBinding').flatMap((binding) => {
    const name = binding.spec?.policyName ?? ''
    const constraints = cluster.get('MutatingAdmissionPolicy', name)?.spec?.matchConstraints
    if (!constraints) return []
    return {
      name,
      parent: nameOf(binding),
      rules: constraints.resourceRules ?? [],
      matches: [constraints, binding.spec?.matchResources ?? {}],
    }
  }),
]

export const unfamiliarMutators = derived(mutatorKinds, (cluster) => {
  const declared = new Set(cluster.config.harmlessMutators)
  return allMutators(cluster).filter(
    ({ name, parent }) =>
      !declared.has(name) &&
      !declared.has(parent) &&
      !harmlessParents.test(parent) &&
      !harmlessNames.some((known) => known.test(name)),
  )
})

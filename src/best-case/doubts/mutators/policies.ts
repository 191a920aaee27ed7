// The policies of Kyverno and Gatekeeper, and MutatingAdmissionPolicies. Each may change the fields that it touches.
import type { Cluster } from '../../../cluster/cluster.js'
import type { Policy } from '../../../cluster/kinds/mutators.js'
import { anything, claimFields, type Fields } from '../../../cluster/policies/fields.js'
import { scopeOf, unlessEmpty, type PolicyRule, type Scope } from '../../../cluster/policies/rule.js'
import { flatMap } from '../../../kube/flat-map.js'
import { resourceOf } from '../../../kube/kinds.js'
import { nameOf } from '../../../kube/objects.js'
import type { DoubtKind } from '../../doubt.js'
import type { Engine } from './known-webhooks.js'
import { declareHarmless, mutatorKind, neverRead, tenants, whyUnread, type Mutator } from './mutator.js'
import type { Reach } from './reach.js'
import { abilities, isPowerful } from './relaxations.js'
import { mayDoAnything, touches, union } from './touches.js'
import { engineWebhooks, installedEngines } from './webhooks.js'

const engineKinds = [
  ['ClusterPolicy', 'kyverno'],
  ['Policy', 'kyverno'],
  ['MutatingPolicy', 'kyverno-cel'],
  ['NamespacedMutatingPolicy', 'kyverno-namespaced-cel'],
  ['Assign', 'gatekeeper'],
  ['AssignMetadata', 'gatekeeper'],
  ['ModifySet', 'gatekeeper'],
] as const satisfies [string, Engine][]

const NATIVE = 'MutatingAdmissionPolicy'
const BINDING = 'MutatingAdmissionPolicyBinding'

type PolicyKind = (typeof engineKinds)[number][0] | typeof NATIVE

function doubtKind(kind: PolicyKind, fields: Fields): DoubtKind {
  const what = mayDoAnything(fields) ? 'podfit cannot tell which fields it changes' : `may ${abilities(fields)}`
  const words: DoubtKind['words'] = (name) => [
    `the ${kind} ${name} applies to the pod, and ${what}`,
    declareHarmless(name),
  ]
  return mutatorKind(words, resourceOf(kind).namespaced ? tenants : { standing: true })
}

function mutatorOf(kind: PolicyKind, policy: Policy, rules: readonly PolicyRule[]): Mutator[] {
  if (rules.length === 0) return []
  const fields = union(rules)
  const dryRunShows = !rules.some(({ readsRequester, actsLater }) => readsRequester ?? actsLater)
  return [{ kind: doubtKind(kind, fields), name: nameOf(policy), dryRunShows, ...fields }]
}

/** A rule that may give a new claim another class counts as one that changes the pod's volumes after a dry run. */
const claimRules = (rules: readonly PolicyRule[], reach: Reach): PolicyRule[] =>
  reach.pod.claims.length > 0 &&
  rules.some((rule) => claimFields.some((field) => touches(rule, ['spec', field])) && reach.matchesClaim(rule))
    ? [{ writes: ['/spec/volumeClaimTemplates'], actsLater: true }]
    : []

const policiesOf = (kind: PolicyKind, cluster: Cluster, namespace?: string): Policy[] =>
  cluster
    .list(kind, resourceOf(kind).namespaced ? namespace : undefined)
    .filter((policy) => !cluster.config.harmlessMutators.includes(nameOf(policy)))

const unreadPolicies = (kind: PolicyKind | typeof BINDING, why: DoubtKind): Mutator => ({
  kind: why,
  name: kind,
  dryRunShows: false,
  ...(kind === 'AssignMetadata' ? { adds: ['/metadata'] } : anything),
})

/** A policy counts even where the engine has no webhook yet, as when both come with the manifests. */
function enginePolicies(reach: Reach): Mutator[] {
  const { pod, context } = reach
  const { cluster } = context
  return flatMap(engineKinds, ([kind, engine]) => {
    const policies = policiesOf(kind, cluster, pod.namespace)
    const why = whyUnread(kind, cluster, true)
    if (policies.length === 0 && !why) return []
    const { reaches, rulesOut, dryRunShows } = engineWebhooks(engine, reach)
    // The webhooks for Kyverno's CEL policies carry the selectors of one policy each, so they rule no other out.
    const isOff = rulesOut && (!engine.endsWith('cel') || !installedEngines(cluster).includes(engine))
    const applies = (rule: PolicyRule): boolean =>
      (!isOff || rule.actsLater === true) && reach.matches(rule, rule.actsLater)
    const mayBeInstalled =
      reaches || (why !== neverRead && cluster.incompleteKinds.has('MutatingWebhookConfiguration') && reach.canChange)
    const rulesOf = ({ rules = [] }: Policy): PolicyRule[] => [
      ...rules.filter(applies),
      ...claimRules(isOff ? [] : rules, reach),
    ]
    return [
      ...(why && mayBeInstalled ? [unreadPolicies(kind, why)] : []),
      ...policies
        .flatMap((policy) => mutatorOf(kind, policy, rulesOf(policy)))
        .map((mutator) => (dryRunShows ? mutator : { ...mutator, dryRunShows })),
    ]
  })
}

/** For each binding, the name of its policy and the objects to which it limits that policy. */
const bindingsOf = (cluster: Cluster): { policyName: string; scope: Scope }[] =>
  cluster
    .list(BINDING)
    .filter(
      (binding) =>
        ![nameOf(binding), binding.spec?.policyName ?? ''].some((name) =>
          cluster.config.harmlessMutators.includes(name),
        ),
    )
    .map(({ spec: { policyName = '', matchResources = {} } = {} }) => ({
      policyName,
      scope: scopeOf({ ...matchResources, resourceRules: unlessEmpty(matchResources.resourceRules) }),
    }))

/** A MutatingAdmissionPolicy acts only through a binding. */
function nativePolicies(reach: Reach): Mutator[] {
  const { cluster } = reach.context
  const policiesUnread = whyUnread(NATIVE, cluster, false)
  const bindingsUnread = whyUnread(BINDING, cluster, false)
  const bindings = bindingsOf(cluster)
  const mutatorsThrough = (scope: Scope, policy: Policy | undefined): Mutator[] => {
    const rules = policy?.rules?.map((rule) => ({ ...rule, all: [scope] })) ?? []
    const applying = [...rules.filter((rule) => reach.matches(rule)), ...claimRules(rules, reach)]
    return policy ? mutatorOf(NATIVE, policy, applying) : []
  }
  const mayBeBound = (bindingsUnread ? [{}] : bindings.map(({ scope }) => scope)).some((scope) =>
    reach.matches({ all: [scope] }),
  )
  return [
    ...(policiesUnread && mayBeBound ? [unreadPolicies(NATIVE, policiesUnread)] : []),
    ...(bindingsUnread
      ? flatMap(policiesOf(NATIVE, cluster), (policy) =>
          mutatorsThrough({}, policy).map((each) => ({ ...each, kind: bindingsUnread, name: BINDING })),
        )
      : flatMap(bindings, ({ policyName, scope }) => mutatorsThrough(scope, cluster.get(NATIVE, policyName)))),
  ]
}

export const policyMutators = (reach: Reach): Mutator[] => [...nativePolicies(reach), ...enginePolicies(reach)]

/** The cluster-scoped policies that touch a placement field, and the kinds of policy that a snapshot lacks. */
export function standingPolicies(cluster: Cluster): Pick<Mutator, 'kind' | 'name'>[] {
  const bound = new Set(bindingsOf(cluster).map(({ policyName }) => policyName))
  const installed = installedEngines(cluster)
  const powerful = (kind: PolicyKind): Mutator[] =>
    policiesOf(kind, cluster, '')
      .flatMap((policy) => mutatorOf(kind, policy, policy.rules ?? []))
      .filter(isPowerful)
  return [
    ...powerful(NATIVE).filter(({ name }) => bound.has(name)),
    ...flatMap(engineKinds, ([kind, engine]) => [
      ...powerful(kind),
      ...(whyUnread(kind, cluster, installed.includes(engine)) === neverRead ? [unreadPolicies(kind, neverRead)] : []),
    ]),
  ]
}

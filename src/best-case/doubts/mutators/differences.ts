// How a running pod differs from the template that it was made from, in ways that made it easier to place.
import type { Cluster } from '../../../cluster/cluster.js'
import type { PodInfo } from '../../../cluster/pod-info.js'
import { containerLists, REQUIRED, toPointer, type Segments } from '../../../cluster/policies/fields.js'
import type { TemplateSpec } from '../../../cluster/spec-text.js'
import { label, toSelector } from '../../../kube/labels.js'
import type {
  Container,
  PodAffinityTerm,
  PodSpec,
  Requirement,
  Toleration,
  TopologySpreadConstraint,
} from '../../../kube/objects.js'
import { ownRequests } from '../../../kube/requests.js'
import { limitedRequests, limitRangesOf, type LimitRange } from '../../../workload/limit-ranger.js'

export interface Differences {
  /** Pointers, as a policy's `writes` are. */
  writes: string[]
  tolerations: Toleration[]
}

/** Injected sidecars raise a pod's total, so containers are compared by name. */
function loweredRequests(template: PodSpec, pod: PodSpec, ranges: readonly LimitRange[]): Segments[] {
  const lowered = (before: Container, after: Container | undefined, defaults: readonly LimitRange[]): string[] => {
    const stated = ownRequests(before)
    const now = ownRequests(after ?? {})
    // A pod that is older than the LimitRange has no request at all for what only the LimitRange gives.
    return [...limitedRequests(before, defaults)].flatMap(([name, amount]) =>
      (now.get(name) ?? (stated.has(name) ? 0n : amount)) < amount ? name : [],
    )
  }
  const running = new Map(containerLists.flatMap((list) => pod[list] ?? []).map((each) => [each.name, each]))
  return [
    ...containerLists.flatMap((list) =>
      (template[list] ?? [])
        .flatMap((each) => lowered(each, running.get(each.name), ranges))
        .map((name) => [list, '*', 'resources', 'requests', name]),
    ),
    ...lowered({ resources: { requests: template.resources?.requests } }, pod, []).map(() => ['resources']),
  ]
}

const textOf = ({ key, operator, values = [] }: Requirement): string =>
  JSON.stringify([key, operator, values.toSorted()])

/** A mutator that only adds requirements to each term has narrowed the affinity. */
function isNodeAffinityLooser(template: PodSpec, pod: PodSpec): boolean {
  const [before, after] = [template, pod].map(({ affinity }) =>
    affinity?.nodeAffinity?.[REQUIRED]?.nodeSelectorTerms?.map(({ matchExpressions = [], matchFields = [] }) =>
      [...matchExpressions, ...matchFields].map(textOf),
    ),
  )
  return before !== undefined && !after?.every((term) => before.some((old) => old.every((each) => term.includes(each))))
}

type Term = PodAffinityTerm & Partial<TopologySpreadConstraint>

/** The API server merges `matchLabelKeys` into a pod's selector, so those keys are left out. */
function termText(term: Term): string {
  const merged = [...(term.matchLabelKeys ?? []), ...(term.mismatchLabelKeys ?? [])]
  const selector = toSelector(term.labelSelector)?.filter(({ key }) => !merged.includes(key))
  const { topologyKey, maxSkew, minDomains, nodeAffinityPolicy, nodeTaintsPolicy } = term
  return JSON.stringify([
    topologyKey,
    maxSkew,
    minDomains,
    nodeAffinityPolicy,
    nodeTaintsPolicy,
    merged,
    selector?.map(textOf).sort(),
  ])
}

const termLists: [Segments, (spec: PodSpec) => Term[] | undefined][] = [
  [['affinity', 'podAffinity'], ({ affinity }) => affinity?.podAffinity?.[REQUIRED]],
  [['affinity', 'podAntiAffinity'], ({ affinity }) => affinity?.podAntiAffinity?.[REQUIRED]],
  [['topologySpreadConstraints'], (spec) => spec.topologySpreadConstraints],
]

function loosened(template: TemplateSpec, pod: PodSpec, { owners, hostPorts, claims }: PodInfo): Segments[] {
  const isDaemon = owners[0]?.startsWith('DaemonSet/')
  return [
    ...Object.entries(template.nodeSelector ?? {})
      .filter(([key, value]) => label(pod.nodeSelector, key) !== value)
      .map(([key]) => ['nodeSelector', key]),
    ...(!isDaemon && isNodeAffinityLooser(template, pod) ? [['affinity', 'nodeAffinity']] : []),
    ...termLists
      .filter(([, termsOf]) => {
        const kept = new Set(termsOf(pod)?.map(termText))
        return termsOf(template)?.some((term) => !kept.has(termText(term)))
      })
      .map(([path]) => path),
    ...(template.hostPorts?.some((port) => !hostPorts.some((each) => each.port === port))
      ? [['containers', '*', 'ports']]
      : []),
    // A StatefulSet's claim template replaces the volume of the same name.
    ...(template.claims ?? [])
      .filter(([volume, claim]) => !claims.some((each) => each === claim || each.startsWith(`${volume}-`)))
      .map(([volume]) => ['volumes', volume]),
  ]
}

function replaced(template: PodSpec, pod: PodSpec, cluster: Cluster): Segments[] {
  const isDefault =
    !template.priorityClassName && cluster.get('PriorityClass', pod.priorityClassName ?? '')?.globalDefault
  return (['schedulerName', 'runtimeClassName', 'priorityClassName'] as const).flatMap((field) => {
    const before = template[field] ?? ''
    const after = pod[field] ?? ''
    if (before === after || (field === 'priorityClassName' && isDefault) || (field === 'schedulerName' && !after))
      return []
    return [field === 'schedulerName' || !after ? [field] : [field, after]]
  })
}

/** Leaves out what the template's RuntimeClass and extended resources bring, since another template may lack those. */
function addedTolerations(template: PodSpec, pod: PodSpec, cluster: Cluster): Toleration[] {
  const text = ({ key = '', operator = 'Equal', value = '', effect = '' }: Toleration): string =>
    [key, operator, value, effect].join()
  const ofClass = cluster.get('RuntimeClass', template.runtimeClassName ?? '')?.scheduling?.tolerations
  const stated = new Set([...(template.tolerations ?? []), ...(ofClass ?? [])].map(text))
  const requested = new Set(
    containerLists.flatMap((list) => template[list] ?? []).flatMap((each) => [...ownRequests(each).keys()]),
  )
  return pod.tolerations?.filter((each) => !stated.has(text(each)) && !requested.has(each.key ?? '')) ?? []
}

/** Undefined if there are none. */
export function differences(templateText: string, pods: PodInfo, cluster: Cluster): Differences | undefined {
  if (pods.specText === undefined) return undefined
  try {
    const template = JSON.parse(templateText) as TemplateSpec
    const pod = JSON.parse(pods.specText) as PodSpec
    const paths = [
      ...loweredRequests(template, pod, limitRangesOf(cluster, pods.namespace)),
      ...loosened(template, pod, pods),
      ...replaced(template, pod, cluster),
    ]
    const tolerations = addedTolerations(template, pod, cluster)
    return paths.length + tolerations.length > 0
      ? { writes: paths.map((path) => toPointer(['spec', ...path])), tolerations }
      : undefined
  } catch {
    // Only a file can hold a template whose fields have the wrong types. It shows nothing.
    return undefined
  }
}

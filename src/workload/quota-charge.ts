// What a ResourceQuota charges for a pod or a claim. This follows pkg/quota/v1/evaluator/core of Kubernetes 1.34.
import type { Cluster } from '../cluster/cluster.js'
import type { PendingPod } from '../cluster/pending-pods.js'
import { containerLists } from '../cluster/policies/fields.js'
import { countedBy, type Quota } from '../cluster/quotas.js'
import { crossesNamespaces, type PodText } from '../cluster/spec-text.js'
import { claimSize, classNameOf } from '../cluster/storage.js'
import { accepts, label } from '../kube/labels.js'
import {
  nameOf,
  type Container,
  type Labels,
  type Path,
  type PersistentVolumeClaim,
  type PodSpec,
  type ResourceRequirements,
} from '../kube/objects.js'
import { toAmounts, toUnits } from '../kube/quantity.js'
import { aggregate, isExtended, isPodLevel, podRequests, type Requests } from '../kube/requests.js'
import { limitedLimits, limitedRequests, type LimitRange } from './limit-ranger.js'
import { priorityClassOf, type Pod } from './pod.js'

export interface Charge {
  /** By the names that a quota uses, in the scheduler's units. */
  amounts: ReadonlyMap<string, number>
  /** The scopes that the object is in. The value is the name of its class, for the two scopes that select by one. */
  scopes: Labels
  isClaim?: boolean
}

/** A container that lacks something that a quota requires, and the quota's names for what it lacks. */
export interface Lack {
  container: string
  /** The container's path in the pod spec. */
  at: Path
  names: string[]
}

/** The pod's fields that a quota reads. `requests` is the pod's total, with defaults and overhead. */
export interface QuotaPod {
  spec: PodText
  requests: Requests
  limitRanges: readonly LimitRange[]
}

const computeResources = ['cpu', 'memory', 'ephemeral-storage']

const containersOf = (spec: PodSpec): Container[] => containerLists.flatMap((list) => spec[list] ?? [])

const statedBy = ({ requests, limits }: ResourceRequirements = {}): [string, bigint][] => [
  ...toAmounts(requests),
  ...toAmounts(limits),
]

const hasPodLevel = ({ resources }: PodSpec): boolean => statedBy(resources).some(([name]) => isPodLevel(name))

function limitsOf({ spec, limitRanges }: QuotaPod): Requests {
  const containers = aggregate(spec, (container) => limitedLimits(container, limitRanges))
  const podLevel = toAmounts(spec.resources?.limits)
  // The overhead raises a limit, but does not set one.
  const isLimited = ([name]: [string, unknown]): boolean => (podLevel.get(name) ?? containers.get(name) ?? 0n) > 0n
  return podRequests(containers, podLevel, Object.fromEntries(Object.entries(spec.overhead ?? {}).filter(isLimited)))
}

function isBestEffort({ spec, limitRanges }: QuotaPod): boolean {
  const amounts = hasPodLevel(spec)
    ? statedBy(spec.resources)
    : containersOf(spec).flatMap((each) => [...limitedRequests(each, limitRanges), ...limitedLimits(each, limitRanges)])
  return !amounts.some(([name, amount]) => (name === 'cpu' || name === 'memory') && amount > 0n)
}

export function podCharge(pod: QuotaPod): Charge {
  const { spec, requests } = pod
  const amounts = new Map([
    ['pods', 1],
    ['count/pods', 1],
  ])
  for (const [name, amount] of requests) {
    const hasShortName = computeResources.includes(name) || name.startsWith('hugepages-')
    if (hasShortName) amounts.set(name, amount)
    if (hasShortName || isExtended(name)) amounts.set(`requests.${name}`, amount)
  }
  for (const [name, amount] of limitsOf(pod)) if (computeResources.includes(name)) amounts.set(`limits.${name}`, amount)
  const scopes = {
    [spec.activeDeadlineSeconds === undefined ? 'NotTerminating' : 'Terminating']: '',
    [isBestEffort(pod) ? 'BestEffort' : 'NotBestEffort']: '',
    ...(spec.priorityClassName && { PriorityClass: spec.priorityClassName }),
    ...((spec.crossesNamespaces ?? crossesNamespaces(spec)) && { CrossNamespacePodAffinity: '' }),
  }
  return { amounts, scopes }
}

/** The pod as admission would leave it. */
export function newQuotaPod({ template, requests, limitRanges, runtimeClass }: Pod, cluster: Cluster): QuotaPod {
  const { spec, workload } = template
  return {
    requests,
    limitRanges,
    spec: {
      ...spec,
      resources: workload.admitted || cluster.features.podLevelResources ? spec.resources : undefined,
      overhead: runtimeClass?.overhead?.podFixed ?? spec.overhead,
      priorityClassName: spec.priorityClassName || nameOf(priorityClassOf(cluster, undefined) ?? {}),
    },
  }
}

/** A pod whose spec is too long for the model to keep is charged for its requests alone. */
export const existingQuotaPod = ({ specText = '{}', requests }: PendingPod): QuotaPod => ({
  spec: JSON.parse(specText) as PodText,
  requests,
  limitRanges: [],
})

export function claimCharge(claim: PersistentVolumeClaim, cluster: Cluster): Charge {
  const className = classNameOf(claim, cluster)
  const size = toUnits('storage', claimSize(claim))
  const amounts = new Map([['count/persistentvolumeclaims', 1]])
  for (const prefix of className ? ['', `${className}.storageclass.storage.k8s.io/`] : [''])
    amounts.set(`${prefix}persistentvolumeclaims`, 1).set(`${prefix}requests.storage`, size)
  const attributes = claim.spec?.volumeAttributesClassName
  return { amounts, scopes: attributes ? { VolumeAttributesClass: attributes } : {}, isClaim: true }
}

/** One scope selects only claims, and all the others select only pods. */
export const appliesTo = ({ scopes }: Quota, { scopes: own, isClaim = false }: Charge): boolean =>
  scopes.every((each) => (each.key === 'VolumeAttributesClass') === isClaim && accepts(each, label(own, each.key)))

/** A quota on cpu or memory requires that every container states it, even as 0, unless the pod has resources of its own. */
export function lacksOf({ spec, limitRanges }: QuotaPod, { hard }: Quota): Lack[] {
  const required = [...hard.keys()].filter((name) => /^((requests|limits)\.)?(cpu|memory)$/.test(name))
  if (required.length === 0 || hasPodLevel(spec)) return []
  return containerLists.flatMap((list) =>
    (spec[list] ?? []).flatMap((container, index) => {
      const requests = limitedRequests(container, limitRanges)
      const limits = limitedLimits(container, limitRanges)
      const names = required.filter((name) => !(name.startsWith('limits.') ? limits : requests).has(countedBy(name)))
      return names.length > 0 ? { container: container.name ?? '', at: [list, index], names } : []
    }),
  )
}

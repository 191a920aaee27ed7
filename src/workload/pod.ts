// From a template to the pod that the scheduler sees: defaulting, then the admission plugins that are on by default.
import { derived, type Cluster } from '../cluster/cluster.js'
import type { NodeSet } from '../cluster/node-set.js'
import { REGION, ZONE } from '../cluster/pool.js'
import type { Stored } from '../cluster/stored.js'
import { disksOf, type Disk } from '../kube/disks.js'
import { flatMap } from '../kube/flat-map.js'
import { hostPortsOf, type HostPort } from '../kube/host-ports.js'
import type { Kind } from '../kube/kinds.js'
import { label, noLabels, requirementsOf, type Selector } from '../kube/labels.js'
import type {
  Labels,
  NodeSelectorTerm,
  PodSpec,
  Requirement,
  Toleration,
  TopologySpreadConstraint,
} from '../kube/objects.js'
import { ownerKey, ownersOf } from '../kube/owners.js'
import { podSelector, podTermsOf, type PodIdentity, type PodTerm } from '../kube/pod-terms.js'
import { toAmounts, type Amounts } from '../kube/quantity.js'
import { aggregate, ownRequests, podRequests, type Requests } from '../kube/requests.js'
import { tolerateConditions } from '../kube/taints.js'
import { claimsOf, type ClaimUse } from './claims.js'
import { limitedRequests, limitRangesOf, limitRefusal, type LimitRange } from './limit-ranger.js'
import { filterNotSimulated, type NotSimulated } from './not-simulated.js'
import { perPodKeys } from './pod-labels.js'
import { isMutated, type PodSetTemplate, type Workload } from './workload.js'

export interface Spread extends TopologySpreadConstraint {
  selector: Selector
  /** Its place in `topologySpreadConstraints`. */
  index: number
}

export interface Pod extends PodIdentity {
  workload: Workload
  template: PodSetTemplate
  /** The key under which the cluster indexes the workload's running pods. */
  owner: string
  /** The label keys on which the other replicas differ from this one. */
  varying: readonly string[]
  nodeName: string | undefined
  nodeSelector: Labels
  nodeAffinity: readonly NodeSelectorTerm[] | undefined
  /** For a DaemonSet, the nodes that get one pod each. */
  targets: NodeSet | undefined
  tolerations: readonly Toleration[]
  requests: Requests
  hostPorts: readonly HostPort[]
  disks: readonly Disk[]
  claims: readonly ClaimUse[]
  spread: readonly Spread[]
  affinity: readonly PodTerm[]
  antiAffinity: readonly PodTerm[]
  priority: number
  preempts: boolean
  limitRanges: readonly LimitRange[]
  runtimeClass: Stored['RuntimeClass'] | undefined
  /** While one of these is missing the API server refuses the pod, and its controller tries again. */
  missing: readonly { kind: 'RuntimeClass' | 'PriorityClass'; name: string }[]
  /** Why the API server would always refuse the pod. */
  refusal: string | undefined
  filterNotSimulated: NotSimulated | undefined
}

/** A pod that admission refuses never reaches the scheduler. */
export const isCreated = (pod: Pod): boolean => pod.missing.length === 0 && pod.refusal === undefined

/** The template as its author wrote it. Undefined unless this one holds the pod that a dry run returned. */
export const writtenTemplate = (template: PodSetTemplate): PodSetTemplate | undefined =>
  (template as PodSetTemplate & { written?: PodSetTemplate }).written

/** The template's tolerations and those that its controller adds. */
export function templateTolerations({ workload, spec }: PodSetTemplate): readonly Toleration[] {
  const added = workload.definition.addedTolerations?.(spec)
  return added ? [...(spec.tolerations ?? []), ...added] : (spec.tolerations ?? [])
}

const defaultTolerations = tolerateConditions('NoExecute', 'not-ready', 'unreachable').map((each) => ({
  ...each,
  tolerationSeconds: 300,
}))

/** The DefaultTolerationSeconds admission plugin. */
function withDefaultTolerations(own: readonly Toleration[]): readonly Toleration[] {
  const isMissing = (added: Toleration): boolean =>
    !own.some(({ key, effect }) => (!key || key === added.key) && (!effect || effect === 'NoExecute'))
  return own.length === 0 ? defaultTolerations : [...own, ...defaultTolerations.filter(isMissing)]
}

const systemClasses = new Map([
  ['system-cluster-critical', { value: 2e9 }],
  ['system-node-critical', { value: 2e9 + 1000 }],
])

const defaultPriorityClass = derived(
  ['PriorityClass'],
  (cluster) =>
    cluster
      .list('PriorityClass')
      .filter(({ globalDefault }) => globalDefault)
      .sort((a, b) => (a.value ?? 0) - (b.value ?? 0))[0],
)

export const priorityClassOf = (cluster: Cluster, name: string | undefined): Stored['PriorityClass'] | undefined =>
  name ? (cluster.get('PriorityClass', name) ?? systemClasses.get(name)) : (defaultPriorityClass(cluster) ?? {})

/** With pod-level limits, a missing pod-level request is the total of the containers, or else the limit. */
function podLevelRequests({ resources }: PodSpec, containers: Amounts): Amounts {
  const requests = toAmounts(resources?.requests)
  const limits = toAmounts(resources?.limits)
  if (limits.size === 0) return requests
  const fromContainers = [...containers].filter(([name]) => name === 'cpu' || name === 'memory')
  return new Map([...limits, ...fromContainers, ...requests])
}

export function requestsOf(
  { template, limitRanges, runtimeClass }: Pick<Pod, 'template' | 'limitRanges' | 'runtimeClass'>,
  { features }: Pick<Cluster, 'features'>,
): Requests {
  const { spec, workload } = template
  const containers = aggregate(spec, (container) => limitedRequests(container, limitRanges))
  const overhead = runtimeClass?.overhead?.podFixed ?? spec.overhead
  // If the field is still there after admission, the cluster has the feature, whatever its version.
  if (!spec.resources || !(workload.admitted || writtenTemplate(template) || features.podLevelResources))
    return podRequests(containers, undefined, overhead)
  const total = features.podLevelDefaultsBeforeAdmission ? aggregate(spec, ownRequests) : containers
  return podRequests(containers, podLevelRequests(spec, total), overhead)
}

function refusalOf(
  spec: PodSpec,
  ranges: readonly LimitRange[],
  runtimeClass: Pod['runtimeClass'],
): string | undefined {
  if (!runtimeClass && ranges.length === 0) return undefined
  for (const [key, value] of Object.entries(runtimeClass?.scheduling?.nodeSelector ?? noLabels)) {
    const own = label(spec.nodeSelector, key) ?? value
    if (own !== value)
      return `its nodeSelector has ${key}=${own}, and RuntimeClass ${spec.runtimeClassName ?? ''} needs ${key}=${value}`
  }
  if (ranges.length === 0) return undefined
  return [...(spec.containers ?? []), ...(spec.initContainers ?? [])]
    .map((each) => limitRefusal(each, ranges))
    .find(Boolean)
}

const spreadOf = ({ topologySpreadConstraints = [] }: PodSpec, labels: Labels): Spread[] =>
  flatMap(topologySpreadConstraints, (constraint, index) =>
    constraint.whenUnsatisfiable === 'DoNotSchedule'
      ? { ...constraint, selector: podSelector(constraint, labels), index }
      : [],
  )

type Classes = Pick<Pod, 'runtimeClass' | 'priority' | 'preempts' | 'missing' | 'limitRanges'>

function classesOf(template: PodSetTemplate, cluster: Cluster, unread: readonly Kind[]): Classes {
  const { workload, spec } = template
  if (isMutated(workload) || writtenTemplate(template)) {
    return {
      runtimeClass: undefined,
      priority: spec.priority ?? priorityClassOf(cluster, spec.priorityClassName)?.value ?? 0,
      preempts: spec.preemptionPolicy !== 'Never',
      missing: [],
      limitRanges: [],
    }
  }
  const { runtimeClassName, priorityClassName } = spec
  const runtimeClass =
    runtimeClassName && !unread.includes('RuntimeClass') ? cluster.get('RuntimeClass', runtimeClassName) : undefined
  const priorityClass = unread.includes('PriorityClass') ? undefined : priorityClassOf(cluster, priorityClassName)
  const missing: Pod['missing'][number][] = []
  if (runtimeClassName && !runtimeClass) missing.push({ kind: 'RuntimeClass', name: runtimeClassName })
  if (!priorityClass) missing.push({ kind: 'PriorityClass', name: priorityClassName ?? '' })
  return {
    runtimeClass,
    // A class that is not there yet may outrank any pod.
    priority: priorityClass ? (priorityClass.value ?? 0) : Infinity,
    preempts: priorityClass?.preemptionPolicy !== 'Never',
    missing,
    limitRanges: unread.includes('LimitRange') ? [] : limitRangesOf(cluster, workload.namespace),
  }
}

const perBoundPodKeys = perPodKeys.concat(ZONE, REGION)

function varyingKeys({ varying }: PodSetTemplate, { features }: Cluster): readonly string[] {
  const keys = features.podTopologyLabels ? perBoundPodKeys : perPodKeys
  return varying ? keys.concat(varying) : keys
}

export interface PodOptions {
  /** Kinds whose objects are not to be trusted. */
  unread?: readonly Kind[]
  /** The revision labels of the running pods, where the template has not changed. */
  revision?: Labels
}

export function podOf(template: PodSetTemplate, cluster: Cluster, { unread = [], revision }: PodOptions = {}): Pod {
  const { workload, spec } = template
  const { kind, namespace, name, definition, object } = workload
  const { runtimeClass, priority, preempts, missing, limitRanges } = classesOf(template, cluster, unread)
  const { scheduling = {} } = runtimeClass ?? {}
  const ownLabels = definition.podLabels?.(template.labels, object, name) ?? template.labels
  const labels = (revision ?? template.addedLabels) ? { ...ownLabels, ...template.addedLabels, ...revision } : ownLabels
  const identity = { namespace, labels }
  const tolerations = withDefaultTolerations(templateTolerations(template))
  const { nodeAffinity, podAffinity, podAntiAffinity } = spec.affinity ?? {}
  const required = nodeAffinity?.requiredDuringSchedulingIgnoredDuringExecution
  return {
    workload,
    template,
    namespace,
    labels,
    owner: definition.isPod ? (ownersOf(object)[0] ?? '') : ownerKey(kind, namespace, name),
    varying: varyingKeys(template, cluster),
    nodeName: spec.nodeName || undefined,
    nodeSelector: scheduling.nodeSelector
      ? { ...scheduling.nodeSelector, ...spec.nodeSelector }
      : (spec.nodeSelector ?? noLabels),
    nodeAffinity: required && (required.nodeSelectorTerms ?? []),
    targets: undefined,
    tolerations: scheduling.tolerations ? tolerations.concat(scheduling.tolerations) : tolerations,
    requests: requestsOf({ template, limitRanges, runtimeClass }, cluster),
    hostPorts: hostPortsOf(spec),
    disks: disksOf(spec),
    claims: claimsOf(template, cluster),
    spread: spreadOf(spec, labels),
    affinity: podTermsOf(podAffinity, identity),
    antiAffinity: podTermsOf(podAntiAffinity, identity),
    priority,
    preempts,
    limitRanges,
    runtimeClass,
    missing,
    refusal: refusalOf(spec, limitRanges, runtimeClass),
    filterNotSimulated: filterNotSimulated(template, cluster.features),
  }
}

/** Whether a selector that matches this pod matches the other replicas too. */
export const reachesSiblings = (pod: Pod, selector: Selector): boolean =>
  !selector?.some(
    ({ key, operator }) => operator !== 'Exists' && operator !== 'DoesNotExist' && pod.varying.includes(key),
  )

/** Every requirement on node labels that the pod states, in any term. */
export const statedRequirements = (pod: Pod): Requirement[] => [
  ...requirementsOf(pod.nodeSelector),
  ...flatMap(pod.nodeAffinity ?? [], ({ matchExpressions = [] }) => matchExpressions),
]

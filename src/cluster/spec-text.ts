// The placement fields of a pod or a template, as short JSON. They are read only to compare a pod with its template,
// which is rare, so the model keeps them as text, and equal texts share one string.
import { hostPortsOf } from '../kube/host-ports.js'
import type { Container, PodSpec } from '../kube/objects.js'
import { REQUIRED } from './policies/fields.js'

/** A spec whose text is longer shows nothing. */
const longest = 16_384
const texts = new Map<string, string>()

function share(spec: PodSpec): string | undefined {
  const text = JSON.stringify(spec)
  if (text.length > longest) return undefined
  if (texts.size >= 1024) texts.clear()
  return texts.getOrInsert(text, text)
}

const container = ({ name, resources, restartPolicy }: Container): Container => ({
  name,
  restartPolicy,
  resources: resources && { requests: { ...resources.limits, ...resources.requests }, limits: resources.limits },
})

const required = <T extends { [REQUIRED]?: unknown }>(affinity: T | undefined): T | undefined =>
  affinity?.[REQUIRED] === undefined ? undefined : ({ [REQUIRED]: affinity[REQUIRED] } as T)

function placementFields(spec: PodSpec, isDaemon: boolean): PodSpec {
  const { affinity } = spec
  // Kubernetes itself adds tolerations for node conditions.
  const tolerations = spec.tolerations?.filter(({ key }) => !/^node\.kubernetes\.io\/(?!os$)/.test(key ?? ''))
  return {
    containers: spec.containers?.map(container),
    initContainers: spec.initContainers?.map(container),
    resources: spec.resources,
    tolerations: tolerations?.length ? tolerations : undefined,
    nodeSelector: spec.nodeSelector,
    affinity: affinity && {
      nodeAffinity: isDaemon ? undefined : required(affinity.nodeAffinity),
      podAffinity: required(affinity.podAffinity),
      podAntiAffinity: required(affinity.podAntiAffinity),
    },
    topologySpreadConstraints: spec.topologySpreadConstraints?.filter(
      (each) => each.whenUnsatisfiable === 'DoNotSchedule',
    ),
    schedulerName: spec.schedulerName === 'default-scheduler' ? undefined : spec.schedulerName,
    runtimeClassName: spec.runtimeClassName,
    priorityClassName: spec.priorityClassName,
  }
}

/** A pod's text also holds what a ResourceQuota reads of it. */
export interface PodText extends PodSpec {
  crossesNamespaces?: boolean
}

/** Whether some pod affinity or anti-affinity term, even a preferred one, names or selects namespaces. */
export const crossesNamespaces = ({ affinity }: PodSpec): boolean =>
  affinity !== undefined &&
  [affinity.podAffinity, affinity.podAntiAffinity]
    .flatMap((each) => [
      ...(each?.[REQUIRED] ?? []),
      ...(each?.preferredDuringSchedulingIgnoredDuringExecution ?? []).map(({ podAffinityTerm }) => podAffinityTerm),
    ])
    .some(({ namespaces = [], namespaceSelector }) => namespaces.length > 0 || namespaceSelector !== undefined)

/** A DaemonSet pod's node affinity only names its node, and is left out. */
export function podText(spec: PodSpec, isDaemon: boolean): string | undefined {
  const text: PodText = placementFields(spec, isDaemon)
  text.overhead = spec.overhead
  text.activeDeadlineSeconds = spec.activeDeadlineSeconds
  text.crossesNamespaces = crossesNamespaces(spec) || undefined
  return share(text)
}

/** A pod's host ports and claims are in its `PodInfo`, so only a template's text needs them. */
export interface TemplateSpec extends PodSpec {
  hostPorts?: number[]
  claims?: [volume: string, claim: string][]
}

/** Undefined if the template is malformed. A tenant may write it, so that must not be an error. */
export function templateText(spec: PodSpec | undefined): string | undefined {
  try {
    if (!spec) return undefined
    const hostPorts = hostPortsOf(spec).map(({ port }) => port)
    const claims = spec.volumes?.flatMap(({ name = '', persistentVolumeClaim }): [string, string][] =>
      persistentVolumeClaim ? [[name, persistentVolumeClaim.claimName]] : [],
    )
    return share({
      ...placementFields(spec, false),
      ...(hostPorts.length > 0 && { hostPorts }),
      ...(claims?.length && { claims }),
    })
  } catch {
    return undefined
  }
}

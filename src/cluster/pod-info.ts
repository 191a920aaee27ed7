import { disksOf, type Disk } from '../kube/disks.js'
import type { Features } from '../kube/features.js'
import { hostPortsOf, type HostPort } from '../kube/host-ports.js'
import { noLabels } from '../kube/labels.js'
import {
  controllerOf,
  nameOf,
  namespaceOf,
  type Labels,
  type NodeSelectorTerm,
  type PodObject,
} from '../kube/objects.js'
import { isMirrorPod, ownersOf } from '../kube/owners.js'
import { podTermsOf, type PodIdentity, type PodTerm } from '../kube/pod-terms.js'
import type { Requests } from '../kube/requests.js'
import { placedRequests } from '../kube/resize.js'
import { podText } from './spec-text.js'

/** What the scheduler needs to know about a pod that is on a node. */
export interface PodInfo extends PodIdentity {
  owners: readonly string[]
  /** Set for a permanent pod, which never leaves its node: its DaemonSet's name, or empty for a static pod. */
  daemonSet: string | undefined
  serviceAccount: string
  priority: number
  terminating: boolean
  /** It is still Pending, and preemption has nominated the node for it. */
  nominated: boolean
  requests: Requests
  hostPorts: readonly HostPort[]
  disks: readonly Disk[]
  claims: readonly string[]
  antiAffinity: readonly PodTerm[]
  /** Its nodeSelector and node affinity, as text. A DaemonSet pod's affinity only names its node, and is left out. */
  selection: string
  /** The fields that admission may have changed, as text. */
  specText?: string
}

/** Pods with the same `PodInfo`, such as the replicas of one workload, and the slot of each one's node. */
export interface ExistingPods extends PodInfo {
  id: string
  slots: number[]
}

const none: readonly never[] = []
const shared = <T>(list: readonly T[]): readonly T[] => (list.length > 0 ? list : none)

// A pod with `nodeName` can request any amount. Below this bound a node's sums stay exact, also after the pod has left.
const largestRequest = 2 ** 47

// Each review tests the anti-affinity terms of other pods, so one tenant's pods must not bring thousands. To leave a
// term out can only let a pod fit.
const mostTerms = 32

export function nodeNameOf({ spec, status }: PodObject): string | undefined {
  if (status?.phase === 'Succeeded' || status?.phase === 'Failed') return undefined
  return spec?.nodeName || status?.nominatedNodeName || undefined
}

function daemonSetOf(pod: PodObject): string | undefined {
  if (pod.metadata?.deletionTimestamp || !pod.spec?.nodeName) return undefined
  const controller = controllerOf(pod)
  return controller?.kind === 'DaemonSet' ? controller.name : isMirrorPod(pod) ? '' : undefined
}

export const selectionOf = (nodeSelector: Labels = noLabels, terms: readonly NodeSelectorTerm[] = []): string =>
  JSON.stringify([Object.entries(nodeSelector).sort(), ...terms])

function sharesAllBut(key: string, a: object = {}, b: object = {}): boolean {
  const mine = a as Record<string, unknown>
  const theirs = b as Record<string, unknown>
  for (const field in mine) if (field !== key && mine[field] !== theirs[field]) return false
  return a !== b && key in a && key in b && Object.keys(a).length === Object.keys(b).length
}

/** Whether two pods hold the very same values but for their names and nodes, and so have the same `PodInfo`. */
export const areReplicas = (a: PodObject, b: PodObject): boolean =>
  a.status === b.status &&
  sharesAllBut('name', a.metadata, b.metadata) &&
  sharesAllBut('nodeName', a.spec, b.spec) &&
  Boolean(a.spec?.nodeName && b.spec?.nodeName && controllerOf(a)) &&
  !a.spec?.volumes?.some(({ ephemeral }) => ephemeral)

export function podInfoOf(pod: PodObject, features: Features): PodInfo {
  const spec = pod.spec ?? {}
  const identity = { namespace: namespaceOf(pod), labels: pod.metadata?.labels ?? noLabels }
  const claims = spec.volumes?.flatMap(({ name = '', ephemeral, persistentVolumeClaim }) =>
    ephemeral ? `${nameOf(pod)}-${name}` : (persistentVolumeClaim?.claimName ?? []),
  )
  const daemonSet = daemonSetOf(pod)
  const affinity = daemonSet === undefined ? spec.affinity?.nodeAffinity : undefined
  const requests = new Map<string, number>()
  for (const [resource, amount] of placedRequests(pod, features))
    requests.set(resource, Math.min(amount, largestRequest))
  return {
    namespace: identity.namespace,
    labels: identity.labels,
    owners: isMirrorPod(pod) ? none : ownersOf(pod),
    daemonSet,
    serviceAccount: spec.serviceAccountName ?? 'default',
    priority: spec.priority ?? 0,
    terminating: Boolean(pod.metadata?.deletionTimestamp),
    nominated: !spec.nodeName,
    requests,
    hostPorts: shared(hostPortsOf(spec)),
    disks: shared(disksOf(spec)),
    claims: shared(claims ?? none),
    antiAffinity: shared(podTermsOf(spec.affinity?.podAntiAffinity, identity).slice(0, mostTerms)),
    selection: selectionOf(
      spec.nodeSelector,
      affinity?.requiredDuringSchedulingIgnoredDuringExecution?.nodeSelectorTerms,
    ),
    specText: podText(spec, controllerOf(pod)?.kind === 'DaemonSet'),
  }
}

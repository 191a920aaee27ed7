import type { Code } from '../config/codes.js'
import { flatMap } from '../kube/flat-map.js'
import { label } from '../kube/labels.js'
import type { Container, Path } from '../kube/objects.js'
import type { Cause } from '../scheduler/check.js'
import { fieldOf, labelsPathOf } from '../workload/field-paths.js'
import { limitedRequests } from '../workload/limit-ranger.js'
import type { Pod } from '../workload/pod.js'

export interface ContainerRequest {
  container: Container
  /** Of its `resources`, in the pod spec. */
  at: Path
  milli: bigint
}

/** The containers that ask for a resource, the largest request first. A pod-level request replaces them all. */
export function containerRequestsOf({ template: { spec }, limitRanges }: Pod, resource: string): ContainerRequest[] {
  const share = (container: Container, at: Path, ranges = limitRanges): ContainerRequest => ({
    container,
    at: [...at, 'resources'],
    milli: limitedRequests(container, ranges).get(resource) ?? 0n,
  })
  const asking = flatMap(['containers', 'initContainers'] as const, (list) =>
    (spec[list] ?? []).map((each, index) => share(each, [list, index])),
  )
  const own = asking.filter(({ milli }) => milli > 0n).sort((a, b) => Number(b.milli - a.milli))
  const podLevel = share({ resources: spec.resources }, [], [])
  return spec.resources?.requests?.[resource] !== undefined || (own.length === 0 && podLevel.milli > 0n)
    ? [podLevel]
    : own
}

function resourcePath(pod: Pod, resource: string): Path {
  const [share] = containerRequestsOf(pod, resource)
  if (!share) return pod.template.specPath
  const { requests, limits } = share.container.resources ?? {}
  const side = requests?.[resource] === undefined && limits?.[resource] !== undefined ? 'limits' : 'requests'
  return fieldOf(pod.template, ...share.at, side, resource)
}

export const isFromRuntimeClass = (pod: Pod, cause: Cause): boolean =>
  cause.kind === 'label' &&
  cause.at[0] === 'nodeSelector' &&
  label(pod.template.spec.nodeSelector, cause.requirement.key) === undefined

/** The workload's own field behind a cause. It need not exist: a missing toleration is at `tolerations`. */
export function pathOf(pod: Pod, cause: Cause): Path {
  const { template } = pod
  if (isFromRuntimeClass(pod, cause)) return fieldOf(template, 'runtimeClassName')
  if ('at' in cause) return fieldOf(template, ...cause.at)
  if ('use' in cause) return cause.use.path
  switch (cause.kind) {
    case 'resource':
      return resourcePath(pod, cause.name)
    case 'port':
      return fieldOf(template, ...cause.port.path)
    case 'spread':
      return fieldOf(template, 'topologySpreadConstraints', cause.spread.index)
    case 'nodeName':
      return fieldOf(template, 'nodeName')
    case 'taint':
      return fieldOf(template, 'tolerations')
    case 'podAffinity':
      return fieldOf(template, 'affinity', 'podAffinity')
    case 'repelled':
      return labelsPathOf(template)
    case 'cordon':
    case 'target':
      return template.specPath
  }
}

/**
 * The finding code of each cause, for a pod that it blocks forever and for one that it blocks for now. Among the causes
 * of one conflict, the one with the lowest rank names the finding.
 */
export const causeCodes: Record<Cause['kind'], { rank: number; stuck: Code; waits: Code }> = {
  nodeName: { rank: 0, stuck: 'unknown-node', waits: 'no-room-now' },
  claim: { rank: 1, stuck: 'volume-unreachable', waits: 'volume-pending' },
  volume: { rank: 1, stuck: 'volume-unreachable', waits: 'no-room-now' },
  disk: { rank: 1, stuck: 'volume-unreachable', waits: 'no-room-now' },
  claimInUse: { rank: 1, stuck: 'volume-unreachable', waits: 'no-room-now' },
  attachLimit: { rank: 1, stuck: 'volume-unreachable', waits: 'no-room-now' },
  requiredDriver: { rank: 1, stuck: 'volume-unreachable', waits: 'volume-pending' },
  feature: { rank: 7, stuck: 'unmatched-selector', waits: 'node-unavailable' },
  port: { rank: 2, stuck: 'host-port-taken', waits: 'no-room-now' },
  antiAffinity: { rank: 3, stuck: 'anti-affinity-blocked', waits: 'no-room-now' },
  repelled: { rank: 3, stuck: 'anti-affinity-blocked', waits: 'no-room-now' },
  taint: { rank: 4, stuck: 'untolerated-taint', waits: 'node-unavailable' },
  cordon: { rank: 4, stuck: 'untolerated-taint', waits: 'node-unavailable' },
  resource: { rank: 5, stuck: 'insufficient-resource', waits: 'no-room-now' },
  topologyKey: { rank: 6, stuck: 'missing-topology-key', waits: 'no-room-now' },
  podAffinity: { rank: 6, stuck: 'missing-topology-key', waits: 'no-room-now' },
  label: { rank: 7, stuck: 'unmatched-selector', waits: 'no-room-now' },
  terms: { rank: 7, stuck: 'unmatched-selector', waits: 'no-room-now' },
  spread: { rank: 8, stuck: 'too-many-replicas', waits: 'no-room-now' },
  target: { rank: 8, stuck: 'daemonset-does-not-fit', waits: 'no-room-now' },
}

export const blameRank = ({ kind }: Cause): number => causeCodes[kind].rank

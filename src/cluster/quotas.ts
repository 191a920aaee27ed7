import { exists } from '../kube/labels.js'
import { nameOf, type KubeObject, type Requirement, type ResourceList } from '../kube/objects.js'
import { toAmounts, toUnits } from '../kube/quantity.js'
import type { Cluster } from './cluster.js'

export interface ResourceQuota extends KubeObject {
  spec?: {
    hard?: ResourceList
    scopes?: string[]
    scopeSelector?: { matchExpressions?: { scopeName: string; operator: string; values?: string[] }[] }
  }
  status?: { used?: ResourceList }
}

/** Amounts are in the scheduler's units, by the quota's own names, such as `limits.cpu`. */
export interface Quota {
  name: string
  hard: ReadonlyMap<string, number>
  /** Empty until the quota's controller has counted, and in a snapshot that holds no pods. */
  used: ReadonlyMap<string, number>
  /** An object counts only if it meets all of them. The key of each is a scope's name. */
  scopes: readonly Requirement[]
}

/** The resource that a quota's name counts, which decides its unit. */
export const countedBy = (name: string): string => name.replace(/^(requests|limits)\./, '')

const inUnits = (list: ResourceList | undefined): Map<string, number> =>
  new Map([...toAmounts(list)].map(([name, milli]) => [name, toUnits(countedBy(name), milli)]))

const scopesOf = ({ spec }: ResourceQuota): Requirement[] => [
  ...(spec?.scopes ?? []).map(exists),
  ...(spec?.scopeSelector?.matchExpressions ?? []).map(({ scopeName, ...rest }) => ({ key: scopeName, ...rest })),
]

// Some quota's status changes with every new pod of the cluster, so each object is parsed by itself.
const parsed = new WeakMap<ResourceQuota, Quota>()

function toQuota(object: ResourceQuota): Quota {
  const quota = parsed.get(object) ?? {
    name: nameOf(object),
    hard: inUnits(object.spec?.hard),
    used: inUnits(object.status?.used),
    scopes: scopesOf(object),
  }
  parsed.set(object, quota)
  return quota
}

export const quotasOf = (cluster: Cluster, namespace: string): Quota[] =>
  cluster.list('ResourceQuota', namespace).map(toQuota)

/** A quota that is applied again keeps its count, unless its scopes now select other pods. */
export function appliedQuota(object: ResourceQuota, stored: ResourceQuota | undefined): ResourceQuota {
  const selectorOf = ({ spec }: ResourceQuota): string => JSON.stringify([spec?.scopes, spec?.scopeSelector])
  return { ...object, status: stored && selectorOf(stored) === selectorOf(object) ? stored.status : undefined }
}

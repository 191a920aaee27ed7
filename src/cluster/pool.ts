import { accepts, equals, HOSTNAME, isComparison, label, toInteger } from '../kube/labels.js'
import type { Labels, NodeSelectorTerm, Requirement, Taint } from '../kube/objects.js'
import { isExtended } from '../kube/requests.js'

/** Everything that the pool and the pod together ask of one label. */
export type RequirementsByKey = (key: string) => readonly Requirement[]

/** Nodes that do not exist yet. Each label has a set of possible values. */
export interface Pool {
  /** Its name in messages, such as `NodePool batch`. */
  title: string
  /** The labels that its definition spells out. */
  declared: readonly Requirement[]
  /** The requirements on a label that is not declared. With none, the label can have any value. */
  otherwise: (key: string) => readonly Requirement[]
  taints: readonly Taint[]
  /** The most of a resource that one such node can have. */
  allocatable: (resource: string, asked: RequirementsByKey) => number
  maxNodes: number
  /** Bounds on the whole pool, in the scheduler's units. */
  limits?: ReadonlyMap<string, number>
  alias?: (key: string) => string
  /** Whether it launches nothing for this term of the pod's own. */
  refuses?: (term: NodeSelectorTerm) => boolean
  notReady?: boolean
  /** Rules out values where no list can say which are possible, as with the zones of a region. */
  allows?: (key: string, value: string) => boolean
  /** The ids of the node groups that make its nodes. Pools that share this array also share their maximum. */
  groups?: readonly string[]
  /** Set if its nodes count towards the same headroom as the copies of some live nodes. */
  growth?: object
  /** Its nodes take a pod whatever the pod's spreads, affinity and anti-affinity to other pods are. */
  ignoresTopology?: boolean
  /** What it might make beyond what is sure. Only what this cannot make is known to be impossible. */
  perhaps?: Pool
}

export const ZONE = 'topology.kubernetes.io/zone'
export const REGION = 'topology.kubernetes.io/region'
export const INSTANCE_TYPE = 'node.kubernetes.io/instance-type'

export const open: readonly Requirement[] = []
export const absent = (key: string): Requirement[] => [{ key, operator: 'DoesNotExist' }]
export const among = (key: string, ...values: string[]): Requirement[] => [{ key, operator: 'In', values }]

/** No selector can name a node that is yet to be made. This is not a valid label value. */
const newHost = [equals(HOSTNAME, '(new)')]

export function labelRequirements(pool: Pool, key: string): readonly Requirement[] {
  if (key === HOSTNAME) return newHost
  const declared = pool.declared.filter((requirement) => requirement.key === key)
  return declared.length > 0 ? declared : pool.otherwise(key)
}

/** What the pool's own labels and these requirements of a pod together ask of each label. */
export const requirementsByKey =
  (pool: Pool, requirements: readonly Requirement[]): RequirementsByKey =>
  (key) => {
    const { alias, allows } = pool
    const name = alias?.(key) ?? key
    const asked = requirements.filter((each) => (alias?.(each.key) ?? each.key) === name)
    const allowed = (each: Requirement): Requirement =>
      allows && each.operator === 'In' ? { ...each, values: each.values?.filter((value) => allows(name, value)) } : each
    return labelRequirements(pool, name).concat(asked.map(allowed))
  }

/** The values that meet all the requirements on one label: a list, or `any` if they cannot be listed. */
export function possibleValues(requirements: readonly Requirement[]): readonly string[] | 'any' {
  const meetsAll = (value: string): boolean => requirements.every((requirement) => accepts(requirement, value))
  const listed = requirements.find(({ operator }) => operator === 'In')
  if (listed) return (listed.values ?? []).filter(meetsAll)
  if (requirements.some(({ operator }) => operator === 'DoesNotExist')) return []
  const bounds = requirements.filter(({ operator }) => isComparison(operator))
  if (bounds.length === 0) return 'any'
  // If any integer meets them all, one lies next to a bound or next to an excluded value.
  const edges = requirements.flatMap(({ values = [] }) => values.flatMap((value) => toInteger(value) ?? []))
  return edges.some((edge) => [edge - 1n, edge, edge + 1n].some((value) => meetsAll(String(value)))) ? 'any' : []
}

export const mayBeAbsent = (requirements: readonly Requirement[]): boolean =>
  requirements.every((requirement) => accepts(requirement, undefined))

export const isSatisfiable = (requirements: readonly Requirement[]): boolean =>
  mayBeAbsent(requirements) || possibleValues(requirements).length > 0

/** The highest number that the label can be, where `read` gives each value's number. */
export function highest(requirements: readonly Requirement[], read: (value: string) => number = Number): number {
  const values = possibleValues(requirements)
  if (values !== 'any')
    return values.length === 0 ? Infinity : values.reduce((most, value) => Math.max(most, read(value) || Infinity), 0)
  const upper = requirements.filter(({ operator }) => operator === 'Lt' || operator === 'Lte')
  return Math.min(...upper.map(({ operator, values: [bound] = [] }) => Number(bound) - Number(operator === 'Lt')))
}

/** Labels that the kubelet, the cloud provider or a CSI driver puts on any node. */
export const isWellKnown = (key: string): boolean =>
  /^((beta\.)?kubernetes\.io\/(os|arch|instance-type)|node\.kubernetes\.io\/(instance-type|windows-build))$|^(topology|failure-domain)\./.test(
    key,
  )

interface Shape {
  labels?: Labels
  taints?: readonly Taint[]
  allocatable: ReadonlyMap<string, number>
  maxNodes: number
}

/** A pool of identical nodes. A label or resource that every node has can have any value, unless the shape gives it. */
export const poolOfShape = (title: string, { labels = {}, taints = [], allocatable, maxNodes }: Shape): Pool => ({
  title,
  declared: Object.keys(labels).map((key) => equals(key, label(labels, key) ?? '')),
  otherwise: (key) => (isWellKnown(key) ? open : absent(key)),
  taints,
  allocatable: (resource) =>
    allocatable.get(resource) ?? (isExtended(resource) || resource.startsWith('hugepages-') ? 0 : Infinity),
  maxNodes,
})

/** Stands for nodes of which nothing is known. */
export const anyShape: Pool = {
  title: 'a node of any shape',
  declared: [],
  otherwise: () => open,
  taints: [],
  allocatable: () => Infinity,
  maxNodes: Infinity,
}

/** No cloud sells a machine larger than this: AWS's largest has 1,920 cores and 32 TiB. */
export const largestMachine = (resource: string): number =>
  resource === 'cpu' ? 2048 * 1000 : resource === 'memory' ? 32 * 2 ** 40 : Infinity

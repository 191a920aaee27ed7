// The candidates that do not exist yet: new nodes of a pool, and new nodes like the live ones.
import type { NodeIndex } from '../cluster/node-index.js'
import { isEmpty, noNodes, setOf, slotsOf, type NodeSet } from '../cluster/node-set.js'
import { isWellKnown, mayBeAbsent, possibleValues } from '../cluster/pool.js'
import { HOSTNAME } from '../kube/labels.js'
import type { NodeSelectorTerm } from '../kube/objects.js'
import { narrowAll, type Check } from '../scheduler/check.js'
import type { PoolFit } from '../scheduler/pools.js'
import type { EvaluationContext } from '../scheduler/view.js'
import type { Pod } from '../workload/pod.js'
import { roomAt, type Candidate, type Domains } from './candidates.js'
import { supplyOf, type Growth } from './providers.js'

/** `groups` is set if the nodes surely come from these node groups. */
export interface NewNodes extends Candidate {
  groups?: readonly string[]
  /** The pool or node group. Pod sets whose new nodes have the same source share those nodes. */
  source: object
  /** The most of a resource that one of the nodes has. */
  offers: (resource: string) => number
  limits?: ReadonlyMap<string, number>
}

export const nodesOf = (candidates: readonly Candidate[]): number =>
  candidates.reduce((sum, { nodes }) => sum + nodes, 0)

const mostOf = (candidates: readonly Candidate[], field: 'room' | 'nodes' | 'most'): number =>
  candidates.reduce((most, each) => Math.max(most, each[field]), 0)

export const poolCandidate = ({ pool, asked, room }: PoolFit, pod: Pod, index: NodeIndex): NewNodes => ({
  room,
  nodes: pool.maxNodes,
  groups: pool.groups,
  source: pool.growth ?? pool,
  offers: (resource) => pool.allocatable(resource, asked),
  limits: pool.limits,
  most: Math.min(
    ...[...pod.requests].map(([name, amount]) => Math.floor((pool.limits?.get(name) ?? Infinity) / amount)),
  ),
  domains(key) {
    if (key === HOSTNAME || pool.ignoresTopology) return 'each its own'
    const values = possibleValues(asked(key))
    if (!mayBeAbsent(asked(key))) return values
    if (values !== 'any') return [...values, undefined]
    // Where the live nodes get a label from their cloud, a new node gets it too.
    return isWellKnown(key) && !isEmpty(index.holders(key)) ? 'any' : [undefined]
  },
})

/**
 * Whether each node has its own value of the label. Besides the hostname, that holds for the topology keys of some CSI
 * drivers. A pool's label can equal a node's name by chance, so the key must look like such a key too.
 */
function namesNodes(index: NodeIndex, key: string): boolean {
  if (key === HOSTNAME) return true
  if (!/[/.](node|nodename|nodeid|node-name|host|hostname)$/i.test(key)) return false
  return index.list(index.holders(key), 8).every(({ name, labels }) => [name, labels[HOSTNAME]].includes(labels[key]))
}

/** The live nodes whose copies, under new names, would pass the checks. */
function shapesOf(checks: readonly Check[], index: NodeIndex): NodeSet {
  const names = ({ matchExpressions = [], matchFields = [] }: NodeSelectorTerm, wanted: string): boolean =>
    [...matchFields, ...matchExpressions.filter(({ key }) => namesNodes(index, key))].some(
      ({ operator }) => operator === wanted,
    )
  if (checks.some(({ terms }) => terms?.length && terms.every((term) => names(term, 'In')))) return noNodes
  return narrowAll(
    checks.filter(({ terms }) => !terms?.some((term) => names(term, 'NotIn'))),
    index.all,
  )
}

/** The nodes that autoscalers can still add: copies of the matching nodes, as many as each node's group allows. */
export function copyCandidates(checks: readonly Check[], { cluster, budget }: EvaluationContext): NewNodes[] {
  const index = cluster.nodes
  const supply = supplyOf(cluster)
  const byGrowth = new Map<Growth, number[]>()
  for (const slot of slotsOf(shapesOf(checks, index))) {
    budget()
    const node = index.at(slot)
    const growth = node && supply.growthOf(node)
    if (growth?.headroom) byGrowth.getOrInsert(growth, []).push(slot)
  }
  const copiesOf = ({ headroom, groups }: Growth, slots: readonly number[], source: object): NewNodes => ({
    source,
    offers: (resource) => index.free.empty.of(resource).rangeOf(setOf(slots)).most,
    room: slots.reduce((most, slot) => Math.max(most, roomAt(checks, slot)), 0),
    nodes: headroom,
    most: Infinity,
    groups,
    domains(key) {
      const values = new Set(slots.map((slot) => index.labelAt(slot, key)))
      return !values.has(undefined) && namesNodes(index, key) ? 'each its own' : [...values]
    },
  })
  const copies = [...byGrowth].map(([growth, slots]) => copiesOf(growth, slots, growth))
  // Nodes that are not matched to a group may each claim the same headroom, which can be used only once.
  return nodesOf(copies) > supply.headroom
    ? [copiesOf({ headroom: supply.headroom }, [...byGrowth.values()].flat(), supply)]
    : copies
}

function domainsOfAny(all: readonly Domains[]): Domains {
  const listed = [...new Set(all.flatMap((each) => (typeof each === 'string' ? [] : each)))]
  if (listed.includes(undefined) || all.every((each) => typeof each !== 'string')) return listed
  return all.every((each) => each === 'each its own') ? 'each its own' : 'any'
}

/** A pool and the copies of its live nodes describe the same new nodes, so those must be counted once. */
export function joinedByGroup(ofPools: readonly NewNodes[], copies: readonly NewNodes[]): Candidate[] {
  const apart: Candidate[] = []
  const joined = new Map<readonly string[], { pools: Candidate[]; copies: Candidate[] }>()
  for (const each of ofPools) {
    if (!each.groups?.length) apart.push(each)
    else if (!joined.get(each.groups)?.pools.push(each)) joined.set(each.groups, { pools: [each], copies: [] })
  }
  const byGroup = new Map([...joined].flatMap(([groups, parts]) => groups.map((id) => [id, parts] as const)))
  for (const each of copies) {
    const [parts, ...others] = new Set(each.groups?.map((id) => byGroup.get(id)))
    if (parts && others.length === 0) parts.copies.push(each)
    else apart.push(each)
  }
  return apart.concat(
    [...joined.values()].map((parts) => {
      const all = parts.pools.concat(parts.copies)
      return {
        room: mostOf(all, 'room'),
        nodes: Math.max(mostOf(parts.pools, 'nodes'), nodesOf(parts.copies)),
        most: mostOf(all, 'most'),
        domains: (key) => domainsOfAny(all.map((each) => each.domains(key))),
      }
    }),
  )
}

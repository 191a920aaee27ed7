// An upper bound on how many replicas can be placed, in any order. Each limit holds by itself, so the lowest wins.
import type { NodeIndex } from '../cluster/node-index.js'
import { flatMap } from '../kube/flat-map.js'
import type { Check, ReplicaLimit } from '../scheduler/check.js'
import type { Candidate } from './candidates.js'

export interface Bound {
  count: number
  /** The check whose limit sets the count. Absent if the room on the nodes sets it. */
  by?: Check
  /** For a spread, the domain that can hold the fewest pods. Absent if there are fewer domains than `minDomains`. */
  smallest?: { domain: string; count: number }
}

const capacity = ({ room, nodes, most }: Candidate): number => Math.min(room * nodes, most)
const sum = (candidates: readonly Candidate[], amount: (candidate: Candidate) => number): number =>
  candidates.reduce((total, candidate) => total + amount(candidate), 0)

/** One replica for each domain. A node without the key is in no domain, and takes as many as it has room for. */
function exclusiveBound(candidates: readonly Candidate[], key: string): number {
  const values = new Set<string | undefined>()
  const unshared = sum(candidates, (candidate) => {
    const domains = candidate.domains(key)
    if (typeof domains === 'string') return Math.min(candidate.nodes, capacity(candidate))
    if (domains.includes(undefined)) return capacity(candidate)
    for (const value of domains) values.add(value)
    return 0
  })
  return values.size + unshared
}

function groupByDomain(
  candidates: readonly Candidate[],
  key: string,
): { listed: Map<string, Candidate[]>; anywhere: Candidate[]; unlisted: Candidate[] } {
  const listed = new Map<string, Candidate[]>()
  const anywhere: Candidate[] = []
  const unlisted: Candidate[] = []
  for (const candidate of candidates) {
    const domains = candidate.domains(key)
    if (domains === 'any') anywhere.push(candidate)
    if (typeof domains === 'string') unlisted.push(candidate)
    for (const value of typeof domains === 'string' ? [] : domains) {
      if (value !== undefined) listed.getOrInsert(value, []).push(candidate)
    }
  }
  return { listed, anywhere, unlisted }
}

/**
 * No domain can exceed the smallest one by more than maxSkew. With room for 16, 16 and 2 pods and maxSkew 1, that gives
 * 3 + 3 + 2. Only a domain that surely counts can be the smallest: assuming another could make the bound too low.
 */
function spreadBound(
  candidates: readonly Candidate[],
  limit: Extract<ReplicaLimit, { kind: 'spread' }>,
  exclusive: string[],
  index: NodeIndex,
): Omit<Bound, 'by'> {
  const { spread, counts, firm, possible } = limit
  const { topologyKey: key, maxSkew, minDomains = 1 } = spread
  const { listed, anywhere, unlisted } = groupByDomain(candidates, key)
  const roomIn = (domain: string): number => {
    const own = anywhere.concat(listed.get(domain) ?? [])
    return exclusive.reduce((least, other) => Math.min(least, exclusiveBound(own, other)), sum(own, capacity))
  }
  const rooms = new Map<string, number>()
  let smallest: Bound['smallest']
  for (const [domain, members] of index.values(key)) {
    if (!members.intersects(possible)) continue
    const room = roomIn(domain)
    rooms.set(domain, room)
    const count = room + (counts.get(domain) ?? 0)
    if (count < (smallest?.count ?? Infinity) && members.intersects(firm)) smallest = { domain, count }
  }
  for (const domain of listed.keys()) if (!rooms.has(domain)) rooms.set(domain, roomIn(domain))
  const tooFew = rooms.size + sum(unlisted, ({ nodes }) => nodes) < minDomains
  const ceiling = (tooFew ? 0 : (smallest?.count ?? Infinity)) + maxSkew
  let count = sum(unlisted, (candidate) => Math.min(capacity(candidate), candidate.nodes * ceiling))
  for (const [domain, room] of rooms) count += Math.max(0, Math.min(room, ceiling - (counts.get(domain) ?? 0)))
  return { count, smallest: tooFew ? undefined : smallest }
}

export function upperBound(candidates: readonly Candidate[], checks: readonly Check[], index: NodeIndex): Bound {
  const exclusive = flatMap(checks, ({ limit }) => (limit?.kind === 'exclusive' ? limit.key : []))
  let bound: Bound = { count: sum(candidates, capacity) }
  for (const by of checks) {
    const { limit } = by
    if (!limit) continue
    const own =
      limit.kind === 'spread'
        ? spreadBound(candidates, limit, exclusive, index)
        : { count: limit.kind === 'single' ? 1 : exclusiveBound(candidates, limit.key) }
    if (own.count < bound.count) bound = { ...own, by }
  }
  return bound
}

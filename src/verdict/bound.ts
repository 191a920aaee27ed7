// An upper bound on how many replicas can be placed, in any order. Each limit is sound by itself; the least one stands.
import type { NodeIndex } from '../cluster/node-index.js'
import type { Check, Share } from '../scheduler/check.js'
import type { Site } from './sites.js'

export interface Bound {
  count: number
  /** The check that sets it, unless plain room does. */
  by?: Check
  /** For a spread, the domain that holds the minimum down, or none if there are fewer domains than `minDomains`. */
  smallest?: { domain: string; count: number }
}

const capacity = ({ room, nodes, most }: Site): number => Math.min(room * nodes, most)
const sum = (sites: readonly Site[], amount: (site: Site) => number): number =>
  sites.reduce((total, site) => total + amount(site), 0)

/** One replica for each domain. A node without the key is in no domain, and takes as many as it has room for. */
function exclusiveBound(sites: readonly Site[], key: string): number {
  const values = new Set<string | undefined>()
  const unshared = sum(sites, (site) => {
    const domains = site.domains(key)
    if (typeof domains === 'string') return Math.min(site.nodes, capacity(site))
    if (domains.includes(undefined)) return capacity(site)
    for (const value of domains) values.add(value)
    return 0
  })
  return values.size + unshared
}

function groupByDomain(
  sites: readonly Site[],
  key: string,
): { listed: Map<string, Site[]>; anywhere: Site[]; unlisted: Site[] } {
  const listed = new Map<string, Site[]>()
  const [anywhere, unlisted]: [Site[], Site[]] = [[], []]
  for (const site of sites) {
    const domains = site.domains(key)
    if (domains === 'any') anywhere.push(site)
    if (typeof domains === 'string') unlisted.push(site)
    for (const value of typeof domains === 'string' ? [] : domains) {
      if (value !== undefined && !listed.get(value)?.push(site)) listed.set(value, [site])
    }
  }
  return { listed, anywhere, unlisted }
}

/**
 * No domain can pass the smallest one by more than maxSkew. With room for 16, 16 and 2 and maxSkew 1 that is 3 + 3 + 2.
 * A domain that may never come to be can only lower the minimum, so it is left out of that.
 */
function spreadBound(
  sites: readonly Site[],
  share: Extract<Share, { kind: 'spread' }>,
  exclusive: string[],
  index: NodeIndex,
): Omit<Bound, 'by'> {
  const {
    spread: { topologyKey: key, maxSkew, minDomains = 1 },
    counts,
    firm,
    possible,
  } = share
  const { listed, anywhere, unlisted } = groupByDomain(sites, key)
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
  let count = sum(unlisted, (site) => Math.min(capacity(site), site.nodes * ceiling))
  for (const [domain, room] of rooms) count += Math.max(0, Math.min(room, ceiling - (counts.get(domain) ?? 0)))
  return { count, smallest: tooFew ? undefined : smallest }
}

export function upperBound(sites: readonly Site[], checks: readonly Check[], index: NodeIndex): Bound {
  const exclusive = checks.flatMap(({ share }) => (share?.kind === 'exclusive' ? share.key : []))
  let bound: Bound = { count: sum(sites, capacity) }
  for (const by of checks) {
    const { share } = by
    if (!share) continue
    const own =
      share.kind === 'spread'
        ? spreadBound(sites, share, exclusive, index)
        : { count: share.kind === 'single' ? 1 : exclusiveBound(sites, share.key) }
    if (own.count < bound.count) bound = { ...own, by }
  }
  return bound
}

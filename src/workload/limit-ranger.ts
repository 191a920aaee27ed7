// The LimitRanger admission plugin, for items of type Container.
import { derived, type Cluster } from '../cluster/cluster.js'
import { nameOf, namespaceOf, type Container } from '../kube/objects.js'
import { formatUnits, toAmounts, toUnits, type Amounts } from '../kube/quantity.js'
import { ownRequests } from '../kube/requests.js'

export interface LimitRange {
  name: string
  requests: Amounts
  limits: Amounts
  min: Amounts
  max: Amounts
}

const byNamespace = derived(['LimitRange'], (cluster) => {
  const ranges = new Map<string, LimitRange[]>()
  for (const object of cluster.list('LimitRange')) {
    const items = (object.spec?.limits ?? [])
      .filter(({ type }) => type === 'Container')
      .map((item) => ({
        name: nameOf(object),
        requests: toAmounts({ ...item.min, ...item.max, ...item.default, ...item.defaultRequest }),
        limits: toAmounts({ ...item.max, ...item.default }),
        min: toAmounts(item.min),
        max: toAmounts(item.max),
      }))
    ranges.set(namespaceOf(object), [...(ranges.get(namespaceOf(object)) ?? []), ...items])
  }
  return ranges
})

export const limitRangesOf = (cluster: Cluster, namespace: string): readonly LimitRange[] =>
  byNamespace(cluster).get(namespace) ?? []

/** Among several LimitRanges, Kubernetes applies any one first. podfit takes the smallest default, to deny the least. */
function withDefaults(own: Amounts, ranges: readonly LimitRange[], field: 'requests' | 'limits'): Amounts {
  if (ranges.length === 0) return own
  const defaults: Amounts = new Map()
  for (const [name, amount] of ranges.flatMap((range) => [...range[field]])) {
    if (amount <= (defaults.get(name) ?? amount)) defaults.set(name, amount)
  }
  return new Map([...defaults, ...own])
}

export const limitedRequests = (container: Container, ranges: readonly LimitRange[]): Amounts =>
  withDefaults(ownRequests(container), ranges, 'requests')

export const limitedLimits = (container: Container, ranges: readonly LimitRange[]): Amounts =>
  withDefaults(toAmounts(container.resources?.limits), ranges, 'limits')

/** Why admission would refuse a pod with this container. */
export function limitRefusal(container: Container, ranges: readonly LimitRange[]): string | undefined {
  const ownLimits = toAmounts(container.resources?.limits)
  for (const [resource, request] of limitedRequests(container, ranges)) {
    const spell = (amount: bigint): string => formatUnits(resource, toUnits(resource, amount))
    const defaults = ranges.flatMap(({ limits }) => limits.get(resource) ?? []).sort((a, b) => Number(b - a))
    const limit = ownLimits.get(resource) ?? defaults[0]
    const asks = `container ${container.name ?? ''} requests ${spell(request)} of ${resource}`
    if (limit !== undefined && request > limit)
      return `${asks}, which a LimitRange default leaves above its limit of ${spell(limit)}`
    for (const { name, min, max } of ranges) {
      const least = min.get(resource) ?? 0n
      const most = max.get(resource)
      if (request < least) return `${asks}, and LimitRange ${name} needs at least ${spell(least)}`
      if (most !== undefined && (ownLimits.get(resource) ?? request) > most) {
        return `container ${container.name ?? ''} asks for more ${resource} than the ${spell(most)} that LimitRange ${name} allows`
      }
    }
  }
  return undefined
}

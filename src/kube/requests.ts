import type { Container, PodSpec, ResourceList } from './objects.js'
import { toAmounts, toMilli, toUnits, type Amounts } from './quantity.js'

/** What a pod takes of a node, in the scheduler's units. Zero amounts are left out. */
export type Requests = ReadonlyMap<string, number>

export const isSidecar = (container: Container): boolean => container.restartPolicy === 'Always'

export const isExtended = (resource: string): boolean =>
  resource.includes('/') && !resource.includes('kubernetes.io/') && !resource.startsWith('requests.')

/** A request for this prefix and the name of a DeviceClass asks for devices of that class. */
export const DEVICE_CLASS = 'deviceclass.resource.kubernetes.io/'

export const mayBeDevice = (resource: string): boolean => isExtended(resource) || resource.startsWith(DEVICE_CLASS)

export const isPodLevel = (resource: string): boolean =>
  resource === 'cpu' || resource === 'memory' || resource.startsWith('hugepages-')

function add(total: Amounts, more: Amounts): Amounts {
  for (const [name, amount] of more) total.set(name, (total.get(name) ?? 0n) + amount)
  return total
}

export function raise(peak: Amounts, other: Amounts): Amounts {
  for (const [name, amount] of other) if (amount > (peak.get(name) ?? -1n)) peak.set(name, amount)
  return peak
}

/**
 * The most that the containers need at one time. With sidecar S declared before init container I, and container C,
 * that is max(S + I, S + C). `requestsOf` must give a new map each time.
 */
export function aggregate(spec: PodSpec, requestsOf: (container: Container) => Amounts): Amounts {
  const total = spec.containers?.length ? spec.containers.map(requestsOf).reduce(add) : new Map<string, bigint>()
  if (!spec.initContainers) return total
  const sidecars: Amounts = new Map()
  const peak: Amounts = new Map()
  for (const container of spec.initContainers) {
    const own = requestsOf(container)
    // Of a resource that it does not name, an init container adds nothing to the sidecars, and they are in the total.
    if (isSidecar(container)) add(sidecars, own)
    else raise(peak, new Map([...own].map(([name, amount]) => [name, amount + (sidecars.get(name) ?? 0n)])))
  }
  return raise(add(total, sidecars), peak)
}

/** Pod-level requests replace the containers' aggregate, and the overhead is added. This modifies `containers`. */
export function podRequests(
  containers: Amounts,
  podLevel: Amounts | undefined,
  overhead: ResourceList | undefined,
): Requests {
  if (podLevel) for (const [name, amount] of podLevel) if (isPodLevel(name)) containers.set(name, amount)
  if (overhead) add(containers, toAmounts(overhead))
  const requests = new Map<string, number>()
  containers.forEach((amount, name) => {
    if (amount > 0n) requests.set(name, toUnits(name, amount))
  })
  return requests.set('pods', 1)
}

/** A missing request defaults to the limit. The API server does this to Pods, never to templates. */
export function ownRequests({ resources }: Container): Amounts {
  const requests = toAmounts(resources?.requests)
  const limits = resources?.limits
  for (const name in limits) if (!requests.has(name)) requests.set(name, toMilli(limits[name] ?? 0))
  return requests
}

/** The smaller amount of each resource. What only one of them has counts as none. */
export function smallerOf(first: Requests, second: Requests): Requests {
  const both = [...first].filter(([name]) => second.has(name))
  return new Map(both.map(([name, amount]) => [name, Math.min(amount, second.get(name) ?? 0)]))
}

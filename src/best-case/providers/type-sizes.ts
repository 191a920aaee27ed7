// The most that a node of a pool can offer, from the pool's instance types.
import { derived, type Cluster } from '../../cluster/cluster.js'
import { instanceTypeOf, type InstanceType } from '../../cluster/instance-types.js'
import type { NodeInfo } from '../../cluster/node-info.js'
import { INSTANCE_TYPE, possibleValues, type Pool } from '../../cluster/pool.js'
import { ANY_TYPE } from '../../config/schema.js'
import { label } from '../../kube/labels.js'
import { MultiMap } from '../../kube/multimap.js'
import { isExtended } from '../../kube/requests.js'
import type { PoolDescription } from './described-pool.js'
import { publicClouds } from './services.js'

/** Azure keeps a size's name in the case in which it was typed. */
export const isSameType = (a: string, b: string | undefined): boolean => a.toLowerCase() === b?.toLowerCase()

const accelerator = /nvidia|amd\.com|neuron|habana|gpu|tpu|fpga|xilinx/i
/** The cloud's own agents offer these on machines that have no device. */
const networkResource = /^(vpc\.amazonaws\.com\/|networking\.gke\.io)/

const largest = (amounts: readonly (number | undefined)[]): number | undefined =>
  amounts.reduce((most, each) => (each === undefined ? most : Math.max(each, most ?? 0)), undefined)

const liveTypes = derived(['Node'], ({ nodes }) => {
  const byType = new MultiMap<string, NodeInfo>()
  const all = nodes.list()
  for (const node of all)
    if (node.capacity) byType.set(label(node.labels, INSTANCE_TYPE)?.toLowerCase() ?? '', node, true)
  // A private cloud may give its own meaning to a name such as `c5.large`.
  const clouds = all.flatMap(({ cloud }) => cloud ?? [])
  return { byType, hasPublicNames: clouds.length === 0 || clouds.some((cloud) => publicClouds.includes(cloud)) }
})

export function sizeOfTypes(description: PoolDescription, cluster: Cluster): Pool['allocatable'] {
  const { instanceTypes = [], allocatable, members } = description
  const byName = (type: string): InstanceType | undefined =>
    liveTypes(cluster).hasPublicNames ? instanceTypeOf(type) : undefined
  const offeredBy = (nodes: readonly NodeInfo[], resource: string): number | undefined =>
    largest(nodes.map((node) => node.allocatable.get(resource)))
  // Pools reserve different amounts for the system, so only the capacity of another pool's node is a bound.
  const sizeOf = (type: string, resource: 'cpu' | 'memory'): number =>
    offeredBy(
      members.filter(({ labels }) => isSameType(type, label(labels, INSTANCE_TYPE))),
      resource,
    ) ??
    largest([...liveTypes(cluster).byType.get(type.toLowerCase())].map(({ capacity }) => capacity?.get(resource))) ??
    byName(type)?.[resource] ??
    Infinity
  // Software can offer a resource such as /dev/fuse on any machine. A live node shows that such software is installed.
  // Where no cluster was read, any such software may be.
  const isOnNoNode = (resource: string): boolean =>
    !cluster.isDeclaredOnly && cluster.nodes.free.empty.of(resource).extremes.most <= 0
  const needsDevice = (resource: string): boolean =>
    !networkResource.test(resource) && (accelerator.test(resource) || isOnNoNode(resource))

  return (resource, asked) => {
    const listed = allocatable.get(resource)
    if (listed !== undefined) return Math.max(listed, offeredBy(members, resource) ?? 0)
    const selected = possibleValues(asked(INSTANCE_TYPE))
    const types = instanceTypes.filter(
      (type) => type === ANY_TYPE || selected === 'any' || selected.some((each) => isSameType(type, each)),
    )
    if (types.length === 0) return Infinity
    if (resource === 'cpu' || resource === 'memory') return largest(types.map((type) => sizeOf(type, resource))) ?? 0
    const lacksIt = isExtended(resource) && needsDevice(resource) && types.every((type) => byName(type)?.lacksDevices)
    return lacksIt ? 0 : Infinity
  }
}

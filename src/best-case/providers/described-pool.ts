// A pool of which a cloud's own description is known. That description leaves out what the service and agents add.
import type { Cluster } from '../../cluster/cluster.js'
import type { NodeInfo } from '../../cluster/node-info.js'
import { size } from '../../cluster/node-set.js'
import { absent, among, INSTANCE_TYPE, isWellKnown, open, poolOfShape, ZONE, type Pool } from '../../cluster/pool.js'
import { ANY_TYPE } from '../../config/schema.js'
import { label } from '../../kube/labels.js'
import type { Labels, Requirement, Taint } from '../../kube/objects.js'
import { regionOf } from './confinement.js'
import { poolNameIn, serviceOf } from './services.js'
import { isSameType, sizeOfTypes } from './type-sizes.js'

export interface PoolDescription extends Pick<Pool, 'maxNodes' | 'groups'> {
  labels?: Labels
  taints?: readonly Taint[]
  allocatable: ReadonlyMap<string, number>
  /** Without these, `allocatable` lists every device. */
  instanceTypes?: readonly string[]
  zones?: readonly string[]
  /** Its live nodes. */
  members: readonly NodeInfo[]
}

const typeKeys = [INSTANCE_TYPE, 'beta.kubernetes.io/instance-type']
const agentLabel = /^(feature\.node\.kubernetes\.io|nvidia\.com|katacontainers\.io)\//

/** `podfit pools` writes these wherever they apply, so a pool that it described has none that is not listed. */
const spotLabels = [
  'kubernetes.azure.com/scalesetpriority',
  'cloud.google.com/gke-spot',
  'cloud.google.com/gke-preemptible',
]

/** Whether a new node may get this label with any value, although the description does not list it. */
function mayBeAdded(key: string, { instanceTypes = [], members, labels }: PoolDescription, cluster: Cluster): boolean {
  // Nodes of one type differ only in where they are, so the live ones show every other label.
  if (members.length > 0 && instanceTypes.length === 1 && instanceTypes[0] !== ANY_TYPE)
    return isWellKnown(key) && !(/\/(os|arch)$/.test(key) && members.every((each) => label(each.labels, key)))
  const hasTypes = instanceTypes.length > 0
  if (hasTypes && poolNameIn(labels) !== undefined && spotLabels.includes(key)) return false
  return isWellKnown(key) || serviceOf(cluster)?.addsLabel(key) === true || (hasTypes && agentLabel.test(key))
}

/** Azure numbers its zones, and a node's label has the region before the number. */
function zoneRequirements({ zones = [], labels }: PoolDescription, cluster: Cluster): Requirement[] {
  const isNumber = (zone: string): boolean => /^\d+$/.test(zone)
  if (zones.length === 0 || label(labels, ZONE) !== undefined) return []
  if (!zones.some(isNumber)) return among(ZONE, ...zones)
  const region = regionOf(cluster)
  return region ? among(ZONE, ...zones.map((zone) => (isNumber(zone) ? `${region}-${zone}` : zone))) : []
}

/** Without a node to show the region, an Azure zone's label is still known to end in one of the pool's numbers. */
const mayBeZoneOf = ({ zones = [] }: PoolDescription, zone: string): boolean =>
  zones.length === 0 || zones.some((own) => zone === own || zone.endsWith(`-${own}`))

export function describedPool(title: string, description: PoolDescription, cluster: Cluster): Pool {
  const { instanceTypes = [], members, groups } = description
  const shape = poolOfShape(title, description)
  const hasTypes = instanceTypes.length > 0
  const isAdded = (key: string): boolean => mayBeAdded(key, description, cluster)
  // A start-up script can add labels too. The pool's own nodes show them, and so may a label that every node shares.
  const seenValues = (key: string): string[] => {
    const values = cluster.nodes.values(key)
    if (members.length > 0) return members.flatMap(({ labels }) => label(labels, key) ?? [])
    return hasTypes && values.size === 1 && size(cluster.nodes.holders(key)) === cluster.nodes.size
      ? [...values.keys()]
      : []
  }
  const isOfPool = (type: string): boolean =>
    !hasTypes || instanceTypes.some((own) => own === ANY_TYPE || isSameType(own, type))
  return {
    ...shape,
    groups,
    declared: [...shape.declared, ...zoneRequirements(description, cluster)],
    otherwise: (key) => (isAdded(key) || seenValues(key).length > 0 ? open : absent(key)),
    allows(key, value) {
      if (label(description.labels, key) !== undefined) return true
      if (key === ZONE && !mayBeZoneOf(description, value)) return false
      return typeKeys.includes(key) ? isOfPool(value) : isAdded(key) || seenValues(key).includes(value)
    },
    allocatable: hasTypes ? sizeOfTypes(description, cluster) : shape.allocatable,
  }
}

import { label, noLabels } from '../kube/labels.js'
import { nameOf, type Labels, type NodeObject, type Taint } from '../kube/objects.js'
import { unitsOf } from '../kube/quantity.js'
import { blocks, leavingKeys } from '../kube/taints.js'
import { fields, pick, type Mask } from './mask.js'
import { INSTANCE_TYPE } from './pool.js'

/** `lasting` marks a taint that `whatif` added. It never counts as temporary, whatever its key is. */
export interface NodeTaint extends Taint {
  lasting?: boolean
}

export interface NodeInfo {
  name: string
  labels: Labels
  /** Only the NoSchedule and NoExecute taints, in the node's own order. */
  taints: readonly NodeTaint[]
  unschedulable: boolean
  leaving: boolean
  allocatable: ReadonlyMap<string, number>
  /** The cpu and memory of the whole machine, which another node of its type may offer more of. */
  capacity?: ReadonlyMap<string, number>
  /** The start of its providerID, such as `aws`. */
  cloud?: string
  /** `Kind/namespace/name` of the Cluster API or OpenShift object that made its machine. */
  machineOwner?: string
  declaredFeatures?: readonly string[]
  /** `whatif` added it. */
  added?: boolean
}

const OPENSHIFT_MACHINE = 'machine.openshift.io/machine'
const ownerKeys = ['owner-kind', 'cluster-namespace', 'owner-name'].map((name) => `cluster.x-k8s.io/${name}`)

function machineOwnerOf(annotations: Labels | undefined): string | undefined {
  if (!annotations) return undefined
  const machine = label(annotations, OPENSHIFT_MACHINE)
  // An OpenShift machine has the name of its MachineSet and a random suffix.
  if (machine) return `MachineSet/${machine.slice(0, machine.lastIndexOf('-'))}`
  const parts = ownerKeys.map((key) => label(annotations, key))
  return parts.every(Boolean) ? parts.join('/') : undefined
}

/** The rest of a providerID names an account and a machine, which placement does not need. */
const cloudOf = (providerID: unknown): string | undefined =>
  typeof providerID === 'string' ? /^([\w-]{1,63}):\/\//.exec(providerID)?.[1] : undefined

/** Only a node that shows its instance type can tell the size of other nodes. */
function capacityOf({ metadata, status }: NodeObject): NodeInfo['capacity'] {
  const { cpu, memory } = status?.capacity ?? {}
  const hasType = label(metadata?.labels, INSTANCE_TYPE) !== undefined
  return hasType && cpu !== undefined && memory !== undefined ? unitsOf({ cpu, memory }) : undefined
}

/** What a snapshot keeps of a node, which is what `nodeInfoOf` reads. */
export const nodeMask = {
  metadata: {
    ...fields('name labels deletionTimestamp'),
    annotations: fields([OPENSHIFT_MACHINE, ...ownerKeys].join(' ')),
  },
  spec: {
    unschedulable: true,
    taints: fields('key value effect'),
    providerID: (id: unknown) => cloudOf(id)?.concat('://'),
  },
  status: ({ allocatable, capacity, declaredFeatures }: NonNullable<NodeObject['status']>) => ({
    ...(declaredFeatures && { declaredFeatures }),
    allocatable: allocatable ?? capacity,
    ...(capacity && { capacity: pick(capacity, fields('cpu memory')) }),
  }),
} satisfies Mask

export function nodeInfoOf(node: NodeObject): NodeInfo {
  const taints = (node.spec?.taints ?? [])
    .filter(blocks)
    .map(({ key, value, effect }) => (value ? { key, value, effect } : { key, effect }))
  return {
    name: nameOf(node),
    labels: node.metadata?.labels ?? noLabels,
    taints,
    unschedulable: node.spec?.unschedulable ?? false,
    leaving: node.metadata?.deletionTimestamp !== undefined || taints.some(({ key }) => leavingKeys.has(key)),
    allocatable: unitsOf(node.status?.allocatable ?? node.status?.capacity),
    capacity: capacityOf(node),
    cloud: cloudOf((node.spec as { providerID?: unknown } | undefined)?.providerID),
    machineOwner: machineOwnerOf(node.metadata?.annotations),
    declaredFeatures: node.status?.declaredFeatures,
  }
}

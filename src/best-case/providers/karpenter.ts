import type { Cluster } from '../../cluster/cluster.js'
import type { NodePool } from '../../cluster/kinds/pools.js'
import { size, without } from '../../cluster/node-set.js'
import {
  absent,
  among,
  isWellKnown,
  largestMachine,
  open,
  type Pool,
  type RequirementsByKey,
} from '../../cluster/pool.js'
import { equals, HOSTNAME, requirementsOf } from '../../kube/labels.js'
import { groupOf, nameOf, type NodeSelectorTerm, type Requirement } from '../../kube/objects.js'
import { unitsOf } from '../../kube/quantity.js'
import { isExtended } from '../../kube/requests.js'
import { poolDoubt, type Doubt, type DoubtKind } from '../doubt.js'
import type { NodeProvider } from '../providers.js'
import { clouds, nodeClassKinds, subnetZones, type Cloud } from './karpenter-clouds.js'
import { NODEPOOL } from './services.js'

const aliases = new Map([
  ['beta.kubernetes.io/arch', 'kubernetes.io/arch'],
  ['beta.kubernetes.io/os', 'kubernetes.io/os'],
  ['beta.kubernetes.io/instance-type', 'node.kubernetes.io/instance-type'],
  ['failure-domain.beta.kubernetes.io/zone', 'topology.kubernetes.io/zone'],
  ['failure-domain.beta.kubernetes.io/region', 'topology.kubernetes.io/region'],
  ['topology.ebs.csi.aws.com/zone', 'topology.kubernetes.io/zone'],
])
const alias = (key: string): string => aliases.get(key) ?? key

const closedSets = new Map([
  ['kubernetes.io/arch', ['amd64', 'arm64']],
  ['kubernetes.io/os', ['linux', 'windows']],
  ['karpenter.sh/capacity-type', ['spot', 'on-demand', 'reserved']],
])

const refuses = ({ matchFields = [], matchExpressions = [] }: NodeSelectorTerm): boolean =>
  matchFields.length > 0 || matchExpressions.some(({ key }) => key === HOSTNAME)

/** Nearly every pool can launch a machine of this size. The API does not show which larger ones its cloud sells. */
const commonMachine = (resource: string): number => (resource === 'cpu' ? 64_000 : 256 * 2 ** 30)

/** Whether the requirements ask for machines with more cores than a common one has, which shows that they exist. */
const asksForLarge = (requirements: readonly Requirement[]): boolean =>
  requirements.some(
    ({ key, operator, values: [least] = [] }) =>
      /\/(instance|sku)-cpu$/.test(key) && operator.startsWith('Gt') && Number(least) * 1000 >= commonMachine('cpu'),
  )

function otherwise(cloud: Cloud | undefined, key: string): readonly Requirement[] {
  const values = closedSets.get(key)
  if (values) return among(key, ...values)
  return isWellKnown(key) || cloud?.wellKnown.test(key) ? open : absent(key)
}

/** What the pool's requirements say of a machine's cpu or memory. */
const statedSize = (cloud: Cloud | undefined, resource: string, asked: RequirementsByKey): number =>
  resource === 'cpu' ? 1000 * (cloud?.cores(asked) ?? Infinity) : 2 ** 20 * (cloud?.mebibytes(asked) ?? Infinity)

function nodesToCome(nodePool: NodePool, cluster: Cluster, limits: Map<string, number>): number {
  if (nodePool.metadata?.deletionTimestamp || limits.get('cpu') === 0 || limits.get('memory') === 0) return 0
  const { nodes } = cluster
  const staying = size(without(nodes.withValues(NODEPOOL, [nameOf(nodePool)]), nodes.leaving))
  // A static pool ignores Pending pods, and only fills up to its count. A dynamic one at its limit of nodes can still
  // replace them with other shapes.
  const replicas = nodePool.spec?.replicas
  return replicas === undefined ? (limits.get('nodes') ?? Infinity) : Math.max(0, replicas - staying)
}

/** What a NodePool surely can launch, and what it might. */
function karpenterPools(nodePool: NodePool, cluster: Cluster): { sure: Pool; perhaps: () => Pool } {
  const { metadata, spec: { nodeClassRef: nodeClass = {}, requirements = [], taints = [] } = {} } =
    nodePool.spec?.template ?? {}
  const group = nodeClass.group ?? groupOf(nodeClass.apiVersion)
  const cloud = clouds.get(group)
  const className = nodeClass.name ?? ''
  const limits = unitsOf(nodePool.spec?.limits)
  const overlaid = new Set(cluster.list('NodeOverlay').flatMap(({ spec }) => Object.keys(spec?.capacity ?? {})))
  const own = [equals(NODEPOOL, nameOf(nodePool)), equals(`${group}/${nodeClass.kind?.toLowerCase() ?? ''}`, className)]

  const allocatable =
    (unstated: (resource: string) => number, anyDevice: boolean): Pool['allocatable'] =>
    (resource, asked) => {
      if (resource === 'cpu' || resource === 'memory') {
        const stated = statedSize(cloud, resource, asked)
        return stated === Infinity ? unstated(resource) : Math.min(stated, largestMachine(resource))
      }
      if (!isExtended(resource) && !resource.startsWith('hugepages-')) return Infinity
      return anyDevice || overlaid.has(resource) || cloud?.offers(resource, asked) ? Infinity : 0
    }
  const declared = [...requirementsOf(metadata?.labels), ...requirements, ...own].map((each) => ({
    ...each,
    key: alias(each.key),
  }))
  const classKind = nodeClassKinds.get(group)
  const sure: Pool = {
    title: `NodePool ${nameOf(nodePool)}`,
    declared: [...declared, ...subnetZones(classKind, className, cluster)],
    otherwise: (key) => otherwise(cloud, key),
    taints,
    allocatable: allocatable(asksForLarge(requirements) ? largestMachine : commonMachine, false),
    maxNodes: nodesToCome(nodePool, cluster, limits),
    limits,
    alias,
    refuses: nodePool.spec?.replicas === undefined ? refuses : undefined,
    notReady: nodePool.status?.conditions?.some(({ status }) => status !== 'True'),
  }
  // An unfamiliar cloud has well-known labels of its own, each under some domain.
  const unfamiliar = (key: string): readonly Requirement[] => (key.includes('/') ? open : absent(key))
  const perhaps = {
    ...sure,
    otherwise: cloud ? sure.otherwise : unfamiliar,
    allocatable: allocatable(largestMachine, !cloud),
  }
  // If podfit's copy of the node class may be out of date, the class may have gained a zone.
  const isClassUnsure = (): boolean => classKind !== undefined && cluster.incompleteKinds.has(classKind)
  return { sure: { ...sure, perhaps }, perhaps: () => (isClassUnsure() ? { ...perhaps, declared } : perhaps) }
}

const instanceTypes: DoubtKind = {
  source: 'catalogue',
  code: 'unseen-nodes',
  words: (name) => [`${name} may launch such a node, but the API does not list the instance types that it can use`],
}

const noNodePools: DoubtKind = {
  source: 'no-nodepools',
  code: 'unseen-nodes',
  standing: true,
  words: () => [
    `some nodes have the label ${NODEPOOL}, but no NodePool is known`,
    'use podfit snapshot, or add the output of kubectl get nodepools -o yaml as another --cluster file',
  ],
}

/** Karpenter, which EKS Auto Mode and AKS node auto-provisioning are built on. */
export const karpenter: NodeProvider = {
  kinds: ['NodePool', 'NodeOverlay'],
  isPresent: (cluster) =>
    cluster.serves('NodePool') ||
    cluster.nodes.values(NODEPOOL).size > 0 ||
    (['NodePool', ...nodeClassKinds.values()] as const).some((kind) => cluster.list(kind).length > 0),
  supply(cluster) {
    const nodePools = cluster.list('NodePool')
    const pools = nodePools.map((each) => karpenterPools(each, cluster)).filter(({ sure }) => sure.maxNodes > 0)
    const doubts = pools.map(({ sure, perhaps }): Doubt => ({
      kind: instanceTypes,
      name: sure.title,
      pools: () => [perhaps()],
    }))
    const hasUnknownPool = [...cluster.nodes.values(NODEPOOL).keys()].some((name) => !cluster.get('NodePool', name))
    if (hasUnknownPool && nodePools.every((each) => cluster.newNodePools.has(nameOf(each))))
      doubts.push(poolDoubt(noNodePools, 'karpenter'))
    const startupTaints = nodePools.flatMap(({ spec }) => spec?.template?.spec?.startupTaints ?? [])
    return { pools: pools.map(({ sure }) => sure), doubts, startupTaints, poolKind: 'NodePool' }
  },
}

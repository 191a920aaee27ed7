// Resources and labels that an agent on the node adds after the node has joined.
import type { Cluster } from '../../cluster/cluster.js'
import { filter, isEmpty, noNodes, or, type NodeSet } from '../../cluster/node-set.js'
import { label } from '../../kube/labels.js'
import { nameOf, namespaceOf } from '../../kube/objects.js'
import { DEVICE_CLASS, isExtended, mayBeDevice } from '../../kube/requests.js'
import type { EvaluationContext } from '../../scheduler/view.js'
import { statedRequirements, type Pod } from '../../workload/pod.js'
import type { Doubt, DoubtKind } from '../doubt.js'
import { supplyOf } from '../providers.js'

const capability = (source: string, words: DoubtKind['words']): DoubtKind => ({
  source,
  code: 'unseen-capability',
  namedByManifest: true,
  words,
})
const device = capability('device', (name) => [`a device plugin or DeviceClass may be about to supply ${name}`])
const labeller = capability('labeller', (name) => [`a labelling agent may be about to add ${name}`])

/** Label prefixes, and the names of the DaemonSets that set them. */
const labellers = [
  [/^feature\.node\.kubernetes\.io\//, /node-feature-discovery|(^|-)nfd(-|$)/],
  [/^nvidia\.com\//, /gpu-feature-discovery|gpu-operator/],
  [/^(resource\.)?nvidia\.com\//, /nvidia-dra-driver|dra-driver-nvidia/],
  [/^katacontainers\.io\//, /kata-deploy/],
] as const

/** `nvidia` for nvidia.com/gpu, `neuron` for aws.amazon.com/neuron. */
const vendorWords = (resource: string): string[] =>
  resource.split(/[./]/).filter((word) => !/^(com|io|ai|org|gpu|k8s|kubernetes)$/.test(word))

/**
 * The nodes on which the scheduler leaves the resource to a DeviceClass: those that have none of it allocatable. A class
 * that the resource names need not exist yet, just like any other class.
 */
export function nodesThroughDra(resource: string, cluster: Cluster): NodeSet {
  const { nodes, features } = cluster
  const isMapped =
    resource.startsWith(DEVICE_CLASS) ||
    cluster.list('DeviceClass').some(({ spec }) => spec?.extendedResourceName === resource)
  if (!features.extendedResourcesThroughDra || !isMapped) return noNodes
  const lacking = filter(nodes.all, (slot) => !nodes.at(slot)?.allocatable.get(resource))
  // A new node may lack it even if no live node does, and a pool gets the benefit of a doubt only beside some live node.
  const { pools, doubts } = supplyOf(cluster)
  return isEmpty(lacking) && pools.length + doubts.length > 0 ? nodes.all : lacking
}

function nodesThroughPlugin(resource: string, cluster: Cluster, agents: () => string[]): NodeSet {
  const { nodes } = cluster
  const { empty } = nodes.free
  const known = [...empty.resources].includes(resource)
  // A plugin that has registered and not yet counted its devices lists the resource as 0.
  const atZero = known ? filter(nodes.all, (slot) => nodes.at(slot)?.allocatable.get(resource) === 0) : noNodes
  if (empty.of(resource).extremes.most > 0 || !isEmpty(atZero)) return atZero
  const words = vendorWords(resource)
  // Once a vendor's plugin has registered resources in this domain, only sharing or partitioning a GPU adds names.
  const domain = resource.slice(0, resource.indexOf('/') + 1)
  const hasRegistered = [...empty.resources].some((name) => name.startsWith(domain) && empty.of(name).extremes.most > 0)
  const vendorMayAdd = !hasRegistered || /\/(gpu|mig-.*|.*\.shared)$/.test(resource)
  const supplies = (name: string): boolean =>
    /device-plugin|device-manager|gpu-operator/.test(name) &&
    ((vendorMayAdd && words.some((word) => name.includes(word))) || !/nvidia|amd|intel|neuron|efa/.test(name))
  return agents().some(supplies) ? nodes.all : noNodes
}

function withoutKeys(pod: Pod, keys: readonly string[]): Pod {
  // An emptied term would match nothing, so a requirement that always holds takes the place of each.
  const relax = (key: string): { key: string; operator: string } => ({ key, operator: 'DoesNotExist' })
  return {
    ...pod,
    nodeSelector: Object.fromEntries(Object.entries(pod.nodeSelector).filter(([key]) => !keys.includes(key))),
    nodeAffinity: pod.nodeAffinity?.map((term) => ({
      ...term,
      matchExpressions: term.matchExpressions?.map((each) => (keys.includes(each.key) ? relax(each.key) : each)),
    })),
  }
}

/** Each of these agents needs a hostPath volume. Where Pod Security forbids one, a DaemonSet only has the name. */
const mayUseHost = (namespace: string, cluster: Cluster): boolean =>
  !/^(baseline|restricted)$/.test(label(cluster.namespaceLabels(namespace), 'pod-security.kubernetes.io/enforce') ?? '')

export function capabilityDoubts(pod: Pod, { cluster, release }: EvaluationContext): Doubt[] {
  const agents = (): string[] => [
    ...cluster
      .list('DaemonSet')
      .filter((each) => mayUseHost(namespaceOf(each), cluster))
      .map(nameOf),
    ...(release?.workloads() ?? []).filter(({ definition }) => definition.onePodPerNode).map(({ name }) => name),
  ]
  const doubts: Doubt[] = []
  for (const name of pod.requests.keys()) {
    if (!mayBeDevice(name)) continue
    const ofPlugin = isExtended(name) ? nodesThroughPlugin(name, cluster, agents) : noNodes
    const nodes = or(nodesThroughDra(name, cluster), ofPlugin)
    if (!isEmpty(nodes))
      doubts.push({ kind: device, name, supplies: (resource) => (resource === name ? nodes : noNodes) })
  }
  const coming = statedRequirements(pod)
    .map(({ key }) => key)
    .filter((key) =>
      labellers.some(
        ([prefix, agent]) =>
          prefix.test(key) && cluster.nodes.values(key).size === 0 && agents().some((name) => agent.test(name)),
      ),
    )
  if (coming[0]) doubts.push({ kind: labeller, name: coming[0], rewrite: (each) => withoutKeys(each, coming) })
  return doubts
}

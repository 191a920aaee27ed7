// The managed services whose limits podfit knows, and how a cluster shows which of them it runs on.
import { derived, type Cluster } from '../../cluster/cluster.js'
import { FARGATE_WEBHOOK } from '../../kube/kinds/pools.js'
import { label } from '../../kube/labels.js'
import { nameOf, type Labels } from '../../kube/objects.js'

export const EKS_POOL = 'eks.amazonaws.com/nodegroup'
export const EKSCTL_POOL = 'alpha.eksctl.io/nodegroup-name'
export const AKS_POOL = 'kubernetes.azure.com/agentpool'
export const GKE_POOL = 'cloud.google.com/gke-nodepool'
export const NODEPOOL = 'karpenter.sh/nodepool'

/** The labels in which a service names a node's pool. */
export const poolLabels = [EKS_POOL, EKSCTL_POOL, AKS_POOL, GKE_POOL]

export const poolNameIn = (labels: Labels | undefined): string | undefined =>
  poolLabels.map((key) => label(labels, key)).find((name) => name !== undefined)

/** The clouds whose regions and instance types have the names that podfit expects, as a providerID spells them. */
export const publicClouds = ['aws', 'azure', 'gce']

export interface Service {
  name: 'EKS' | 'AKS' | 'GKE' | 'OpenShift'
  isPresent: (cluster: Cluster) => boolean
  /** Whether the service may add this label to a node by itself. */
  addsLabel: (key: string) => boolean
  /** The command that prints its pools for `podfit pools`. */
  describe?: string
}

/** The label keys of the declared pools, where those stand for the cluster. */
export const declaredKeys = ({ isDeclaredOnly, config }: Cluster): string[] =>
  isDeclaredOnly ? (config.nodePools ?? []).flatMap(({ labels = {} }) => Object.keys(labels)) : []

const hasLabel = (cluster: Cluster, pattern: RegExp): boolean =>
  [...cluster.nodes.labelKeys(), ...declaredKeys(cluster)].some((key) => pattern.test(key))

export const isGkeSystemLabel = (key: string): boolean =>
  /(^|\.)(cloud\.google\.com|kubernetes\.io|gke\.io|k8s\.io|gke\.networks\.io)\//.test(key) &&
  key !== GKE_POOL &&
  !key.startsWith('node-role.')

export const gkeService = {
  name: 'GKE',
  // An Autopilot cluster may have no node at all, and still has GKE's webhooks.
  isPresent: (cluster) =>
    cluster.nodes.values(GKE_POOL).size > 0 ||
    declaredKeys(cluster).includes(GKE_POOL) ||
    (cluster.isDeclaredOnly && cluster.config.autoProvisioning === true) ||
    cluster
      .list('MutatingWebhookConfiguration')
      .some((each) => nameOf(each).endsWith('.common-webhooks.networking.gke.io')),
  addsLabel: isGkeSystemLabel,
  describe: 'gcloud container clusters describe CLUSTER --location LOCATION',
} satisfies Service

export const eksService = {
  name: 'EKS',
  isPresent: (cluster) =>
    hasLabel(cluster, /^(eks\.amazonaws\.com|alpha\.eksctl\.io)\//) ||
    cluster.get('MutatingWebhookConfiguration', FARGATE_WEBHOOK) !== undefined,
  addsLabel: (key) =>
    /^((eks|vpc)\.amazonaws\.com|alpha\.eksctl\.io|k8s\.io|[\w.-]+\.k8s\.aws)\/|^node-lifecycle$/.test(key) &&
    !key.startsWith('karpenter.'),
  describe: 'aws autoscaling describe-auto-scaling-groups --filters Name=tag-key,Values=kubernetes.io/cluster/CLUSTER',
} satisfies Service

export const aksService = {
  name: 'AKS',
  isPresent: (cluster) => hasLabel(cluster, /^kubernetes\.azure\.com\/(cluster|agentpool)$/),
  addsLabel: (key) =>
    /^kubernetes\.azure\.com\/|^(storageprofile|storagetier|accelerator|kubernetes\.io\/role|node-role\.kubernetes\.io\/agent)$/.test(
      key,
    ),
  describe: 'az aks nodepool list --resource-group GROUP --cluster-name CLUSTER',
} satisfies Service

export const openShiftService = {
  name: 'OpenShift',
  isPresent: (cluster) =>
    hasLabel(cluster, /^node\.openshift\.io\/os_id$/) || cluster.list('OpenShiftMachineSet').length > 0,
  addsLabel: (key) => /^(node|machine)\.openshift\.io\/|^node-role\.kubernetes\.io\/worker$/.test(key),
} satisfies Service

const services: Service[] = [gkeService, eksService, aksService, openShiftService]

export const serviceOf = derived(['Node', 'MutatingWebhookConfiguration', 'OpenShiftMachineSet'], (cluster) =>
  services.find((each) => each.isPresent(cluster)),
)

/** The help for a doubt that the output of this command settles. */
export const settleWith = (command: string): string =>
  `add the output of this command to the configuration: ${command} | podfit pools -`

// The one list of what placement needs of each kind. It is an allow-list, so a snapshot holds nothing else.
import type { Kind } from '../kube/kinds.js'
import { isRecord, type Condition, type KubeObject, type Labels } from '../kube/objects.js'
import { canonicalStatus } from './autoscaler-status.js'

/** `true` keeps a value whole. A map applies to an object, or to each object of a list. */
type Mask = true | ((value: never) => unknown) | { [field: string]: Mask }

const isBlank = (value: unknown): boolean =>
  value === undefined || (typeof value === 'object' && Object.keys(value ?? {}).length === 0)

function pick(value: unknown, mask: Mask): unknown {
  if (mask === true || value === undefined || value === null) return value ?? undefined
  if (typeof mask === 'function') return mask(value as never)
  if (Array.isArray(value)) return value.map((item) => pick(item, mask))
  if (!isRecord(value)) return value
  const picked: Record<string, unknown> = {}
  for (const field in mask) {
    const kept = pick(value[field], mask[field] ?? true)
    // An empty selector means something, so what is kept whole is kept even when empty.
    if (mask[field] === true ? kept !== undefined : !isBlank(kept)) picked[field] = kept
  }
  return picked
}

const fields = (names: string): Record<string, Mask> => Object.fromEntries(names.split(' ').map((name) => [name, true]))

const placementAnnotation = new RegExp(
  `^(${[
    'podfit.dev/ignore',
    'meta.helm.sh/release-name',
    'argocd.argoproj.io/tracking-id',
    'kubernetes.io/config.mirror',
    'pv.kubernetes.io/bind-completed',
    'volume.kubernetes.io/selected-node',
    'volume.beta.kubernetes.io/storage-class',
    'storageclass.(beta.)?kubernetes.io/is-default-class',
    'scheduler.alpha.kubernetes.io/(defaultTolerations|node-selector)',
    'openshift.io/node-selector',
    'cluster.x-k8s.io/cluster-api-autoscaler-node-group-(min|max)-size',
    'capacity.cluster-autoscaler.kubernetes.io/[\\w-]+',
  ]
    .join('|')
    .replaceAll('.', '\\.')})$`,
)

const annotations = (all: Labels): Labels =>
  Object.fromEntries(Object.entries(all).filter(([key]) => placementAnnotation.test(key)))

const conditions =
  (...types: string[]): Mask =>
  (all: Condition[]) =>
    pick(
      all.filter(({ type }) => types.includes(type)),
      fields('type status reason'),
    )

const named = fields('name namespace')
const metadata = {
  ...named,
  ...fields('labels deletionTimestamp'),
  annotations,
  ownerReferences: fields('apiVersion kind name controller'),
}
const claimSpec = fields(
  'accessModes resources selector storageClassName volumeAttributesClassName volumeMode volumeName',
)
const claimTemplate = { metadata: { name: true, annotations }, spec: claimSpec } satisfies Mask
const container = {
  ...fields('name restartPolicy'),
  resources: fields('requests limits'),
  ports: fields('containerPort hostPort hostIP protocol'),
}
const containerStatus = { name: true, allocatedResources: true, resources: true } satisfies Mask
const volume = {
  name: true,
  persistentVolumeClaim: fields('claimName'),
  ephemeral: { volumeClaimTemplate: claimTemplate },
  awsElasticBlockStore: fields('volumeID'),
  gcePersistentDisk: fields('pdName readOnly'),
  iscsi: fields('iqn readOnly'),
  rbd: fields('pool image readOnly'),
} satisfies Mask
const podSpec = {
  ...fields('nodeName nodeSelector affinity tolerations topologySpreadConstraints hostNetwork os resources overhead'),
  ...fields(
    'priority priorityClassName preemptionPolicy runtimeClassName schedulerName schedulingGates schedulingGroup workloadRef',
  ),
  resourceClaims: fields('name'),
  containers: container,
  initContainers: container,
  volumes: (all: unknown[]) =>
    all.map((each) => pick(each, volume) as object).filter((each) => Object.keys(each).length > 1),
} satisfies Mask
const template = { metadata: { labels: true, annotations }, spec: podSpec } satisfies Mask
const jobSpec = { ...fields('parallelism completions completionMode suspend manualSelector managedBy'), template }
const replicated = { metadata, spec: { replicas: true, template } } satisfies Mask
const rule = fields('operations apiGroups resources scope')
const match = { ...fields('namespaceSelector objectSelector'), resourceRules: rule }
const machines = {
  metadata,
  spec: { replicas: true, template: { metadata: fields('labels'), spec: fields('taints') } },
} satisfies Mask

const masks: Record<Kind, Record<string, Mask>> = {
  Node: {
    metadata: fields('name labels deletionTimestamp'),
    spec: { unschedulable: true, taints: fields('key value effect') },
    status: (status: { allocatable?: object; capacity?: object }) => ({
      allocatable: status.allocatable ?? status.capacity,
    }),
  },
  Namespace: { metadata },
  LimitRange: { spec: { limits: fields('type default defaultRequest min max') } },
  RuntimeClass: fields('overhead scheduling'),
  PriorityClass: fields('value globalDefault preemptionPolicy'),
  StorageClass: {
    metadata: { ...fields('name creationTimestamp'), annotations },
    ...fields('provisioner volumeBindingMode allowedTopologies'),
  },
  PersistentVolume: {
    metadata,
    spec: {
      ...claimSpec,
      ...fields('capacity nodeAffinity'),
      claimRef: { ...named, uid: true },
      csi: fields('driver'),
    },
    status: fields('phase'),
  },
  PersistentVolumeClaim: {
    metadata: { ...named, ...fields('uid deletionTimestamp'), annotations },
    spec: claimSpec,
    status: fields('phase'),
  },
  CSIDriver: { spec: fields('storageCapacity') },
  CSINode: { spec: { drivers: fields('name allocatable') } },
  CSIStorageCapacity: fields('storageClassName nodeTopology capacity maximumVolumeSize'),
  VolumeAttachment: { spec: { ...fields('attacher nodeName'), source: fields('persistentVolumeName') } },
  DeviceClass: { spec: fields('extendedResourceName') },
  MutatingWebhookConfiguration: { webhooks: { name: true, ...match, rules: rule } },
  MutatingAdmissionPolicy: { spec: { matchConstraints: match } },
  MutatingAdmissionPolicyBinding: { spec: { policyName: true, matchResources: match } },
  ConfigMap: { data: { status: canonicalStatus } },
  NodePool: {
    metadata: fields('name deletionTimestamp'),
    spec: {
      ...fields('replicas limits'),
      template: { metadata: fields('labels'), spec: fields('nodeClassRef requirements taints startupTaints') },
    },
    status: { conditions: conditions('Ready') },
  },
  NodeOverlay: { spec: fields('capacity') },
  ComputeClass: {
    spec: {
      ...fields('autopilot nodePoolAutoCreation'),
      nodePoolConfig: fields('nodeLabels taints'),
      priorities: fields('nodeLabels'),
    },
  },
  MachineDeployment: machines,
  MachineSet: machines,
  MachinePool: machines,
  DaemonSet: { metadata, spec: { updateStrategy: true, template } },
  Deployment: { metadata, spec: { ...fields('replicas paused strategy'), template } },
  StatefulSet: {
    metadata,
    spec: { ...fields('replicas ordinals podManagementPolicy'), template, volumeClaimTemplates: claimTemplate },
  },
  ReplicaSet: replicated,
  ReplicationController: replicated,
  CronJob: { metadata, spec: { suspend: true, jobTemplate: { metadata: fields('labels'), spec: jobSpec } } },
  Job: { metadata, spec: jobSpec, status: { succeeded: true, conditions: conditions('Complete', 'Failed') } },
  Pod: {
    metadata,
    spec: podSpec,
    status: {
      ...fields('phase nominatedNodeName'),
      conditions: conditions('PodResizePending'),
      containerStatuses: containerStatus,
      initContainerStatuses: containerStatus,
    },
  },
}

export const trim = (kind: Kind, object: KubeObject): KubeObject => ({
  apiVersion: object.apiVersion,
  kind,
  metadata: pick(object.metadata, named) as KubeObject['metadata'],
  ...(pick(object, masks[kind]) as object),
})

// The one list of what placement needs of each kind. It is an allow-list, so a snapshot holds nothing else.
import { mountsWithOptions } from '../kube/declared-features.js'
import { diskWithoutId } from '../kube/disks.js'
import { inTreeDisks } from '../kube/in-tree-disks.js'
import { resourceOf, type Kind } from '../kube/kinds.js'
import type { Condition, KubeObject, Volume } from '../kube/objects.js'
import { eventMask, failuresMask } from './failures.js'
import { deviceMasks } from './kinds/devices.js'
import { mutatorMasks } from './kinds/mutators.js'
import { poolMasks } from './kinds/pools.js'
import { conditionsMask, fields, metadataMask, nameFields, pick, placementAnnotations, type Mask } from './mask.js'
import { nodeMask } from './node-info.js'

const claimSpec = fields(
  'accessModes resources selector storageClassName volumeAttributesClassName volumeMode volumeName',
)
export const claimTemplateMask = {
  metadata: { name: true, annotations: placementAnnotations },
  spec: claimSpec,
} satisfies Mask
const container = {
  ...fields('name restartPolicy'),
  resources: fields('requests limits'),
  ports: fields('containerPort hostPort hostIP protocol'),
  restartPolicyRules: fields('action'),
  volumeMounts: (all: unknown) => pick(mountsWithOptions(all), fields('bindMountOptions')),
}
const containerStatus = { name: true, allocatedResources: true, resources: true } satisfies Mask
const volume = {
  name: true,
  persistentVolumeClaim: fields('claimName'),
  ephemeral: { volumeClaimTemplate: claimTemplateMask },
} satisfies Mask
export const podSpecMask = {
  ...fields('nodeName nodeSelector affinity tolerations topologySpreadConstraints hostNetwork os resources overhead'),
  ...fields(
    'priority priorityClassName preemptionPolicy runtimeClassName schedulerName schedulingGates schedulingGroup workloadRef',
  ),
  activeDeadlineSeconds: true,
  hostUsers: true,
  resourceClaims: fields('name resourceClaimName resourceClaimTemplateName'),
  containers: container,
  initContainers: container,
  volumes: (all: Volume[]) =>
    all
      .map((each) => ({ ...(pick(each, volume) as object), ...diskWithoutId(each) }))
      .filter((each) => Object.keys(each).length > 1),
} satisfies Mask
export const templateMask = {
  metadata: { labels: true, annotations: placementAnnotations },
  spec: podSpecMask,
} satisfies Mask
const jobSpec = {
  ...fields('parallelism completions completionMode suspend manualSelector managedBy scheduling'),
  template: templateMask,
}
/** These show whether the last rollout is complete. */
const rolling = {
  metadata: { ...metadataMask, generation: true },
  status: {
    ...fields('observedGeneration replicas updatedReplicas availableReplicas'),
    ...fields('desiredNumberScheduled currentNumberScheduled updatedNumberScheduled numberAvailable'),
    conditions: failuresMask(),
  },
} satisfies Mask
const replicated = {
  metadata: { ...metadataMask, generation: true },
  spec: { replicas: true, template: templateMask },
  status: { ...fields('observedGeneration replicas'), conditions: failuresMask() },
} satisfies Mask

const masks: Record<Kind, Mask> = {
  Node: nodeMask,
  Namespace: { metadata: metadataMask },
  LimitRange: { spec: { limits: fields('type default defaultRequest min max') } },
  ResourceQuota: { spec: fields('hard scopes scopeSelector'), status: fields('used') },
  Event: eventMask,
  RuntimeClass: fields('overhead scheduling'),
  PriorityClass: fields('value globalDefault preemptionPolicy'),
  StorageClass: {
    metadata: { ...fields('name creationTimestamp'), annotations: placementAnnotations },
    ...fields('provisioner volumeBindingMode allowedTopologies'),
  },
  PersistentVolume: {
    metadata: metadataMask,
    spec: {
      ...claimSpec,
      ...fields('capacity nodeAffinity'),
      claimRef: { ...nameFields, uid: true },
      csi: fields('driver'),
      // Only the type of a disk is kept, without its id or address.
      ...Object.fromEntries([...inTreeDisks.keys()].map((source) => [source, () => true])),
    },
    status: fields('phase'),
  },
  PersistentVolumeClaim: {
    metadata: {
      ...nameFields,
      ...fields('uid creationTimestamp deletionTimestamp'),
      annotations: placementAnnotations,
    },
    spec: claimSpec,
    status: fields('phase'),
  },
  CSIDriver: { spec: fields('storageCapacity attachRequired preventPodSchedulingIfMissing') },
  CSINode: { spec: { drivers: fields('name allocatable') } },
  CSIStorageCapacity: fields('storageClassName nodeTopology capacity maximumVolumeSize'),
  VolumeAttachment: { spec: { ...fields('attacher nodeName'), source: fields('persistentVolumeName') } },
  DeviceClass: { spec: fields('extendedResourceName') },
  ...deviceMasks,
  ...mutatorMasks,
  ...poolMasks,
  PodDisruptionBudget: {
    spec: fields('selector minAvailable maxUnavailable unhealthyPodEvictionPolicy'),
    status: { expectedPods: true, conditions: conditionsMask('DisruptionAllowed') },
  },
  DaemonSet: { ...rolling, spec: { updateStrategy: true, template: templateMask } },
  Deployment: { ...rolling, spec: { ...fields('replicas paused strategy'), template: templateMask } },
  StatefulSet: {
    ...rolling,
    spec: {
      ...fields('replicas ordinals podManagementPolicy updateStrategy'),
      template: templateMask,
      volumeClaimTemplates: claimTemplateMask,
    },
  },
  ControllerRevision: { data: { spec: { template: templateMask } } },
  ReplicaSet: replicated,
  ReplicationController: replicated,
  CronJob: {
    metadata: metadataMask,
    spec: { suspend: true, jobTemplate: { metadata: fields('labels'), spec: jobSpec } },
    status: fields('lastScheduleTime'),
  },
  Job: {
    metadata: metadataMask,
    spec: jobSpec,
    status: { ...fields('active succeeded failed startTime'), conditions: conditionsMask('Complete', 'Failed') },
  },
  Pod: {
    metadata: metadataMask,
    spec: podSpecMask,
    status: {
      ...fields('phase nominatedNodeName'),
      // Nearly every pod is ready, so only the opposite is written down.
      conditions: (all: Condition[]) =>
        pick(
          all.filter(({ type, status }) => type !== 'Ready' || status !== 'True'),
          failuresMask('PodResizePending', 'Ready'),
        ),
      allocatedResources: true,
      resources: fields('requests'),
      containerStatuses: containerStatus,
      initContainerStatuses: containerStatus,
    },
  },
}

export const trim = (kind: Kind, object: KubeObject): KubeObject => ({
  apiVersion: object.apiVersion,
  kind: resourceOf(kind).kind ?? kind,
  metadata: pick(object.metadata, nameFields) as KubeObject['metadata'],
  ...(pick(object, masks[kind]) as object),
})

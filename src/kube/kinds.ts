import { groupOf, type KubeObject } from './objects.js'

export interface Resource {
  group: string
  /** Absent for kinds that a cluster may not serve: discovery tells. */
  version?: string
  plural: string
  namespaced?: boolean
  fieldSelector?: string
}

const storage = { group: 'storage.k8s.io', version: 'v1' }
const apps = { group: 'apps', version: 'v1', namespaced: true }
const batch = { group: 'batch', version: 'v1', namespaced: true }
const core = { group: '', version: 'v1' }
const clusterApi = { group: 'cluster.x-k8s.io', namespaced: true }
const admission = { group: 'admissionregistration.k8s.io' }

export const AUTOSCALER_STATUS = 'cluster-autoscaler-status'

/** Every kind that podfit reads, in the order of a snapshot. */
export const resources = {
  Node: { ...core, plural: 'nodes' },
  Namespace: { ...core, plural: 'namespaces' },
  LimitRange: { ...core, plural: 'limitranges', namespaced: true },
  RuntimeClass: { group: 'node.k8s.io', version: 'v1', plural: 'runtimeclasses' },
  PriorityClass: { group: 'scheduling.k8s.io', version: 'v1', plural: 'priorityclasses' },
  StorageClass: { ...storage, plural: 'storageclasses' },
  PersistentVolume: { ...core, plural: 'persistentvolumes' },
  PersistentVolumeClaim: { ...core, plural: 'persistentvolumeclaims', namespaced: true },
  CSIDriver: { ...storage, plural: 'csidrivers' },
  CSINode: { ...storage, plural: 'csinodes' },
  CSIStorageCapacity: { ...storage, plural: 'csistoragecapacities', namespaced: true },
  VolumeAttachment: { ...storage, plural: 'volumeattachments' },
  DeviceClass: { group: 'resource.k8s.io', plural: 'deviceclasses' },
  MutatingWebhookConfiguration: { ...admission, version: 'v1', plural: 'mutatingwebhookconfigurations' },
  MutatingAdmissionPolicy: { ...admission, plural: 'mutatingadmissionpolicies' },
  MutatingAdmissionPolicyBinding: { ...admission, plural: 'mutatingadmissionpolicybindings' },
  ConfigMap: { ...core, plural: 'configmaps', namespaced: true, fieldSelector: `metadata.name=${AUTOSCALER_STATUS}` },
  NodePool: { group: 'karpenter.sh', plural: 'nodepools' },
  NodeOverlay: { group: 'karpenter.sh', plural: 'nodeoverlays' },
  ComputeClass: { group: 'cloud.google.com', plural: 'computeclasses' },
  MachineDeployment: { ...clusterApi, plural: 'machinedeployments' },
  MachineSet: { ...clusterApi, plural: 'machinesets' },
  MachinePool: { ...clusterApi, plural: 'machinepools' },
  DaemonSet: { ...apps, plural: 'daemonsets' },
  Deployment: { ...apps, plural: 'deployments' },
  StatefulSet: { ...apps, plural: 'statefulsets' },
  ReplicaSet: { ...apps, plural: 'replicasets' },
  ReplicationController: { ...core, plural: 'replicationcontrollers', namespaced: true },
  CronJob: { ...batch, plural: 'cronjobs' },
  Job: { ...batch, plural: 'jobs' },
  Pod: { ...core, plural: 'pods', namespaced: true, fieldSelector: 'status.phase!=Succeeded,status.phase!=Failed' },
} satisfies Record<string, Resource>

export type Kind = keyof typeof resources

export const allKinds = Object.keys(resources) as Kind[]

export const workloadKinds = [
  'Pod',
  'Deployment',
  'ReplicaSet',
  'ReplicationController',
  'StatefulSet',
  'DaemonSet',
  'Job',
  'CronJob',
] as const satisfies Kind[]

export type WorkloadKind = (typeof workloadKinds)[number]

export const isWorkloadKind = (kind: unknown): kind is WorkloadKind =>
  (workloadKinds as readonly unknown[]).includes(kind)

export const volumeKinds: readonly Kind[] = [
  'StorageClass',
  'PersistentVolume',
  'PersistentVolumeClaim',
  'CSIDriver',
  'CSINode',
  'CSIStorageCapacity',
  'VolumeAttachment',
]

/** The kinds that a verdict can depend on. */
export const modelKinds = allKinds.filter((kind) => !isWorkloadKind(kind) || kind === 'Pod' || kind === 'DaemonSet')

/** The object's kind if podfit reads it. Other groups have a NodePool or a Job of their own. */
export function kindOf({ kind = '', apiVersion }: KubeObject): Kind | undefined {
  if (!Object.hasOwn(resources, kind)) return undefined
  return apiVersion === undefined || groupOf(apiVersion) === resources[kind as Kind].group ? (kind as Kind) : undefined
}

export const resourceOf = (kind: Kind): Resource => resources[kind]

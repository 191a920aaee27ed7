// The parts of Kubernetes objects that placement reads, as they are on the wire.

export type Labels = Readonly<Record<string, string>>
export type Quantity = string | number
export type ResourceList = Readonly<Record<string, Quantity>>
/** The way from an object's root to one of its fields. */
export type Path = readonly (string | number)[]

export interface OwnerReference {
  apiVersion?: string
  kind: string
  name: string
  controller?: boolean
}

export interface ObjectMeta {
  name?: string
  uid?: string
  generateName?: string
  namespace?: string
  labels?: Labels
  annotations?: Labels
  ownerReferences?: OwnerReference[]
  generation?: number
  resourceVersion?: string
  creationTimestamp?: string
  deletionTimestamp?: string
}

export interface KubeObject {
  apiVersion?: string
  kind?: string
  metadata?: ObjectMeta
}

export interface Condition {
  type: string
  status: string
  reason?: string
  message?: string
}

export interface Requirement {
  key: string
  operator: string
  values?: readonly string[]
}

export interface LabelSelector {
  matchLabels?: Labels
  matchExpressions?: Requirement[]
}

export interface NodeSelectorTerm {
  matchExpressions?: Requirement[]
  matchFields?: Requirement[]
}

export interface Taint {
  key: string
  value?: string
  effect: string
}

export interface Toleration {
  key?: string
  operator?: string
  value?: string
  effect?: string
  tolerationSeconds?: number
}

export interface PodAffinityTerm {
  labelSelector?: LabelSelector
  namespaces?: string[]
  namespaceSelector?: LabelSelector
  topologyKey: string
  matchLabelKeys?: string[]
  mismatchLabelKeys?: string[]
}

export interface PodAffinity {
  requiredDuringSchedulingIgnoredDuringExecution?: PodAffinityTerm[]
  preferredDuringSchedulingIgnoredDuringExecution?: { weight: number; podAffinityTerm: PodAffinityTerm }[]
}

export interface Affinity {
  nodeAffinity?: {
    requiredDuringSchedulingIgnoredDuringExecution?: { nodeSelectorTerms?: NodeSelectorTerm[] }
    preferredDuringSchedulingIgnoredDuringExecution?: { weight: number; preference?: NodeSelectorTerm }[]
  }
  podAffinity?: PodAffinity
  podAntiAffinity?: PodAffinity
}

export interface TopologySpreadConstraint {
  maxSkew: number
  topologyKey: string
  whenUnsatisfiable: string
  labelSelector?: LabelSelector
  minDomains?: number
  nodeAffinityPolicy?: string
  nodeTaintsPolicy?: string
  matchLabelKeys?: string[]
}

export interface ResourceRequirements {
  requests?: ResourceList
  limits?: ResourceList
}

export interface Container {
  name?: string
  resources?: ResourceRequirements
  ports?: { containerPort?: number; hostPort?: number; hostIP?: string; protocol?: string }[]
  restartPolicy?: string
}

export interface ClaimSpec {
  accessModes?: string[]
  resources?: ResourceRequirements
  selector?: LabelSelector
  storageClassName?: string
  volumeAttributesClassName?: string
  volumeMode?: string
  volumeName?: string
}

export interface PersistentVolumeClaim extends KubeObject {
  spec?: ClaimSpec
  status?: { phase?: string }
}

export interface Volume {
  name?: string
  persistentVolumeClaim?: { claimName: string }
  ephemeral?: { volumeClaimTemplate?: PersistentVolumeClaim }
  awsElasticBlockStore?: { volumeID: string }
  gcePersistentDisk?: { pdName: string; readOnly?: boolean }
  iscsi?: { iqn: string; readOnly?: boolean }
  rbd?: { pool?: string; image: string; readOnly?: boolean }
}

export interface PodSpec {
  containers?: Container[]
  initContainers?: Container[]
  resources?: ResourceRequirements
  overhead?: ResourceList
  nodeName?: string
  nodeSelector?: Labels
  affinity?: Affinity
  tolerations?: Toleration[]
  topologySpreadConstraints?: TopologySpreadConstraint[]
  volumes?: Volume[]
  hostNetwork?: boolean
  activeDeadlineSeconds?: number
  hostUsers?: boolean
  os?: { name?: string }
  priority?: number
  priorityClassName?: string
  preemptionPolicy?: string
  runtimeClassName?: string
  schedulerName?: string
  serviceAccountName?: string
  schedulingGates?: { name: string }[]
  resourceClaims?: { name: string; resourceClaimName?: string; resourceClaimTemplateName?: string }[]
  schedulingGroup?: object
  workloadRef?: object
}

export interface ContainerStatus {
  name?: string
  resources?: ResourceRequirements
  allocatedResources?: ResourceList
}

export interface PodObject extends KubeObject {
  spec?: PodSpec
  status?: {
    phase?: string
    nominatedNodeName?: string
    resources?: ResourceRequirements
    allocatedResources?: ResourceList
    conditions?: Condition[]
    containerStatuses?: ContainerStatus[]
    initContainerStatuses?: ContainerStatus[]
  }
}

export interface NodeObject extends KubeObject {
  spec?: { unschedulable?: boolean; taints?: Taint[] }
  status?: { allocatable?: ResourceList; capacity?: ResourceList; declaredFeatures?: string[] }
}

export const nameOf = (object: KubeObject): string => object.metadata?.name ?? ''

export const namespaceOf = (object: KubeObject): string => object.metadata?.namespace || 'default'

export const groupOf = (apiVersion = ''): string => apiVersion.slice(0, Math.max(0, apiVersion.indexOf('/')))

export const controllerOf = (object: KubeObject): OwnerReference | undefined =>
  object.metadata?.ownerReferences?.find((owner) => owner.controller)

export const isRecord = (value: unknown): value is Record<string, unknown> =>
  typeof value === 'object' && value !== null && !Array.isArray(value)

// The kinds that the model keeps as (trimmed) objects.
import type * as k from '../kube/objects.js'
import type { FailureEvent } from './failures.js'
import type { StoredDevices } from './kinds/devices.js'
import type { StoredMutators } from './kinds/mutators.js'
import type { StoredPools } from './kinds/pools.js'
import type { ResourceQuota } from './quotas.js'

export interface LimitRangeItem {
  type?: string
  default?: k.ResourceList
  defaultRequest?: k.ResourceList
  min?: k.ResourceList
  max?: k.ResourceList
}

export interface PersistentVolume extends k.KubeObject {
  spec?: Omit<k.ClaimSpec, 'resources' | 'selector' | 'volumeName'> & {
    capacity?: k.ResourceList
    claimRef?: { namespace?: string; name?: string; uid?: string }
    csi?: { driver: string }
    nodeAffinity?: { required?: { nodeSelectorTerms?: k.NodeSelectorTerm[] } }
  }
  status?: { phase?: string }
}

export interface StorageClass extends k.KubeObject {
  provisioner?: string
  volumeBindingMode?: string
  allowedTopologies?: { matchLabelExpressions?: { key: string; values?: string[] }[] }[]
}

export interface PodDisruptionBudget extends k.KubeObject {
  spec?: {
    selector?: k.LabelSelector
    minAvailable?: number | string
    maxUnavailable?: number | string
    unhealthyPodEvictionPolicy?: string
  }
  status?: { expectedPods?: number; conditions?: k.Condition[] }
}

export interface Stored extends StoredDevices, StoredMutators, StoredPools {
  Namespace: k.KubeObject
  LimitRange: k.KubeObject & { spec?: { limits?: LimitRangeItem[] } }
  ResourceQuota: ResourceQuota
  Event: FailureEvent
  RuntimeClass: k.KubeObject & {
    overhead?: { podFixed?: k.ResourceList }
    scheduling?: { nodeSelector?: k.Labels; tolerations?: k.Toleration[] }
  }
  PriorityClass: k.KubeObject & { value?: number; globalDefault?: boolean; preemptionPolicy?: string }
  StorageClass: StorageClass
  PersistentVolume: PersistentVolume
  PersistentVolumeClaim: k.PersistentVolumeClaim
  CSIDriver: k.KubeObject & {
    spec?: { storageCapacity?: boolean; attachRequired?: boolean; preventPodSchedulingIfMissing?: boolean }
  }
  CSINode: k.KubeObject & { spec?: { drivers?: { name: string; allocatable?: { count?: number } }[] } }
  CSIStorageCapacity: k.KubeObject & {
    storageClassName?: string
    nodeTopology?: k.LabelSelector
    capacity?: k.Quantity
    maximumVolumeSize?: k.Quantity
  }
  VolumeAttachment: k.KubeObject & {
    spec?: { attacher?: string; nodeName?: string; source?: { persistentVolumeName?: string } }
  }
  DeviceClass: k.KubeObject & { spec?: { extendedResourceName?: string } }
  PodDisruptionBudget: PodDisruptionBudget
  DaemonSet: k.KubeObject
}

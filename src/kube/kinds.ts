import { mutatorResources } from './kinds/mutators.js'
import { poolResources } from './kinds/pools.js'
import { MultiMap } from './multimap.js'
import { groupOf, type KubeObject } from './objects.js'

export interface Resource {
  group: string
  /** Absent for kinds that a cluster may not serve: discovery tells. */
  version?: string
  /** The kind as objects spell it, where podfit's name for it differs because another group has the same kind. */
  kind?: string
  plural: string
  namespaced?: boolean
  fieldSelector?: string
}

const storage = { group: 'storage.k8s.io', version: 'v1' }
const apps = { group: 'apps', version: 'v1', namespaced: true }
const batch = { group: 'batch', version: 'v1', namespaced: true }
const core = { group: '', version: 'v1' }

/** Every kind that podfit reads, in the order of a snapshot. */
export const resources = {
  Node: { ...core, plural: 'nodes' },
  Namespace: { ...core, plural: 'namespaces' },
  LimitRange: { ...core, plural: 'limitranges', namespaced: true },
  ResourceQuota: { ...core, plural: 'resourcequotas', namespaced: true },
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
  ResourceClaim: { group: 'resource.k8s.io', plural: 'resourceclaims', namespaced: true },
  ResourceClaimTemplate: { group: 'resource.k8s.io', plural: 'resourceclaimtemplates', namespaced: true },
  ...mutatorResources,
  ...poolResources,
  PodDisruptionBudget: { group: 'policy', version: 'v1', plural: 'poddisruptionbudgets', namespaced: true },
  DaemonSet: { ...apps, plural: 'daemonsets' },
  Deployment: { ...apps, plural: 'deployments' },
  StatefulSet: { ...apps, plural: 'statefulsets' },
  ControllerRevision: { ...apps, plural: 'controllerrevisions' },
  ReplicaSet: { ...apps, plural: 'replicasets' },
  ReplicationController: { ...core, plural: 'replicationcontrollers', namespaced: true },
  CronJob: { ...batch, plural: 'cronjobs' },
  Job: { ...batch, plural: 'jobs' },
  Pod: { ...core, plural: 'pods', namespaced: true, fieldSelector: 'status.phase!=Succeeded,status.phase!=Failed' },
  Event: { ...core, plural: 'events', namespaced: true, fieldSelector: 'reason=FailedCreate' },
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

/** These are read only to name one that is missing. */
export const resourceClaimKinds: readonly Kind[] = ['ResourceClaim', 'ResourceClaimTemplate']

/** These only add warnings. They cannot give a pod a node, so it is no doubt if podfit cannot read them. */
export const advisoryKinds: readonly Kind[] = ['ResourceQuota', 'Event', ...resourceClaimKinds]

/**
 * The kinds that a verdict can depend on. Only `whatif` reads budgets, and only an audit reads Events. The other kinds
 * that are left out make their pods through another kind's template.
 */
export const modelKinds = allKinds.filter(
  (kind) => !['Deployment', 'StatefulSet', 'CronJob', 'PodDisruptionBudget', 'Event'].includes(kind),
)

export const resourceOf = (kind: Kind): Resource => resources[kind]

const bySpelling = new MultiMap<string, Kind>()
for (const kind of allKinds) bySpelling.set(resourceOf(kind).kind ?? kind, kind, true)

/** The object's kind if podfit reads it. Other groups have a NodePool or a Job of their own. */
export function kindOf({ kind = '', apiVersion }: KubeObject): Kind | undefined {
  for (const known of bySpelling.get(kind))
    if (apiVersion === undefined || groupOf(apiVersion) === resourceOf(known).group) return known
  return undefined
}

// The pod that a workload's controller would create, to be sent with dryRun=All.
import { applyEdits, set } from '../kube/edits.js'
import { label } from '../kube/labels.js'
import { nameOf, type KubeObject, type PodObject, type PodSpec } from '../kube/objects.js'
import { valueAt } from '../kube/schema-errors.js'
import { daemonSet } from './kinds/daemon-set.js'
import { deployment } from './kinds/deployment.js'
import { cronJob, job } from './kinds/job.js'
import { replicaSet } from './kinds/replica-set.js'
import { statefulSet } from './kinds/stateful-set.js'
import { templateTolerations } from './pod.js'
import { JOB_INDEX, NEW_REVISION, POD_NAME } from './pod-labels.js'
import type { KindDefinition, PodSetTemplate } from './workload.js'

/**
 * The kinds whose pods podfit can build exactly. `through` is the kind of the object that the controller puts between
 * the workload and its pods.
 */
const controllers = new Map<KindDefinition, { through?: string }>([
  [deployment, { through: 'ReplicaSet' }],
  [cronJob, { through: 'Job' }],
  [replicaSet, {}],
  [statefulSet, {}],
  [daemonSet, {}],
  [job, {}],
])

/** The API server needs a uid, and does not look the owner up. */
const unknownUid = '00000000-0000-4000-8000-000000000000'

export const requiredNodeAffinity = ['affinity', 'nodeAffinity', 'requiredDuringSchedulingIgnoredDuringExecution']

/** The volumes that a StatefulSet's controller gives its first pod. */
export const claimVolumes = ({
  claimTemplates = [],
  firstOrdinal = 0,
  workload,
}: PodSetTemplate): NonNullable<PodSpec['volumes']> =>
  claimTemplates.map(({ claim }) => ({
    name: nameOf(claim),
    persistentVolumeClaim: { claimName: `${nameOf(claim)}-${workload.name}-${firstOrdinal}` },
  }))

function specOf(template: PodSetTemplate, podName: string | undefined, nodeName: string | undefined): PodSpec {
  const { spec, workload } = template
  const claims = claimVolumes(template)
  const others = (spec.volumes ?? []).filter(({ name }) => !claims.some((claim) => claim.name === name))
  const identity = podName && { hostname: podName, subdomain: valueAt(workload.object, ['spec', 'serviceName']) }
  const made = {
    ...spec,
    ...identity,
    volumes: [...claims, ...others],
    tolerations: [...templateTolerations(template)],
  }
  if (nodeName === undefined) return made
  const matchFields = [{ key: 'metadata.name', operator: 'In', values: [nodeName] }]
  return applyEdits(made, [set(requiredNodeAffinity, { nodeSelectorTerms: [{ matchFields }] })])
}

/** A Pod has no owner to keep it from podfit's webhook, which would refuse the very pod that is asked about. */
function barePodOf({ spec, workload: { object, namespace } }: PodSetTemplate): PodObject {
  const { name, generateName, labels, annotations, ownerReferences } = object.metadata ?? {}
  const ignored = { ...annotations, 'podfit.dev/ignore': 'dry run' }
  const metadata = { name, generateName, namespace, labels, annotations: ignored, ownerReferences }
  return { apiVersion: 'v1', kind: 'Pod', metadata, spec }
}

/** Undefined for a kind whose controller podfit does not know well enough. `nodeName` is for a DaemonSet's pod. */
export function dryRunPodOf(template: PodSetTemplate, nodeName?: string): PodObject | undefined {
  const { definition, object, kind, name, namespace } = template.workload
  if (definition.isPod) return barePodOf(template)
  const controller = controllers.get(definition)
  if (!controller) return undefined
  const { uid = unknownUid } = (object.metadata ?? {}) as KubeObject['metadata'] & { uid?: string }
  const owner = controller.through
    ? { kind: controller.through, name: `${name}-${NEW_REVISION}`, uid: unknownUid }
    : { kind, name, uid }
  // blockOwnerDeletion is left out, because setting it can need the right to update the owner's finalizers.
  const ownerReferences = [{ apiVersion: object.apiVersion, ...owner, controller: true }]
  const labels = definition.podLabels?.(template.labels, object, name) ?? template.labels
  const podName = label(labels, POD_NAME)
  const index = label(labels, JOB_INDEX)
  const annotations = { ...template.source.metadata?.annotations, ...(index && { [JOB_INDEX]: index }) }
  const metadata = { name: podName, generateName: `${owner.name}-`, namespace, labels, annotations, ownerReferences }
  return { apiVersion: 'v1', kind: 'Pod', metadata, spec: specOf(template, podName, nodeName) }
}

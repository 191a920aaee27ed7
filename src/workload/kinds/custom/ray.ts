// KubeRay: ray-operator/controllers/ray, with common/pod.go and utils/util.go.
import { podSpecMask } from '../../../cluster/trim.js'
import type { Labels } from '../../../kube/objects.js'
import { valueAt } from '../../../kube/schema-errors.js'
import type { CustomKind } from '../../custom/custom-kind.js'
import type { Field } from '../../custom/field.js'
import { checkManager, EVERY_REPLICA, templateIn, withSidecar } from '../../custom/parts.js'
import { NEW_REVISION } from '../../pod-labels.js'
import type { PodSetSpec } from '../../workload.js'
import { jobLabels } from '../job.js'

const ray = { group: 'ray.io', versions: ['v1', 'v1alpha1'] }

function groupOf(group: Field, name: string, nodeType: string, cluster: string): Omit<PodSetSpec, 'count'> {
  const own = templateIn(group.at('template'))
  const fixed = { 'ray.io/cluster': cluster, 'ray.io/node-type': nodeType, 'ray.io/group': name }
  const addedLabels: Labels = {
    'ray.io/is-ray-node': 'yes',
    'ray.io/identifier': `${cluster}-${nodeType}`,
    'app.kubernetes.io/name': 'kuberay',
    'app.kubernetes.io/created-by': 'kuberay-operator',
    ...own.template.metadata?.labels,
    ...group.at('labels').labels(),
    ...fixed,
  }
  const selector = [{ key: 'ray.io/group', operator: 'In', values: [name] }]
  return { ...own, name: `${nodeType} ${name}`, addedLabels, selector }
}

function headOf(spec: Field, cluster: string): PodSetSpec {
  const head = { ...groupOf(spec.at('headGroupSpec'), 'headgroup', 'head', cluster), count: 1 }
  if (!spec.at('enableInTreeAutoscaling').flag()) return head
  const field = spec.at('autoscalerOptions', 'resources')
  const byDefault = { cpu: '500m', memory: '512Mi' }
  const resources = field.part(podSpecMask.containers.resources) ?? { requests: byDefault, limits: byDefault }
  return withSidecar(head, { name: 'autoscaler', resources }, [{ field: ['resources'], path: field.path }])
}

/** The init container `wait-gcs-ready` is left out, because a setting of the operator turns it off. */
function workersOf(group: Field, cluster: string, isAutoscaled: boolean): PodSetSpec {
  const replicas = group.at('replicas')
  const min = group.at('minReplicas')
  const max = group.at('maxReplicas')
  // Ray's autoscaler rewrites `replicas`, so only the minimum is sure to be asked for.
  const source = isAutoscaled || (replicas.count() ?? 0) < (min.count() ?? 0) ? min : replicas
  const count = Math.min(source.count() ?? 0, max.count() ?? Infinity) * (group.at('numOfHosts').count() || 1)
  return {
    ...groupOf(group, group.at('groupName').required().string() ?? '', 'worker', cluster),
    count: group.at('suspend').flag() ? 0 : count,
    countPath: source.path,
    varying: ['ray.io/worker-group-replica-name', 'ray.io/worker-group-replica-index', 'ray.io/replica-host-index'],
  }
}

function clusterOf(object: Field, spec: Field, cluster: string): PodSetSpec[] {
  for (const each of [object.at('spec'), spec]) checkManager(each, 'ray.io/kuberay-operator')
  for (const key of ['ray.io/gang-scheduling-enabled', 'ray.io/scheduler-name']) {
    const field = object.at('metadata', 'labels', key)
    if (field.string() !== undefined) field.fail('hands the pods to a batch scheduler, which has rules of its own')
  }
  const isAutoscaled = spec.at('enableInTreeAutoscaling').flag() === true
  const workers = spec.at('workerGroupSpecs').items()
  return [headOf(spec, cluster), ...workers.map((group) => workersOf(group, cluster, isAutoscaled))]
}

const suspension = (...specs: Field[]): 'suspended' | undefined =>
  specs.some((spec) => spec.at('suspend').flag()) ? 'suspended' : undefined

export const rayCluster: CustomKind = {
  ...ray,
  kind: 'RayCluster',
  plural: 'rayclusters',
  read(object, name) {
    const spec = object.at('spec')
    const onDelete = spec.at('upgradeStrategy', 'type').string() !== 'Recreate'
    return { podSets: clusterOf(object, spec, name).map((each) => ({ ...each, onDelete })), inactive: suspension(spec) }
  },
}

const submitter = {
  name: 'ray-job-submitter',
  resources: { requests: { cpu: '500m', memory: '200Mi' }, limits: { cpu: '1', memory: '1Gi' } },
}

/** In `SidecarMode` the submitter runs in the head, which is the first pod set. */
function withSubmitter(cluster: PodSetSpec[], mode: Field): PodSetSpec[] {
  const [head, ...workers] = cluster
  if (!head || mode.string() !== 'SidecarMode') return cluster
  return [withSidecar(head, submitter, [{ field: [], path: mode.path, isDerived: true }]), ...workers]
}

/** The Job that submits the work to the cluster. */
function submitterOf(spec: Field, name: string): PodSetSpec[] {
  if ((spec.at('submissionMode').string() || 'K8sJobMode') !== 'K8sJobMode') return []
  const field = spec.at('submitterPodTemplate')
  const byDefault = {
    template: { spec: { containers: [submitter] } },
    templatePath: field.path,
    specPath: field.path,
    origins: [{ field: [], path: field.path, isDerived: true }],
  }
  const selector = [{ key: 'ray.io/group', operator: 'DoesNotExist' }]
  const own = field.exists() ? templateIn(field) : byDefault
  return [{ ...own, name: 'submitter', count: 1, addedLabels: jobLabels(name, {}), selector }]
}

export const rayJob: CustomKind = {
  ...ray,
  kind: 'RayJob',
  plural: 'rayjobs',
  childKinds: ['Job'],
  read(object, name) {
    const spec = object.at('spec')
    const hasOwnCluster = Object.keys(spec.at('clusterSelector').labels()).length === 0
    const cluster = hasOwnCluster ? clusterOf(object, spec.at('rayClusterSpec'), `${name}-${NEW_REVISION}`) : []
    const status = object.at('status', 'jobDeploymentStatus').string()
    // The operator does not update a cluster that it has made for a job.
    const partition = status === 'Running' || status === 'Initializing' ? EVERY_REPLICA : 0
    return {
      podSets: [...withSubmitter(cluster, spec.at('submissionMode')), ...submitterOf(spec, name)].map((each) => ({
        ...each,
        partition,
      })),
      inactive: status === 'Complete' || status === 'Failed' ? 'finished' : suspension(spec),
    }
  },
}

export const rayService: CustomKind = {
  ...ray,
  kind: 'RayService',
  plural: 'rayservices',
  // An upgrade is under way while a second cluster is pending.
  progress: (object) => ({
    wanted: 0,
    total: valueAt(object, ['status', 'pendingServiceStatus', 'rayClusterName']) ? 1 : 0,
  }),
  read(object, name) {
    const spec = object.at('spec')
    const config = object.at('spec', 'rayClusterConfig')
    const partition = spec.at('upgradeStrategy', 'type').string() === 'None' ? EVERY_REPLICA : 0
    const podSets = clusterOf(object, config, `${name}-${NEW_REVISION}`).map((each) => ({
      ...each,
      partition,
      // The operator leaves these out of the hash that tells it to make a new cluster.
      revision: {
        ...each.template,
        spec: { ...each.template?.spec, tolerations: undefined, schedulingGates: undefined },
      },
    }))
    return { podSets, inactive: suspension(spec, config) }
  },
}

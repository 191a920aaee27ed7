// Builders, so that a test's objects take a line each.
export const HOSTNAME = 'kubernetes.io/hostname'
export const ZONE = 'topology.kubernetes.io/zone'
export const REQUIRED = 'requiredDuringSchedulingIgnoredDuringExecution'

export const object = (apiVersion, kind, name, { namespace, labels, annotations, ...rest } = {}) => ({
  apiVersion,
  kind,
  metadata: { name, namespace, labels, annotations },
  ...rest,
})

export function taint(text) {
  const [pair, effect = 'NoSchedule'] = text.split(':')
  const [key, value] = pair.split('=')
  return { key, value, effect }
}

export function node(name, { labels, taints = [], unschedulable, ...sizes } = {}) {
  const allocatable = { cpu: '4', memory: '8Gi', pods: '110', ...sizes }
  return object('v1', 'Node', name, {
    labels: { [HOSTNAME]: name, ...labels },
    spec: { taints: taints.map(taint), unschedulable },
    status: { allocatable, capacity: allocatable },
  })
}

export const workers = (count, options) =>
  Array.from({ length: count }, (_, index) => node(`worker-${index + 1}`, options))

export const controlPlane = node('control', {
  labels: { 'node-role.kubernetes.io/control-plane': '' },
  taints: ['node-role.kubernetes.io/control-plane'],
})

/** `requests`, `limits` and `hostPort` go to the one container. */
export const podSpec = ({ requests, limits, hostPort, image = 'app:1', ...rest } = {}) => ({
  containers: [
    { name: 'app', image, resources: { requests, limits }, ports: hostPort && [{ containerPort: hostPort, hostPort }] },
  ],
  ...rest,
})

export const pod = (name, spec, meta) =>
  object('v1', 'Pod', name, { labels: { app: name }, ...meta, spec: podSpec(spec) })

/** A pod on a node, with an owner such as `DaemonSet/agent` or `Deployment/web`. */
export function resident(name, nodeName, { owner, labels, ...spec } = {}) {
  const [kind, ownerName] = owner?.split('/') ?? []
  const made = pod(
    name,
    { nodeName, ...spec },
    { labels: { app: ownerName ?? name, ...(kind === 'Deployment' && { 'pod-template-hash': 'old' }), ...labels } },
  )
  const controller =
    kind === 'Deployment' ? { kind: 'ReplicaSet', name: `${ownerName}-old` } : { kind, name: ownerName }
  if (owner) made.metadata.ownerReferences = [{ apiVersion: 'apps/v1', uid: 'owner', controller: true, ...controller }]
  return { ...made, status: { phase: 'Running' } }
}

export function workload(kind, name, spec, { namespace, labels, annotations, status, ...controller } = {}) {
  const meta = { namespace, labels, annotations }
  if (kind === 'Pod') return pod(name, spec, { ...meta, labels: { app: name, ...labels } })
  const batch = kind.endsWith('Job')
  const template = {
    metadata: { labels: { app: name } },
    spec: podSpec({ ...(batch && { restartPolicy: 'Never' }), ...spec }),
  }
  if (kind === 'CronJob')
    return object('batch/v1', kind, name, {
      ...meta,
      spec: { schedule: '0 0 1 1 *', jobTemplate: { spec: { template } }, ...controller },
    })
  const selector = batch ? undefined : kind === 'ReplicationController' ? { app: name } : { matchLabels: { app: name } }
  const apiVersion = batch ? 'batch/v1' : kind === 'ReplicationController' ? 'v1' : 'apps/v1'
  return object(apiVersion, kind, name, { ...meta, spec: { selector, template, ...controller }, status })
}

export const deployment = (spec, more) => workload('Deployment', 'web', spec, more)

const term = (app, topologyKey, more) => ({ labelSelector: { matchLabels: { app } }, topologyKey, ...more })
export const apart = (app, key = HOSTNAME, more) => ({
  affinity: { podAntiAffinity: { [REQUIRED]: [term(app, key, more)] } },
})
export const beside = (app, key = HOSTNAME) => ({ affinity: { podAffinity: { [REQUIRED]: [term(app, key)] } } })
export const spread = (app, key, more) => ({
  topologySpreadConstraints: [{ maxSkew: 1, whenUnsatisfiable: 'DoNotSchedule', ...term(app, key, more) }],
})
export const expression = (key, operator, ...values) => ({
  key,
  operator,
  values: values.length > 0 ? values : undefined,
})
export const needs = (...terms) => ({
  affinity: {
    nodeAffinity: { [REQUIRED]: { nodeSelectorTerms: terms.map((each) => ({ matchExpressions: [each].flat() })) } },
  },
})
export const mounts = (...claims) => ({
  volumes: claims.map((claimName) => ({ name: claimName, persistentVolumeClaim: { claimName } })),
})

export const storageClass = (name, more) =>
  object('storage.k8s.io/v1', 'StorageClass', name, {
    provisioner: 'disk.example.com',
    volumeBindingMode: 'WaitForFirstConsumer',
    ...more,
  })

export const claimSpec = (storageClassName, more) => ({
  accessModes: ['ReadWriteOnce'],
  resources: { requests: { storage: '5Gi' } },
  storageClassName,
  ...more,
})

export const claim = (name, className, more) =>
  object('v1', 'PersistentVolumeClaim', name, { spec: claimSpec(className, more) })

export const volume = (name, where, spec, meta) =>
  object('v1', 'PersistentVolume', name, {
    ...meta,
    spec: {
      capacity: { storage: '10Gi' },
      accessModes: ['ReadWriteOnce'],
      csi: { driver: 'disk.example.com', volumeHandle: name },
      nodeAffinity: where && { required: { nodeSelectorTerms: [{ matchExpressions: [where] }] } },
      ...spec,
    },
  })

/** A claim, and the volume that it is bound to. */
export const bound = (name, where, spec, meta) => [
  {
    ...volume(`${name}-disk`, where, { claimRef: { namespace: 'default', name }, storageClassName: '', ...spec }, meta),
    status: { phase: 'Bound' },
  },
  object('v1', 'PersistentVolumeClaim', name, {
    annotations: { 'pv.kubernetes.io/bind-completed': 'yes' },
    spec: claimSpec('', { volumeName: `${name}-disk`, ...spec }),
    status: { phase: 'Bound' },
  }),
]

export const nodePool = (
  name,
  { labels, limits, replicas, group = 'karpenter.k8s.aws', taints = [], startupTaints = [], requirements = [] } = {},
) =>
  object('karpenter.sh/v1', 'NodePool', name, {
    spec: {
      limits,
      replicas,
      template: {
        metadata: { labels },
        spec: {
          nodeClassRef: { group, kind: 'EC2NodeClass', name: 'default' },
          requirements,
          taints: taints.map(taint),
          startupTaints: startupTaints.map(taint),
        },
      },
    },
  })

export const nodePoolCrd = object('apiextensions.k8s.io/v1', 'CustomResourceDefinition', 'nodepools.karpenter.sh', {
  spec: {
    group: 'karpenter.sh',
    scope: 'Cluster',
    names: { kind: 'NodePool', plural: 'nodepools' },
    versions: [
      {
        name: 'v1',
        served: true,
        storage: true,
        schema: { openAPIV3Schema: { type: 'object', 'x-kubernetes-preserve-unknown-fields': true } },
      },
    ],
  },
})

/** Each group is [name, nodes now, most nodes]. */
export function autoscalerStatus(...groups) {
  const nodeGroups = groups.map(([name, total, maxSize]) => ({
    name,
    health: { nodeCounts: { registered: { total } }, cloudProviderTarget: total, minSize: 0, maxSize },
  }))
  return object('v1', 'ConfigMap', 'cluster-autoscaler-status', {
    namespace: 'kube-system',
    data: { status: JSON.stringify({ autoscalerStatus: 'Running', nodeGroups }) },
  })
}

export const podRule = { apiGroups: [''], apiVersions: ['v1'], operations: ['CREATE'], resources: ['pods'] }

export const mutator = (name, more, parent = name) =>
  object('admissionregistration.k8s.io/v1', 'MutatingWebhookConfiguration', parent, {
    webhooks: [{ name, rules: [podRule], ...more }],
  })

export const namespace = (name, meta) => object('v1', 'Namespace', name, meta)

/** As JSON would carry it: with no undefined. */
export const wire = (value) => JSON.parse(JSON.stringify(value))

export function reviewOf(made, oldObject, more) {
  const [version, group = ''] = made.apiVersion.split('/').reverse()
  const request = {
    uid: 'uid-1',
    kind: { group, version, kind: made.kind },
    name: made.metadata.name,
    namespace: made.metadata.namespace ?? 'default',
    operation: oldObject ? 'UPDATE' : 'CREATE',
  }
  return wire({
    apiVersion: 'admission.k8s.io/v1',
    kind: 'AdmissionReview',
    request: {
      ...request,
      userInfo: { username: 'admin', groups: ['system:masters'] },
      object: made,
      oldObject: oldObject ?? null,
      ...more,
    },
  })
}

export const deviceClass = (name, spec = {}) => object('resource.k8s.io/v1', 'DeviceClass', name, { spec })

const deviceRequest = (classes) =>
  classes.length === 1
    ? { exactly: { deviceClassName: classes[0] } }
    : { firstAvailable: classes.map((deviceClassName, index) => ({ name: `choice-${index}`, deviceClassName })) }

/** Several classes are alternatives. */
export const resourceClaim = (name, ...classes) =>
  object('resource.k8s.io/v1', 'ResourceClaim', name, {
    spec: { devices: { requests: [{ name: 'device', ...deviceRequest(classes) }] } },
  })

export const claimTemplate = (name, ...classes) =>
  object('resource.k8s.io/v1', 'ResourceClaimTemplate', name, { spec: { spec: resourceClaim(name, ...classes).spec } })

export const usesTemplate = (name) => ({ resourceClaims: [{ name: 'device', resourceClaimTemplateName: name }] })
export const usesClaim = (name) => ({ resourceClaims: [{ name: 'device', resourceClaimName: name }] })

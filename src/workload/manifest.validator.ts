import { compile } from '../kube/compile.js'
import * as s from '../kube/schema.js'

const { arrayOf, object, string, strings } = s
const labelSelector = object({
  matchLabels: s.labels,
  matchExpressions: s.requirements('In', 'NotIn', 'Exists', 'DoesNotExist'),
})
const nodeTerm = object({
  matchExpressions: s.requirements('In', 'NotIn', 'Exists', 'DoesNotExist', 'Gt', 'Lt'),
  matchFields: s.requirements('In', 'NotIn'),
})
const weight = { type: 'integer', minimum: 1, maximum: 100 }
const positive = { ...s.int32, minimum: 1 }
const nonEmpty = (schema: s.Schema): s.Schema => ({ ...schema, minItems: 1 })
const podTerm = object(
  {
    labelSelector,
    namespaceSelector: labelSelector,
    namespaces: strings,
    topologyKey: string,
    matchLabelKeys: strings,
    mismatchLabelKeys: strings,
  },
  'topologyKey',
)
const podAffinity = object({
  requiredDuringSchedulingIgnoredDuringExecution: arrayOf(podTerm),
  preferredDuringSchedulingIgnoredDuringExecution: arrayOf(
    object({ weight, podAffinityTerm: podTerm }, 'weight', 'podAffinityTerm'),
  ),
})
const nodeAffinity = object({
  requiredDuringSchedulingIgnoredDuringExecution: object(
    { nodeSelectorTerms: nonEmpty(arrayOf(nodeTerm)) },
    'nodeSelectorTerms',
  ),
  preferredDuringSchedulingIgnoredDuringExecution: arrayOf(object({ weight, preference: nodeTerm }, 'weight')),
})
const resources = object({ requests: s.resourceList, limits: s.resourceList })
const port = { type: 'integer', minimum: 0, maximum: 65535 }
const containers = arrayOf(
  object({
    name: string,
    resources,
    restartPolicy: string,
    ports: arrayOf(
      object({ containerPort: port, hostPort: port, hostIP: string, protocol: s.oneOf('', 'TCP', 'UDP', 'SCTP') }),
    ),
  }),
)
const claim = object({
  metadata: s.metadata,
  spec: object({
    accessModes: strings,
    resources,
    selector: labelSelector,
    storageClassName: string,
    volumeName: string,
  }),
})
const policy = s.oneOf('Honor', 'Ignore')
const spread = object(
  {
    maxSkew: positive,
    minDomains: positive,
    topologyKey: string,
    whenUnsatisfiable: s.oneOf('DoNotSchedule', 'ScheduleAnyway'),
    labelSelector,
    matchLabelKeys: strings,
    nodeAffinityPolicy: policy,
    nodeTaintsPolicy: policy,
  },
  'maxSkew',
  'topologyKey',
  'whenUnsatisfiable',
)
const podSpec = object(
  {
    containers: nonEmpty(containers),
    initContainers: containers,
    resources,
    overhead: s.resourceList,
    nodeName: string,
    nodeSelector: s.labels,
    affinity: object({ nodeAffinity, podAffinity, podAntiAffinity: podAffinity }),
    tolerations: arrayOf(
      object({
        key: string,
        operator: string,
        value: string,
        effect: s.oneOf('', ...s.effects),
        tolerationSeconds: { type: 'integer' },
      }),
    ),
    topologySpreadConstraints: arrayOf(spread),
    volumes: arrayOf(
      object({
        name: string,
        persistentVolumeClaim: object({ claimName: string }, 'claimName'),
        ephemeral: object({ volumeClaimTemplate: claim }),
      }),
    ),
    hostNetwork: s.boolean,
    priority: s.int32,
    priorityClassName: string,
    runtimeClassName: string,
    schedulerName: string,
    schedulingGates: arrayOf(object({ name: string })),
    resourceClaims: arrayOf(object({ name: string, resourceClaimName: string, resourceClaimTemplateName: string })),
  },
  'containers',
)
const amount = { type: ['integer', 'string'], minimum: 0, pattern: '^\\d+%$' }
const strategy = object({
  type: string,
  rollingUpdate: object({ maxSurge: amount, maxUnavailable: amount, partition: s.count }),
})
const template = object({ metadata: s.metadata, spec: podSpec }, 'spec')
const controllerSpec = object(
  {
    template,
    replicas: s.count,
    parallelism: s.count,
    completions: s.count,
    paused: s.boolean,
    suspend: s.boolean,
    managedBy: string,
    strategy,
    updateStrategy: strategy,
    ordinals: object({ start: s.count }),
    volumeClaimTemplates: arrayOf(claim),
  },
  'template',
)
const metadata = object({
  ...(s.metadata.properties as object),
  annotations: object({ 'podfit.dev/ignore': string }),
  ownerReferences: arrayOf(object({})),
})
const customMetadata = object({
  ...(metadata.properties as object),
  ownerReferences: arrayOf(object({ apiVersion: string, kind: string, name: string }, 'kind', 'name')),
})
const withSpec = (spec: s.Schema): s.Schema => object({ metadata, spec }, 'metadata', 'spec')
const jobTemplate = object({ spec: controllerSpec }, 'spec')

/** Checks `{ Pod: object }`, `{ CronJob: object }`, `{ Controller: object }`, or the parts of a custom object. */
export const validate = compile(
  object({
    Pod: withSpec(podSpec),
    Controller: withSpec(controllerSpec),
    CronJob: withSpec(object({ suspend: s.boolean, jobTemplate }, 'jobTemplate')),
    Custom: object({ metadata: customMetadata }, 'metadata'),
    Template: template,
    Claim: claim,
  }),
)

// CloudNativePG: pkg/specs/pods.go and pkg/reconciler/persistentvolumeclaim.
import { claimTemplateMask, podSpecMask } from '../../../cluster/trim.js'
import { HOSTNAME } from '../../../kube/labels.js'
import type { Affinity, ClaimSpec, Container, PodAffinity, PodAffinityTerm } from '../../../kube/objects.js'
import type { CustomKind } from '../../custom/custom-kind.js'
import type { Field } from '../../custom/field.js'
import { countIn, EVERY_REPLICA, podFieldsIn, progressIn } from '../../custom/parts.js'
import type { Origin } from '../../field-paths.js'
import type { ClaimTemplate, PodSetSpec } from '../../workload.js'

const REQUIRED = 'requiredDuringSchedulingIgnoredDuringExecution'
const INSTANCE = 'cnpg.io/instanceName'

/** `spec.affinity` is the operator's own type, and also holds the node selector and the tolerations. */
function affinityOf(field: Field, name: string): { affinity: Affinity; origins: Origin[] } {
  const together = field.at('additionalPodAffinity')
  const apart = field.at('additionalPodAntiAffinity')
  const terms = apart
    .at(REQUIRED)
    .items()
    .map(({ value }) => value as PodAffinityTerm)
  const origins: Origin[] = [
    { field: ['nodeSelector'], path: field.at('nodeSelector').path },
    { field: ['tolerations'], path: field.at('tolerations').path },
    { field: ['affinity', 'podAffinity'], path: together.path },
    { field: ['affinity', 'podAntiAffinity'], path: apart.path },
  ]
  const type = field.at('podAntiAffinityType')
  if (type.string() === 'required' && field.at('enablePodAntiAffinity').flag() !== false) {
    origins.unshift({
      field: ['affinity', 'podAntiAffinity', REQUIRED, terms.length],
      path: type.path,
      isDerived: true,
    })
    const labelSelector = { matchLabels: { 'cnpg.io/cluster': name, 'cnpg.io/podRole': 'instance' } }
    terms.push({ labelSelector, topologyKey: field.at('topologyKey').string() || HOSTNAME })
  }
  const affinity = {
    nodeAffinity: field.at('nodeAffinity').part(true) as Affinity['nodeAffinity'],
    podAffinity: together.part(true) as PodAffinity,
    podAntiAffinity: { ...(apart.part(true) as PodAffinity), [REQUIRED]: terms },
  }
  return { affinity, origins }
}

/** A claim has its pod's name and this suffix. `storageClass` and `size` override `pvcTemplate`. */
function claimOf(storage: Field, suffix: string): ClaimTemplate[] {
  if (!storage.exists()) return []
  const field = storage.at('pvcTemplate')
  const hasModes = field.at('accessModes').items().length > 0
  const template = (field.part(claimTemplateMask.spec) ?? {}) as ClaimSpec
  const size = storage.at('size').string()
  const spec = {
    ...template,
    accessModes: hasModes ? template.accessModes : ['ReadWriteOnce'],
    storageClassName: storage.at('storageClass').string() ?? template.storageClassName,
    resources: size ? { requests: { storage: size } } : template.resources,
  }
  return [{ claim: { spec }, path: storage.path, prefix: '', suffix }]
}

/** A tablespace has a PostgreSQL name, which the operator turns into a Kubernetes name. */
function tablespaceClaim(tablespace: Field): ClaimTemplate[] {
  const name = tablespace.at('name').required().string() ?? ''
  return claimOf(tablespace.at('storage'), `-tbs-${name.replace(/^_/, '1').replace(/[$_]/g, '-').toLowerCase()}`)
}

function checkUnpatched(object: Field): void {
  const patch = object.at('metadata', 'annotations', 'cnpg.io/podPatch')
  if (patch.value) patch.fail('may change any field of the pods')
  for (const plugin of object.at('spec', 'plugins').items()) {
    // The backup plugin only adds a sidecar.
    const isKnown = plugin.at('name').string() === 'barman-cloud.cloudnative-pg.io'
    if (!isKnown && plugin.at('enabled').flag() !== false) plugin.fail('may change any field of the pods')
  }
}

export const postgresCluster: CustomKind = {
  group: 'postgresql.cnpg.io',
  kind: 'Cluster',
  plural: 'clusters',
  versions: ['v1'],
  progress: progressIn('instances', 'readyInstances', 'readyInstances'),
  read(object, name) {
    checkUnpatched(object)
    const spec = object.at('spec').required()
    const annotation = (key: string): string | undefined =>
      object.at('metadata', 'annotations', `cnpg.io/${key}`).string()
    const { affinity, origins } = affinityOf(spec.at('affinity'), name)
    const resources = spec.at('resources')
    const podSpec = {
      ...podFieldsIn(spec.at('affinity'), 'nodeSelector', 'tolerations'),
      ...podFieldsIn(spec, 'topologySpreadConstraints', 'priorityClassName', 'schedulerName'),
      affinity,
      containers: [{ name: 'postgres', resources: resources.part(podSpecMask.containers.resources) } as Container],
    }
    const podSet: PodSetSpec = {
      template: { metadata: { labels: spec.at('inheritedMetadata', 'labels').labels() }, spec: podSpec },
      // The operator changes labels on the running pods, and does not compare their priority class.
      revision: { spec: { ...podSpec, priorityClassName: undefined } },
      templatePath: [],
      labelsPath: ['spec', 'inheritedMetadata', 'labels'],
      origins: [...origins, { field: ['containers', 0, 'resources'], path: resources.path }],
      ...countIn(spec.at('instances')),
      claimTemplates: [
        ...claimOf(spec.at('storage'), ''),
        ...claimOf(spec.at('walStorage'), '-wal'),
        ...spec.at('tablespaces').items().flatMap(tablespaceClaim),
      ],
      firstOrdinal: 1,
      ordinalsHaveGaps: true,
      ordered: true,
      partition: annotation('reconcilePodSpec') === 'disabled' ? EVERY_REPLICA : 0,
      addedLabels: {
        'cnpg.io/cluster': name,
        'cnpg.io/podRole': 'instance',
        [INSTANCE]: `${name}-1`,
        'app.kubernetes.io/name': 'postgresql',
        'app.kubernetes.io/instance': name,
        'app.kubernetes.io/component': 'database',
        'app.kubernetes.io/managed-by': 'cloudnative-pg',
      },
      varying: [INSTANCE, 'cnpg.io/instanceRole', 'role'],
    }
    const isPaused = annotation('reconciliationLoop') === 'disabled'
    return {
      podSets: [podSet],
      inactive: annotation('hibernation') === 'on' ? 'suspended' : isPaused ? 'paused' : undefined,
    }
  },
}

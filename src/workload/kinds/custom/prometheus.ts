// Prometheus Operator: pkg/prometheus/server/statefulset.go and pkg/alertmanager/statefulset.go.
import { ignoreAnnotations } from '../../../config/ignore.js'
import type { Labels, PodSpec, TopologySpreadConstraint } from '../../../kube/objects.js'
import type { PodNames } from '../../claims.js'
import type { CustomKind, CustomSpec } from '../../custom/custom-kind.js'
import type { Field } from '../../custom/field.js'
import { claimIn, countIn, podFieldsIn, progressIn } from '../../custom/parts.js'
import { NEW_REVISION, POD_INDEX, POD_NAME } from '../../pod-labels.js'
import type { ClaimTemplate, PodSetSpec } from '../../workload.js'
import { patchedContainers, type OwnContainer } from './prometheus-containers.js'

const SHARD = 'operator.prometheus.io/shard'
const monitoring = {
  group: 'monitoring.coreos.com',
  versions: ['v1'],
  childKinds: ['StatefulSet'],
  progress: progressIn(),
}

/** Each shard is a StatefulSet. The first has no suffix. */
const podNames = (base: string, replicas: number): PodNames => ({
  nameOf(ordinal) {
    const shard = Math.floor(ordinal / replicas)
    return `${base}${shard === 0 ? '' : `-shard-${shard}`}-${ordinal % replicas}`
  },
  ordinalOf(pod) {
    const [, shard = 0, index] = /^(?:-shard-(\d+))?-(\d+)$/.exec(pod.slice(base.length)) ?? []
    return Number(shard) * replicas + Number(index)
  },
})

function storageOf(storage: Field, base: string): ClaimTemplate[] {
  if (!storage.exists() || storage.at('emptyDir').exists()) return []
  const isEphemeral = storage.at('ephemeral').exists()
  const field = (isEphemeral ? storage.at('ephemeral') : storage).at('volumeClaimTemplate')
  const { claim, path } = claimIn(field)
  const accessModes = field.at('spec', 'accessModes').items().length > 0 ? claim.spec?.accessModes : ['ReadWriteOnce']
  const metadata = { ...claim.metadata, name: field.at('metadata', 'name').string() || `${base}-db` }
  // An ephemeral claim goes with its pod. This suffix keeps it apart from the claims that exist.
  return [{ claim: { metadata, spec: { ...claim.spec, accessModes } }, path, suffix: isEphemeral ? '-ephemeral' : '' }]
}

/** `additionalLabelSelectors` asks the operator to add its own labels to the selector of a spread. */
function spreadsOf(spec: Field, labels: Labels): PodSpec['topologySpreadConstraints'] {
  const field = spec.at('topologySpreadConstraints')
  field.part(true)
  return field.items().map((item) => {
    const spread = item.value as TopologySpreadConstraint
    const scope = item.at('additionalLabelSelectors').string()
    if (!scope) return spread
    const added = Object.entries(labels).filter(([key]) => key !== SHARD || scope === 'OnShard')
    const matchLabels = { ...item.at('labelSelector', 'matchLabels').labels(), ...Object.fromEntries(added) }
    return { ...spread, labelSelector: { ...spread.labelSelector, matchLabels } }
  })
}

interface Server {
  app: string
  name: string
  shards: number
  labels: Labels
  containers: OwnContainer[]
}

function read(spec: Field, { app, name, shards, labels, containers: own }: Server): CustomSpec {
  const base = `${app}-${name}`
  const selectorLabels = {
    'app.kubernetes.io/name': app,
    'app.kubernetes.io/instance': name,
    'app.kubernetes.io/managed-by': 'prometheus-operator',
    [app]: name,
    ...labels,
  }
  const { containers, origins } = patchedContainers(spec, own)
  const { count, countPath } = countIn(spec.required().at('replicas'))
  const annotations = ignoreAnnotations((key) => spec.at('podMetadata', 'annotations', key).string())
  const metadata = { labels: spec.at('podMetadata', 'labels').labels(), ...(annotations && { annotations }) }
  const podSpec = {
    ...podFieldsIn(spec, 'nodeSelector', 'affinity', 'tolerations', 'priorityClassName', 'schedulerName'),
    ...podFieldsIn(spec, 'hostNetwork', 'volumes', 'initContainers'),
    topologySpreadConstraints: spreadsOf(spec, selectorLabels),
    containers,
  }
  const podSet: PodSetSpec = {
    template: { metadata, spec: podSpec },
    templatePath: [],
    labelsPath: ['spec', 'podMetadata', 'labels'],
    origins,
    count: count * shards,
    countPath,
    claimTemplates: storageOf(spec.at('storage'), base),
    podNames: podNames(base, count || 1),
    onDelete: spec.at('updateStrategy', 'type').string() === 'OnDelete',
    addedLabels: {
      ...selectorLabels,
      'controller-revision-hash': NEW_REVISION,
      [POD_NAME]: `${base}-0`,
      [POD_INDEX]: '0',
    },
    varying: shards > 1 ? [SHARD] : [],
  }
  return { podSets: [podSet], inactive: spec.at('paused').flag() ? 'paused' : undefined }
}

const webPort = (spec: Field, port: number): number[] => (spec.at('listenLocal').flag() ? [] : [port])

export const prometheus: CustomKind = {
  ...monitoring,
  kind: 'Prometheus',
  plural: 'prometheuses',
  read(object, name) {
    const spec = object.at('spec')
    const mode = spec.at('shardingStrategy', 'mode')
    if (mode.string() === 'Topology') mode.fail('makes the operator choose a zone for each shard')
    const containers = [{ name: 'prometheus', parent: spec, ports: webPort(spec, 9090) }]
    if (spec.at('thanos').exists()) containers.push({ name: 'thanos-sidecar', parent: spec.at('thanos'), ports: [] })
    const labels = { 'operator.prometheus.io/name': name, [SHARD]: '0' }
    return read(spec, { app: 'prometheus', name, shards: spec.at('shards').count() || 1, labels, containers })
  },
}

export const alertmanager: CustomKind = {
  ...monitoring,
  kind: 'Alertmanager',
  plural: 'alertmanagers',
  read(object, name) {
    const spec = object.at('spec')
    // The operator sets this request even beside a memory limit, so the limit does not become the request.
    const requests = { memory: '200Mi' }
    const containers = [{ name: 'alertmanager', parent: spec, ports: [...webPort(spec, 9093), 9094], requests }]
    return read(spec, { app: 'alertmanager', name, shards: 1, labels: {}, containers })
  },
}

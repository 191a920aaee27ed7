import {
  bound,
  claimSpec,
  expression,
  HOSTNAME,
  REQUIRED,
  resident,
  volume,
  workload,
  ZONE,
} from '../support/objects.js'
import { generateNodes } from './generate-cluster.js'
import { nodeConstraints, tolerations } from './generate-pods.js'

/** Nodes, the pods that stay on them and, on half of the clusters, pods that can leave. */
export function generateSite(random) {
  const nodes = generateNodes(random, 2, 6)
  const names = nodes.map(({ metadata }) => metadata.name)
  const agents = random.chance(0.5)
    ? names.map((name) =>
        resident(`agent-${name}`, name, { requests: { cpu: '500m' }, hostPort: 9100, labels: { app: 'agent' } }),
      )
    : []
  for (const { metadata, spec } of agents) metadata.annotations = { 'kubernetes.io/config.mirror': spec.nodeName }
  const tenants = random.maybe(0.5, () =>
    random.times(1, 5, (index) =>
      resident(`tenant-${index}`, random.pick(...names), {
        requests: { cpu: '1' },
        hostPort: random.maybe(0.3, () => 80),
        labels: { app: 'tenant' },
      }),
    ),
  )
  return { nodes, agents, tenants: tenants ?? [] }
}

function claimsFor(random, name, names) {
  const where = () => expression(HOSTNAME, 'In', random.pick(...names))
  const kept = [0, 1, 2]
    .filter(() => random.chance(0.4))
    .flatMap((ordinal) => bound(`data-${name}-${ordinal}`, where()))
  const free = random.times(1, 4, (index) => ({
    ...volume(`${name}-free-${index}`, where(), { storageClassName: 'local' }),
    status: { phase: 'Available' },
  }))
  return [...kept, ...free]
}

/** `ordered` tells that the count placed can depend on which node the scheduler's scores pick first. */
export function generateWorkload(random, name, { nodes }) {
  const kind = random.pick(
    'Deployment',
    'Deployment',
    'Deployment',
    'Deployment',
    'StatefulSet',
    'StatefulSet',
    'DaemonSet',
    'DaemonSet',
    'ReplicaSet',
    'ReplicationController',
    'Job',
  )
  const term = (app) => ({
    labelSelector: { matchLabels: { app } },
    topologyKey: random.pick(HOSTNAME, HOSTNAME, ZONE),
    matchLabelKeys: random.maybe(0.15, () => ['pod-template-hash']),
  })
  const { nodeSelector, nodeAffinity } = nodeConstraints(random, 0.12)
  const apart = random.maybe(0.35, () => term(random.pick(name, name, name, name, 'tenant', 'agent')))
  const beside = random.maybe(0.06, () => term(name))
  const spreads = [HOSTNAME, ZONE]
    .filter(() => random.chance(0.22))
    .map((topologyKey) => ({
      ...term(name),
      topologyKey,
      maxSkew: random.pick(1, 1, 2),
      whenUnsatisfiable: 'DoNotSchedule',
      minDomains: kind === 'DaemonSet' ? undefined : random.maybe(0.2, () => random.int(2, 5)),
      nodeTaintsPolicy: random.maybe(0.3, () => 'Honor'),
      nodeAffinityPolicy: random.maybe(0.2, () => 'Ignore'),
    }))
  const spec = {
    requests: random.maybe(0.6, () => ({
      cpu: random.pick('500m', '1', '1500m', '3'),
      memory: random.maybe(0.3, () => '3Gi'),
    })),
    hostPort: random.maybe(0.25, () => random.pick(80, 80, 9100)),
    nodeSelector,
    affinity: {
      nodeAffinity,
      podAntiAffinity: apart && { [REQUIRED]: [apart] },
      podAffinity: beside && { [REQUIRED]: [beside] },
    },
    topologySpreadConstraints: spreads,
    tolerations: tolerations(random),
    runtimeClassName: random.maybe(0.1, () => random.pick('heavy', 'sandbox')),
  }
  const count = random.pick(1, 2, 2, 3, 3, 4, 5, 7, 12)
  const withClaims = kind === 'StatefulSet' && random.chance(0.4)
  const rollingUpdate = random.pick(
    undefined,
    undefined,
    { maxSurge: 1, maxUnavailable: 0 },
    { maxSurge: 0, maxUnavailable: 1 },
    { maxSurge: '50%', maxUnavailable: '10%' },
  )
  const controller = {
    Deployment: { replicas: count, strategy: { rollingUpdate } },
    DaemonSet: { updateStrategy: { rollingUpdate: random.maybe(0.4, () => ({ maxSurge: 1, maxUnavailable: 0 })) } },
    Job: { parallelism: count, completions: random.maybe(0.5, () => random.int(1, 6)) },
    StatefulSet: {
      replicas: withClaims ? Math.min(count, 3) : count,
      podManagementPolicy: random.pick('OrderedReady', 'Parallel'),
      volumeClaimTemplates: withClaims ? [{ metadata: { name: 'data' }, spec: claimSpec('local') }] : undefined,
    },
  }[kind] ?? { replicas: count }
  const couplings = spreads.length + Number(apart?.topologyKey === ZONE)
  return {
    object: workload(kind, name, spec, {
      namespace: withClaims ? 'default' : random.pick('default', 'default', 'limited'),
      ...controller,
    }),
    storage: withClaims
      ? claimsFor(
          random,
          name,
          nodes.map(({ metadata }) => metadata.name),
        )
      : [],
    ordered: Boolean(beside) || couplings > 1 || (withClaims && count > 1) || (kind === 'DaemonSet' && couplings > 0),
  }
}

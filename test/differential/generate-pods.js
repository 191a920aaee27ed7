// Pods that use every field which a filter reads, often in ways that only just fit or only just fail.
import { claimSpec, expression, HOSTNAME, object, REQUIRED, ZONE } from '../support/objects.js'

export const labelValues = {
  [ZONE]: ['a', 'b', 'c'],
  pool: ['general', 'batch', 'gpu'],
  disk: ['ssd', 'hdd', ''],
  generation: ['3', '007', '12', 'new'],
  rack: ['r1', 'r2', 'r3', 'r4'],
}
export const taintKeys = ['dedicated', 'spot', 'node.kubernetes.io/not-ready', 'node.kubernetes.io/unschedulable']
export const namespaces = ['default', 'shop', 'limited']
export const apps = ['web', 'db', 'cache']
const topologyKeys = [HOSTNAME, HOSTNAME, ZONE, ZONE, 'rack']

function nodeExpression(random) {
  const key = random.pick(...Object.keys(labelValues))
  const operator = random.pick('In', 'In', 'NotIn', 'NotIn', 'Exists', 'DoesNotExist', 'Gt', 'Lt')
  if (operator === 'Gt' || operator === 'Lt')
    return expression('generation', operator, random.pick('3', '7', '10', 'x'))
  return expression(
    key,
    operator,
    ...(operator.endsWith('In') ? random.times(1, 2, () => random.pick(...labelValues[key])) : []),
  )
}

const nodeTerm = (random) => ({
  matchExpressions: random.times(0, 2, () => nodeExpression(random)),
  matchFields: random.maybe(0.25, () =>
    random.times(1, 2, () => expression('metadata.name', random.pick('In', 'In', 'NotIn'), `node-${random.int(0, 6)}`)),
  ),
})

export const nodeConstraints = (random, odds) => ({
  nodeSelector: random.maybe(odds, () =>
    Object.fromEntries(
      random
        .times(1, 2, () => random.pick(...Object.keys(labelValues)))
        .map((key) => [key, random.pick(...labelValues[key])]),
    ),
  ),
  nodeAffinity: random.maybe(odds, () => ({
    [REQUIRED]: { nodeSelectorTerms: random.times(1, 2, () => nodeTerm(random)) },
  })),
})

export const tolerations = (random) =>
  random.times(0, 3, () => {
    const effect = random.pick(undefined, undefined, 'NoSchedule', 'NoExecute')
    if (random.chance(0.15)) return { operator: 'Exists', effect }
    return {
      key: random.pick(...taintKeys),
      effect,
      ...random.pick({ operator: 'Exists' }, { operator: 'Exists' }, { value: 'yes' }, { operator: 'Equal' }),
    }
  })

const selector = (random) =>
  random.pick(
    ...Array(5).fill({ matchLabels: { app: random.pick(...apps) } }),
    { matchExpressions: [expression('app', random.pick('In', 'NotIn'), random.pick(...apps), random.pick(...apps))] },
    {
      matchLabels: { app: random.pick(...apps) },
      matchExpressions: [expression('tier', random.pick('Exists', 'DoesNotExist'))],
    },
    {},
    undefined,
  )

export function podTerm(random) {
  const labelSelector = selector(random)
  return {
    labelSelector,
    topologyKey: random.pick(...topologyKeys),
    namespaces: random.maybe(0.2, () => [random.pick(...namespaces)]),
    namespaceSelector: random.maybe(0.25, () => random.pick({}, { matchLabels: { team: 'shop' } })),
    ...(labelSelector &&
      random.maybe(0.2, () => ({ [random.pick('matchLabelKeys', 'mismatchLabelKeys')]: ['version'] }))),
  }
}

function spreadConstraints(random) {
  return [...new Set(random.times(1, 2, () => random.pick(...topologyKeys)))].map((topologyKey) => {
    const labelSelector = selector(random)
    const hard = random.chance(0.9)
    return {
      topologyKey,
      labelSelector,
      maxSkew: random.pick(1, 1, 2),
      whenUnsatisfiable: hard ? 'DoNotSchedule' : 'ScheduleAnyway',
      minDomains: hard ? random.maybe(0.2, () => random.int(1, 5)) : undefined,
      nodeAffinityPolicy: random.maybe(0.3, () => random.pick('Honor', 'Ignore')),
      nodeTaintsPolicy: random.maybe(0.3, () => random.pick('Honor', 'Ignore')),
      matchLabelKeys: labelSelector && random.maybe(0.2, () => ['version']),
    }
  })
}

function resources(random) {
  const amounts = {
    cpu: random.maybe(0.6, () => random.pick('0', '100m', '0.5', 1, '1500m', '2', '0.0001')),
    memory: random.maybe(0.5, () => random.pick('64Mi', '1Gi', '129e6', '1.5Gi', '2G', '1000001m')),
  }
  const exact = random.maybe(0.15, () =>
    random.pick(
      { 'example.com/gpu': random.int(1, 2) },
      { 'hugepages-2Mi': '256Mi', memory: '1Gi' },
      { 'ephemeral-storage': '30Gi' },
    ),
  )
  return random.pick({ requests: { ...amounts, ...exact }, limits: exact }, { limits: { ...amounts, ...exact } }, {})
}

const container = (random, name, ports) => ({ name, image: 'app:1', resources: resources(random), ports })

const hostPorts = (random, odds) =>
  random.maybe(odds, () => [
    {
      containerPort: 80,
      hostPort: random.pick(80, 80, 9100, undefined),
      protocol: random.pick('TCP', 'TCP', 'UDP'),
      hostIP: random.pick(undefined, undefined, '127.0.0.1', '127.0.0.2'),
    },
  ])

const volume = (random, claims) =>
  random.pick(
    ...Array(7).fill({ persistentVolumeClaim: { claimName: random.pick(...claims) } }),
    ...Array(2).fill({
      ephemeral: {
        volumeClaimTemplate: { spec: claimSpec(random.pick('lazy', 'zonal', 'local', 'metered', undefined)) },
      },
    }),
    {
      iscsi: {
        targetPortal: 'disk.example.com',
        iqn: `iqn.2020-01.com.example:${random.int(0, 1)}`,
        lun: 0,
        readOnly: random.chance(0.5),
      },
    },
  )

export const podLabels = (random) => ({
  app: random.pick(...apps),
  version: random.maybe(0.7, () => random.pick('v1', 'v2')),
  tier: random.maybe(0.3, () => 'front'),
})

/** `claims` are those of the default namespace. Each cluster's `focus` makes one family of rules decide more often. */
export function generatePod(random, name, { claims, focus }) {
  const odds = (family, usual, focused) => (focus === family ? focused : usual)
  const { nodeSelector, nodeAffinity } = nodeConstraints(random, odds('labels', 0.08, 0.5))
  const terms = (chance) => random.maybe(chance, () => ({ [REQUIRED]: random.times(1, 2, () => podTerm(random)) }))
  const volumes = random.maybe(odds('volumes', 0.08, 0.9), () =>
    random.times(1, 3, (index) => ({ name: `v${index}`, ...volume(random, claims) })),
  )
  return object('v1', 'Pod', name, {
    namespace: volumes ? 'default' : random.pick('default', ...namespaces),
    labels: podLabels(random),
    spec: {
      containers: random.times(1, 2, (index) =>
        container(random, `c${index}`, index === 0 ? hostPorts(random, odds('resources', 0.1, 0.3)) : undefined),
      ),
      initContainers: random.maybe(odds('resources', 0.1, 0.5), () =>
        random.times(1, 3, (index) => ({
          ...container(random, `i${index}`, hostPorts(random, 0.1)),
          restartPolicy: random.maybe(0.5, () => 'Always'),
        })),
      ),
      resources: random.maybe(odds('resources', 0.02, 0.15), () =>
        random.pick(
          { requests: { cpu: '3' } },
          { limits: { cpu: '4', memory: '6Gi' } },
          { requests: { memory: '5Gi' }, limits: { memory: '6Gi' } },
        ),
      ),
      hostNetwork: random.maybe(0.03, () => true),
      nodeSelector,
      affinity: {
        nodeAffinity,
        podAffinity: terms(odds('neighbours', 0.04, 0.3)),
        podAntiAffinity: terms(odds('neighbours', 0.06, 0.4)),
      },
      topologySpreadConstraints: random.maybe(odds('neighbours', 0.08, 0.5), () => spreadConstraints(random)),
      tolerations: tolerations(random),
      volumes,
      runtimeClassName: random.maybe(0.08, () => random.pick('heavy', 'sandbox')),
      priorityClassName: random.maybe(0.3, () => random.pick('low', 'high')),
    },
  })
}

// Random quotas, LimitRanges and pods, with amounts so close together that most quotas refuse some replica.
import { HOSTNAME, object, REQUIRED, storageClass, workload } from '../support/objects.js'

const GPU = 'example.com/gpu'
const PAGES = 'hugepages-2Mi'

export const fixtures = [
  object('scheduling.k8s.io/v1', 'PriorityClass', 'high', { value: 1000 }),
  object('scheduling.k8s.io/v1', 'PriorityClass', 'usual', { value: 10, globalDefault: true }),
  object('node.k8s.io/v1', 'RuntimeClass', 'sandbox', {
    handler: 'sandbox',
    overhead: { podFixed: { cpu: '250m', memory: '128Mi' } },
  }),
  storageClass('fast'),
  storageClass('standard', { annotations: { 'storageclass.kubernetes.io/is-default-class': 'true' } }),
]

const sizes = {
  cpu: ['0', '250m', '500m', '1'],
  memory: ['0', '256Mi', '0.55Gi', '1Gi'],
  'ephemeral-storage': ['1Gi', '2Gi'],
}

function resourcesOf({ chance, int, pick }, odds) {
  const [requests, limits] = [{}, {}]
  for (const [name, amounts] of Object.entries(sizes)) {
    const at = int(0, amounts.length - 1)
    if (chance(odds)) requests[name] = amounts[at]
    if (chance(odds)) limits[name] = amounts[int(at, amounts.length - 1)]
  }
  if (chance(0.3)) limits[GPU] = pick('1', '2')
  if (limits.memory && chance(0.3)) limits[PAGES] = pick('2Mi', '4Mi')
  return { requests, limits }
}

function affinityOf({ pick }) {
  const reach = pick({ namespaces: ['other'] }, { namespaceSelector: {} }, { namespaces: [] }, {})
  const term = { labelSelector: { matchLabels: { app: 'other' } }, topologyKey: HOSTNAME, ...reach }
  const preferred = { preferredDuringSchedulingIgnoredDuringExecution: [{ weight: 1, podAffinityTerm: term }] }
  return pick({ podAntiAffinity: { [REQUIRED]: [term] } }, { podAntiAffinity: preferred }, { podAffinity: preferred })
}

const claimSpecOf = ({ maybe, pick }) => ({
  accessModes: ['ReadWriteOnce'],
  resources: { requests: { storage: pick('1Gi', '3Gi') } },
  storageClassName: pick(undefined, 'fast', 'standard', ''),
  volumeAttributesClassName: maybe(0.4, () => pick('gold', 'silver')),
})

function podSpecOf(random) {
  const { maybe, pick, times } = random
  const odds = pick(0, 0.7, 1, 1, 1)
  const container = (name) => ({ name, image: 'app:1', resources: resourcesOf(random, odds) })
  const large = { cpu: '6', memory: '6Gi' }
  return {
    containers: times(1, 2, (at) => container(`app-${at}`)),
    initContainers: times(0, 2, (at) => ({ ...container(`init-${at}`), restartPolicy: maybe(0.4, () => 'Always') })),
    resources: maybe(0.15, () => pick({ requests: large }, { limits: large }, { limits: { cpu: large.cpu } })),
    runtimeClassName: maybe(0.25, () => 'sandbox'),
    priorityClassName: maybe(0.3, () => 'high'),
    activeDeadlineSeconds: maybe(0.3, () => 600),
    affinity: maybe(0.35, () => affinityOf(random)),
  }
}

const amounts = {
  pods: ['0', '2', '4'],
  'count/pods': ['3', '5'],
  ...Object.fromEntries(
    ['', 'requests.', 'limits.'].flatMap((prefix) => [
      [`${prefix}cpu`, ['1', '2500m', '4', '8', '20']],
      [`${prefix}memory`, ['1.1Gi', '2.2Gi', '4Gi', '8Gi', '20Gi']],
      [`${prefix}ephemeral-storage`, ['4Gi', '12Gi']],
    ]),
  ),
  [`requests.${GPU}`]: ['0', '3', '6'],
  [`limits.${GPU}`]: ['0'],
  [PAGES]: ['4Mi', '12Mi'],
  [`requests.${PAGES}`]: ['4Mi', '12Mi'],
  persistentvolumeclaims: ['2', '4'],
  'count/persistentvolumeclaims': ['3'],
  'requests.storage': ['4Gi', '9Gi'],
  'fast.storageclass.storage.k8s.io/requests.storage': ['4Gi'],
  'standard.storageclass.storage.k8s.io/persistentvolumeclaims': ['2'],
}

const compute = Object.keys(amounts).filter((name) => /pods$|cpu$|memory$|gpu$/.test(name))

/** The scopes, and the resources that the API server allows beside them. */
function scopesOf({ pick, chance }) {
  const selector = (scopeName, operator, ...values) => ({
    scopeSelector: {
      matchExpressions: [{ scopeName, operator, values: operator.endsWith('In') ? values : undefined }],
    },
  })
  const operator = pick('In', 'NotIn', 'Exists', 'DoesNotExist')
  const plain = pick('Terminating', 'NotTerminating', 'NotBestEffort', 'CrossNamespacePodAffinity', 'PriorityClass')
  if (chance(0.45)) return [{}, Object.keys(amounts)]
  return pick(
    [{ scopes: [plain] }, compute],
    [selector(plain, 'Exists'), compute],
    [{ scopes: ['BestEffort'] }, ['pods']],
    [{ scopes: pick([], ['NotTerminating']), ...selector('PriorityClass', operator, pick('high', 'usual')) }, compute],
    [selector('VolumeAttributesClass', operator, 'gold'), ['persistentvolumeclaims', 'requests.storage']],
  )
}

function quotaOf(random, name, namespace) {
  const [scopes, names] = scopesOf(random)
  const hard = random.times(1, 3, () => random.pick(...names)).map((each) => [each, random.pick(...amounts[each])])
  return object('v1', 'ResourceQuota', name, { namespace, spec: { hard: Object.fromEntries(hard), ...scopes } })
}

/** A namespace's quotas and LimitRange, the specs of pods that are there first, and a StatefulSet or a Job. */
export function generateQuotaCase(random, namespace) {
  const { maybe, pick, times, int, chance } = random
  const defaults = pick(
    { default: { cpu: '1', memory: '1Gi' } },
    { defaultRequest: { cpu: '100m' } },
    { max: { memory: '1Gi' }, defaultRequest: { memory: '128Mi' } },
  )
  const limits = [{ type: 'Container', ...defaults }]
  const hasClaims = chance(0.4)
  const spec = podSpecOf(random)
  const volumeClaimTemplates = times(1, 2, (at) => ({ metadata: { name: `data${at}` }, spec: claimSpecOf(random) }))
  const volumes = maybe(0.15, () => [
    { name: 'tmp', ephemeral: { volumeClaimTemplate: { spec: claimSpecOf(random) } } },
  ])
  // Only a Job's or a bare pod's template may have a deadline.
  const [kind, more] = spec.activeDeadlineSeconds
    ? ['Job', { parallelism: int(1, 6) }]
    : ['StatefulSet', { replicas: int(1, 6), volumeClaimTemplates: hasClaims ? volumeClaimTemplates : undefined }]
  return {
    namespace,
    quotas: times(1, 2, (at) => quotaOf(random, `quota-${at}`, namespace)),
    limitRange: maybe(0.3, () => object('v1', 'LimitRange', 'defaults', { namespace, spec: { limits } })),
    residents: times(0, 2, () => ({ ...podSpecOf(random), nodeName: maybe(0.5, () => 'large') })),
    object: workload(kind, 'web', { ...spec, volumes }, { namespace, ...more }),
  }
}

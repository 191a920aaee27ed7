// Inputs in which one part is matched against another, so that a careless lookup costs the square of their size.
import {
  apart,
  beside,
  bound,
  claim,
  claimSpec,
  expression,
  HOSTNAME,
  mounts,
  mutator,
  node,
  nodePool,
  object,
  resident,
  spread,
  storageClass,
  volume,
  workers,
  workload,
  ZONE,
} from '../test/support/objects.js'

const times = (count, make) => Array.from({ length: count }, (_, index) => make(index)).flat()
const app = (index, spec, more) => workload('Deployment', `app-${index}`, spec, more)
const small = { requests: { cpu: '10m', memory: '16Mi' } }
/** Ten workloads for each node, and room for all of them. */
const nodesFor = (count) => times(count / 10, (index) => node(`node-${index}`, { labels: { [ZONE]: `z${index % 3}` } }))

const running = (count) =>
  times(count, (index) => [
    app(index, small, { status: { replicas: 1, updatedReplicas: 1, availableReplicas: 1 } }),
    resident(`app-${index}-0`, `node-${index % (count / 10)}`, { owner: `Deployment/app-${index}`, ...small }),
  ])

const quota = (namespace, hard) => object('v1', 'ResourceQuota', 'budget', { namespace, spec: { hard } })

/** Each gives the manifests, the cluster, and the command if that is not a plain `lint`. */
export const shapes = {
  'a ring of required pod affinities': (count) => ({
    manifests: times(count, (index) => app(index, beside(`app-${(index + 1) % count}`))),
    cluster: nodesFor(count),
  }),
  'a chain of required pod affinities': (count) => ({
    manifests: times(count, (index) => app(index, index % 8 === 7 ? {} : beside(`app-${index + 1}`))),
    cluster: nodesFor(count),
  }),
  'missing claims': (count) => ({
    manifests: times(count, (index) => app(index, mounts(`wanted-by-app-${index}`))),
    cluster: [
      ...nodesFor(count),
      storageClass('disk'),
      ...times(count, (index) => claim(`data-of-app-${index}`, 'disk')),
    ],
  }),
  'tolerations against distinct taints': (count) => ({
    manifests: times(count, (index) => app(index, { tolerations: [{ key: `team-${index}`, operator: 'Exists' }] })),
    cluster: times(count, (index) => node(`node-${index}`, { taints: [`team-${index}`] })),
  }),
  'no toleration against distinct taints': (count) => ({
    manifests: times(count, (index) => app(index, small)),
    cluster: times(count, (index) => node(`node-${index}`, { taints: [`team-${index}`] })),
  }),
  'volumes against StatefulSets': (count) => ({
    manifests: times(count, (index) =>
      workload('StatefulSet', `db-${index}`, small, {
        volumeClaimTemplates: [{ metadata: { name: 'data' }, spec: claimSpec('local') }],
      }),
    ),
    cluster: [
      ...nodesFor(count),
      storageClass('local', { provisioner: 'kubernetes.io/no-provisioner' }),
      ...times(count, (index) =>
        volume(`disk-${index}`, expression(HOSTNAME, 'In', `node-${index % (count / 10)}`), {
          storageClassName: 'local',
        }),
      ),
    ],
  }),
  'selectors against distinct label values': (count) => ({
    manifests: times(count, (index) => app(index, { nodeSelector: { team: `taem-${index}` } })),
    cluster: times(count, (index) => node(`node-${index}`, { labels: { team: `team-${index}` } })),
  }),
  'a release with anti-affinity and spreads': (count) => ({
    manifests: times(count, (index) =>
      app(index, { ...small, ...(index % 2 ? apart(`app-${index}`) : spread(`app-${index}`, ZONE)) }, { replicas: 3 }),
    ),
    cluster: nodesFor(count),
  }),
  'a release that is too large': (count) => ({
    manifests: times(count, (index) => app(index, { requests: { cpu: `${500 + (index % 400)}m` } })),
    cluster: nodesFor(count),
  }),
  'a full cluster': (count) => ({
    manifests: times(count, (index) => app(`new-${index}`, { requests: { cpu: '3950m' } })),
    cluster: [...nodesFor(count), ...running(count)],
  }),
  'updates of running workloads': (count) => ({
    manifests: times(count, (index) => app(index, { requests: { cpu: '20m' } })),
    cluster: [...nodesFor(count), ...running(count)],
  }),
  'one quota for all workloads': (count) => ({
    manifests: times(count, (index) => app(index, small)),
    cluster: [...nodesFor(count), quota('default', { 'requests.cpu': `${5 * count}m` })],
  }),
  'ReadWriteOnce disks': (count) => ({
    manifests: times(count, (index) => app(index, mounts(`data-${index}`))),
    cluster: [...nodesFor(count), ...times(count, (index) => bound(`data-${index}`, expression(ZONE, 'In', 'z0')))],
  }),
  'missing claim templates': (count) => ({
    manifests: times(count, (index) =>
      app(index, { resourceClaims: [{ name: 'gpu', resourceClaimTemplateName: `gpu-of-app-${index}` }] }),
    ),
    cluster: [
      ...nodesFor(count),
      ...times(count, (index) => object('resource.k8s.io/v1', 'ResourceClaimTemplate', `other-${index}`, { spec: {} })),
    ],
  }),
  'a NodePool for each ten workloads': (count) => ({
    manifests: times(count, (index) => app(index, { nodeSelector: { team: `team-${index % (count / 10)}` } })),
    cluster: [
      ...workers(3),
      ...times(count / 10, (index) => nodePool(`pool-${index}`, { labels: { team: `team-${index}` } })),
    ],
  }),
  'an unfamiliar mutator and running pods': (count) => ({
    manifests: times(count, (index) => app(`new-${index}`, { nodeSelector: { no: 'such-label' } })),
    cluster: [...nodesFor(count), ...running(count), mutator('inject.example.com')],
  }),
  'a baseline, and every format': (count) => ({
    manifests: times(count, (index) => app(index, { requests: { cpu: `${5000 + index}m` } })),
    cluster: nodesFor(count),
    flags: [
      ...['--baseline', 'known.json', '--update-baseline'],
      ...['text', 'json', 'sarif', 'junit', 'github', 'gitlab', 'markdown'].flatMap((format) => [
        '-o',
        `${format}=${format}.out`,
      ]),
    ],
  }),
  '`audit` of Pending pods': (count) => ({
    command: ['audit'],
    cluster: [
      ...nodesFor(count),
      ...times(count, (index) => [
        app(index, small),
        {
          ...resident(`app-${index}-0`, undefined, { owner: `Deployment/app-${index}`, requests: { cpu: '9' } }),
          status: { phase: 'Pending' },
        },
      ]),
    ],
  }),
  '`whatif drain` under budgets': (count) => ({
    command: ['whatif', 'drain', '-l', `${ZONE}=z0`],
    cluster: [
      ...nodesFor(count),
      ...running(count),
      ...times(count, (index) =>
        object('policy/v1', 'PodDisruptionBudget', `app-${index}`, {
          spec: { minAvailable: index % 2, selector: { matchLabels: { app: `app-${index}` } } },
        }),
      ),
    ],
  }),
}

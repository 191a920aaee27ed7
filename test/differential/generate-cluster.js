import {
  bound,
  claim,
  expression,
  HOSTNAME,
  namespace,
  node,
  object,
  pod,
  REQUIRED,
  storageClass,
  volume,
  ZONE,
} from '../support/objects.js'
import { generatePod, labelValues, podLabels, podTerm, taintKeys } from './generate-pods.js'

const DRIVER = 'disk.example.com'
const storage = (kind, name, more) => object('storage.k8s.io/v1', kind, name, more)
const priorityClass = (name, value) => object('scheduling.k8s.io/v1', 'PriorityClass', name, { value })

/** What every generated cluster has. */
export const fixtures = [
  namespace('shop', { labels: { team: 'shop' } }),
  namespace('limited'),
  object('v1', 'LimitRange', 'defaults', {
    namespace: 'limited',
    spec: {
      limits: [{ type: 'Container', default: { memory: '2Gi' }, defaultRequest: { cpu: '750m', memory: '512Mi' } }],
    },
  }),
  object('node.k8s.io/v1', 'RuntimeClass', 'heavy', {
    handler: 'heavy',
    overhead: { podFixed: { cpu: '250m', memory: '160Mi' } },
  }),
  object('node.k8s.io/v1', 'RuntimeClass', 'sandbox', {
    handler: 'sandbox',
    scheduling: { nodeSelector: { disk: 'ssd' }, tolerations: [{ key: 'dedicated', operator: 'Exists' }] },
  }),
  priorityClass('low', -5),
  priorityClass('high', 100),
  storageClass('lazy', { annotations: { 'storageclass.kubernetes.io/is-default-class': 'true' } }),
  storageClass('eager', { volumeBindingMode: 'Immediate' }),
  storageClass('zonal', { allowedTopologies: [{ matchLabelExpressions: [{ key: ZONE, values: ['a', 'b'] }] }] }),
  storageClass('local', { provisioner: 'kubernetes.io/no-provisioner' }),
  storageClass('metered', { provisioner: 'lvm.example.com' }),
  storage('CSIDriver', 'lvm.example.com', { spec: { storageCapacity: true } }),
]

export const generateNodes = (random, least, most) =>
  random.times(least, most, (index) =>
    node(`node-${index}`, {
      labels: Object.fromEntries(
        Object.entries(labelValues).flatMap(([key, values]) =>
          random.chance(0.85) ? [[key, random.pick(...values)]] : [],
        ),
      ),
      taints: [...new Set(random.chance(0.3) ? random.times(1, 2, () => random.pick(...taintKeys)) : [])].map(
        (key) =>
          `${key}${random.pick('', '=yes')}:${random.pick('NoSchedule', 'NoSchedule', 'NoExecute', 'PreferNoSchedule')}`,
      ),
      unschedulable: random.maybe(0.08, () => true),
      cpu: random.pick('2', '3920m', '4', '8'),
      memory: random.pick('3977908Ki', '8Gi', '16G'),
      pods: random.pick('3', '6', '110', '110'),
      'ephemeral-storage': random.pick('20Gi', '100Gi'),
      'hugepages-2Mi': random.maybe(0.4, () => '512Mi'),
      'example.com/gpu': random.maybe(0.4, () => random.pick('0', '1', '4')),
    }),
  )

function generateStorage(random, names) {
  const where = () =>
    random.pick(
      undefined,
      expression(ZONE, 'In', random.pick('a', 'b', 'c')),
      expression(HOSTNAME, 'In', random.pick(...names)),
    )
  const zoneLabels = () =>
    random.maybe(0.4, () => ({
      labels: { [random.pick(ZONE, 'failure-domain.beta.kubernetes.io/zone')]: random.pick('a', 'b', 'a__c') },
    }))
  const size = () => ({ resources: { requests: { storage: random.pick('1Gi', '5Gi', '50Gi') } } })
  const pinned = claim('pinned', 'lazy')
  pinned.metadata.annotations = { 'volume.kubernetes.io/selected-node': random.pick(...names) }
  // No two are of one size: the scheduler breaks such a tie by the order of a Go map, which is random.
  const locals = random.times(0, 5, (index) => ({
    ...volume(
      `local-${index}`,
      where(),
      {
        storageClassName: 'local',
        capacity: { storage: `${random.pick(1, 10, 100) + index}Gi` },
        claimRef: index === 4 ? { namespace: 'default', name: 'local-0' } : undefined,
      },
      { labels: { speed: random.pick('fast', 'slow') } },
    ),
    status: { phase: random.pick('Available', 'Available', 'Available', 'Released') },
  }))
  return [
    ...[0, 1, 2, 3, 4].flatMap((index) => bound(`bound-${index}`, where(), {}, zoneLabels())),
    ...[0, 1].flatMap((index) => bound(`exclusive-${index}`, where(), { accessModes: ['ReadWriteOncePod'] })),
    ...locals,
    ...[0, 1].map((index) =>
      claim(`local-${index}`, 'local', {
        ...size(),
        selector: random.maybe(0.3, () => ({ matchLabels: { speed: 'fast' } })),
      }),
    ),
    ...['lazy', 'zonal', 'metered'].flatMap((name) => [0, 1].map((index) => claim(`${name}-${index}`, name, size()))),
    pinned,
    random.pick(
      claim('odd', 'eager'),
      claim('odd', 'absent'),
      bound('odd')[1],
      { ...bound('odd')[1], status: { phase: 'Lost' } },
      claim('other', 'lazy'),
    ),
    ...names.flatMap(
      (name) =>
        random.maybe(0.6, () =>
          storage('CSINode', name, {
            spec: { drivers: [{ name: DRIVER, nodeID: name, allocatable: { count: random.int(0, 3) } }] },
          }),
        ) ?? [],
    ),
    ...random.times(0, 2, (index) =>
      storage('VolumeAttachment', `attached-${index}`, {
        spec: {
          attacher: DRIVER,
          nodeName: random.pick(...names),
          source: { persistentVolumeName: `bound-${index}-disk` },
        },
      }),
    ),
    ...random.times(0, 3, (index) =>
      storage('CSIStorageCapacity', `capacity-${index}`, {
        storageClassName: 'metered',
        nodeTopology: random.pick(
          { matchLabels: { [ZONE]: random.pick('a', 'b') } },
          { matchLabels: { [HOSTNAME]: random.pick(...names) } },
          undefined,
        ),
        capacity: random.pick('2Gi', '20Gi', '200Gi'),
        maximumVolumeSize: random.maybe(0.3, () => '6Gi'),
      }),
    ),
  ]
}

function generateResident(random, index, names, setting) {
  const { spec } = generatePod(random, '', setting)
  const volumes = spec.volumes?.filter(({ ephemeral }) => !ephemeral)
  const affinity = random.maybe(0.2, () => ({ podAntiAffinity: { [REQUIRED]: [podTerm(random)] } }))
  const own = { containers: spec.containers, volumes, affinity, priorityClassName: spec.priorityClassName }
  const meta = { namespace: volumes ? 'default' : random.pick('default', 'default', 'shop'), labels: podLabels(random) }
  const nodeName = random.pick(...names, ...names, 'gone')
  // A gate keeps the scheduler from trying a nominated pod, and so from taking its nomination back.
  if (random.chance(0.15))
    return {
      ...pod(`resident-${index}`, { ...own, schedulingGates: [{ name: 'example.com/held' }] }, meta),
      status: { nominatedNodeName: nodeName },
    }
  const made = pod(`resident-${index}`, { ...own, nodeName, terminationGracePeriodSeconds: 3600 }, meta)
  const phase = random.pick('Running', 'Running', 'Running', 'Running', 'Succeeded')
  // Only nodeName can give two pods one host port. When one of them ends, the scheduler forgets that the other holds it.
  if (phase === 'Succeeded') delete made.spec.containers[0].ports
  return { ...made, status: { phase } }
}

/** `terminating` are residents that are to be deleted, with nothing to finish them. */
export function generateCluster(random) {
  const nodes = generateNodes(random, 1, 9)
  const names = nodes.map(({ metadata }) => metadata.name)
  const volumes = generateStorage(random, names)
  const claims = [
    ...volumes
      .filter(({ kind }) => kind === 'PersistentVolumeClaim')
      .map(({ metadata }) => metadata.name)
      .filter((name) => name !== 'other' && name !== 'odd'),
    'odd',
  ]
  const setting = {
    claims,
    focus: random.pick('labels', 'resources', 'volumes', 'volumes', 'neighbours', 'neighbours'),
  }
  const residents = random.times(0, 14, (index) => generateResident(random, index, names, setting))
  const terminating = residents.filter(({ status }) => status.phase === 'Running' && random.chance(0.2))
  return { objects: [...nodes, ...volumes], residents, terminating, setting }
}

// Seeded inputs of realistic size and variety.
import { HOSTNAME, object, REQUIRED, taint, ZONE } from '../test/support/objects.js'

// name, share of the nodes, cores, GiB, taint
const pools = [
  ['general', 40, 16, 64],
  ['compute', 15, 32, 64],
  ['memory', 15, 16, 128],
  ['spot', 15, 16, 64, 'spot=true'],
  ['batch', 10, 32, 128, 'dedicated=batch'],
  ['system', 5, 8, 32, 'CriticalAddonsOnly=true'],
]
const weighted = pools.flatMap((pool) => Array(pool[1] / 5).fill(pool))
const time = '2026-12-01T00:00:00Z'

export const teams = Array.from({ length: 50 }, (_, index) => `team-${index}`)

export const generateNodes = (random, count, images = 50) =>
  Array.from({ length: count }, (_, index) => {
    const [pool, , cores, gibibytes, tainted] = weighted[(index * 7) % weighted.length]
    const [name, zone, id] = [
      `node-${random.hex(6)}-${index}`,
      `eu-west-1${random.pick('a', 'b', 'c')}`,
      `i-${random.hex(17)}`,
    ]
    const allocatable = {
      cpu: `${cores * 1000 - 110}m`,
      memory: `${gibibytes * 2 ** 20 - 3_000_000 - 4 * random.int(0, 12)}Ki`,
      pods: '110',
      'ephemeral-storage': '95551679124',
      'hugepages-1Gi': '0',
      'hugepages-2Mi': '0',
    }
    const [type, system] = [
      `${pool}.${cores / 4}xlarge`,
      {
        'kubernetes.io/arch': 'amd64',
        'kubernetes.io/os': 'linux',
        'beta.kubernetes.io/arch': 'amd64',
        'beta.kubernetes.io/os': 'linux',
      },
    ]
    return object('v1', 'Node', name, {
      labels: {
        ...system,
        [HOSTNAME]: name,
        [ZONE]: zone,
        'topology.kubernetes.io/region': 'eu-west-1',
        'topology.ebs.csi.aws.com/zone': zone,
        'node.kubernetes.io/instance-type': type,
        'example.com/instance-id': id,
        pool,
        disktype: random.pick('ssd', 'ssd', 'hdd'),
      },
      annotations: {
        'csi.volume.kubernetes.io/nodeid': `{"ebs.csi.aws.com":"${id}"}`,
        'node.alpha.kubernetes.io/ttl': '0',
      },
      spec: { providerID: `aws:///${zone}/${id}`, taints: tainted && [taint(tainted)] },
      status: {
        allocatable,
        capacity: allocatable,
        conditions: ['MemoryPressure', 'DiskPressure', 'PIDPressure', 'Ready'].map((kind) => ({
          type: kind,
          status: kind === 'Ready' ? 'True' : 'False',
          lastHeartbeatTime: time,
          lastTransitionTime: time,
          reason: `Kubelet${kind}`,
        })),
        images: random.times(images, images, (each) => ({
          names: [
            `registry.example.com/app-${each}@sha256:${random.hex(8).repeat(8)}`,
            `registry.example.com/app-${each}:1.${random.int(0, 99)}`,
          ],
          sizeBytes: random.int(1e7, 1e9),
        })),
      },
    })
  })

function container(random, name, requests) {
  const probe = { httpGet: { path: '/healthz', port: 8080 }, periodSeconds: 10, timeoutSeconds: 1 }
  return {
    name,
    image: `registry.example.com/${name}:${random.hex(12)}`,
    ports: [{ name: 'http', containerPort: 8080 }],
    env: random.times(4, 10, (index) => ({ name: `SETTING_${index}`, value: random.hex(24) })),
    resources: { requests, limits: { memory: '4Gi' } },
    readinessProbe: probe,
  }
}

/** One in five is stuck: on a selector, on a taint or on its size. */
export function generateDeployment(random, index, { stuck = index % 5 === 4, replicas = random.int(1, 6) } = {}) {
  const name = `app-${index}-${random.hex(4)}`
  const fault = stuck ? random.pick('typo', 'taint', 'size') : undefined
  const [pool, , , , tainted] = fault === 'taint' ? random.pick(...pools.slice(3)) : random.pick(...pools)
  const requests = {
    cpu: fault === 'size' ? String(random.int(100, 900)) : `${random.int(20, 400)}m`,
    memory: `${random.int(64, 1500)}Mi`,
  }
  const labels = { app: name, team: random.pick(...teams), version: `v${random.int(1, 40)}` }
  const spec = {
    nodeSelector: {
      pool: fault === 'typo' ? pool.slice(0, -1) : pool,
      ...(random.chance(0.3) && { 'kubernetes.io/os': 'linux' }),
    },
    tolerations: tainted && fault !== 'taint' ? [taint(tainted)] : undefined,
    containers: [container(random, name, requests)],
  }
  return object('apps/v1', 'Deployment', name, {
    namespace: labels.team,
    labels,
    spec: { replicas, selector: { matchLabels: { app: name } }, template: { metadata: { labels }, spec } },
  })
}

export const serviceOf = ({ metadata }) =>
  object('v1', 'Service', metadata.name, {
    namespace: metadata.namespace,
    spec: { selector: { app: metadata.name }, ports: [{ port: 80, targetPort: 8080 }] },
  })

export const podOf = ({ metadata, spec: { template } }) =>
  object('v1', 'Pod', metadata.name, {
    namespace: metadata.namespace,
    labels: template.metadata.labels,
    spec: template.spec,
  })

const selecting = (app, topologyKey) => ({ labelSelector: { matchLabels: { app } }, topologyKey })
export const apartOn = (app) => ({ affinity: { podAntiAffinity: { [REQUIRED]: [selecting(app, HOSTNAME)] } } })
export const spreadOn = (app, ...keys) => ({
  topologySpreadConstraints: keys.map((key) => ({
    maxSkew: 1,
    whenUnsatisfiable: 'DoNotSchedule',
    ...selecting(app, key),
  })),
})

/** A running pod of about 5 KiB, as a controller and a kubelet leave it. */
export function runningPod(random, owner, nodeName) {
  const {
    metadata: { name, namespace },
    spec: { template },
  } = owner
  const daemon = owner.kind === 'DaemonSet'
  const fields = Object.fromEntries(
    Array.from({ length: 70 }, (_, index) => [`f:field-of-the-pod-${index}`, { '.': {} }]),
  )
  return {
    apiVersion: 'v1',
    kind: 'Pod',
    metadata: {
      name: `${name}-${random.hex(10)}`,
      namespace,
      uid: random.hex(32),
      creationTimestamp: time,
      labels: { ...template.metadata.labels, [daemon ? 'controller-revision-hash' : 'pod-template-hash']: '7c9d8b6f5' },
      ownerReferences: [
        {
          apiVersion: 'apps/v1',
          kind: daemon ? 'DaemonSet' : 'ReplicaSet',
          name: daemon ? name : `${name}-7c9d8b6f5`,
          uid: 'owner',
          controller: true,
        },
      ],
      managedFields: [
        {
          manager: 'kube-controller-manager',
          operation: 'Update',
          apiVersion: 'v1',
          time,
          fieldsType: 'FieldsV1',
          fieldsV1: fields,
        },
      ],
    },
    spec: { ...template.spec, nodeName, priority: 0 },
    status: {
      phase: 'Running',
      conditions: ['PodReadyToStartContainers', 'Initialized', 'Ready', 'ContainersReady', 'PodScheduled'].map(
        (type) => ({ type, status: 'True', lastTransitionTime: time }),
      ),
      containerStatuses: template.spec.containers.map((each) => ({
        name: each.name,
        image: each.image,
        imageID: each.image,
        containerID: `containerd://${random.hex(8).repeat(8)}`,
        ready: true,
        restartCount: 0,
        resources: each.resources,
        allocatedResources: each.resources.requests,
      })),
    },
  }
}

/** Three DaemonSets, and Deployments that fill the rest of 30 pods a node. One in ten has anti-affinity, and one in ten a spread. */
export function* generateTenants(random, nodes, workloads) {
  for (const index of [0, 1, 2]) {
    const {
      metadata,
      spec: { selector, template },
    } = generateDeployment(random, `agent${index}`, { stuck: false })
    const daemon = {
      apiVersion: 'apps/v1',
      kind: 'DaemonSet',
      metadata,
      spec: {
        selector,
        template: {
          ...template,
          spec: { ...template.spec, nodeSelector: undefined, tolerations: [{ operator: 'Exists' }] },
        },
      },
    }
    yield daemon
    for (const node of nodes) yield runningPod(random, daemon, node.metadata.name)
  }
  const names = Object.fromEntries(
    pools.map(([pool]) => [
      pool,
      nodes.filter(({ metadata }) => metadata.labels.pool === pool).map(({ metadata }) => metadata.name),
    ]),
  )
  const turns = Object.fromEntries(pools.map(([pool]) => [pool, 0]))
  for (let [index, left] = [0, nodes.length * 27]; index < workloads - 3; index++) {
    const replicas = Math.round(left / (workloads - 3 - index))
    const made = generateDeployment(random, index, { stuck: false, replicas })
    const [pool, , , , tainted] = random.pick(...weighted)
    const constraint =
      index % 10 === 0 ? apartOn(made.metadata.name) : index % 10 === 1 ? spreadOn(made.metadata.name, ZONE) : {}
    Object.assign(
      made.spec.template.spec,
      { nodeSelector: { pool }, tolerations: tainted && [taint(tainted)] },
      constraint,
    )
    yield made
    for (let each = 0; each < replicas; each++, left--)
      yield runningPod(random, made, names[pool][turns[pool]++ % names[pool].length])
  }
}

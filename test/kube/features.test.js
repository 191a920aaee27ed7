import { describe, expect, test } from 'vitest'
import { featuresOf } from '../../src/kube/features.ts'
import { codesOf, header, lintOne, verdictIn, webhookOf, wordsOf } from '../support/engine.js'
import {
  apart,
  bound,
  deployment,
  deviceClass,
  expression,
  HOSTNAME,
  mounts,
  mutator,
  needs,
  node,
  object,
} from '../support/objects.js'
import { REQUIRED, resident, wire, workers, workload, ZONE } from '../support/objects.js'

/** With no minor version, the version is unknown. */
const on = (minor, ...objects) => [header({ serverVersion: minor && `v1.${minor}.0` }), ...objects]
const verdictsOf = (manifest, objects, ...minors) =>
  minors.map((minor) => lintOne(manifest, on(minor, ...objects)).verdict)
const withContainer = (more, spec) => deployment({ containers: [{ name: 'app', image: 'app:1', ...more }], ...spec })

test.each([
  ['v1.33.5-eks-1', false],
  ['v1.34.0', true],
  ['v1.100.0', true],
  [undefined, true],
])('pod-level resources on %s', (version, on) => expect(featuresOf(version).podLevelResources).toBe(on))

test.each([
  ['a value that is no label value', needs(expression('a', 'In', 'b c'), expression('a', 'DoesNotExist')), 32],
  ['a pod-level request above its limit', { resources: { requests: { cpu: 2 }, limits: { cpu: 1 } } }, 33],
])('%s is invalid only on a version that refuses it', (_, spec, lastToAccept) => {
  const codesOn = (minor) =>
    codesOf(lintOne(deployment(spec), [header({ serverVersion: `v1.${minor}.0` }), ...workers(1)]))
  expect([codesOn(lastToAccept), codesOn(lastToAccept + 1)]).toEqual([[], ['invalid-manifest']])
})

describe('Gt and Lt tolerations', () => {
  const comparing = (operator, value, key = 'sla') => deployment({ tolerations: [{ key, operator, value }] })

  test.each([
    ['Gt', '900', '950', 'fits'],
    ['Gt', '950', '950', 'stuck'],
    ['Lt', '1000', '950', 'fits'],
    ['Lt', '900', '950', 'stuck'],
    ['Gt', '-1', '0', 'fits'],
    ['Gt', '900', '0950', 'stuck'],
    ['Gt', '900', 'gold', 'stuck'],
  ])('%s %s against %s', (operator, value, tainted, verdict) => {
    const nodes = workers(1, { taints: [`sla=${tainted}`] })
    expect(verdictsOf(comparing(operator, value), nodes, 35, 37, undefined)).toEqual([verdict, verdict, verdict])
  })

  test.each([
    [34, comparing('Gt', '1'), 'needs Kubernetes 1.35'],
    [35, comparing('Gt', '1.5'), 'must be a 64-bit integer'],
    [35, comparing('Lt', '007'), 'must be a 64-bit integer'],
    [35, comparing('Lt', '9223372036854775808'), 'must be a 64-bit integer'],
    [35, comparing('Lt', '1', ''), 'must be Exists when the key is empty'],
  ])('invalid on 1.%i, case %#', (minor, manifest, words) => {
    const result = lintOne(manifest, on(minor, ...workers(1)))
    expect([codesOf(result), wordsOf(result)]).toEqual([['invalid-manifest'], expect.stringContaining(words)])
  })
})

describe('a pod-level limit with no request', () => {
  const limited = deployment({ resources: { limits: { cpu: '8' } } })
  const defaults = (cpu) =>
    object('v1', 'LimitRange', 'defaults', { spec: { limits: [{ type: 'Container', defaultRequest: { cpu } }] } })

  test("gives way to a LimitRange's default from 1.37", () =>
    expect(verdictsOf(limited, [defaults('100m'), ...workers(1)], 36, 37, undefined)).toEqual([
      'stuck',
      'fits',
      'unknown',
    ]))

  test('fits on an unknown version if the older reading does', () => {
    const small = deployment({ resources: { limits: { cpu: '1' } } })
    expect(verdictsOf(small, [defaults('6'), ...workers(1)], 37, undefined)).toEqual(['stuck', 'fits'])
  })

  test('is the request, unless a sidecar may bring one first', () => {
    const injected = [mutator('sidecar-injector.istio.io'), ...workers(1)]
    expect(verdictsOf(limited, workers(1), 37)).toEqual(['stuck'])
    expect(verdictsOf(limited, injected, 36, 37)).toEqual(['stuck', 'unknown'])
    expect(
      verdictsOf(deployment({ resources: { requests: { cpu: '8' }, limits: { cpu: '8' } } }), injected, 37),
    ).toEqual(['stuck'])
  })
})

describe('an extended resource through DRA', () => {
  const asking = (name, count = 1) => deployment({ limits: { [name]: count } })
  const gpus = deviceClass('gpu', { extendedResourceName: 'nvidia.com/gpu' })

  test('is left to the class only on a node that has none allocatable', () => {
    const withPlugin = node('plugin', { 'nvidia.com/gpu': 2 })
    expect(verdictsOf(asking('nvidia.com/gpu', 4), [gpus, withPlugin], 37)).toEqual(['stuck'])
    expect(verdictsOf(asking('nvidia.com/gpu', 4), [gpus, withPlugin, node('other')], 37)).toEqual(['unknown'])
  })

  test("may serve a pod for which the plugin's nodes are full", () => {
    const full = [
      node('plugin', { 'nvidia.com/gpu': 1 }),
      resident('busy', 'plugin', { limits: { 'nvidia.com/gpu': 1 } }),
    ]
    expect(verdictsOf(asking('nvidia.com/gpu'), [...full, node('other')], 37)).toEqual(['waits'])
    expect(verdictsOf(asking('nvidia.com/gpu'), [gpus, ...full, node('other')], 37)).toEqual(['unknown'])
  })

  test('may name a class that does not exist yet', () => {
    const implicit = asking('deviceclass.resource.kubernetes.io/gpu')
    expect(verdictsOf(implicit, workers(1), 33, 36, undefined)).toEqual(['stuck', 'unknown', 'unknown'])
    const result = lintOne(implicit, [header({ kinds: ['DeviceClass'] }), ...workers(1)])
    expect(wordsOf(result)).toContain('there is no DeviceClass named gpu')
  })
})

describe('declared features', () => {
  const declaring = (name, ...declaredFeatures) => ({
    ...node(name),
    status: { ...node(name).status, declaredFeatures },
  })
  const restarting = withContainer({ restartPolicy: 'Never', restartPolicyRules: [{ action: 'RestartAllContainers' }] })
  const noExec = withContainer({ volumeMounts: [{ name: 'tmp', mountPath: '/tmp', bindMountOptions: ['noexec'] }] })

  test.each([
    ['RestartAllContainersOnContainerExits', restarting],
    ['UserNamespacesHostNetworkSupport', deployment({ hostNetwork: true, hostUsers: false })],
    ['VolumeBindMountOptions', noExec],
  ])('%s picks the nodes', (feature, manifest) => {
    const nodesOn = (minor) => lintOne(manifest, on(minor, declaring('new', feature), node('old'))).nodes
    expect([nodesOn(37), nodesOn(35), nodesOn()]).toEqual([['new'], ['new', 'old'], ['new', 'old']])
  })

  test('a pod waits for a node that declares its feature', () => {
    const result = lintOne(restarting, on(36, ...workers(2)))
    expect(result).toMatchObject({
      verdict: 'waits',
      message: "0/2 nodes are available: 2 node(s) didn't match Pod's required features.",
    })
    expect(wordsOf(result)).toContain('declares the feature RestartAllContainersOnContainerExits')
  })

  test('a field that the API server may drop counts once it has been kept', async () => {
    expect(verdictsOf(noExec, workers(1), 37)).toEqual(['fits'])
    expect(verdictIn(await webhookOf(on(37, ...workers(1))).review(noExec))).toBe('waits')
  })
})

describe('a CSI driver that asks to be required', () => {
  const name = 'disk.example.com'
  const driver = (preventPodSchedulingIfMissing) =>
    object('storage.k8s.io/v1', 'CSIDriver', name, { spec: { preventPodSchedulingIfMissing } })
  const installed = object('storage.k8s.io/v1', 'CSINode', 'worker-2', { spec: { drivers: [{ name }] } })
  const resultOn = (minor, ...objects) =>
    lintOne(deployment(mounts('data')), on(minor, ...workers(2), ...bound('data'), ...objects))

  test('keeps the pod to its nodes from 1.37', () => {
    expect(resultOn(37, driver(true), installed).nodes).toEqual(['worker-2'])
    for (const result of [resultOn(36, driver(true), installed), resultOn(37, driver(false), installed)])
      expect(result.nodes).toEqual(['worker-1', 'worker-2'])
  })

  test('makes the pod wait while no node has it', () =>
    expect(resultOn(37, driver(true))).toMatchObject({
      verdict: 'waits',
      message: `0/2 nodes are available: 2 ${name} CSI driver is not installed on the node.`,
    }))
})

test("anti-affinity to the pod's own zone label stops limiting replicas once binding rewrites that label", () => {
  const term = { topologyKey: HOSTNAME, labelSelector: { matchLabels: { [ZONE]: 'none' } } }
  const manifest = deployment({ affinity: { podAntiAffinity: { [REQUIRED]: [term] } } }, { replicas: 2 })
  manifest.spec.template.metadata.labels[ZONE] = 'none'
  const zoned = workers(1, { labels: { [ZONE]: 'a' } })
  expect(verdictsOf(manifest, zoned, 34, 35)).toEqual(['stuck', 'fits'])
  expect(verdictsOf(deployment(apart('web'), { replicas: 2 }), zoned, 35)).toEqual(['stuck'])
})

describe('a mutator that the API does not list', () => {
  const template = workload('ReplicaSet', 'other-old', {}, { replicas: 1 })
  const changed = resident('other-1', 'worker-1', {
    owner: 'Deployment/other',
    tolerations: [{ key: 'team', operator: 'Exists' }],
  })
  const verdictsWith = (taint, ...objects) =>
    verdictsOf(deployment(), [...workers(1, { taints: [taint] }), ...objects], 35, 37)

  test('may add the tolerations that the pods of the namespace show, and no others', () => {
    expect(verdictsWith('team', template, changed)).toEqual(['stuck', 'unknown'])
    expect(verdictsWith('gpu', template, changed)).toEqual(['stuck', 'stuck'])
    expect(verdictsWith('team')).toEqual(['stuck', 'stuck'])
  })

  test('is not assumed where a listed one can explain the change', () => {
    const picky = mutator('policy.example.com', { objectSelector: { matchLabels: { app: 'other' } } })
    expect(verdictsWith('team', template, changed, picky)).toEqual(['stuck', 'stuck'])
  })
})

test('a suspended Job can be edited freely, and is judged by its new template when it starts', async () => {
  const job = (cpu, suspend) => wire(workload('Job', 'train', { requests: { cpu } }, { suspend }))
  const { review } = webhookOf(on(36, ...workers(1)), { mode: 'enforce' })
  const answers = [
    await review(job(64, true), job(1, true)),
    await review(job(1, false), job(64, true)),
    await review(job(64, false), job(1, true)),
  ]
  expect(answers.map(({ allowed }) => allowed)).toEqual([true, true, false])
})

test.each([
  [
    'evictionResponders after an empty field',
    deployment({ volumes: null, evictionResponders: [{ name: 'a.example.com/b', priority: 1 }] }),
  ],
  ['the strategy Recreate', workload('StatefulSet', 'db', {}, { updateStrategy: { type: 'Recreate' } })],
  [
    'maxUnavailable',
    workload('StatefulSet', 'db', {}, { updateStrategy: { rollingUpdate: { maxUnavailable: '50%' } } }),
  ],
  [
    'basic scheduling',
    workload('Job', 'train', {}, { scheduling: { schedulingPolicy: { basic: {} }, disruptionMode: { single: {} } } }),
  ],
  ['a probe over HTTP/2', withContainer({ readinessProbe: { httpGet: { port: 80, protocol: 'HTTP2' } } })],
  ['a restart rule', withContainer({ restartPolicy: 'Never', restartPolicyRules: [{ action: 'Restart' }] })],
])('%s gives no finding on 1.37', (_, manifest) =>
  expect(lintOne(manifest, on(37, ...workers(1)))).toMatchObject({ verdict: 'fits', findings: [] }),
)

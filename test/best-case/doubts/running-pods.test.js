import { describe, expect, test } from 'vitest'
import { clusterOf, header, lintOne, verdictIn, webhookOf, wordsOf } from '../../support/engine.js'
import { doubted, everything, mistaken, mistakes, nodes, requests, running } from '../../support/mutators.js'
import {
  apart,
  deployment,
  expression,
  HOSTNAME,
  mutator,
  needs,
  object,
  podSpec,
  resident,
  taint,
  wire,
  workload,
} from '../../support/objects.js'

const unfamiliar = mutator('tuner.example.com')
const cpu = (amount) => ({ requests: { cpu: amount } })
const lowered = [cpu('2'), cpu('500m')]
const withSidecar = ({ containers }) => ({ containers: [{ name: 'proxy', resources: cpu('3') }, ...containers] })
const [general, amd] = [expression('pool', 'In', 'general'), expression('arch', 'In', 'amd64')]
const byRevision = (more) =>
  apart('db', HOSTNAME, { matchLabelKeys: ['rev'], labelSelector: { matchLabels: { app: 'db' }, ...more } })
const defaults = [
  object('v1', 'LimitRange', 'defaults', { spec: { limits: [{ type: 'Container', defaultRequest: { cpu: '1' } }] } }),
  object('scheduling.k8s.io/v1', 'PriorityClass', 'usual', { value: -1, globalDefault: true }),
]

describe('an unfamiliar webhook may add tolerations, and do what a pod of the namespace shows', () => {
  test.each([
    ['nothing', cpu('2'), cpu('2000m'), []],
    ['a higher request', cpu('1'), cpu('2'), []],
    ['a lower request', ...lowered, requests],
    ['a request below the limit that it defaults to', { limits: { cpu: '2' } }, cpu('1'), requests],
    ['a lower request beside a sidecar', cpu('2'), withSidecar(podSpec(cpu('1'))), requests],
    ['a device that is gone', mistakes.gpu, {}, ['gpu']],
    ['a key that is gone', { nodeSelector: { a: 'b' } }, {}, ['selector']],
    ['one more key', {}, { nodeSelector: { a: 'b' } }, []],
    ['one more term', needs(general), needs(general, amd), ['selector']],
    ['a narrower term', needs(general), needs([general, amd]), []],
    ['no anti-affinity', apart('db'), {}, ['apart']],
    ['merged label keys', byRevision(), byRevision({ matchExpressions: [expression('rev', 'In', '1')] }), []],
    ['the default scheduler', {}, { schedulerName: 'default-scheduler' }, []],
    ['another scheduler', {}, { schedulerName: 'other' }, everything.slice(1)],
  ])('%s', (_, template, spec, cured) =>
    expect(doubted([unfamiliar, ...running('db', template, spec)])).toEqual(['taint', ...cured]),
  )

  test('defaults show nothing, whether the pod has them or is older', () => {
    for (const spec of [{ ...cpu('1'), priorityClassName: 'usual' }, {}]) {
      const result = lintOne(mistaken('taint'), [...nodes, unfamiliar, ...defaults, ...running('db', {}, spec)])
      expect([result.verdict, wordsOf(result).includes('running pods')]).toEqual(['unknown', false])
    }
  })

  test('another namespace shows nothing, and neither does a pod where no such webhook applies', () => {
    expect(doubted([unfamiliar, ...running('db', ...lowered, 'shop')])).toEqual(['taint'])
    expect(doubted([mutator('sidecar-injector.dapr.io'), ...running('db', ...lowered)])).toEqual([])
  })

  test("a pod is compared with its own revision, and not with its Deployment's template", () =>
    expect(doubted([unfamiliar, workload('Deployment', 'db', cpu('3')), ...running('db', cpu('1'), cpu('1'))])).toEqual(
      ['taint'],
    ))

  const revision = (name, spec) =>
    object('apps/v1', 'ControllerRevision', name, { data: { spec: { template: { spec: podSpec(spec) } } } })
  const podOf = (kind, hash) =>
    resident('db-0', 'general', { owner: `${kind}/db`, labels: { 'controller-revision-hash': hash }, ...cpu('1') })
  const set = (updateRevision) => workload('StatefulSet', 'db', cpu('2'), { status: { updateRevision } })
  const edited = running('db', ...lowered)
  edited[0].metadata = { name: 'db-old', generation: 2 }
  test.each([
    ["a StatefulSet's revision", [revision('db-1', cpu('2')), podOf('StatefulSet', 'db-1')], true],
    [
      'its next revision',
      [revision('db-1', cpu('1')), revision('db-2', cpu('2')), podOf('StatefulSet', 'db-1')],
      false,
    ],
    ['the StatefulSet, once the pod has its revision', [set('db-1'), podOf('StatefulSet', 'db-1')], true],
    ['the StatefulSet, before that', [set('db-2'), podOf('StatefulSet', 'db-1')], false],
    ["a DaemonSet's revision", [revision('db-1', cpu('2')), podOf('DaemonSet', '1')], true],
    ['a Job', [workload('Job', 'db', cpu('2')), podOf('Job')], true],
    ['a ReplicaSet that may have been edited', edited, false],
    [
      'a malformed revision',
      [revision('db-1', { containers: 7 }), revision('db-2', cpu('x')), podOf('StatefulSet', 'db-2')],
      false,
    ],
  ])('the template in %s', (_, objects, shows) => expect(doubted([unfamiliar, ...objects]).includes('cpu')).toBe(shows))

  test('templates that cannot be listed matter only where they have pods, and such a webhook applies', () => {
    const [forbidden, pod] = [header({ kinds: ['Pod'], forbidden: ['ReplicaSet'] }), running('db', {}, {})[1]]
    expect([[unfamiliar, pod], [unfamiliar], [pod]].map((more) => doubted([forbidden, ...more]))).toEqual([
      everything,
      ['taint'],
      [],
    ])
  })

  test("a plain snapshot's header stands for its pods", () => {
    const plain = (mutatedFields) => header({ full: false, mutatedFields })
    expect(doubted([plain({ default: ['/spec/nodeSelector'] }), unfamiliar])).toEqual(['taint', 'selector'])
    expect(doubted([plain({ shop: ['/spec/nodeSelector'] }), unfamiliar])).toEqual(['taint'])
    expect(() => clusterOf([plain({ default: 7 })])).toThrow('mutatedFields must give a list')
  })

  test('a ReplicaSet is kept only while it may have pods', () => {
    const [set] = wire(running('db', ...lowered))
    const cluster = clusterOf([...nodes, set])
    expect(cluster.keys('ReplicaSet')).toEqual(['default/db-old'])
    cluster.apply('ReplicaSet', { ...set, spec: { ...set.spec, replicas: 0 } })
    expect(cluster.keys('ReplicaSet')).toEqual([])
  })
})

describe("an update is not denied for what the workload's own pods show to be cured", () => {
  const complete = { status: { replicas: 1, updatedReplicas: 1, availableReplicas: 1 }, strategy: { type: 'Recreate' } }
  const underWay = { ...complete, status: { replicas: 2, updatedReplicas: 1, availableReplicas: 1 } }
  const update = async (objects, before, after, { state = complete, config } = {}) =>
    verdictIn(
      await webhookOf([...nodes, ...objects], config).review(
        deployment({ ...after, image: 'app:2' }, state),
        deployment(before, state),
      ),
    )
  const tolerating = { ...mistakes.taint, tolerations: [taint('dedicated=batch')] }

  test.each([
    ['taint', tolerating, 'cpu'],
    ['cpu', cpu('1'), 'taint'],
    ['selector', {}, 'memory'],
    ['gpu', {}, 'selector'],
  ])('%s, with no mutator in sight; another mistake is still denied', async (name, spec, other) => {
    const [before, both] = [mistakes[name], running('web', mistakes[name], spec)]
    expect(await update(both, before, before, { state: underWay })).toBe('unknown')
    expect(await update(both.slice(1), before, before)).toBe('unknown')
    expect(await update(both, before, mistakes[other])).toBe('stuck')
    expect(lintOne(deployment(before), [...nodes, ...both]).verdict).toBe('unknown')
  })

  test('even by a webhook that is declared harmless', async () => {
    const objects = [unfamiliar, ...running('web', mistakes.cpu, cpu('1'))]
    expect(
      await update(objects, mistakes.cpu, mistakes.cpu, { config: { harmlessMutators: ['tuner.example.com'] } }),
    ).toBe('unknown')
  })

  test('a toleration for another taint cures nothing', async () =>
    expect(await update(running('web', {}, { tolerations: [taint('spot')] }), {}, mistakes.taint)).toBe('stuck'))

  test('pods of an earlier revision say nothing of the stored template', async () =>
    expect(await update(running('web', cpu('1'), cpu('1')).slice(1), mistakes.cpu, cpu('7'), { state: underWay })).toBe(
      'stuck',
    ))
})

import { expect, test } from 'vitest'
import { codesOf, lintOne, webhookOf, wordsOf } from '../../support/engine.js'
import {
  beside,
  bound,
  deployment,
  expression,
  HOSTNAME,
  mounts,
  mutator,
  namespace,
  needs,
} from '../../support/objects.js'
import { node, nodePool, object, resident, workload } from '../../support/objects.js'

const OS = 'kubernetes.io/os'
const linux = node('lin', { labels: { [OS]: 'linux', team: 'a' } })
const windows = (more) => node('win', { labels: { [OS]: 'windows' }, ...more })
const mixed = [linux, windows()]
const separated = [linux, windows({ taints: ['os=windows'] })]
const selecting = (system) => ({ nodeSelector: { [OS]: system } })
const both = needs(expression(OS, 'In', 'linux', 'windows'))
const policy = (spec) =>
  object('kyverno.io/v1', 'ClusterPolicy', 'defaults', {
    spec: {
      rules: [
        { name: 'set', match: { any: [{ resources: { kinds: ['Pod'] } }] }, mutate: { patchStrategicMerge: { spec } } },
      ],
    },
  })
const unfamiliar = mutator('policy.example.com')

test.each([
  ['nothing selects a system', deployment(), mixed, 'linux'],
  [
    'the image looks like one for Windows',
    deployment({ image: 'mcr.microsoft.com/windows/nanoserver:ltsc2022' }),
    mixed,
    'windows',
  ],
  [
    'it only tolerates the Windows taint',
    deployment({ tolerations: [{ key: 'os', value: 'windows' }] }),
    separated,
    'windows',
  ],
  [
    'a DaemonSet tolerates everything',
    workload('DaemonSet', 'agent', { tolerations: [{ operator: 'Exists' }] }),
    separated,
    'linux',
  ],
  ['os.name stands alone', deployment({ os: { name: 'windows' } }), mixed, 'windows'],
  ['os.name and the selector disagree', deployment({ os: { name: 'linux' }, ...selecting('windows') }), mixed, 'linux'],
  ['os.name rules out one of the chosen systems', deployment({ os: { name: 'linux' }, ...both }), mixed, 'linux'],
  [
    'only a pool has its system',
    deployment({ os: { name: 'windows' } }),
    [linux, nodePool('win', { labels: { [OS]: 'windows' } })],
    'windows',
  ],
  [
    'the other system is full only for now',
    deployment({ requests: { cpu: 1 } }),
    [...mixed, resident('big', 'win', { requests: { cpu: 4 } })],
    'linux',
  ],
  ['a policy adds only a toleration', deployment(), [...mixed, policy({ tolerations: [{ key: 'spot' }] })], 'linux'],
  ['nothing shows what an unfamiliar webhook does', deployment(), [...mixed, unfamiliar], 'linux'],
  [
    'an unfamiliar webhook left another pod alone',
    deployment(),
    [...mixed, unfamiliar, resident('other', 'lin')],
    'linux',
  ],
])('warns if %s', (_, manifest, objects, system) => {
  const result = lintOne(manifest, objects)
  expect([result.verdict, codesOf(result)]).toEqual(['fits', ['wrong-operating-system']])
  expect(wordsOf(result)).toMatch(
    new RegExp(`set nodeSelector.*${OS}.*: ${system}( to fit|; it then waits for a new node)`),
  )
})

test('a pool of the other system counts only for a pod that needs a new node', () => {
  const full = [linux, resident('big', 'lin', { requests: { cpu: 4 } })]
  const pool = (more) => nodePool('win', { labels: { [OS]: 'windows' }, ...more })
  const resultOn = (...objects) => lintOne(deployment({ requests: { cpu: 1 } }), objects)
  expect(wordsOf(resultOn(...full, pool()))).toContain('kubernetes.io/os=windows (NodePool win)')
  expect(codesOf(resultOn(linux, pool()))).toEqual([])
  expect(codesOf(resultOn(...full, nodePool('any'), pool({ taints: ['os=windows'] })))).toEqual(['needs-new-node'])
})

test('does not say that an edit fits if it would leave the pod Pending', () => {
  const result = lintOne(deployment({ os: { name: 'windows' } }), [linux])
  expect(codesOf(result)).toEqual(['wrong-operating-system'])
  expect(wordsOf(result)).toContain('the scheduler ignores os.name: windows')
  expect(wordsOf(result)).not.toContain('to fit')
})

test.each([
  ['there is one system', deployment(), [linux]],
  ['the one system is that of os.name', deployment({ os: { name: 'linux' } }), [linux, node('unlabelled')]],
  ['it selects a system', deployment(selecting('linux')), mixed],
  ['another label keeps it to one system', deployment({ nodeSelector: { team: 'a' } }), mixed],
  ['a taint keeps it out', deployment(), separated],
  ['the other node is cordoned', deployment(), [linux, windows({ unschedulable: true })]],
  ['the other node is too small', deployment({ requests: { cpu: 2 } }), [linux, windows({ cpu: 1 })]],
  [
    'its volume keeps it to one node',
    deployment(mounts('data')),
    [...mixed, ...bound('data', expression(HOSTNAME, 'In', 'lin'))],
  ],
  ['its affinity keeps it to one node', deployment(beside('cache')), [...mixed, resident('cache', 'lin')]],
  [
    'its RuntimeClass selects a system',
    deployment({ runtimeClassName: 'win' }),
    [...mixed, object('node.k8s.io/v1', 'RuntimeClass', 'win', { scheduling: selecting('windows') })],
  ],
  [
    'its namespace selects a system',
    deployment(),
    [...mixed, namespace('default', { annotations: { 'openshift.io/node-selector': `${OS}=linux` } })],
  ],
  ['a policy adds the selector', deployment(), [...mixed, policy({ nodeSelector: { [`+(${OS})`]: 'linux' } })]],
  ['a policy selects by another label', deployment(), [...mixed, policy({ nodeSelector: { team: 'a' } })]],
  [
    'an unfamiliar webhook added it to another pod',
    deployment(),
    [
      ...mixed,
      unfamiliar,
      workload('ReplicaSet', 'api-old', {}, { replicas: 1 }),
      resident('api-1', 'lin', { owner: 'Deployment/api', ...selecting('linux') }),
    ],
  ],
  [
    'its running pods got one from somewhere',
    deployment(),
    [
      ...mixed,
      workload('ReplicaSet', 'web-old', {}, { replicas: 1 }),
      resident('web-1', 'lin', { owner: 'Deployment/web', ...selecting('linux') }),
    ],
  ],
  ['a DaemonSet lists both systems', workload('DaemonSet', 'agent', both), mixed],
  ['a pool leaves the system open', deployment(), [linux, nodePool('any')]],
  ['it is scaled to zero', deployment({}, { replicas: 0 }), mixed],
])('is silent if %s', (_, manifest, objects) => expect(codesOf(lintOne(manifest, objects))).toEqual([]))

test('a pool that leaves the system open counts as Linux beside a Windows pool', () => {
  const pools = [nodePool('any'), nodePool('win', { labels: { [OS]: 'windows' } })]
  expect(codesOf(lintOne(deployment(), pools))).toEqual(['needs-new-node', 'wrong-operating-system'])
  for (const system of ['linux', 'windows'])
    expect(codesOf(lintOne(deployment(selecting(system)), pools))).toEqual(['needs-new-node'])
})

test('a user who may not list nodes gets the selector, and no name of a node', async () => {
  const { warnings } = await webhookOf(mixed, { details: 'never' }).review(deployment())
  expect(warnings.join()).toContain(`set nodeSelector[${OS}]: linux`)
  expect(warnings.join()).not.toMatch(/\b(lin|win)\b/)
})

// What audit says of workloads whose pods real controllers cannot make or place: live, and from a full snapshot.
import { join } from 'node:path'
import { afterAll, beforeAll, describe, expect, test } from 'vitest'
import { pathOf, startControlPlane, tendPods, workloadControllers } from '../support/control-plane.js'
import { codesOf, wordsOf } from '../support/engine.js'
import { controlPlane, namespace, object, workers, workload } from '../support/objects.js'
import { podfit, podfitJson, scratch, succeed, until } from '../support/processes.js'

let plane
const run = (args, input) => podfitJson(args, { input, env: plane.env })
const snapshot = (...flags) => succeed(podfit(['snapshot', ...flags], { env: plane.env }))
const saved = (text) => ['--cluster', join(scratch({ 'cluster.yaml': text }), 'cluster.yaml')]

const kinds = ['Deployment', 'ReplicaSet', 'ReplicationController', 'StatefulSet', 'DaemonSet', 'Job']
const refused = kinds.map((kind) => workload(kind, kind.toLowerCase(), { hostNetwork: true }, { namespace: 'strict' }))
const full = (image, namespace = 'full') =>
  workload('Deployment', 'web', { image, requests: { cpu: '500m' } }, { namespace, replicas: 2 })
const password = { containers: [{ name: 'app', image: 'app:1', env: [{ name: 'PASSWORD', value: 'hunter2' }] }] }
const slow = workload('Deployment', 'slow', {}, { namespace: 'slow', progressDeadlineSeconds: 1 })

/** It quotes a variable of the pod in its refusal. */
const quoting = [
  object('admissionregistration.k8s.io/v1', 'ValidatingAdmissionPolicy', 'no-env', {
    spec: {
      matchConstraints: {
        namespaceSelector: { matchLabels: { 'kubernetes.io/metadata.name': 'checked' } },
        resourceRules: [{ apiGroups: [''], apiVersions: ['v1'], operations: ['CREATE'], resources: ['pods'] }],
      },
      validations: [{ expression: 'false', messageExpression: '"weak: " + object.spec.containers[0].env[0].value' }],
    },
  }),
  object('admissionregistration.k8s.io/v1', 'ValidatingAdmissionPolicyBinding', 'no-env', {
    spec: { policyName: 'no-env', validationActions: ['Deny'] },
  }),
]

const statusOf = async (made) => (await plane.api('GET', pathOf(made))).status
const hasCondition = async (made, reason) => (await statusOf(made)).conditions?.some((each) => each.reason === reason)

beforeAll(async () => {
  plane = await startControlPlane({
    controllers: [...workloadControllers, 'resourcequota'],
    apiServer: { 'enable-admission-plugins': 'PodNodeSelector' },
  })
  await plane.createAll([
    ...workers(2),
    controlPlane,
    ...quoting,
    ...['full', 'steady', 'checked', 'slow'].map((name) => namespace(name)),
    namespace('strict', { labels: { 'pod-security.kubernetes.io/enforce': 'baseline' } }),
    namespace('moved'),
  ])
  const quotas = ['full', 'steady'].map((name) =>
    object('v1', 'ResourceQuota', 'team', { namespace: name, spec: { hard: { 'requests.cpu': '1' } } }),
  )
  await plane.createAll(quotas)
  for (const quota of quotas) await until('the quota to count', async () => (await statusOf(quota)).used, 60_000)
  const probe = workload('Pod', 'probe', password, { namespace: 'checked' })
  await until('the policy to apply', () =>
    plane.api('POST', `${pathOf(probe, false)}?dryRun=All`, probe).then(
      () => false,
      ({ message }) => message.includes('hunter2'),
    ),
  )
  // The namespace's selector reaches the pod, and is then removed. Only the pod shows what admission did to it.
  const select = (value) =>
    plane.api('PATCH', '/api/v1/namespaces/moved', {
      metadata: { annotations: { 'scheduler.alpha.kubernetes.io/node-selector': value } },
    })
  await select('pool=gone')
  const moved = workload('Pod', 'probe', {}, { namespace: 'moved' })
  await until(
    'the selector to apply',
    async () => (await plane.api('POST', `${pathOf(moved, false)}?dryRun=All`, moved)).spec.nodeSelector,
  )
  const checked = ['Deployment', 'Job'].map((kind) => workload(kind, 'leaky', password, { namespace: 'checked' }))
  const healthy = [full('app:1'), full('app:1', 'steady'), workload('DaemonSet', 'agent')]
  await plane.createAll([
    ...refused,
    ...checked,
    ...healthy,
    slow,
    workload('Deployment', 'moved', {}, { namespace: 'moved' }),
  ])
  await until('the rollouts to end', async () => {
    await tendPods(plane, 'labelSelector=app+in+(web,agent)')
    const all = await Promise.all(healthy.map(statusOf))
    return all.every((status) => (status.availableReplicas ?? status.numberAvailable) === 2)
  })
  await until('the moved pod', async () => (await plane.pods('labelSelector=app=moved')).length === 1)
  await select(null)
  await plane.api('PUT', pathOf(full()), full('app:2'))
  await until('the deadline to pass', () => hasCondition(slow, 'ProgressDeadlineExceeded'))
  for (const made of [full(), refused[0], checked[0]])
    await until('a failure', () => hasCondition(made, 'FailedCreate'))
  await until('every controller to report', async () => {
    const { items } = await plane.api('GET', '/api/v1/events?fieldSelector=reason=FailedCreate')
    return new Set(items.map(({ involvedObject }) => involvedObject.uid)).size === refused.length + checked.length + 1
  })
}, 240_000)
afterAll(() => plane?.stop())

describe.each([
  ['live', async () => ['--live']],
  ['from a full snapshot', async () => saved(await snapshot('--full'))],
])('%s', (_, sourceOf) => {
  let [source, report] = []
  const inNamespace = (name) => report.results.filter(({ namespace }) => namespace === name)
  const outcomesIn = (name) => inNamespace(name).map((each) => [each.verdict, ...codesOf(each)])
  beforeAll(async () => (report = await run(['audit', ...(source = await sourceOf())])))

  test('each controller gives the reason of Pod Security', () => {
    expect(outcomesIn('strict')).toEqual(kinds.map(() => ['waits', 'pods-not-created']))
    for (const result of inNamespace('strict')) expect(wordsOf(result)).toContain('violates PodSecurity "baseline')
  })

  test('a rollout hangs on a quota', () => {
    expect(outcomesIn('full')).toEqual([['waits', 'pods-not-created']])
    expect(wordsOf(inNamespace('full')[0])).toContain('exceeded quota: team')
  })

  test('lint foresees that, and counts no running pod twice', async () => {
    const linted = async (image) => (await run(['lint', ...source], full(image, 'steady'))).results.map(codesOf)
    expect([await linted('app:1'), await linted('app:2')]).toEqual([
      [['next-rollout-over-quota']],
      [['rollout-over-quota']],
    ])
  })

  test('a rollout is past its deadline', () => expect(outcomesIn('slow')).toEqual([['waits', 'rollout-stalled']]))

  test('a pod that admission changed is stuck, but its template would not be denied', () =>
    expect([outcomesIn('moved'), report.wouldDeny]).toEqual([[['stuck', 'unmatched-selector']], []]))

  test('a healthy DaemonSet fits, and names the node that it leaves out', () =>
    expect(inNamespace('default')).toMatchObject([
      { verdict: 'fits', findings: [], leftOut: { count: 1, total: 3, reasons: [{ nodes: ['control'] }] } },
    ]))
})

test("a policy's message is whole when live, and a snapshot holds only the policy's name", async () => {
  const text = await snapshot('--full')
  const wordsFrom = async (source) => (await run(['audit', '--namespace', 'checked', ...source])).results.map(wordsOf)
  const both = (words) => [expect.stringContaining(words), expect.stringContaining(words)]
  expect(await wordsFrom(['--live'])).toEqual(both('weak: hunter2'))
  expect(await wordsFrom(saved(text))).toEqual(both("'no-env' denied request [...]"))
  expect(text).not.toContain('hunter2')
})

test('a plain snapshot has the quotas without their counts, and no Events', async () => {
  const text = await snapshot()
  expect(text).not.toMatch(/used:|FailedCreate/)
  expect((await run(['lint', ...saved(text)], full('app:1'))).results.map(codesOf)).toEqual([
    ['next-rollout-over-quota'],
  ])
})

test.each([
  ['1', ['rollout-over-quota'], 1],
  ['1250m', ['next-rollout-over-quota'], 2],
])('under a quota of %s cores, a rollout to larger pods gets as far as lint says', async (hard, codes, updated) => {
  const name = `grows-${hard}`
  const sized = (cpu) => workload('Deployment', name, { requests: { cpu } }, { namespace: name, replicas: 2 })
  const quota = object('v1', 'ResourceQuota', 'team', { namespace: name, spec: { hard: { cpu: hard } } })
  const reaches = (what, check) =>
    until(what, async () => {
      await tendPods(plane, `labelSelector=app=${name}`)
      return check(await statusOf(sized()), (await statusOf(quota)).used?.cpu)
    })
  await plane.create(namespace(name))
  await plane.create(quota)
  await plane.create(sized('250m'))
  await reaches('the first rollout', (status, used) => status.availableReplicas === 2 && used === '500m')
  expect((await run(['lint', '--live'], sized('500m'))).results.map(codesOf)).toEqual([codes])
  await plane.api('PUT', pathOf(sized()), sized('500m'))
  const isOver = (status, used) =>
    status.observedGeneration === 2 &&
    [status.updatedReplicas, status.replicas, status.availableReplicas].join() === [updated, 2, 2].join() &&
    (updated === 2 || (used === '750m' && status.conditions.some(({ type }) => type === 'ReplicaFailure')))
  await reaches('the second rollout to end or hang', isOver)
})

test('a user who may list neither quotas nor Events gets the same verdicts', async () => {
  const rbac = (kind, more) => object('rbac.authorization.k8s.io/v1', kind, 'reader', more)
  const { resources } = await plane.api('GET', '/api/v1')
  const { groups } = await plane.api('GET', '/apis')
  const core = resources.map(({ name }) => name).filter((name) => !['resourcequotas', 'events'].includes(name))
  const rules = [
    { apiGroups: [''], resources: core, verbs: ['list'] },
    { apiGroups: groups.map(({ name }) => name), resources: ['*'], verbs: ['list'] },
  ]
  await plane.create(rbac('ClusterRole', { rules }))
  await plane.create(
    rbac('ClusterRoleBinding', {
      roleRef: { kind: 'ClusterRole', name: 'reader' },
      subjects: [{ kind: 'User', name: 'reader' }],
    }),
  )
  await until(
    'the role',
    async () => (await plane.kubectl(['auth', 'can-i', 'list', 'nodes', '--as', 'reader'])).code === 0,
  )
  const env = { KUBECONFIG: plane.kubeconfigFor('reader', { token: plane.token, as: 'reader' }) }
  const [limited, whole] = [await podfitJson(['audit', '--live'], { env }), await run(['audit', '--live'])]
  expect(limited.results.map(({ verdict }) => verdict)).toEqual(whole.results.map(({ verdict }) => verdict))
  expect(limited.notices.join()).toMatch(/resourcequotas was forbidden.*events was forbidden/)
})

// The warnings for kubectl scale, taint, label and cordon, through the chart's own webhooks and RBAC.
import { afterAll, beforeAll, describe, expect, test } from 'vitest'
import { install } from '../support/chart.js'
import { startControlPlane, tendPods } from '../support/control-plane.js'
import * as o from '../support/objects.js'
import { until } from '../support/processes.js'

let plane, podfit, replica
const ssd = { nodeSelector: { disk: 'ssd' } }
const rbac = (kind, name, more) => o.object('rbac.authorization.k8s.io/v1', kind, name, more)

function grant(user, namespace, rules) {
  const [kind, name] = [namespace ? 'Role' : 'ClusterRole', user]
  const roleRef = { apiGroup: 'rbac.authorization.k8s.io', kind, name }
  return [
    rbac(kind, name, { namespace, rules }),
    rbac(`${kind}Binding`, name, { namespace, roleRef, subjects: [{ kind: 'User', name: user }] }),
  ]
}

/** Runs kubectl, which must succeed, and returns its warnings. */
async function warningsOf(words) {
  const { code, stderr } = await plane.kubectl(words.split(' '))
  expect(code, stderr).toBe(0)
  return stderr
}

beforeAll(async () => {
  plane = await startControlPlane()
  await plane.createAll([
    o.node('fast-node', { labels: { disk: 'ssd' } }),
    o.node('slow-node'),
    o.node('secret-node', { taints: ['secret-taint'] }),
    ...['shop', 'payroll', 'exempt'].map((name) => o.namespace(name)),
  ])
  await plane.createAll([
    ...grant('developer', 'shop', [
      { apiGroups: ['apps'], resources: ['deployments', 'deployments/scale'], verbs: ['get', 'patch'] },
    ]),
    ...grant('operator', undefined, [{ apiGroups: [''], resources: ['nodes'], verbs: ['get', 'list', 'patch'] }]),
    ...grant('operator', 'shop', [{ apiGroups: [''], resources: ['pods'], verbs: ['list'] }]),
    ...grant('scaler', 'shop', [{ apiGroups: ['apps'], resources: ['deployments/scale'], verbs: ['update'] }]),
    o.workload('Deployment', 'web', o.apart('web'), { namespace: 'shop', replicas: 1 }),
    o.workload('StatefulSet', 'db', ssd, { namespace: 'shop' }),
    o.workload('Deployment', 'known', ssd, { namespace: 'shop', annotations: { 'podfit.dev/ignore': 'a test' } }),
    o.workload('Deployment', 'salaries', ssd, { namespace: 'payroll' }),
    o.workload('Deployment', 'other', ssd, { namespace: 'exempt' }),
  ])
  await until('the pods', async () => (await tendPods(plane)).filter(({ spec }) => spec.nodeName).length === 5)
  podfit = await install(plane, {
    nodeWarnings: true,
    exempt: { namespaces: ['exempt'] },
    webhook: { failurePolicy: 'Fail', timeoutSeconds: 10 },
  })
  replica = await podfit.addReplica()
  await until('a warning', () => warningsOf('cordon fast-node --dry-run=server'))
})

afterAll(async () => {
  await podfit?.stopReplicas()
  podfit?.service.stop()
  await plane?.stop()
})

const scaleWeb = (count, more = '') =>
  warningsOf(`scale -n shop deployment/web --replicas=${count} --dry-run=server${more}`)
const reviews = () => replica.metric('podfit_review_duration_seconds_count')

test('kubectl scale warns of stuck replicas, and scales', async () => {
  expect(await scaleWeb(2)).toBe('')
  const warnings = await warningsOf('scale -n shop deployment/web --replicas=3')
  expect(warnings).toContain('[too-many-replicas]: Deployment shop/web would stay Pending')
  expect(warnings).toContain('at most 2 of 3 replicas fit')
  expect((await plane.api('GET', '/apis/apps/v1/namespaces/shop/deployments/web')).spec.replicas).toBe(3)
  expect(await warningsOf('scale -n shop deployment/web --replicas=1')).toBe('')
  await until('the pods to go', async () => (await tendPods(plane)).length === 5)
  expect(await warningsOf('scale -n shop statefulset/db --replicas=200 --dry-run=server')).toContain(
    'StatefulSet shop/db',
  )
})

test.each([
  ['taint nodes fast-node x=y:NoSchedule', 'untolerated-taint'],
  ['taint nodes fast-node x=y:NoExecute', 'evicted-without-room'],
  ['label nodes fast-node disk-', 'unmatched-selector'],
  ['cordon fast-node', 'nodes-cordoned'],
])('kubectl %s warns in a dry run', async (words, code) => {
  const warnings = await warningsOf(`${words} --dry-run=server`)
  for (const title of ['StatefulSet shop/db', 'Deployment payroll/salaries'])
    expect(warnings).toContain(`[${code}]: after this change to node fast-node, ${title} `)
  expect(warnings).not.toMatch(/shop\/(web|known)|exempt|more workload/)
})

test('a harmless change gets no warning', async () => {
  for (const words of ['taint nodes slow-node x=y:NoSchedule', 'label nodes fast-node more=yes', 'cordon slow-node'])
    expect(await warningsOf(`${words} --dry-run=server`)).toBe('')
})

test('a taint on all nodes is made, and warns of each workload once', async () => {
  const warnings = await warningsOf('taint nodes --all x=y:NoSchedule')
  expect(warnings.match(/shop\/(web|db)/g).sort()).toEqual(['shop/db', 'shop/web'])
  expect(await warningsOf('taint nodes --all x-')).toBe('')
})

test.each([
  'system:kube-controller-manager',
  'system:serviceaccount:kube-system:horizontal-pod-autoscaler',
  'system:serviceaccount:keda:keda-operator',
  'system:serviceaccount:karpenter:karpenter',
  'system:node:fast-node',
  'eks:node-manager',
])('%s does not reach podfit', async (user) => {
  const [before, as] = [await reviews(), ` --as=${user} --as-group=system:masters`]
  expect((await scaleWeb(3, as)) + (await warningsOf(`cordon fast-node --dry-run=server${as}`))).toBe('')
  expect(await reviews()).toBe(before)
})

test('neither does scaling down, nor a change that placement does not read', async () => {
  const before = await reviews()
  await scaleWeb(0)
  await warningsOf('annotate nodes fast-node a=b')
  expect(await reviews()).toBe(before)
  await scaleWeb(2)
  expect(await reviews()).toBe(before + 1)
})

describe('leaks', () => {
  test('a developer who scales learns nothing of the nodes', async () => {
    expect(await scaleWeb(3)).toMatch(/fast-node|secret-taint/)
    const warnings = await scaleWeb(3, ' --as=developer')
    expect(warnings).toContain('at most 2 of 3 replicas fit')
    expect(warnings).not.toMatch(/(fast|slow|secret)-node|secret-taint|ssd/)
  })

  test('a user who may only scale learns nothing of the workload', async () => {
    const patch = 'replace --raw /apis/apps/v1/namespaces/shop/deployments/web/scale?dryRun=All -f -'
    const scale = o.object('autoscaling/v1', 'Scale', 'web', { namespace: 'shop', spec: { replicas: 3 } })
    const send = (...more) => plane.kubectl([...patch.split(' '), '--validate=false', ...more], scale)
    expect((await send()).stderr).toContain('too-many-replicas')
    expect(await send('--as=scaler')).toMatchObject({ code: 0, stderr: '' })
  })

  test("a node's operator learns only of the namespaces whose pods they may list", async () => {
    const warnings = await warningsOf('cordon fast-node --dry-run=server --as=operator')
    expect(warnings).toContain('StatefulSet shop/db')
    expect(warnings).toContain('may leave 1 more workload without a node')
    expect(warnings).not.toMatch(/payroll|salaries/)
  })

  test('a caller without the secret path learns nothing', async () => {
    const old = o.node('fast-node', { labels: { disk: 'ssd' } })
    const review = o.reviewOf({ ...old, spec: { unschedulable: true } }, old)
    expect(await replica.review(review)).toEqual({ uid: 'uid-1', allowed: true })
  })
})

test('both go through while podfit is down, even with failurePolicy Fail', async () => {
  await podfit.stopReplicas()
  expect((await scaleWeb(3)) + (await warningsOf('cordon fast-node'))).toBe('')
  const created = await plane.kubectl(['create', '--dry-run=server', '-f', '-'], o.deployment())
  expect(created.stderr).toContain('failed calling webhook "validate.podfit.dev"')
})

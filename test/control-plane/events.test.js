// Two replicas with the chart's RBAC, beside the real scheduler and controllers.
import { join } from 'node:path'
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from 'vitest'
import { install, render } from '../support/chart.js'
import { pathOf, startControlPlane, tendPods } from '../support/control-plane.js'
import * as o from '../support/objects.js'
import { crdOf, ownedBy, tenantOf } from '../support/owners.js'
import { podfit as cli, podfitJson, scratch, succeed, until } from '../support/processes.js'
import { startServer } from '../support/server.js'

let plane, podfit, tenant
const typo = { nodeSelector: { tier: 'gould' } }
const leak = /secret-|gold|hidden/
const workerKind = { group: 'example.com', kind: 'Worker', plural: 'workers', podSets: [{ template: 'spec.pod' }] }

const events = async (namespace) =>
  (await plane.api('GET', `/api/v1/${namespace ? `namespaces/${namespace}/` : ''}events?fieldSelector=source=podfit`))
    .items
const titleOf = ({ involvedObject: { kind, name }, message }) =>
  `${kind} ${name.replace(/-.*-.*/, '-*')} ${/\[(.*?)\]/.exec(message)[1]}`
const titles = async (namespace) => (await events(namespace)).map(titleOf).sort()
const expectTitles = (namespace, wanted) => expect.poll(() => titles(namespace), { timeout: 90_000 }).toEqual(wanted)
const attempts = (replica, outcome) => replica.metric(`podfit_events_total{outcome="${outcome}"}`)
const gauge = async (replica) =>
  (await replica.call('/metrics')).text.match(/^podfit_stuck_workloads.*/gm)?.sort() ?? []
const expectStuck = (replica, count) =>
  expect
    .poll(() => gauge(replica), { timeout: 30_000 })
    .toContain(`podfit_stuck_workloads{code="unmatched-selector"} ${count}`)
const custom = (kind, name, more) => plane.create(o.object('example.com/v1', kind, name, more))
/** Admission does not see what has a controller. */
const unseen = async (made) => {
  const owner = await custom('Kafka', `of-${made.metadata.name}`, { namespace: made.metadata.namespace })
  return plane.create(ownedBy(owner, made))
}

beforeAll(async () => {
  plane = await startControlPlane()
  await plane.createAll([
    ...['a', 'b'].map((name) => o.node(`secret-${name}`, { labels: { tier: 'gold' } })),
    o.node('secret-c', { taints: ['hidden=taint'] }),
    ...['operator', 'scaled', 'rolling', 'quiet', 'exempt'].map((name) => o.namespace(name)),
    ...['audit', 'off', 'warn'].map((mode) => o.namespace(mode, { labels: { 'podfit.dev/mode': mode } })),
    crdOf('Kafka'),
    crdOf('Worker'),
    crdOf('Platform', { scope: 'Cluster' }),
  ])
  await succeed(plane.kubectl(['wait', '--for=condition=Established', 'crd', '--all']))
  tenant = await tenantOf(plane, 'operator')
  const config = { workloadKinds: [workerKind], rules: { 'missing-topology-key': 'off', 'no-room-now': 'error' } }
  podfit = await install(plane, { config, exempt: { namespaces: ['exempt'] } })
  await Promise.all([podfit.addReplica(), podfit.addReplica()])
})

afterAll(async () => {
  await podfit?.stopReplicas()
  podfit?.service.stop()
  await plane?.stop()
})

describe("an operator's StatefulSet", () => {
  const recorded = ['Kafka queue unmatched-selector', 'Pod broker-0 unmatched-selector']

  test('gets one Event on a pod and one on its top workload, from two replicas', async () => {
    const kafka = await custom('Kafka', 'queue', { namespace: 'operator' })
    await plane.create(
      ownedBy(kafka, o.workload('StatefulSet', 'broker', typo, { namespace: 'operator', replicas: 3 })),
    )
    await expectTitles('operator', recorded)
    for (const replica of podfit.replicas) {
      await until('a repeated attempt', async () => (await attempts(replica, 'exists')) >= 2)
      await expectStuck(replica, 1)
    }
    expect(await titles('operator')).toEqual(recorded)
    for (const object of ['pod/broker-0', 'kafka/queue'])
      expect(await succeed(plane.kubectl(['describe', '-n', 'operator', object]))).toMatch(
        /Warning +StaysPending .* podfit +\[unmatched-selector\] Pod operator\/broker-0 .*spec\.nodeSelector\.tier.*help: /,
      )
  })

  test('names no node, label or taint in Events, metrics, the log or why', async () => {
    const why = await cli(['why', 'sts/broker', '-n', 'operator'], { env: tenant })
    expect(why.stdout).toContain('error[unmatched-selector]')
    const [replica] = podfit.replicas
    const seen = JSON.stringify(await events()) + (await replica.call('/metrics')).text + replica.log() + why.stdout
    expect(seen).not.toMatch(leak)
    expect((await cli(['why', 'sts/broker', '-n', 'operator'], { env: plane.env })).stdout).toMatch(leak)
  })

  test.each(['broker-0', 'sts/broker', 'kafka/queue'])('why %s gives a tenant the Event', async (object) => {
    const { code, results } = await podfitJson(['why', object, '-n', 'operator'], { env: tenant })
    expect([code, results[0].verdict, results[0].findings[0].code]).toEqual([1, 'stuck', 'unmatched-selector'])
    expect(results[0].findings[0].notes).toContain('at spec.nodeSelector.tier')
  })

  test('gets none again after a restart, and a new one once the first is gone', async () => {
    const before = await events('operator')
    await podfit.stopReplicas()
    for (const replica of await Promise.all([podfit.addReplica(), podfit.addReplica()]))
      await until('an attempt', async () => (await attempts(replica, 'exists')) >= 2)
    expect(await events('operator')).toEqual(before)
    await succeed(plane.kubectl(['delete', 'events', '-n', 'operator', '--all']))
    await expectTitles('operator', recorded)
  })

  test('leaves the gauge once its pod has a node', async () => {
    await plane.create(o.node('late', { labels: typo.nodeSelector }))
    for (const replica of podfit.replicas) await until('the gauge to fall', async () => !(await gauge(replica))[0])
    const { code, results } = await podfitJson(['why', 'sts/broker', '-n', 'operator'], { env: tenant })
    expect([code, results[0].findings]).toEqual([0, []])
    await plane.remove(o.node('late'))
  })
})

test('a scale beyond what anti-affinity allows, and a rollout that hangs, are reported for the Deployment', async () => {
  const [scaled, rolling] = ['scaled', 'rolling'].map((namespace) =>
    o.deployment(o.apart('web'), { namespace, replicas: 2 }),
  )
  await plane.createAll([scaled, rolling])
  await until('both to be available', async () => {
    await tendPods(plane, 'labelSelector=app=web')
    const stored = await Promise.all([scaled, rolling].map((each) => plane.api('GET', pathOf(each))))
    return stored.every(({ status }) => status.availableReplicas === 2)
  })
  // The controller manager's user is exempt from admission, as an autoscaler's request is.
  const asController = ['--as', 'system:kube-controller-manager', '--as-group', 'system:masters']
  await succeed(plane.kubectl(['scale', '-n', 'scaled', 'deploy/web', '--replicas=6', ...asController]))
  await succeed(plane.kubectl(['set', 'image', '-n', 'rolling', 'deploy/web', 'app=app:2', ...asController]))
  await expectTitles('scaled', ['Deployment web too-many-replicas', 'Pod web-* too-many-replicas'])
  await expectTitles('rolling', ['Deployment web rollout-deadlock', 'Pod web-* rollout-deadlock'])
  expect(JSON.stringify(await events())).not.toMatch(leak)
  const asTenant = { env: await tenantOf(plane, 'scaled') }
  const pending = (await plane.pods('fieldSelector=spec.nodeName=,metadata.namespace=scaled')).slice(0, 2)
  for (const { metadata } of pending)
    expect((await cli(['why', metadata.name, '-n', 'scaled'], asTenant)).stdout).toContain('error[too-many-replicas]')
  expect(pending).toHaveLength(2)
})

test('only a lasting cause that podfit may speak of gets an Event', async () => {
  const [namespace, ignore] = ['quiet', { 'podfit.dev/ignore': 'on purpose' }]
  const missing = { nodeSelector: { no: 'such' } }
  await plane.create(o.nodePoolCrd)
  await succeed(plane.kubectl(['wait', '--for=condition=Established', 'crd', '--all']))
  await plane.create(o.nodePool('burst', { labels: { pool: 'burst' } }))
  await plane.create(o.resident('filler', 'secret-a', { requests: { cpu: '4' } }))
  const worker = await custom('Worker', 'ignored', {
    namespace,
    annotations: ignore,
    spec: { pod: { spec: o.podSpec() } },
  })
  await plane.create(ownedBy(worker, o.pod('of-ignored-worker', missing, { namespace })))
  for (const made of [
    o.pod('autoscaled', { nodeSelector: { pool: 'burst' } }, { namespace }),
    o.pod('no-room', { nodeSelector: { [o.HOSTNAME]: 'secret-a' }, requests: { cpu: '1' } }, { namespace }),
    o.pod('gated', { ...missing, schedulingGates: [{ name: 'later' }] }, { namespace }),
    o.pod('rule-off', { ...o.spread('rule-off', 'no-such-key'), nodeSelector: { tier: 'gold' } }, { namespace }),
    o.workload('StatefulSet', 'ignored', missing, { namespace, annotations: ignore }),
    ...['audit', 'off', 'exempt', 'podfit', 'kube-system'].map((each) => o.pod('stuck', missing, { namespace: each })),
  ])
    await unseen(made)
  // These come last, so their Events show that the others have had their turn.
  const platform = await plane.api(
    'POST',
    '/apis/example.com/v1/platforms',
    o.object('example.com/v1', 'Platform', 'p'),
  )
  for (const each of [namespace, 'warn'])
    await plane.create(ownedBy(platform, o.workload('StatefulSet', 'last', missing, { namespace: each })))
  const last = ['Pod last-0 unmatched-selector', 'StatefulSet last unmatched-selector']
  for (const each of [namespace, 'warn']) await expectTitles(each, last)
  // The two last ones, and the pod in audit mode.
  for (const replica of podfit.replicas) await expectStuck(replica, 3)
  const namespaces = new Set((await events()).map(({ metadata }) => metadata.namespace))
  expect([...namespaces].sort()).toEqual(['operator', 'quiet', 'rolling', 'scaled', 'warn'])
  expect(await titles(namespace)).toEqual(last)
})

test('a missing permission is logged once, and harms nothing', async () => {
  const role = await plane.api('GET', '/apis/rbac.authorization.k8s.io/v1/clusterroles/podfit')
  await plane.api('PUT', pathOf(role), { ...role, rules: role.rules.filter((each) => each.resources[0] !== 'events') })
  await unseen(o.pod('unheard', { nodeSelector: { no: 'such' } }))
  for (const replica of podfit.replicas) {
    await until('several refusals', async () => (await attempts(replica, 'forbidden')) >= 4, 60_000)
    expect(replica.log().match(/cannot record an Event/g)).toHaveLength(1)
    expect(replica.log()).not.toMatch(/cannot check|cannot read the owner|MaxListeners/)
    await expectStuck(replica, 4)
  }
  const denied = await plane.kubectl(['create', '-f', '-'], o.deployment({ nodeSelector: { no: 'such' } }))
  expect(denied.stderr).toContain('error[unmatched-selector]')
})

test('the chart grants only create on Events, and nothing with events: false', async () => {
  const verbs = async (config) =>
    (await render({ config }))
      .flatMap(({ rules = [] }) => rules)
      .flatMap((rule) => (rule.resources.includes('events') ? rule.verbs : []))
  expect([await verbs({}), await verbs({ events: false })]).toEqual([['create'], []])
})

test('with events: false it only counts, even if it may create Events', async () => {
  await podfit.stopReplicas()
  const args = ['--config', join(scratch({ config: { events: false } }), 'config')]
  const server = await startServer(args, { env: plane.env })
  onTestFinished(() => server.stop())
  await until('the gauge', () => server.metric('podfit_stuck_workloads{code="unmatched-selector"}'))
  expect((await server.call('/metrics')).text).not.toMatch(/^podfit_events_total/m)
})

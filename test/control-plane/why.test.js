import { join } from 'node:path'
import { afterAll, beforeAll, describe, expect, test } from 'vitest'
import { startControlPlane, unschedulable } from '../support/control-plane.js'
import { codesOf } from '../support/engine.js'
import * as o from '../support/objects.js'
import { crdOf, ownedBy, tenantOf } from '../support/owners.js'
import { podfit, podfitJson, scratch, succeed, until } from '../support/processes.js'

let plane, snapshot, config, tenant
const typo = { nodeSelector: { tier: 'gould' } }
const why = (...args) => podfitJson(['why', ...args, '--config', config], { env: plane.env })
const brief = ({ code, results }) => [code, ...results.map((each) => `${each.kind} ${each.verdict} ${codesOf(each)}`)]
const podOf = async (app) =>
  (await plane.pods(`labelSelector=app=${app}&fieldSelector=spec.nodeName=`)).find(unschedulable)

beforeAll(async () => {
  plane = await startControlPlane()
  await plane.createAll([
    ...o.workers(2, { labels: { tier: 'gold' } }),
    crdOf('Kafka', { shortNames: ['k'] }),
    crdOf('Topic'),
    crdOf('Worker'),
  ])
  await succeed(plane.kubectl(['wait', '--for=condition=Established', 'crd', '--all']))
  const custom = (kind, name, more) => o.object('example.com/v1', kind, name, more)
  const kafka = await plane.create(custom('Kafka', 'queue'))
  const topic = await plane.create(ownedBy(kafka, custom('Topic', 'between')))
  const worker = await plane.create(custom('Worker', 'crunch', { spec: { pod: { spec: o.podSpec(typo) } } }))
  await plane.create(o.resident('filler', 'worker-1', { requests: { cpu: '4' } }))
  await plane.createAll([
    o.deployment(typo),
    o.workload('Deployment', 'apart', o.apart('apart'), { replicas: 3 }),
    o.workload('Deployment', 'fine'),
    o.workload('Job', 'large', { requests: { cpu: '64' } }),
    o.workload('CronJob', 'nightly', typo),
    o.pod('crowded', { nodeSelector: { [o.HOSTNAME]: 'worker-1' }, requests: { cpu: '1' } }),
    o.pod('gated', { schedulingGates: [{ name: 'later' }] }),
    ownedBy(topic, o.workload('StatefulSet', 'broker', typo)),
    ownedBy(worker, o.pod('crunch', typo)),
    o.object('v1', 'ConfigMap', 'settings'),
  ])
  for (const app of ['web', 'apart', 'large', 'crowded', 'broker', 'crunch']) await until(app, () => podOf(app))
  const workloadKinds = [
    { group: 'example.com', kind: 'Worker', plural: 'workers', podSets: [{ template: 'spec.pod' }] },
  ]
  const folder = scratch({ config: { workloadKinds } })
  ;[snapshot, config] = [join(folder, 'cluster.yaml'), join(folder, 'config')]
  await succeed(podfit(['snapshot', '--full', '--file', snapshot, '--config', config], { env: plane.env }))
  tenant = await tenantOf(plane, 'default')
})

afterAll(() => plane?.stop())

test.each([
  ['deploy/web', 1, 'Deployment stuck unmatched-selector'],
  ['Deployments.v1.apps/apart', 1, 'Deployment stuck too-many-replicas'],
  ['deployment fine', 0, 'Deployment fits '],
  ['job.batch/large', 1, 'Job stuck insufficient-resource'],
  ['cj/nightly', 1, 'CronJob stuck unmatched-selector'],
  ['sts/broker', 1, 'StatefulSet stuck unmatched-selector'],
  ['broker-0', 1, 'Pod stuck unmatched-selector'],
  ['po/crowded', 0, 'Pod waits no-room-now'],
  ['gated', 0, 'Pod unknown not-simulated'],
  ['workers.example.com/crunch', 1, 'Worker stuck unmatched-selector'],
  ['topic/between', 1, 'StatefulSet stuck unmatched-selector'],
])('why %s, live and on a snapshot', async (words, ...wanted) => {
  expect(brief(await why(...words.split(' ')))).toEqual(wanted)
  expect(brief(await why(...words.split(' '), '--cluster', snapshot))).toEqual(wanted)
})

test('a short name leads to the workloads behind kinds that podfit does not know', async () => {
  expect(brief(await why('k/queue'))).toEqual([1, 'StatefulSet stuck unmatched-selector'])
})

test('a replica too many is explained by its Deployment, and a placed pod says so', async () => {
  expect(brief(await why((await podOf('apart')).metadata.name))).toEqual([1, 'Deployment stuck too-many-replicas'])
  const [{ metadata, spec }] = await plane.pods('labelSelector=app=fine')
  const { code, notices } = await why(metadata.name)
  expect([code, notices[0]]).toEqual([0, expect.stringContaining(`has the node ${spec.nodeName} already`)])
})

test("a wrong selector needs no other workload's pods, and still has the scheduler's message", async () => {
  const podLists = async () =>
    (await plane.api('GET', '/metrics')).match(/^apiserver_request_total.*"pods",scope="cluster".*"LIST".*/gm).join()
  const pod = await podOf('web')
  const before = await podLists()
  for (const object of [pod.metadata.name, 'deploy/web'])
    expect(unschedulable(pod)).toContain((await why(object)).results[0].message)
  expect(await podLists()).toBe(before)
  await why('crowded')
  expect(await podLists()).not.toBe(before)
})

test('an autoscaler that writes no status keeps its doubt', async () => {
  const autoscaler = await plane.create(
    o.workload('Deployment', 'cluster-autoscaler', {}, { namespace: 'kube-system' }),
  )
  const [pod] = await until('its pod', async () => {
    const pods = await plane.pods('labelSelector=app=cluster-autoscaler&fieldSelector=spec.nodeName!=')
    return pods[0] && pods
  })
  expect(brief(await why('broker-0'))).toEqual([0, 'Pod unknown unseen-nodes'])
  for (const each of [autoscaler, pod]) await plane.remove(each)
})

test.each([
  [[], 'name one object'],
  [['a/b/c'], 'name one object'],
  [['deplyment/web'], 'the nearest is deployment'],
  [['deploy/nope'], 'there is no Deployment nope in namespace default'],
  [['web', '-n', 'other'], 'there is no Pod web in namespace other'],
  [['..'], 'there is no Pod ..'],
  [['node/worker-1'], 'a Node is not a workload'],
  [['cm/settings'], 'is not a workload, and controls none'],
  [['web', '--live', '--cluster', 'x'], 'not both'],
])('why %j is refused', async (args, message) => {
  expect(await podfit(['why', ...args], { env: plane.env })).toEqual({
    code: 2,
    stdout: '',
    stderr: expect.stringContaining(message),
  })
})

test('an admin and a tenant both learn why a controller creates no pod', async () => {
  const labels = { 'pod-security.kubernetes.io/enforce': 'restricted' }
  await plane.create(o.namespace('strict', { labels }))
  await plane.create(o.workload('StatefulSet', 'lax', {}, { namespace: 'strict' }))
  for (const env of [plane.env, await tenantOf(plane, 'strict')]) {
    const report = () => podfitJson(['why', 'sts/lax', '-n', 'strict'], { env })
    await until('the reason', async () => JSON.stringify(await report()).includes('violates PodSecurity'), 30_000, 500)
    expect(brief(await report())).toEqual([0, 'StatefulSet waits pods-not-created'])
  }
})

describe('a user who may not list nodes', () => {
  test("gets the scheduler's message where there is no Event", async () => {
    const report = await podfitJson(['why', 'crowded'], { env: tenant })
    expect(brief(report)).toEqual([0, 'Pod unknown incomplete-view'])
    expect(report.results[0].findings[0].notes.join()).toContain('Insufficient cpu')
    expect((await podfit(['why', 'crowded', '--strict'], { env: tenant })).code).toBe(1)
  })

  test('learns that a gate holds their pod', async () =>
    expect(brief(await podfitJson(['why', 'gated'], { env: tenant }))).toEqual([0, 'Pod unknown not-simulated']))

  test('learns that a rollout is held up', async () => {
    await plane.create(o.workload('Deployment', 'slow', {}, { progressDeadlineSeconds: 1 }))
    const report = () => podfitJson(['why', 'deploy/slow'], { env: tenant })
    await until('the deadline', async () => (await report()).results[0].verdict === 'waits', 30_000, 1000)
    expect(brief(await report())).toEqual([0, 'Deployment waits rollout-stalled'])
  })

  test('gets a forged Event as plain text, and none about a pod that is gone', async () => {
    const { metadata } = await podOf('large')
    const event = (name, uid, message) =>
      o.object('v1', 'Event', name, {
        reason: 'StaysPending',
        message,
        involvedObject: { ...metadata, kind: 'Pod', uid },
      })
    await plane.createAll([
      event('forged', metadata.uid, '[unknown-node] x | note: \x1b[2Jwiped\n::error::run ##[this]'),
      event('no-code', metadata.uid, '[constructor] x | note: left out'),
      event('earlier', 'another-pod', '[host-port-taken] x | note: left out'),
    ])
    for (const format of ['text', 'json', 'junit', 'sarif', 'github']) {
      const { code, stdout } = await podfit(['why', 'job/large', '-o', format], { env: tenant })
      expect([code, stdout]).toEqual([1, expect.stringContaining('wiped')])
      expect(stdout).not.toMatch(/^::error::run|##\[|left out/m)
      expect(stdout).not.toContain('\x1b')
    }
  })
})

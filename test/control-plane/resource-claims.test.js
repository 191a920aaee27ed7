// Resource claims on a real scheduler, beside what podfit says of them: live, from a snapshot and at admission.
import { join } from 'node:path'
import { afterAll, beforeAll, expect, test } from 'vitest'
import { install } from '../support/chart.js'
import { pathOf, startControlPlane, unschedulable, workloadControllers } from '../support/control-plane.js'
import { codesOf } from '../support/engine.js'
import {
  claimTemplate,
  deviceClass,
  object,
  pod,
  resourceClaim,
  usesClaim,
  usesTemplate,
  workers,
} from '../support/objects.js'
import { podfit, podfitJson, scratch, succeed, until } from '../support/processes.js'

let plane, installed
const slice = object('resource.k8s.io/v1', 'ResourceSlice', 'gpus', {
  spec: {
    driver: 'gpu.example.com',
    nodeName: 'worker-1',
    pool: { name: 'worker-1', generation: 1, resourceSliceCount: 1 },
    devices: ['a', 'b', 'c'].map((name) => ({ name })),
  },
})
const pods = [
  pod('served', usesTemplate('one')),
  pod('typo', { ...usesTemplate('one'), nodeSelector: { disk: 'sdd' } }),
  pod('no-class', usesTemplate('either')),
  pod('no-template', usesTemplate('late')),
  pod('no-claim', usesClaim('late')),
]
const stored = (name) => plane.api('GET', pathOf(pod(name)))
const snapshot = () => succeed(podfit(['snapshot'], { env: plane.env }))
const lintAll = async (input, source) => (await podfitJson(['lint', ...source], { input, env: plane.env })).results

beforeAll(async () => {
  plane = await startControlPlane({ controllers: [...workloadControllers, 'resourceclaim-controller'] })
  const classes = [deviceClass('gpu'), claimTemplate('one', 'gpu'), claimTemplate('either', 'gpu', 'tpu')]
  await plane.createAll([...workers(2, { labels: { disk: 'ssd' } }), ...classes])
  await plane.api('POST', '/apis/resource.k8s.io/v1/resourceslices', slice)
})
afterAll(async () => {
  await installed?.stopReplicas()
  installed?.service.stop()
  await plane?.stop()
})

test('lint says of each pod what the scheduler then does', async () => {
  const before = await snapshot()
  const input = { apiVersion: 'v1', kind: 'List', items: pods }
  const live = await lintAll(input, ['--live'])
  for (const results of [live, await lintAll(input, ['--cluster', join(scratch({ saved: before }), 'saved')])])
    expect(results.map((each) => [each.verdict, ...codesOf(each)])).toEqual([
      ['unknown', 'not-simulated'],
      ['stuck', 'unmatched-selector'],
      ['unknown', 'missing-class'],
      ['unknown', 'missing-resource-claim'],
      ['unknown', 'missing-resource-claim'],
    ])

  await plane.createAll(pods)
  await until('a device to be allocated', async () => (await stored('served')).spec.nodeName === 'worker-1')
  const says = (name, words) =>
    until(`${name} to have no node`, async () => unschedulable(await stored(name))?.includes(words))
  await says('typo', live[1].message)
  await says('no-class', 'device class tpu does not exist')
  for (const name of ['no-template', 'no-claim']) expect((await stored(name)).spec.nodeName).toBeUndefined()

  // The claims that were made for single pods must not change a plain snapshot.
  const timeless = (text) => text.replace(/^time: .*$/m, '')
  expect(timeless(await snapshot())).toBe(timeless(before))
})

test('a pod that lacks only its claim or template starts once that exists', async () => {
  await plane.createAll([claimTemplate('late', 'gpu'), resourceClaim('late', 'gpu')])
  for (const name of ['no-template', 'no-claim'])
    await until(`${name} to get a node`, async () => (await stored(name)).spec.nodeName)
  const [result] = await lintAll(pod('another', usesClaim('late')), ['--live'])
  expect(codesOf(result)).toEqual(['not-simulated'])
})

test('an allocated claim serves another pod after its class is gone', async () => {
  await plane.remove(deviceClass('gpu'))
  const another = pod('another', usesClaim('late'))
  expect(codesOf((await lintAll(another, ['--live']))[0])).toEqual(['not-simulated'])
  await plane.create(another)
  await until('the pod to get a node', async () => (await stored('another')).spec.nodeName)
})

test("the webhook, with the chart's RBAC, denies a mistake and follows the templates", async () => {
  installed = await install(plane, { webhook: { failurePolicy: 'Fail' } })
  await installed.addReplica()
  const becomes = (spec, code, words) =>
    until(words, async () => {
      const answer = await plane.kubectl(['apply', '--dry-run=server', '-f', '-'], pod('new', spec))
      return answer.code === code && answer.stderr.includes(words)
    })
  await becomes({ ...usesTemplate('next'), nodeSelector: { disk: 'sdd' } }, 1, 'would stay Pending')
  await becomes(usesTemplate('next'), 0, 'there is no ResourceClaimTemplate named next')
  await plane.create(claimTemplate('next', 'npu'))
  await becomes(usesTemplate('next'), 0, 'there is no DeviceClass named npu')
  await plane.create(deviceClass('npu'))
  await becomes(usesTemplate('next'), 0, 'does not allocate devices')
})

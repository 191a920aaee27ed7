// The installed webhook, with the chart's role and with one from before podfit read quotas.
import { afterAll, beforeAll, expect, test } from 'vitest'
import { install } from '../support/chart.js'
import { pathOf, startControlPlane } from '../support/control-plane.js'
import { deployment, object, workers } from '../support/objects.js'
import { until } from '../support/processes.js'

let plane, podfit
const quota = object('v1', 'ResourceQuota', 'team', { spec: { hard: { pods: '2' } } })
const three = deployment({}, { replicas: 3 })
const apply = (made) => plane.kubectl(['create', '--dry-run=server', '-f', '-'], JSON.stringify(made))
const warns = async () => (await apply(three)).stderr.includes('warning[quota-exceeded]')

beforeAll(async () => {
  plane = await startControlPlane({ controllers: [], scheduler: false })
  await plane.createAll([...workers(1), quota])
  podfit = await install(plane, { webhook: { failurePolicy: 'Fail', timeoutSeconds: 10 } })
  await podfit.addReplica()
})

afterAll(async () => {
  await podfit?.stopReplicas()
  podfit?.service.stop()
  await plane?.stop()
})

test('the webhook warns of a quota, and follows it when it is raised', async () => {
  await until('a warning', warns)
  expect(await apply(three)).toMatchObject({ code: 0, stderr: expect.stringContaining('ResourceQuota team') })
  await plane.api('PATCH', pathOf(quota), { spec: { hard: { pods: '4' } } })
  await until('no warning', async () => (await apply(three)).stderr === '')
})

test('without the right to list quotas, it becomes ready and still denies', async () => {
  await podfit.stopReplicas()
  await plane.api('PATCH', pathOf(quota), { spec: quota.spec })
  const { items } = await plane.api('GET', '/apis/rbac.authorization.k8s.io/v1/clusterroles')
  const role = items.find(({ metadata }) => metadata.name === 'podfit')
  for (const rule of role.rules) rule.resources = rule.resources.filter((name) => name !== 'resourcequotas')
  const rules = role.rules.filter(({ resources }) => resources.length > 0)
  await plane.api('PATCH', '/apis/rbac.authorization.k8s.io/v1/clusterroles/podfit', { rules })
  const replica = await podfit.addReplica()
  const typo = deployment({ nodeSelector: { pool: 'gpu' } })
  await until('a denial', async () => (await apply(typo)).stderr.includes('error[unmatched-selector]'))
  expect(replica.log()).toMatch(/"kind":"ResourceQuota","state":"forbidden"/)
  expect(await apply(three)).toMatchObject({ code: 0, stderr: '' })
})

// podfit writes into each webhook of its configuration, and so shares those entries with whoever installs the chart.
import { afterAll, beforeAll, expect, test, vi } from 'vitest'
import { install, render } from '../support/chart.js'
import { pathOf, startControlPlane } from '../support/control-plane.js'
import { succeed, until } from '../support/processes.js'

let plane, podfit

beforeAll(async () => {
  // The API server then looks for the Service's endpoints and finds none, so no call leaves this machine.
  vi.stubEnv('NO_PROXY', '*')
  plane = await startControlPlane({
    controllers: [],
    scheduler: false,
    apiServer: { 'enable-aggregator-routing': true },
  })
  podfit = await install(plane)
})

afterAll(async () => {
  await podfit?.stopReplicas()
  podfit?.service.stop()
  await plane?.stop()
})

test.each([['--server-side'], ['--server-side=false']])('webhooks come and go under apply %s', async (how) => {
  const all = (await render({ nodeWarnings: true })).find(({ kind }) => kind === 'ValidatingWebhookConfiguration')
  await podfit.stopReplicas()
  await plane.remove(all)
  const apply = (count) =>
    succeed(plane.kubectl(['apply', how, '-f', '-'], { ...all, webhooks: all.webhooks.slice(0, count) }))
  const clients = async () => (await plane.api('GET', pathOf(all))).webhooks.map(({ clientConfig }) => clientConfig)
  await apply(1)
  await podfit.addReplica()
  const [first] = await clients()
  expect(first).toMatchObject({
    caBundle: expect.any(String),
    service: { path: expect.stringContaining('/validate/') },
  })

  await apply(3)
  expect((await clients())[0]).toEqual(first)
  await until('the new webhooks to be filled in', async () => (await clients()).every(({ caBundle }) => caBundle))
  expect(await clients()).toEqual([first, first, first])
  await apply(1)
  expect(await clients()).toEqual([first])
})

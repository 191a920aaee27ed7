// A target with a context reads a live cluster.
import { delimiter, dirname } from 'node:path'
import { afterAll, beforeAll, expect, test } from 'vitest'
import { startControlPlane } from '../support/control-plane.js'
import { object } from '../support/objects.js'
import { podfitJson, program } from '../support/processes.js'
import { nodes, onPool, repository, verdictsOf, yaml } from '../support/repositories.js'
import { startWatchProxy } from '../support/watch-proxy.js'

let plane, proxy, env

beforeAll(async () => {
  plane = await startControlPlane()
  await plane.createAll([...nodes, onPool('stored', 'gone')])
  proxy = await startWatchProxy(plane)
  const KUBECONFIG = plane.kubeconfigFor('prod', { token: plane.token }, proxy.port)
  env = { KUBECONFIG, PATH: [dirname(program('helm')), process.env.PATH].join(delimiter) }
})
afterAll(async () => {
  proxy?.stop()
  await plane?.stop()
})

test("a chart gets the live cluster's version, and a wrong context ends only its own target", async () => {
  const { minor } = await plane.api('GET', '/version')
  const cwd = repository({
    '.podfit.yaml': { targets: ['prod', 'gone'].map((name) => ({ name, paths: ['shop'], context: name })) },
    'shop/Chart.yaml': { apiVersion: 'v2', name: 'shop', version: '1.0.0' },
    'shop/templates/web.yaml': yaml(onPool('on-MINOR', 'general')).replaceAll(
      'MINOR',
      '{{ .Capabilities.KubeVersion.Minor }}',
    ),
  })
  const report = await podfitJson(['lint'], { cwd, env })
  expect([verdictsOf(report), report.errors]).toEqual([
    [`prod default/on-${minor} fits`],
    [{ message: expect.stringMatching(/^gone was not checked: kubeconfig/) }],
  ])
})

test('Deployments are listed once, for an update and for a workloadRef', async () => {
  const workloadRef = { apiVersion: 'apps/v1', kind: 'Deployment', name: 'stored' }
  const input = [onPool('web', 'general'), object('argoproj.io/v1alpha1', 'Rollout', 'a', { spec: { workloadRef } })]
  proxy.requests.length = 0
  const report = await podfitJson(['lint', '--live'], { env, input })
  expect(verdictsOf(report)).toEqual(['default/web fits', 'default/a stuck'])
  expect(proxy.requests.filter((path) => path.startsWith('/apis/apps/v1/deployments'))).toHaveLength(1)
})

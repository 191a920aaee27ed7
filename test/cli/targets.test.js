import { join } from 'node:path'
import { expect, test } from 'vitest'
import { node, object, workload } from '../support/objects.js'
import { podfit, podfitJson, scratch } from '../support/processes.js'
import { nodes, onPool, repository, verdictsOf, yaml } from '../support/repositories.js'

const header = { apiVersion: 'podfit.dev/v1', kind: 'Snapshot', formatVersion: 1, full: true, forbidden: [] }
const batch = node('batch-1', { labels: { pool: 'batch' } })
const nodePools = [{ name: 'batch', labels: { pool: 'batch' }, allocatable: { cpu: 4 } }]
const targets = [
  { name: 'prod', paths: ['apps'], cluster: 'prod.yaml', namespace: 'shop', vars: { POOL: 'batch' } },
  { name: 'staging', paths: ['apps'], cluster: 'staging.yaml', vars: { POOL: 'batch' } },
  { name: 'planned', paths: ['apps'], nodePools, vars: { POOL: 'batch' } },
]
const files = {
  '.podfit.yaml': { targets },
  'apps/web.yaml': onPool('web', '${POOL:=batch}'),
  'prod.yaml': [header, ...nodes],
  'staging.yaml': [header, batch],
  'batch.yaml': batch,
  'pools.yaml': { nodePools },
}
const lint = (args, more, input) => podfitJson(['lint', ...args], { cwd: repository({ ...files, ...more }), input })

test.concurrent.each([
  ['', ['prod shop/web stuck', 'staging default/web fits', 'planned default/web fits']],
  ['--target staging', ['staging default/web fits']],
  ['--target prod --var POOL=general -n other', ['prod other/web fits']],
  ['apps --cluster prod.yaml', ['default/web stuck']],
  ['apps --cluster prod.yaml --cluster ./prod.yaml', ['default/web stuck']],
  ['. --cluster prod.yaml --cluster staging.yaml', ['prod.yaml default/web stuck', 'staging.yaml default/web fits']],
  [
    'apps --cluster prod.yaml --cluster batch.yaml --cluster staging.yaml',
    ['prod.yaml default/web fits', 'staging.yaml default/web fits'],
  ],
  ['apps --config pools.yaml', ['default/web fits']],
  ['apps --config pools.yaml --var POOL=general', ['default/web stuck']],
])('lint %s', async (args, expected) =>
  expect(
    verdictsOf(await lint(`${args}`.split(' ').filter(Boolean), { 'batch.yaml': args.includes('batch') ? batch : '' })),
  ).toEqual(expected),
)

test('standard input is judged against each snapshot', async () => {
  const report = await lint(['--cluster', 'prod.yaml', '--cluster', 'staging.yaml'], {}, yaml(onPool('web', 'batch')))
  expect(report.releases.map(({ target, verdict }) => [target, verdict])).toEqual([
    ['prod.yaml', 'stuck'],
    ['staging.yaml', 'fits'],
  ])
})

test('paths are relative to the file that --config names', async () => {
  const config = { targets: [{ name: 'prod', paths: ['../apps'], cluster: '../prod.yaml' }] }
  const { results } = await lint(['--config', 'ci/podfit.yaml'], { 'ci/podfit.yaml': config })
  expect(results.map(({ file, target }) => [file, target])).toEqual([['apps/web.yaml', 'prod']])
})

test('a target whose cluster cannot be read does not stop the others', async () => {
  const report = await lint([], { 'prod.yaml': '' })
  expect([report.code, report.errors, report.results.length]).toEqual([
    2,
    [{ message: expect.stringMatching(/^prod was not checked: prod.yaml: this cluster file is empty/) }],
    2,
  ])
})

test("a target's values file must be in the repository", async () => {
  const values = [join(scratch({ 'values.yaml': 'a: 1' }), 'values.yaml')]
  const { errors } = await lint([], { '.podfit.yaml': { targets: [{ ...targets[0], values }] } })
  expect(errors).toEqual([
    { message: `prod was not checked: ${values[0]}: this values file is outside the repository` },
  ])
})

test('objects that podfit reads are not counted as skipped', async () => {
  const others = [
    object('keda.sh/v1alpha1', 'ScaledObject', 'web', { spec: { scaleTargetRef: { name: 'web' } } }),
    object('karpenter.sh/v1', 'NodePool', 'spot', { spec: { template: { spec: { requirements: [] } } } }),
    object('example.com/v1', 'Widget', 'one'),
    workload('Deployment', 'api'),
  ]
  const { skipped } = await lint(['--target', 'prod', '--target', 'staging'], { 'apps/others.yaml': others })
  expect(skipped).toEqual([{ apiVersion: 'example.com/v1', kind: 'Widget', count: 2 }])
})

test.concurrent.each([
  ['--target prd', {}, 'there is no target prd; the targets are prod, staging, planned'],
  ['apps --target prod', {}, '--target chooses among the targets'],
  ['apps', {}, 'name the cluster with'],
  ['--var POOL', {}, '--var takes NAME=VALUE'],
  ['apps --cluster prod.yaml --values gone.yaml', {}, 'gone.yaml: there is no such values file'],
  ['--dry-run-pods', {}, '--dry-run-pods needs --live or a context'],
  ['--strict', { '.podfit.yaml': { exclude: [] } }, '.podfit.yaml has no targets'],
  [
    '--strict',
    { '.podfit.yaml': { targets: [{ name: 'a', paths: ['.'] }] } },
    'targets[0] needs cluster, context or nodePools',
  ],
  [
    '--strict',
    { '.podfit.yaml': { targets: [targets[0], targets[0]] } },
    'targets[1].name is the name of an earlier target',
  ],
  [
    '--strict',
    { '.podfit.yaml': { targets: [{ ...targets[0], context: 'a' }] } },
    'cannot be set together with cluster',
  ],
])('lint %s is refused: %3$s', async (args, more, message) =>
  expect(await podfit(['lint', ...args.split(' ')], { cwd: repository({ ...files, ...more }) })).toEqual({
    code: 2,
    stdout: '',
    stderr: expect.stringContaining(message),
  }),
)

import { expect, test } from 'vitest'
import { object, workload } from '../support/objects.js'
import { podfitJson } from '../support/processes.js'
import { lintRepository, repository, verdictsOf } from '../support/repositories.js'

// The node has 4 cores, so two of these do not fit together.
const large = (name, namespace) => workload('Deployment', name, { requests: { cpu: 3 } }, { namespace })
const releasesOf = ({ releases }) => releases.map(({ name, verdict }) => `${name} ${verdict}`)

test.concurrent.each([
  ['named like environments', { 'prod/a.yaml': large('a'), 'staging-eu/b.yaml': large('b') }, ['prod', 'staging-eu']],
  [
    'in a folder of clusters',
    { 'clusters/x/a.yaml': large('a'), 'clusters/y/b.yaml': large('b') },
    ['clusters/x', 'clusters/y'],
  ],
  ['with the same workload', { 'p/web/a.yaml': large('a', 'p'), 'q/web/a.yaml': large('a', 'q') }, ['p', 'q']],
  ['with a workload named after each', { 'eu/a.yaml': large('web-eu'), 'us/a.yaml': large('web-us') }, ['eu', 'us']],
])('folders %s are not placed together', async (_, files, names) =>
  expect(releasesOf(await lintRepository(files))).toEqual(names.map((name) => `${name} fits`)),
)

test('the folders of one environment are placed together', async () => {
  const report = await lintRepository({ 'prod/web/a.yaml': large('web'), 'prod/db/a.yaml': large('db') })
  expect([report.code, releasesOf(report)]).toEqual([1, ['input stuck']])
})

test("one environment's LimitRange does not reach another", async () => {
  const limits = [{ type: 'Container', defaultRequest: { cpu: 9 } }]
  const files = {
    'dev/limits.yaml': object('v1', 'LimitRange', 'large', { spec: { limits } }),
    'prod/web.yaml': workload('Deployment', 'web'),
  }
  expect(verdictsOf(await lintRepository(files))).toEqual(['default/web fits'])
})

test('a cluster-scoped object counts for every release', async () => {
  const files = {
    'common/class.yaml': object('scheduling.k8s.io/v1', 'PriorityClass', 'high', { value: 10 }),
    'dev/web.yaml': workload('Deployment', 'web', { priorityClassName: 'high' }),
    'prod/web.yaml': workload('Deployment', 'web', { priorityClassName: 'high' }),
  }
  expect(verdictsOf(await lintRepository(files))).toEqual(['default/web fits', 'default/web fits'])
})

test("a target's plain files are one release, whatever their folders are called", async () => {
  const targets = [{ name: 'all', paths: ['.'], cluster: 'cluster.yaml' }]
  const cwd = repository({ '.podfit.yaml': { targets }, 'prod/a.yaml': large('a'), 'staging/b.yaml': large('b') })
  expect(releasesOf(await podfitJson(['lint'], { cwd }))).toEqual(['input stuck'])
})

import { expect, test } from 'vitest'
import { codesOf, lintOne, webhookOf, wordsOf } from '../support/engine.js'
import { expression, needs, node, resident, workers, workload } from '../support/objects.js'

const COMPUTE_TYPE = 'eks.amazonaws.com/compute-type'
const fargate = ['fargate-1', 'fargate-2'].map((name) =>
  node(name, { labels: { [COMPUTE_TYPE]: 'fargate' }, taints: [`${COMPUTE_TYPE}=fargate`], pods: '1' }),
)
const mixed = [...workers(2), ...fargate]
const agent = (spec) => workload('DaemonSet', 'agent', { tolerations: [{ operator: 'Exists' }], ...spec })
const avoiding = needs(expression(COMPUTE_TYPE, 'NotIn', 'fargate'))

test.each([
  ['whose pods are not known', mixed, {}],
  ['that hold their pods', [...mixed, resident('a', 'fargate-1'), resident('b', 'fargate-2')], {}],
  ['at the highest priority', mixed, { priorityClassName: 'system-node-critical' }],
])('a DaemonSet that targets Fargate nodes %s is stuck', (_, cluster, spec) => {
  const result = lintOne(agent(spec), cluster)
  expect(result).toMatchObject({ verdict: 'stuck', replicas: { wanted: 4, placeable: 2 } })
  expect(codesOf(result)).toEqual(['daemonset-does-not-fit'])
  expect(wordsOf(result)).toMatch(
    /add \{key: eks.amazonaws.com\/compute-type, operator: NotIn.* to fit worker-1 and worker-2/,
  )
})

test.each([
  ['does not tolerate their taint', agent({ tolerations: [] }), mixed],
  ['avoids them', agent(avoiding), mixed],
  ['already runs there', agent(), [fargate[0], resident('agent-1', 'fargate-1', { owner: 'DaemonSet/agent' })]],
])('a DaemonSet that %s fits', (_, manifest, cluster) => {
  expect(lintOne(manifest, cluster)).toMatchObject({ verdict: 'fits', findings: [] })
})

test('the fix goes into every term', () => {
  const terms = needs(expression('a', 'DoesNotExist'), expression('b', 'DoesNotExist'))
  expect(wordsOf(lintOne(agent(terms), mixed))).toMatch(
    /nodeSelectorTerms\[0\].* and add .*nodeSelectorTerms\[1\].* to fit/,
  )
})

test('where all nodes are on Fargate, the fix says that no pod is left', () =>
  expect(wordsOf(lintOne(agent(), fargate))).toContain('it then targets no node that the cluster has now'))

test('a node that is too small is a second finding', () => {
  const { findings } = lintOne(agent({ requests: { cpu: '2' } }), [...mixed, node('small', { cpu: '1' })])
  expect(findings.map(({ notes }) => notes[1])).toEqual([
    expect.stringContaining('it targets fargate-1 and fargate-2, with'),
    'it targets small, where its pod does not fit',
  ])
})

test.each([
  ['a new DaemonSet', mixed, undefined, agent(), false],
  ['a new image', mixed, agent(), agent({ image: 'app:2' }), true],
  ['a new image, where all nodes are on Fargate', fargate, agent(), agent({ image: 'app:2' }), true],
  ['the toleration that adds the Fargate nodes', mixed, agent({ tolerations: [] }), agent(), false],
  ['that toleration, where all nodes are on Fargate', fargate, agent({ tolerations: [] }), agent(), false],
  ['a request that no other node has room for', mixed, agent(), agent({ requests: { cpu: '5' } }), false],
  ['the fix', mixed, agent(), agent(avoiding), true],
])('at admission: %s', async (_, cluster, ...[before, after, allowed]) => {
  expect((await webhookOf(cluster).review(after, before)).allowed).toBe(allowed)
})

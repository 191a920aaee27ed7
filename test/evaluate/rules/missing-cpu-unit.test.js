import { expect, test } from 'vitest'
import { codesOf, header, lintOne, webhookOf, wordsOf } from '../../support/engine.js'
import { nodes, running } from '../../support/mutators.js'
import {
  autoscalerStatus,
  mutator,
  workload,
  deployment,
  expression,
  node,
  nodePool,
  object,
  resident,
  workers,
} from '../../support/objects.js'

const CODE = 'missing-cpu-unit'
const asking = (cpu, memory, more) => deployment({ requests: { cpu, memory } }, more)
const mistake = asking(500, '256Mi')
const open = [...workers(1), autoscalerStatus(['spare', 0, 3])]
const requiring = (...requirement) => [
  ...open,
  nodePool('large', { requirements: [expression('karpenter.k8s.aws/instance-cpu', ...requirement)] }),
]
const declaring = (pool) => ({ nodePools: [{ name: 'large', ...pool }] })
const defaults = object('v1', 'LimitRange', 'defaults', {
  spec: { limits: [{ type: 'Container', defaultRequest: { memory: '64Mi' } }] },
})
const withSidecar = deployment({
  requests: { cpu: '250m', memory: '64Gi' },
  initContainers: [{ name: 'proxy', restartPolicy: 'Always', resources: { requests: { cpu: 100, memory: '128Mi' } } }],
})

test.each([
  ['an empty group', mistake, open],
  ['an open NodePool', mistake, [...workers(1), nodePool('default')]],
  ['a NodePool with a low lower bound', mistake, requiring('Gt', '4')],
  ['a declared pool of unknown size', mistake, open, declaring({ instanceTypes: ['*'] })],
  ['the smallest case', asking(100, '3199Mi'), open],
  ['the spelling of the API server', asking('1k', '1Gi'), open],
  ['limits that stand for requests', deployment({ limits: { cpu: 500, memory: '256Mi' } }), open],
  ['a sidecar', withSidecar, open],
])('is an error with %s', async (_, made, cluster, config) => {
  expect(lintOne(made, cluster, config).findings).toMatchObject([{ code: CODE, severity: 'error' }])
  expect(await webhookOf(cluster, config).review(made)).toMatchObject({ allowed: false })
})

test.each([
  ['no memory request', asking(100), open],
  ['memory from a LimitRange', asking(100), [...open, defaults]],
  ['32Mi for each core', asking(100, '3200Mi'), open],
  ['under 100 cores', asking(50, '256Mi'), open],
  ['no multiple of 50', asking(128, '256Mi'), open],
  ['no pods', asking(500, '256Mi', { replicas: 0 }), open],
  ['a live node of that size', mistake, [...open, node('huge', { cpu: '512', unschedulable: true })]],
  ['a declared pool of that size', asking(100, '1Gi'), open, declaring({ instanceTypes: ['c7i.48xlarge'] })],
  ['a NodePool of that size', asking(100, '1Gi'), requiring('In', '192')],
  ['a NodePool of large machines', asking(100, '1Gi'), requiring('Gt', '96')],
  ['nodes that cannot be listed', mistake, [header({ forbidden: ['Node'] })]],
])('is not reported with %s', async (_, made, cluster, config) => {
  expect(codesOf(lintOne(made, cluster, config))).not.toContain(CODE)
  expect(await webhookOf(cluster, config).review(made)).toMatchObject({ allowed: true })
})

test('it leaves the verdict alone, offers the fix, and says nothing of nodes that may come', () => {
  const result = lintOne(deployment({ requests: { cpu: 500, memory: '256Mi' }, limits: { cpu: '1k' } }), open)
  expect(result.verdict).toBe('unknown')
  expect(wordsOf(result)).toContain('cpu: 500 is 500 whole cores, beside 256Mi of memory; you may have meant 500m')
  expect(result.findings[0].help.join()).toMatch(/500m.*1000m/)
  expect(wordsOf(result)).not.toContain('spare')
})

test('a workload that is stuck gets one finding, and turning the rule off brings back the doubt', () => {
  expect(codesOf(lintOne(mistake, workers(1)))).toEqual(['insufficient-resource'])
  expect(codesOf(lintOne(mistake, open, { rules: { [CODE]: 'off' } }))).toEqual(['unseen-nodes'])
})

test('ignoring the code brings back the doubt too', () => {
  const ignoring = asking(500, '256Mi', { annotations: { [`podfit.dev/ignore.${CODE}`]: 'it is that large' } })
  expect(lintOne(ignoring, open)).toMatchObject({
    findings: [{ code: 'unseen-nodes' }],
    ignoredFindings: [{ code: CODE }],
  })
})

test('an update that drops the unit is denied, and one that makes no pod is not', async () => {
  const { review } = webhookOf([
    ...open,
    resident('web-1', 'worker-1', { owner: 'Deployment/web', requests: { cpu: '500m' } }),
  ])
  const status = { observedGeneration: 1, replicas: 1, updatedReplicas: 1, availableReplicas: 1 }
  const at = (generation, made) => ({ ...made, status, metadata: { ...made.metadata, generation } })
  expect(await review(at(2, mistake), at(1, asking('500m', '256Mi')))).toMatchObject({ allowed: false })
  expect(await review(at(2, mistake), at(1, asking(500, '256Mi', { replicas: 2 })))).toMatchObject({ allowed: true })
})

test('an update is allowed if pods already run with the same request, which something must have lowered', async () => {
  const lowered = resident('web-1', 'worker-1', { owner: 'Deployment/web', requests: { cpu: '2' } })
  const status = { observedGeneration: 1, replicas: 1, updatedReplicas: 1, availableReplicas: 1 }
  const at = (generation, made) => ({ ...made, status, metadata: { ...made.metadata, generation } })
  const response = await webhookOf([...open, lowered]).review(at(2, asking(500, '512Mi')), at(1, mistake))
  expect(response.allowed).toBe(true)
})

const complete = { observedGeneration: 1, replicas: 1, updatedReplicas: 1, availableReplicas: 1, readyReplicas: 1 }

test.each([
  [{ type: 'OnDelete' }, true],
  [{ type: 'RollingUpdate', rollingUpdate: { partition: 1 } }, true],
  [{ type: 'RollingUpdate' }, false],
])('an update with the strategy %o is allowed: %s', async (updateStrategy, allowed) => {
  const set = (spec) => workload('StatefulSet', 'db', spec, { replicas: 1, status: complete, updateStrategy })
  const webhook = webhookOf([...open, resident('db-0', 'worker-1', { owner: 'StatefulSet/db' })])
  expect((await webhook.review(set({ requests: { cpu: 500, memory: '256Mi' } }), set({}))).allowed).toBe(allowed)
})

test('a rollback to pods whose request a webhook lowered is allowed', async () => {
  const [asked, status] = [{ requests: { cpu: 500, memory: '256Mi' } }, { ...complete, replicas: 2 }]
  const pods = running('web', asked, { requests: { cpu: 1, memory: '256Mi' } })
  const webhook = webhookOf([...nodes, mutator('sizer.example.com'), ...pods])
  expect((await webhook.review(deployment(asked, { status }), deployment({}, { status }))).allowed).toBe(true)
})

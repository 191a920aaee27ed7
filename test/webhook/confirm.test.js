// What the webhook reads again before a denial, and what it does with the outcome. The races themselves are tested on a
// real API server, in test/control-plane/races.test.js.
import { expect, test } from 'vitest'
import { verdictIn, webhookOf } from '../support/engine.js'
import * as o from '../support/objects.js'

const typo = o.deployment({ nodeSelector: { pool: 'gpu' } })
const agent = { ...o.resident('agent', 'worker-1', { owner: 'DaemonSet/agent', hostPort: 80 }) }
agent.metadata.namespace = 'agents'

/** `onRead` stands for the API server. */
function confirming(objects, onRead = () => {}, config = {}) {
  const reads = []
  const confirm = async (kind, { namespace, name }) => {
    reads.push([kind, namespace, name].filter(Boolean).join(' '))
    await onRead(kind, webhook.cluster)
  }
  const webhook = webhookOf(objects, config, { confirmer: { confirm, confirmAutoscalers: async () => {} } })
  return { ...webhook, reads }
}
const failing =
  (...kinds) =>
  (kind) =>
    kinds.includes(kind) && Promise.reject(new Error('down'))

test.each([
  ['a workload that fits', o.deployment(), {}],
  ['a workload that waits', o.deployment(o.mounts('missing')), {}],
  ['a stuck workload in warn mode', typo, { mode: 'warn' }],
  ['a stuck workload in audit mode', typo, { mode: 'audit' }],
])('%s is allowed with no read', async (_, made, config) => {
  const { review, reads } = confirming(o.workers(1), undefined, config)
  expect([(await review(made)).allowed, reads]).toEqual([true, []])
})

test.each([
  ['current', undefined, 'set nodeSelector.pool: general to fit worker-1'],
  ['stale', 'stale', 'set nodeSelector.pool: general; it then needs room on worker-1, which was not checked'],
])('with %s pods, a fix promises only what podfit knows', async (_, why, help) => {
  const { review, cluster } = confirming(o.workers(1, { labels: { pool: 'general' } }), undefined, {
    details: 'always',
  })
  if (why) cluster.incompleteKinds.set('Pod', why)
  expect((await review(o.deployment({ nodeSelector: { pool: 'genral' } }))).status.message).toContain(help)
})

test('a denial reads only what it depends on', async () => {
  const costlyReads = async (made, before) => {
    const { review, reads } = confirming([...o.workers(1), agent, ...o.bound('data', o.expression('zone', 'In', 'b'))])
    expect((await review(made, before)).allowed).toBe(false)
    expect(reads).toEqual(expect.arrayContaining(['Node', 'NodePool', 'LimitRange default']))
    return reads.filter((read) => /^(Pod|Namespace|PersistentVolume(Claim)?)( |$)/.test(read))
  }
  expect(await costlyReads(typo)).toEqual(['Namespace default'])
  expect(await costlyReads(typo, o.deployment())).toEqual(['Namespace default', 'Pod default'])
  expect(await costlyReads(o.deployment({ hostPort: 80 }))).toEqual(['Namespace default', 'Pod default', 'Pod agents'])
  const inOtherNamespaces = { namespaceSelector: { matchExpressions: [o.expression('tier', 'DoesNotExist')] } }
  expect(await costlyReads(o.deployment(o.apart('agent', o.HOSTNAME, inOtherNamespaces)))).toContain('Namespace')
  expect(await costlyReads(o.deployment(o.mounts('data')))).toEqual([
    'Namespace default',
    'PersistentVolume',
    'PersistentVolumeClaim default',
  ])
})

test('a request without its unit is confirmed without pods or volumes, and templates are read only with pods', async () => {
  const readsFor = async (made, before) => {
    const { review, reads } = confirming([...o.workers(1), o.autoscalerStatus(['empty', 0, 2])])
    expect((await review(made, before)).auditAnnotations).toMatchObject({ verdict: 'unknown', decision: 'denied' })
    return reads.filter((read) => /^(Node|Pod|PersistentVolume|ReplicaSet|Policy)( |$)/.test(read))
  }
  const mistake = o.deployment({ requests: { cpu: 500, memory: '256Mi' } })
  expect(await readsFor(mistake)).toEqual(['Node', 'Policy default'])
  expect(await readsFor(mistake, o.deployment())).toEqual([
    'Node',
    'Policy default',
    'ReplicaSet default',
    'Pod default',
  ])
})

test.each([
  ['a new node', o.node('new', { labels: { pool: 'gpu' } }), 'fits'],
  ['a new NodePool', o.nodePool('gpu', { labels: { pool: 'gpu' } }), 'waits'],
  ["the namespace's new mode", o.namespace('default', { labels: { 'podfit.dev/mode': 'warn' } }), 'stuck'],
])('%s that a read finds ends the denial', async (_, found, verdict) => {
  const { review } = confirming(
    o.workers(1),
    (kind, cluster) => kind === found.kind && cluster.apply(kind, o.wire(found)),
  )
  const response = await review(typo)
  expect([response.allowed, verdictIn(response)]).toEqual([true, verdict])
})

test('if a read changes the cause to one that depends on unread objects, the verdict is unknown', async () => {
  const labelled = o.wire(o.node('worker-1', { labels: { pool: 'gpu' } }))
  const { review } = confirming([...o.workers(1), agent], (_, cluster) => cluster.apply('Node', labelled))
  expect(verdictIn(await review(o.deployment({ nodeSelector: { pool: 'gpu' }, hostPort: 80 })))).toBe('unknown')
})

test.each([
  ['Node', 'unknown'],
  ['NodePool', 'unknown'],
  ['Namespace', 'unknown'],
  ['RuntimeClass', 'stuck'],
])('if %s cannot be read, a selector typo is %s', async (kind, verdict) => {
  const response = await confirming(o.workers(1), failing(kind)).review(typo)
  expect([response.allowed, verdictIn(response)]).toEqual([verdict === 'unknown', verdict])
})

test("a read that outlasts the request's timeout gives unknown", async () => {
  const { post } = confirming(o.workers(1), (kind) => kind === 'Node' && new Promise(() => {}))
  expect(verdictIn((await post(o.reviewOf(typo), '/validate?timeout=200ms')).json().response)).toBe('unknown')
})

test('a warning that rules raise to an error is confirmed too', async () => {
  const allowedWith = async (onRead) =>
    (
      await confirming(o.workers(1, { unschedulable: true }), onRead, {
        rules: { 'node-unavailable': 'error' },
      }).review(o.deployment())
    ).allowed
  expect([await allowedWith(), await allowedWith(failing('Pod'))]).toEqual([false, true])
})

test('a stale kind does not prevent a denial that is confirmed, and makes an unconfirmed verdict unknown', async () => {
  const verdictOn = async (mode) => {
    const { cluster, review } = confirming(o.workers(1), undefined, { mode })
    cluster.incompleteKinds.set('Node', 'stale')
    return verdictIn(await review(typo))
  }
  expect([await verdictOn('enforce'), await verdictOn('warn')]).toEqual(['stuck', 'unknown'])
})

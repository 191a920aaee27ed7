// test/control-plane/warnings.test.js has the same requests from kubectl.
import { describe, expect, test } from 'vitest'
import { webhookOf } from '../support/engine.js'
import * as o from '../support/objects.js'

const { node, resident, taint } = o
const ssd = { nodeSelector: { disk: 'ssd' } }
const [a, b] = [node('a', { labels: { disk: 'ssd' } }), node('b')]
const db = (spec, owner = 'Deployment/db') => resident('db-0', 'a', { owner, ...ssd, ...spec })

const withSpec = (spec) => (old) => ({ ...old, spec: { ...old.spec, ...spec } })
const tainted = (text) => withSpec({ taints: [taint(text)] })
const cordon = withSpec({ unschedulable: true })
const unlabel = (old) => ({
  ...old,
  metadata: { name: old.metadata.name, labels: { [o.HOSTNAME]: old.metadata.name } },
})

function webhookOn(objects, { config, stored, visible = () => true, ...deps } = {}) {
  const owners = { read: async () => stored, mayListPods: async (_, namespace) => visible(namespace) }
  const webhook = webhookOf(objects, config, { owners, seriesGapMs: 60_000, ...deps })
  const change = async (old, edit, more) => {
    const response = await webhook.review(edit(old), old, { namespace: undefined, ...more })
    expect(response.allowed).toBe(true)
    return response.warnings ?? []
  }
  return { ...webhook, change }
}

const found = (lines) => lines.flatMap((line) => /\[(.*?)\].* \w+ \w+\/(\S+)/.exec(line)?.slice(1).join(' ') ?? [])
const apart = ['a', 'b'].map((name) => resident(`web-${name}`, name, { owner: 'Deployment/web', ...o.apart('web') }))
const big = (name, nodeName) => resident(name, nodeName, { owner: `Deployment/${name}`, requests: { cpu: '3' } })
const onLocalDisk = (claim, owner) => [
  ...o.bound(claim, o.expression(o.HOSTNAME, 'In', 'a')),
  resident('db-0', 'a', { owner, ...o.mounts(claim) }),
]
const otherReplica = resident('db-1', 'b', { owner: 'StatefulSet/db' })

test.each([
  ['a taint', [db()], tainted('x'), ['untolerated-taint db']],
  ['a taint that evicts', [db()], tainted('x:NoExecute'), ['evicted-without-room db']],
  ['a label', [db()], unlabel, ['unmatched-selector db']],
  ['a cordon', [db()], cordon, ['nodes-cordoned db']],
  ["an operator's pod", [db({}, 'KafkaCluster/db')], cordon, ['nodes-cordoned db']],
  ['anti-affinity', apart, cordon, ['too-many-replicas web']],
  ['a local volume', [...onLocalDisk('data-db-0', 'StatefulSet/db'), otherReplica], cordon, ['nodes-cordoned db']],
  ['an ephemeral volume', onLocalDisk('db-0-scratch', 'StatefulSet/db'), cordon, []],
  [
    'no room for evicted pods',
    [big('one', 'a'), big('two', 'b')],
    tainted('x:NoExecute'),
    ['evicted-without-room one'],
  ],
  ['room for evicted pods', [big('one', 'a')], tainted('x:NoExecute'), []],
  ['a bare pod that is evicted', [resident('bare', 'a')], tainted('x:NoExecute'), ['pod-lost bare']],
  ['a bare pod that stays', [resident('bare', 'a', ssd)], cordon, []],
  ['an unfamiliar webhook', [db(), o.mutator('unfamiliar.example.com')], tainted('x'), ['untolerated-taint db']],
  ['an empty group', [db(), o.autoscalerStatus(['gpu', 0, 2])], tainted('x'), ['unseen-nodes db']],
  ['an autoscaler that can add such a node', [db(), o.autoscalerStatus(['all', 2, 3])], tainted('x'), []],
  ['a toleration', [db({ tolerations: [taint('x')] })], tainted('x'), []],
  ['PreferNoSchedule', [db()], tainted('x:PreferNoSchedule'), []],
  ['another scheduler', [db({ schedulerName: 'other' })], cordon, []],
  ['a DaemonSet', [db({}, 'DaemonSet/db')], tainted('x:NoExecute'), []],
  ['a workload that was stuck before', [db({ nodeSelector: { disk: 'gone' } })], cordon, []],
  [
    'pods on a node that was tainted earlier',
    [node('c', { labels: { disk: 'ssd' }, taints: ['x'] }), db({ nodeName: 'c' })],
    tainted('x'),
    ['untolerated-taint db'],
  ],
  [
    'pods on a node that was cordoned earlier',
    [node('c', { labels: { disk: 'ssd' }, unschedulable: true }), db({ nodeName: 'c' })],
    cordon,
    ['nodes-cordoned db'],
  ],
])('%s', async (_, objects, edit, expected) =>
  expect(found(await webhookOn([a, b, ...objects]).change(a, edit))).toEqual(expected),
)

test('each line stands alone, and the model stays as it was', async () => {
  const { change, review } = webhookOn([a, b, db()])
  expect(await change(a, tainted('x=y'))).toEqual([
    'podfit: error[untolerated-taint]: after this change to node a, Deployment default/db runs, but could not be placed again: every matching node has a taint that it does not tolerate',
    'podfit: help: for the causes and fixes, run: podfit whatif taint a x=y:NoSchedule --live',
  ])
  expect(await review(o.deployment(ssd))).toEqual({ uid: 'uid-1', allowed: true })
})

const inMode = (mode) => [o.namespace('default', { labels: { 'podfit.dev/mode': mode } })]
const cordonTolerant = o.deployment({ tolerations: [taint('node.kubernetes.io/unschedulable')] })

test.each([
  ['a namespace that is off', inMode('off'), {}],
  ['a namespace in audit mode', inMode('audit'), {}],
  ['audit mode', [], { config: { mode: 'audit' } }],
  ["podfit's own namespace", [], { ownNamespace: 'default' }],
  ['a rule that is off', [], { config: { rules: { 'nodes-cordoned': 'off' } } }],
  ['the ignore annotation', [], { stored: o.deployment({}, { annotations: { 'podfit.dev/ignore': 'known' } }) }],
  ['a toleration of the cordon', [], { stored: cordonTolerant }],
])('%s gives no warning', async (_, objects, options) =>
  expect(await webhookOn([a, b, db(), ...objects], options).change(a, cordon)).toEqual([]),
)

test.each([
  ['a user who may not list its pods', { visible: () => false }],
  ['details: never', { config: { details: 'never' } }],
  ['a caller whose identity cannot be trusted', { owners: undefined, config: { details: 'always' } }],
])('a workload is only counted for %s', async (_, options) => {
  const lines = await webhookOn([a, b, db()], options).change(a, cordon)
  expect(lines[0]).toBe('podfit: this change to node a may leave 1 workload without a node')
  expect(lines.join()).not.toMatch(/default|db/)
})

describe('many nodes', () => {
  const nodes = o.workers(60)
  const pods = Array.from({ length: 30 }, (_, at) =>
    resident(`app${at}-0`, `worker-${at + 1}`, { owner: `Deployment/app${at}` }),
  )

  test('a dry run over all of them warns once, at the last', async () => {
    const { change } = webhookOn([...nodes, ...pods])
    for (const each of nodes.slice(0, -1)) expect(await change(each, tainted('x'), { dryRun: true })).toEqual([])
    const lines = await change(nodes.at(-1), tainted('x'), { dryRun: true })
    expect(found(lines)).toHaveLength(7)
    expect(lines.at(-1)).toBe(
      'podfit: this change to node worker-60 and 59 before it may leave 23 more workloads without a node',
    )
    expect(lines.join('').length).toBeLessThan(2048)
  })

  test.each([
    ['anti-affinity', o.apart('web', o.ZONE), ['a', 'worker-1']],
    ['a spread', o.spread('web', o.ZONE), ['a', 'worker-1', 'worker-2']],
  ])('only the last node of a zone matters to %s', async (_, spec, names) => {
    const [lone, crowd] = [node('a', { labels: { [o.ZONE]: 'x' } }), o.workers(10, { labels: { [o.ZONE]: 'y' } })]
    const web = names.map((name, at) => resident(`web-${at}`, name, { owner: 'Deployment/web', ...spec }))
    const cordoning = async (each) => found(await webhookOn([lone, ...crowd, ...web]).change(each, cordon))
    expect(await cordoning(crowd[0])).toEqual([])
    expect(await cordoning(lone)).toEqual(['too-many-replicas web'])
  })

  test("another user's dry run is not part of it", async () => {
    const { change } = webhookOn([a, b, resident('web-0', 'a', { owner: 'Deployment/web' })])
    expect(await change(a, cordon, { dryRun: true })).toEqual([])
    expect(await change(b, cordon, { dryRun: true, userInfo: { username: 'other' } })).toEqual([])
  })

  test('a workload is reviewed while reviews of nodes wait, and those past the limit say so', async () => {
    const held = {}
    held.promise = new Promise((resolve) => (held.resolve = resolve))
    const { change, review } = webhookOn([a, b, db()], { visible: () => held.promise })
    const all = Array.from({ length: 17 }, () => change(a, cordon))
    expect((await Promise.race(all))[0]).toBe('podfit: this change to node a was not checked against every workload')
    expect((await review(o.deployment({ nodeSelector: { disk: 'gone' } }))).allowed).toBe(false)
    held.resolve(true)
    expect((await Promise.all(all)).filter((lines) => found(lines).length === 1)).toHaveLength(16)
  })
})

test('a node that cannot be read is allowed', async () => {
  expect(await webhookOn([a]).change(a, withSpec({ taints: 'x' }))).toEqual([
    expect.stringContaining('Node a was not judged'),
  ])
})

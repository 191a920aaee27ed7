import { expect, test } from 'vitest'
import { Cluster } from '../../../src/cluster/cluster.ts'
import { defaultConfig } from '../../../src/config/schema.ts'
import { readEventMessage } from '../../../src/report/event.ts'
import { lastingCauses } from '../../../src/webhook/pending/lasting-causes.ts'
import * as o from '../../support/objects.js'

const typo = { nodeSelector: { tier: 'gould' } }
const nodes = o.workers(2, { labels: { tier: 'gold' } })

/** `confirm` stands for the reads before a denial, and may change the cluster as they would. */
function causesOf(spec, { objects = nodes, owners = [], config, minutes = 0, confirm = () => {} } = {}) {
  const cluster = new Cluster({ ...defaultConfig, ...config })
  for (const each of objects) cluster.apply(each.kind, o.wire(each))
  const conditions = [{ type: 'PodScheduled', reason: 'Unschedulable', lastTransitionTime: new Date(0).toISOString() }]
  const pod = { ...o.resident('web-9', undefined, spec), status: { phase: 'Pending', conditions } }
  const confirmer = { confirm: async (kind) => confirm(kind, cluster), confirmAutoscalers: async () => {} }
  return lastingCauses(o.wire(pod), o.wire(owners), { cluster, confirmer, now: () => minutes * 60_000, took() {} })
}
const codesOf = async (...args) => (await causesOf(...args))?.map(({ code }) => code)

test('only details: always names the cluster, in one line that can be read back', async () => {
  const [[hidden], [shown]] = [await causesOf(typo), await causesOf(typo, { config: { details: 'always' } })]
  expect(hidden.message).not.toMatch(/gold|worker|\n/)
  expect(shown.message).toMatch(/help: .*gold.*worker-1/)
  expect(hidden.cause).toBe(shown.cause)
  expect(readEventMessage(hidden.message)).toMatchObject({ code: 'unmatched-selector' })
})

test('a long message keeps its first fix, and stays within 1,024 characters', async () => {
  const long = (letter) => `${`${letter.repeat(60)}.`.repeat(3)}io/${letter.repeat(60)}`
  const objects = [o.node('n'.repeat(250), { labels: { [long('k')]: 'v'.repeat(63) } })]
  const [{ message }] = await causesOf(
    { nodeSelector: { [long('k')]: 'v'.repeat(62) } },
    { objects, config: { details: 'always' } },
  )
  expect(message).toContain('help: set ')
  expect(message.length).toBeLessThanOrEqual(1024)
})

test('another value in the same field is another cause', async () => {
  const [[first], [second]] = [await causesOf(typo), await causesOf({ nodeSelector: { tier: 'silver' } })]
  expect(first.cause).not.toBe(second.cause)
})

test('a view that was stale, or that cannot be confirmed, gives no cause', async () => {
  const arrives = (kind, cluster) =>
    kind === 'Node' && cluster.apply(kind, o.node('new', { labels: typo.nodeSelector }))
  expect(await codesOf(typo, { confirm: arrives })).toEqual([])
  for (const failing of ['Node', 'Namespace', 'NodePool'])
    expect(await codesOf(typo, { confirm: (kind) => kind === failing && Promise.reject(new Error()) })).toBeUndefined()
})

test('no mutator is in doubt, for the pod or for the count of its replicas', async () => {
  const objects = [o.controlPlane, o.mutator('unknown.example.com')]
  expect(await codesOf({}, { objects })).toEqual(['untolerated-taint'])
  const spec = { ...o.apart('web'), owner: 'StatefulSet/web' }
  const owners = [o.workload('StatefulSet', 'web', o.apart('web'), { replicas: 3 })]
  const placed = nodes.map(({ metadata }, at) => o.resident(`web-${at}`, metadata.name, spec))
  expect(await causesOf(spec, { objects: [...objects, ...nodes, ...placed], owners })).toMatchObject([
    { code: 'too-many-replicas', holdsForPod: true },
  ])
})

test('a pod that may be the one to get the last place has no Event of its own', async () => {
  const spec = { ...o.apart('web'), owner: 'StatefulSet/web', requests: { cpu: '1' } }
  const objects = [
    ...nodes,
    o.resident('web-0', 'worker-1', spec),
    o.resident('big', 'worker-2', { requests: { cpu: '4' } }),
  ]
  const owners = (replicas) => [o.workload('StatefulSet', 'web', {}, { replicas })]
  expect(await causesOf(spec, { objects, owners: owners(2) })).toEqual([])
  expect(await causesOf(spec, { objects, owners: owners(3) })).toMatchObject([{ holdsForPod: false }])
})

test('cpu without its unit is reported only once an autoscaler has had its time', async () => {
  const [spec, objects] = [{ requests: { cpu: '500', memory: '256Mi' } }, [...nodes, o.autoscalerStatus(['big', 0, 2])]]
  expect(await codesOf(spec, { objects, minutes: 1 })).toEqual([])
  expect(await codesOf(spec, { objects, minutes: 11 })).toEqual(['missing-cpu-unit'])
})

test('rules turn a cause off, but a warning still gets its Event', async () => {
  const under = (severity) => codesOf(typo, { config: { rules: { 'unmatched-selector': severity } } })
  expect([await under('off'), await under('warning')]).toEqual([[], ['unmatched-selector']])
})

test('an annotation that is left on a ReplicaSet does not silence its Deployment', async () => {
  const annotations = { 'podfit.dev/ignore': 'for now' }
  const under = (own) => [o.workload('ReplicaSet', 'web-old', typo, { annotations }), o.deployment(typo, own)]
  const spec = { ...typo, owner: 'Deployment/web' }
  expect(await codesOf(spec, { owners: under({ annotations }) })).toEqual([])
  expect(await codesOf(spec, { owners: under() })).toEqual(['unmatched-selector'])
})

test("an owner's annotation for one code silences only that code", async () => {
  const ignoring = (code) => [
    o.workload('StatefulSet', 'web', typo, { annotations: { [`podfit.dev/ignore.${code}`]: 'x' } }),
  ]
  const spec = { ...typo, owner: 'StatefulSet/web' }
  expect(await codesOf(spec, { owners: ignoring('unmatched-selector') })).toEqual([])
  expect(await codesOf(spec, { owners: ignoring('untolerated-taint') })).toEqual(['unmatched-selector'])
})

test("a DaemonSet's pod has the DaemonSet's code, and only if its own node is too small", async () => {
  const objects = [
    o.node('large'),
    o.node('small', { cpu: '1' }),
    o.resident('big', 'large', { requests: { cpu: '4' } }),
  ]
  const requests = { cpu: '2' }
  const on = (name) => {
    const nodeSelectorTerms = [{ matchFields: [o.expression('metadata.name', 'In', name)] }]
    const spec = {
      requests,
      owner: 'DaemonSet/web',
      affinity: { nodeAffinity: { [o.REQUIRED]: { nodeSelectorTerms } } },
    }
    return causesOf(spec, { objects, owners: [o.workload('DaemonSet', 'web', { requests })] })
  }
  expect(await on('small')).toMatchObject([{ code: 'daemonset-does-not-fit', holdsForPod: true }])
  expect(await on('large')).toEqual([])
})

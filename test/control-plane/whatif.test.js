// Each prediction is compared with what the real controllers then do.
import { afterAll, afterEach, beforeAll, expect, test } from 'vitest'
import { pathOf, startControlPlane, tendPods, unschedulable, workloadControllers } from '../support/control-plane.js'
import { controlPlane, node, object, pod, taint, workload } from '../support/objects.js'
import { podfit, podfitJson, scratch, sleep, succeed, until } from '../support/processes.js'

let plane

beforeAll(async () => {
  plane = await startControlPlane({
    controllers: [...workloadControllers, 'taint-eviction-controller', 'disruption'],
    scheduler: { podMaxBackoffSeconds: 1 },
  })
})
afterAll(() => plane?.stop())
afterEach(async () => {
  for (const plural of ['deployments', 'daemonsets', 'replicasets'])
    await plane.api('DELETE', `/apis/apps/v1/namespaces/default/${plural}`)
  await plane.api('DELETE', '/apis/batch/v1/namespaces/default/jobs')
  await plane.api('DELETE', '/apis/policy/v1/namespaces/default/poddisruptionbudgets')
  await sleep(500)
  await plane.api('DELETE', '/api/v1/namespaces/default/pods?gracePeriodSeconds=0')
  await plane.api('DELETE', '/api/v1/nodes')
})

async function settled() {
  let last = { state: '', since: 0 }
  return until('the pods to settle', async () => {
    const pods = await tendPods(plane)
    const state = pods.map(({ metadata }) => metadata.resourceVersion).join()
    if (state !== last.state) last = { state, since: Date.now() }
    return pods.length > 0 && Date.now() - last.since > 2500 && pods
  })
}

/** The first workloads go to kb2, since kb3 joins only after them. */
async function setUp(onKb2, later = []) {
  await plane.createAll([controlPlane, node('kb2', { labels: { disktype: 'ssd' } })])
  await plane.createAll(onKb2)
  await settled()
  await plane.createAll([node('kb3'), ...later])
  return settled()
}

const app = (name, replicas, spec) => workload('Deployment', name, spec, { replicas, strategy: { type: 'Recreate' } })
const names = (pods) => pods.map((each) => each.name ?? each.metadata.name).sort()

/** Predicts, does, and compares. Returns the prediction. */
async function predictAndDo(words, kubectlWords = words.replace(/^(taint|label)/, '$1 nodes')) {
  const before = await plane.pods()
  const prediction = await podfitJson(['whatif', ...words.split(' '), '--live'], { env: plane.env })
  expect(await plane.pods()).toEqual(before)
  const doing = succeed(plane.kubectl(kubectlWords.split(' ')))
  await settled()
  await doing
  const after = await settled()

  const gone = before.filter(({ metadata }) => !names(after).includes(metadata.name))
  expect(names(prediction.results.flatMap(({ whatif }) => whatif.evicted))).toEqual(names(gone))
  const made = after.filter(({ metadata }) => !names(before).includes(metadata.name))
  const homeless = prediction.results.reduce(
    (sum, { whatif: { evicted, rehoused } }) => sum + (rehoused ? evicted.length - rehoused.placed : 0),
    0,
  )
  expect(made.filter(unschedulable).length).toBe(homeless)
  for (const each of made.filter(
    ({ spec, metadata }) => spec.nodeName && metadata.ownerReferences[0].kind !== 'DaemonSet',
  )) {
    // Two pods of one size that compete for one place can reach the scheduler in either order.
    const { whatif } = prediction.results.find(({ name }) => name === each.metadata.labels.app)
    const candidates = whatif.effect === 'stranded' ? prediction.results.map((other) => other.whatif) : [whatif]
    expect(candidates.flatMap(({ rehoused }) => rehoused?.nodes ?? [])).toContain(each.spec.nodeName)
  }
  const effects = Object.fromEntries(prediction.results.map(({ name, whatif }) => [name, whatif.effect]))
  return { code: prediction.code, effects, after }
}

test('a NoExecute taint on one worker, and then on both', async () => {
  const tolerant = (tolerationSeconds) => ({ tolerations: [{ ...taint('apptype=asdf:NoExecute'), tolerationSeconds }] })
  await setUp([
    app('web', 2),
    app('stays', 1, tolerant()),
    pod('bare'),
    pod('patient', tolerant(1)),
    workload('DaemonSet', 'agent'),
  ])
  expect(await predictAndDo('taint kb2 apptype=asdf:NoExecute')).toMatchObject({
    effects: { web: 'evicted', agent: 'evicted', bare: 'lost', patient: 'lost' },
  })
  const { code, effects, after } = await predictAndDo('taint kb3 apptype=asdf:NoExecute')
  expect([code, effects, after.filter(unschedulable).length]).toEqual([1, { web: 'stranded', agent: 'evicted' }, 2])
})

test('an untainted control plane', async () => {
  const before = await setUp(
    [app('web', 1)],
    [app('pinned', 1, { nodeSelector: { 'kubernetes.io/hostname': 'control' } })],
  )
  expect(before.filter(unschedulable).length).toBe(1)
  const { code, effects, after } = await predictAndDo('taint control node-role.kubernetes.io/control-plane-')
  expect([code, effects, after.filter(unschedulable)]).toEqual([0, { pinned: 'freed' }, []])
})

test('a removed label', async () => {
  const ssd = { nodeSelector: { disktype: 'ssd' } }
  await setUp([app('db', 1, ssd), app('web', 1), workload('DaemonSet', 'trim', ssd)])
  const { code, effects } = await predictAndDo('label kb2 disktype-')
  expect([code, effects]).toEqual([1, { db: 'cannot-restart', trim: 'evicted' }])
  const audit = await podfitJson(['audit', '--live'], { env: plane.env })
  expect(audit.results.find(({ name }) => name === 'db').findings[0].message).toContain(
    'runs, but could not be placed again',
  )

  await plane.api('DELETE', pathOf((await plane.pods('labelSelector=app%3Ddb'))[0]))
  expect((await settled()).filter(unschedulable).map(({ metadata }) => metadata.labels.app)).toEqual(['db'])
})

const drain = ['drain kb2', 'drain kb2 --ignore-daemonsets --force']
const cores = (cpu) => ({ requests: { cpu } })

test('a drain with room elsewhere', async () => {
  await setUp([app('web', 2, cores('1')), app('api', 1, cores('2')), workload('DaemonSet', 'agent')])
  const { code, effects, after } = await predictAndDo(...drain)
  expect([code, effects, after.filter(unschedulable)]).toEqual([0, { web: 'evicted', api: 'evicted' }, []])
})

test('a drain without room for all', async () => {
  await setUp([app('web', 1, cores('2')), app('api', 1, cores('2'))], [app('tenant', 1, cores('1'))])
  const { code, effects, after } = await predictAndDo(...drain)
  expect([code, Object.values(effects).sort(), after.filter(unschedulable).length]).toEqual([
    1,
    ['evicted', 'stranded'],
    1,
  ])
})

test('a drain under budgets', async () => {
  const ssd = { nodeSelector: { disktype: 'ssd' } }
  const always = { unhealthyPodEvictionPolicy: 'AlwaysAllow' }
  // The workload, its budgets, how many of its pods are not ready, and how many stay on the node.
  const cases = [
    [app('single', 1), [{ minAvailable: 1 }], 0, 1],
    [app('in-turn', 3), [{ maxUnavailable: 1 }], 0, 0],
    [app('rounded-min', 3), [{ minAvailable: '67%' }], 0, 3],
    [app('rounded-max', 2), [{ maxUnavailable: '1%' }], 0, 0],
    [app('no-room', 3, ssd), [{ maxUnavailable: '50%' }], 0, 1],
    [app('twice', 1), [{ maxUnavailable: 1 }, { minAvailable: 0 }], 0, 1],
    [app('one-sick', 2), [{ minAvailable: 1 }], 1, 0],
    [app('too-sick', 3), [{ minAvailable: 2 }], 2, 3],
    [app('may-go', 1), [{ minAvailable: 1, ...always }], 1, 0],
    [app('neither', 1), [{}], 0, 1],
    [workload('Job', 'job'), [{ maxUnavailable: 1 }], 0, 1],
    [pod('bare'), [{ maxUnavailable: 1 }], 0, 1],
  ].map(([made, budgets, unready, staying]) => ({ made, name: made.metadata.name, budgets, unready, staying }))
  const budgetsOf = ({ name, budgets }) =>
    budgets.map((spec, index) =>
      object('policy/v1', 'PodDisruptionBudget', `${name}-${index}`, {
        spec: { selector: { matchLabels: { app: name } }, ...spec },
      }),
    )
  const pods = await setUp(
    cases.map(({ made }) => made),
    cases.flatMap(budgetsOf),
  )
  const of = (all, name) => all.filter(({ metadata }) => metadata.labels.app === name)
  for (const each of cases.flatMap(({ name, unready }) => of(pods, name).slice(0, unready)))
    await plane.api('PATCH', `${pathOf(each)}/status`, { status: { conditions: [{ type: 'Ready', status: 'False' }] } })
  await settled()

  const prediction = await podfitJson(['whatif', 'drain', 'kb2', '--live'], { env: plane.env })
  const cwd = scratch({ full: await succeed(podfit(['snapshot', '--full'], { env: plane.env })) })
  expect((await podfitJson(['whatif', 'drain', 'kb2', '--cluster', 'full'], { cwd })).results).toEqual(
    prediction.results,
  )
  expect(await succeed(podfit(['snapshot'], { env: plane.env }))).not.toContain('PodDisruptionBudget')

  // This is what kubectl drain does, without its five seconds between tries.
  await succeed(plane.kubectl(['cordon', 'kb2']))
  const evict = (each) =>
    plane.api('POST', `${pathOf(each)}/eviction`, object('policy/v1', 'Eviction', each.metadata.name)).then(
      () => true,
      (error) => (/disruption ?budget/i.test(error.message) ? false : Promise.reject(error)),
    )
  const onKb2 = (all) => all.filter(({ spec }) => spec.nodeName === 'kb2')
  let after = await settled()
  while ((await Promise.all(onKb2(after).map(evict))).includes(true)) after = await settled()

  expect(prediction.code).toBe(1)
  for (const { name, staying } of cases) {
    const { blocked, evicted, rehoused } = prediction.results.find((each) => each.name === name).whatif
    const predicted = [blocked.length, rehoused ? evicted.length - rehoused.placed : 0]
    expect([onKb2(of(after, name)).length, of(after, name).filter(unschedulable).length], name).toEqual(predicted)
    expect(blocked.length, name).toBe(staying)
  }
})

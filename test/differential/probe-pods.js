// Puts pods to the real scheduler. An extender records the nodes that it is offered and refuses them all, which gives
// the exact feasible set with nothing bound.
import { once } from 'node:events'
import { createServer } from 'node:http'
import { json } from 'node:stream/consumers'
import { pathOf, startControlPlane, unschedulable } from '../support/control-plane.js'
import { wire } from '../support/objects.js'
import { inParallel, podfit, sleep, succeed, until } from '../support/processes.js'
import { randomOf } from '../support/random.js'
import { fixtures, generateCluster } from './generate-cluster.js'
import { generatePod, namespaces } from './generate-pods.js'

/** The message up to its preemption part. */
export const filterPart = (message) =>
  message.replace(/\. (no new claims to deallocate|preemption:|not found$|still not schedulable).*/, '.')

const isRefusal = (error) => error.status === 403 || error.status === 422

export const snapshotOf = (plane) => succeed(podfit(['snapshot', '--full'], { env: plane.env }))

export async function clear(plane) {
  const inEach = (group, plural) => namespaces.map((name) => `${group}/namespaces/${name}/${plural}`)
  const storage = '/apis/storage.k8s.io/v1'
  const paths = [
    ...inEach('/api/v1', 'pods'),
    ...inEach('/api/v1', 'persistentvolumeclaims'),
    '/api/v1/nodes',
    '/api/v1/persistentvolumes',
  ]
  for (const path of [
    ...paths,
    `${storage}/csinodes`,
    `${storage}/volumeattachments`,
    `${storage}/namespaces/default/csistoragecapacities`,
  ]) {
    await plane.api('DELETE', `${path}?gracePeriodSeconds=0`)
  }
}

export async function createFixtures(plane) {
  for (const each of fixtures) await plane.create(each)
  // Admission plugins read these from caches of their own.
  await sleep(1500)
}

async function probeRound(plane, offered, seed, count) {
  const random = randomOf(seed)
  const { objects, residents, terminating, setting } = generateCluster(random)
  await plane.createAll(objects)
  const tolerant = (work) =>
    work.catch((error) => (isRefusal(error) || error.status === 404 ? undefined : Promise.reject(error)))
  await inParallel(residents, (each) => tolerant(plane.create(each)))
  await inParallel(terminating, (each) => tolerant(plane.api('DELETE', pathOf(each))))
  // Taking the snapshot also gives the scheduler's caches time to catch up.
  const cluster = await snapshotOf(plane)

  const pods = wire(Array.from({ length: count }, (_, index) => generatePod(random, `probe-${seed}-${index}`, setting)))
  const answers = {}
  await inParallel(pods, (each) =>
    plane
      .create(each)
      .catch((error) =>
        isRefusal(error) ? (answers[each.metadata.name] = { refused: error.message }) : Promise.reject(error),
      ),
  )
  await until(
    `the scheduler's answers for seed ${seed}`,
    async () => {
      for (const each of await plane.pods()) {
        const [{ name }, message] = [each.metadata, unschedulable(each)]
        if (offered.has(name)) answers[name] ??= { nodes: offered.get(name) }
        else if (message && !/waiting for ephemeral volume|probe-.* not found/.test(message))
          answers[name] ??= { nodes: [], message: filterPart(message) }
      }
      return pods.every(({ metadata }) => answers[metadata.name])
    },
    60_000,
    400,
  )
  offered.clear()
  await clear(plane)
  return { seed, cluster, cases: pods.map((each) => ({ pod: each, ...answers[each.metadata.name] })) }
}

/** Yields one round for each seed: a cluster, and the scheduler's answer for each of `count` pods. */
export async function* probePods(seeds, count) {
  const offered = new Map()
  const extender = createServer(async (request, response) => {
    const { Pod, NodeNames } = await json(request)
    if (!offered.has(Pod.metadata.name)) offered.set(Pod.metadata.name, NodeNames.sort())
    response.end(
      JSON.stringify({
        NodeNames: [],
        FailedAndUnresolvableNodes: Object.fromEntries(NodeNames.map((name) => [name, 'recorded'])),
      }),
    )
  }).listen(0, '127.0.0.1')
  await once(extender, 'listening')
  const extenders = [
    { urlPrefix: `http://127.0.0.1:${extender.address().port}`, filterVerb: 'filter', nodeCacheCapable: true },
  ]
  // Without preemption, asking about a pod changes nothing.
  const profiles = [{ plugins: { postFilter: { disabled: [{ name: 'DefaultPreemption' }] } } }]
  const plane = await startControlPlane({ controllers: ['ephemeral-volume'], scheduler: { extenders, profiles } })
  try {
    await createFixtures(plane)
    for (const seed of seeds) yield await probeRound(plane, offered, seed, count)
  } finally {
    await plane.stop()
    extender.close()
  }
}

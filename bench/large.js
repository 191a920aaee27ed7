// Kubernetes' own limit, on a real API server: 5,000 nodes, 150,000 pods and 10,000 workloads.
import { Agent } from 'node:https'
import { join } from 'node:path'
import { pathOf } from '../test/support/control-plane.js'
import { expression, HOSTNAME, nodePool, nodePoolCrd, reviewOf, ZONE } from '../test/support/objects.js'
import { scratch, sleep, until } from '../test/support/processes.js'
import { apartOn, generateDeployment, generateNodes, generateTenants, spreadOn } from './generate.js'
import { serveInWarnMode } from './live.js'
import {
  atMost,
  duration,
  figure,
  memoryOf,
  percentile,
  podfitCommand,
  readCommand,
  row,
  timeCommands,
} from './measure.js'
import { seed, withCluster } from './seed.js'

const changed = (made, spec) => ({
  ...made,
  spec: { ...made.spec, template: { ...made.spec.template, spec: { ...made.spec.template.spec, ...spec } } },
})

/** Each makes the workload of one review. One in five is stuck. */
function hardCasesOf(random) {
  const made = (index, replicas, spec = () => ({})) => {
    const base = generateDeployment(random, index, { replicas })
    return changed(base, spec(base.metadata.name))
  }
  return {
    'anti-affinity': (index) => made(index, random.int(3, 300), apartOn),
    spread: (index) => made(index, random.int(3, 300), (name) => spreadOn(name, ZONE, HOSTNAME)),
    '1,000 replicas': (index) => made(index, 1000, (name) => (index % 2 ? spreadOn(name, ZONE) : {})),
    'a DaemonSet': (index) => ({
      ...made(index, undefined, () => ({ nodeSelector: undefined, tolerations: [{ operator: 'Exists' }] })),
      kind: 'DaemonSet',
    }),
    '50 NodePools': (index) => made(index, 3, () => ({ nodeSelector: { team: `team-${random.int(0, 61)}` } })),
  }
}

/** Changes a label of one pod after another, which changes its group in the index, until it is stopped. */
function podEvents(plane, paths, perSecond) {
  const started = performance.now()
  let [sent, done, running] = [0, 0, true]
  const loop = (async () => {
    for (; running; await sleep(10)) {
      for (; sent < ((performance.now() - started) * perSecond) / 1000 && sent - done < 8; sent++) {
        void plane
          .api('PATCH', paths[sent % paths.length], { metadata: { labels: { turn: String(sent % 7) } } })
          .then(() => done++)
      }
    }
    await until('the last events', () => done === sent)
  })()
  return async () => {
    running = false
    await loop
    return (1000 * done) / (performance.now() - started)
  }
}

async function benchHardCases(plane, server, random, paths) {
  const agent = new Agent({ keepAlive: true })
  for (const [name, make] of Object.entries(hardCasesOf(random))) {
    if (name.includes('NodePools')) {
      await plane.create(nodePoolCrd)
      const pools = random.times(50, 50, (index) =>
        nodePool(`pool-${index}`, {
          labels: { team: `team-${index}` },
          requirements: [
            expression(ZONE, 'In', 'eu-west-1a', 'eu-west-1b'),
            expression('karpenter.k8s.aws/instance-generation', 'Gt', '4'),
          ],
        }),
      )
      for (const each of pools) await until('the CRD', () => plane.create(each))
      // Without a denial to confirm, podfit looks for a new CRD once a minute.
      await sleep(65_000)
    }
    const bodies = random.times(1300, 1300, (index) => JSON.stringify(reviewOf(make(index))))
    const stop = podEvents(plane, paths, 200)
    const latencies = []
    for (const body of bodies) {
      const started = performance.now()
      await server.call('/validate', { body, agent })
      latencies.push(performance.now() - started)
      await sleep(2)
    }
    const [rate, warm] = [await stop(), latencies.slice(300)]
    const p99 = percentile(warm, 0.99)
    row(
      `hard case: ${name}`,
      `p50 ${duration(percentile(warm, 0.5))}, p99 ${duration(p99)}`,
      `${figure(rate)} pod events/s`,
      { text: 'p99 < 8 ms', met: p99 < 8 },
    )
  }
  agent.destroy()
}

export async function benchLarge(random) {
  const nodes = generateNodes(random, 5000)
  const paths = []
  function* objects() {
    yield* nodes
    for (const each of generateTenants(random, nodes, 10_000)) {
      if (each.kind === 'Pod' && random.chance(0.02)) paths.push(pathOf(each))
      yield each
    }
  }
  const snapshot = join(scratch(), 'full.yaml')
  await withCluster(objects(), async (plane) => {
    row(
      '`snapshot --full`, 5,000 nodes and 150,000 pods',
      duration(timeCommands([podfitCommand('snapshot', '--full')], 1, { env: plane.env, output: snapshot })[0]),
    )
    const started = performance.now()
    const server = await serveInWarnMode(plane)
    row('start to ready there', duration(performance.now() - started))
    await benchHardCases(plane, server, random, paths)

    // A restart with writes in between leaves the watch no history to resume from.
    await seed(plane, nodes.slice(0, 1))
    await until(
      'the relist',
      async () => /"kind":"Pod","msg":"this kind is up to date again"/.test(server.log()),
      600_000,
      1000,
    )
    const [peak, pods] = [memoryOf(server.pid), await server.metric('podfit_cached_objects{kind="Pod"}')]
    row(`peak memory there (${figure(pods)} pods), through a relist`, `${figure(peak)} MiB`, '', {
      text: '≤ 280 MiB',
      met: peak <= 280,
    })
    await server.stop()
  })
  const drained = nodes.slice(0, 10).map(({ metadata }) => metadata.name)
  const [floor, ...times] = timeCommands(
    [
      readCommand(snapshot),
      podfitCommand('audit', '--cluster', snapshot),
      podfitCommand('whatif', 'drain', ...drained, '--cluster', snapshot),
    ],
    1,
  )
  for (const [index, work] of ['`audit`', '`whatif drain` of ten nodes'].entries()) {
    row(
      `${work}, 10,000 workloads`,
      duration(times[index]),
      `reading the snapshot ${duration(floor)}`,
      atMost(times[index] / floor, 1.3, 'the floor'),
    )
  }
}

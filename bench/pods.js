// Commands that read a live cluster of 2,000 nodes and 60,000 pods, beside the download of those pods.
import { Agent } from 'node:https'
import { join } from 'node:path'
import { wire } from '../test/support/objects.js'
import { program, scratch, until } from '../test/support/processes.js'
import { generateDeployment, generateNodes, generateTenants, podOf } from './generate.js'
import { serveInWarnMode } from './live.js'
import { atMost, duration, percentile, podfitCommand, row, timeCommands } from './measure.js'
import { withCluster } from './seed.js'

/** The seeded cluster has no scheduler, so each Pending pod comes with the condition that one would set. */
function pending(random, name, spec) {
  const made = wire(podOf(generateDeployment(random, 0, { stuck: false })))
  const condition = { type: 'PodScheduled', status: 'False', reason: 'Unschedulable' }
  return {
    ...made,
    metadata: { ...made.metadata, name, namespace: 'team-0' },
    spec: { ...made.spec, ...spec },
    status: { phase: 'Pending', conditions: [condition] },
  }
}

export function* busyCluster(random) {
  const nodes = generateNodes(random, 2000)
  yield* nodes
  yield* generateTenants(random, nodes, 4000)
  yield pending(random, 'typo', { nodeSelector: { pool: 'genral' } })
  const containers = [{ name: 'app', image: 'app:1', resources: { requests: { cpu: '15' } } }]
  yield pending(random, 'no-room', { nodeSelector: { pool: 'general' }, containers })
}

async function timeStart(plane) {
  const times = []
  for (let run = 0; run < 3; run++) {
    const started = performance.now()
    const server = await serveInWarnMode(plane, { ready: false })
    // A handshake for each of twenty probes a second would take a tenth of a core from the server.
    const agent = new Agent({ keepAlive: true })
    await until('the first sync', async () => (await server.call('/readyz', { agent })).status === 200, 120_000)
    times.push(performance.now() - started)
    agent.destroy()
    await server.stop()
  }
  return percentile(times, 0.5)
}

export async function benchPods(random) {
  await withCluster(busyCluster(random), async (plane) => {
    const file = join(scratch({ pod: podOf(generateDeployment(random, 0)) }), 'pod')
    const [floor, lint, snapshot, noRoom, typo] = timeCommands(
      [
        [program('kubectl'), 'get', '--raw', '/api/v1/pods'],
        podfitCommand('lint', file, '--live'),
        podfitCommand('snapshot', '--full'),
        podfitCommand('why', 'no-room', '-n', 'team-0'),
        podfitCommand('why', 'typo', '-n', 'team-0'),
      ],
      3,
      { env: plane.env },
    )
    const download = `downloading the pods ${duration(floor)}`
    const near = (work, time, ratio) => row(work, duration(time), download, atMost(time / floor, ratio, 'the floor'))
    near('`lint --live`, 2,000 nodes and 60,000 pods', lint, 1.15)
    near('start to ready there', await timeStart(plane), 1.15)
    near('`snapshot --full` there', snapshot, 1.5)
    row('`why` there, for a pod with no room', duration(noRoom), '', atMost(noRoom / lint, 1, '`lint --live`'))
    row('`why` there, for a selector', duration(typo), '', { text: '< 2 s', met: typo < 2000 })
  })
}

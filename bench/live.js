// A real API server with 100 nodes, and one with 5,000 empty ones.
import { join } from 'node:path'
import { send } from '../test/support/https.js'
import { reviewOf, wire } from '../test/support/objects.js'
import { scratch, until } from '../test/support/processes.js'
import { startServer } from '../test/support/server.js'
import { benchDenial } from './denial.js'
import { generateDeployment, generateNodes, generateTenants, podOf } from './generate.js'
import { atLeast, chartEnv, duration, figure, memoryOf, row } from './measure.js'
import { withCluster } from './seed.js'
import { load } from './webhook.js'

/** Warn mode does all the work of a denial except the reads that confirm it, which benchDenial measures. */
export function serveInWarnMode(plane, options) {
  const config = join(scratch({ config: 'details: always\nmode: warn' }), 'config')
  return startServer(['--config', config], { env: { ...plane.env, ...chartEnv }, ...options })
}

/** The sum and count of a histogram in Prometheus's text. */
const totals = (text, name) =>
  ['sum', 'count'].map((part) => Number(new RegExp(`^${name}_${part} (.*)`, 'm').exec(text)?.[1] ?? 0))

/** Each side's own measure of one pod's decision. podfit's includes the explanation and the log line of each stuck one. */
async function benchVerdict(plane, random) {
  const pods = Array.from({ length: 8000 }, (_, index) => podOf(generateDeployment(random, index)))
  const server = await serveInWarnMode(plane)
  const bodies = pods.map((each) => JSON.stringify(reviewOf(each)))
  const after = async () => {
    await load(server.port, '/validate', bodies, 4)
    return totals((await server.call('/metrics')).text, 'podfit_review_duration_seconds')
  }
  const [warm, end] = [await after(), await after()]
  await server.stop()

  await plane.startScheduler({})
  await plane.createAll(wire(pods.slice(0, 500)))
  const [sum, count] = await until(
    'the scheduler to try 500 pods',
    async () => {
      const found = totals(
        (await send(plane.schedulerPort, '/metrics', { rejectUnauthorized: false })).text,
        'scheduler_scheduling_algorithm_duration_seconds',
      )
      return found[1] >= 500 && found
    },
    300_000,
    1000,
  )
  const [own, theirs] = [(1000 * (end[0] - warm[0])) / (end[1] - warm[1]), (1000 * sum) / count]
  row(
    "one pod's verdict, 5,000 nodes",
    duration(own),
    `kube-scheduler ${duration(theirs)}`,
    atLeast(theirs / own, 500, 'its speed'),
  )
}

export async function benchLive(random) {
  const few = generateNodes(random, 100)
  await withCluster([...few, ...generateTenants(random, few, 200)], async (plane) => {
    const started = performance.now()
    const server = await serveInWarnMode(plane)
    row('start to ready, 100 nodes and 3,000 pods', duration(performance.now() - started))
    await load(
      server.port,
      '/validate',
      random.times(4000, 4000, (index) => JSON.stringify(reviewOf(generateDeployment(random, index)))),
      10,
    )
    const peak = memoryOf(server.pid)
    row('peak memory there, under full load', `${figure(peak)} MiB`, '', { text: '≤ 160 MiB', met: peak <= 160 })
    await server.stop()
    await benchDenial(plane, 100, 200)
  })

  await withCluster(generateNodes(random, 5000), async (plane) => {
    await benchDenial(plane, 5000, 1500)
    await benchVerdict(plane, random)
  })
}

import { join } from 'node:path'
import autocannon from 'autocannon'
import { evaluate } from '../scripts/evaluate.js'
import { send } from '../test/support/https.js'
import { reviewOf } from '../test/support/objects.js'
import { bin, freePort, program, scratch, start, until } from '../test/support/processes.js'
import { generateDeployment, generateNodes } from './generate.js'
import { policy } from './lint.js'
import { atLeast, atMost, both, chartEnv, duration, figure, percentile, row } from './measure.js'

const connections = 16

/** Each connection sends its own share of the bodies, over and over. */
export async function load(port, path, bodies, seconds) {
  const latencies = []
  let clients = 0
  const setupClient = (client) => {
    const turn = clients++
    client.setRequests(
      bodies
        .filter((_, index) => index % connections === turn)
        .map((body) => ({ method: 'POST', path, body, headers: { 'content-type': 'application/json' } })),
    )
  }
  const running = autocannon({
    url: `https://127.0.0.1:${port}`,
    connections,
    duration: seconds,
    timeout: 60,
    setupClient,
  })
  running.on('response', (...answer) => latencies.push(answer[3]))
  const { errors, non2xx, duration: took } = await running
  if (errors + non2xx > 0) throw new Error(`${errors} errors and ${non2xx} refusals from port ${port}`)
  return { rate: latencies.length / took, p99: percentile(latencies, 0.99) }
}

async function serve(command, path, body, env) {
  const port = await freePort()
  const [file, ...args] = command(port)
  const child = start(file, args, join(scratch(), 'log'), env)
  await until(
    `${file} to answer`,
    async () => (await send(port, path, { body, rejectUnauthorized: false })).status === 200,
    120_000,
  )
  return { port, stop: child.stop }
}

export async function benchWebhook(random) {
  const { issueCertificate } = await evaluate(
    "export { issueCertificate } from './src/webhook/certificates/issue-certificate.ts'",
  )
  const { cert, key } = await issueCertificate(['127.0.0.1'], 3_600_000)
  const bodies = Array.from({ length: 8000 }, (_, index) => JSON.stringify(reviewOf(generateDeployment(random, index))))
  for (const count of [100, 5000]) {
    const folder = scratch({
      cert,
      key,
      config: 'details: always',
      'nodes.json': { apiVersion: 'v1', kind: 'List', items: generateNodes(random, count) },
    })
    const [certFile, keyFile, config, nodes] = ['cert', 'key', 'config', 'nodes.json'].map((name) => join(folder, name))
    const servers = [
      await serve(
        (port) => [
          process.execPath,
          bin,
          'serve',
          '--host',
          '127.0.0.1',
          '--port',
          port,
          '--cluster',
          nodes,
          '--config',
          config,
          '--tls-cert',
          certFile,
          '--tls-key',
          keyFile,
        ],
        '/validate',
        bodies[0],
        chartEnv,
      ),
      await serve(
        (port) => [process.execPath, new URL('floor-server.js', import.meta.url).pathname, port, certFile, keyFile],
        '/validate',
        bodies[0],
      ),
    ]
    // The first round only warms them up.
    const rounds = servers.map(() => [])
    for (let round = 0; round < 4; round++)
      for (const [index, { port }] of servers.entries()) rounds[index].push(await load(port, '/validate', bodies, 3))
    const [own, floor] = rounds.map(([, ...warm]) => ({
      rate: percentile(
        warm.map(({ rate }) => rate),
        0.5,
      ),
      p99: percentile(
        warm.map(({ p99 }) => p99),
        0.5,
      ),
    }))
    for (const each of servers) await each.stop()

    const flags = [
      '--server',
      '--skip-version-check',
      '--log-level',
      'error',
      '--set',
      'default_decision=/main/review',
      '--tls-cert-file',
      certFile,
      '--tls-private-key-file',
      keyFile,
    ]
    const opa = await serve(
      (port) => [program('opa'), 'run', ...flags, '--addr', `127.0.0.1:${port}`, policy, nodes],
      '/',
      bodies[0],
    )
    const peer = await load(opa.port, '/', bodies, count > 500 ? 30 : 5)
    await opa.stop()
    const shown = ({ rate, p99 }) => `${figure(rate)}/s, p99 ${duration(p99)}`
    row(
      `webhook, ${figure(count)} nodes`,
      shown(own),
      `OPA ${figure(peer.rate)}/s; bare Fastify ${shown(floor)}`,
      both(atLeast(own.rate / floor.rate, 0.5, "the floor's rate"), atMost(own.p99 / floor.p99, 2, 'its p99')),
    )
  }
}

import { join } from 'node:path'
import { send } from './https.js'
import { bin, freePort, scratch, start, until } from './processes.js'

/** Starts the built `podfit serve` on loopback. Its certificate is checked only where a test passes `ca`. */
export async function startServer(args, { env, port, ready = true } = {}) {
  port ??= await freePort()
  const child = start(
    process.execPath,
    [bin, 'serve', '--host', '127.0.0.1', '--port', port, ...args],
    join(scratch(), 'log'),
    env,
  )
  const call = (path, options) =>
    send(port, path, { rejectUnauthorized: Boolean(options?.ca), agent: false, ...options })
  await until(
    'podfit serve to answer',
    async () => (await call(ready ? '/readyz' : '/healthz')).status === 200,
    120_000,
  ).catch((error) => {
    throw new Error(`${error.message}\n${child.log()}`)
  })
  return {
    ...child,
    port,
    call,
    review: async (body, path = '/validate') => (await call(path, { body })).json().response,
    /** The value of the first sample whose line starts so. */
    metric: async (prefix) =>
      Number(
        (await call('/metrics')).text
          .split('\n')
          .find((line) => line.startsWith(prefix))
          ?.split(' ')
          .at(-1),
      ),
  }
}

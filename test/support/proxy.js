import { once } from 'node:events'
import { connect, createServer } from 'node:net'

/** A TCP proxy on loopback that takes its targets in turn, as a Service does, and can fail as a network does. */
export async function startProxy(targets) {
  const pairs = new Set()
  let [state, turn] = ['open', 0]
  const server = createServer((client) => {
    client.on('error', () => {})
    if (state === 'refusing' || targets.length === 0) return client.destroy()
    const pair = {
      client,
      upstream: state === 'open' ? connect(targets[turn++ % targets.length], '127.0.0.1') : undefined,
    }
    pairs.add(pair)
    client.on('close', () => pairs.delete(pair) && pair.upstream?.destroy())
    pair.upstream?.on('error', () => {}).on('close', () => pair.dead || client.destroy())
    if (pair.upstream) client.pipe(pair.upstream).pipe(client)
    else client.resume()
  }).listen(0, '127.0.0.1')
  await once(server, 'listening')
  const cut = () => pairs.forEach(({ client }) => client.destroy())
  return {
    port: server.address().port,
    cut,
    open: () => (state = 'open'),
    refuse() {
      state = 'refusing'
      cut()
    },
    /** Connections stay up and carry nothing, and those that were open never recover. */
    blackHole() {
      state = 'silent'
      for (const pair of pairs) {
        pair.dead = true
        pair.client.unpipe().resume()
        pair.upstream?.unpipe().resume()
      }
    },
    stop() {
      cut()
      server.close()
    },
  }
}

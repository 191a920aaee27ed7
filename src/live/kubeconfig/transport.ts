import { setMaxListeners } from 'node:events'
import http, { type ClientRequest, type IncomingMessage, type OutgoingHttpHeaders } from 'node:http'
import https from 'node:https'
import { createSecureContext } from 'node:tls'
import { agentsFor, type AgentFactory, type Endpoint } from './agent.js'
import type { Pem } from './types.js'

export interface Request {
  method: string
  headers: OutgoingHttpHeaders
  body?: Buffer
  /** Ends the request, or the response while its body is still coming. */
  signal: AbortSignal
  keepAlive?: boolean
}

/** An agent's connections. Once the pool is retired, the last request to finish closes them all. */
class Pool {
  readonly agent: http.Agent
  private readonly closed = new AbortController()
  private requests = 0

  constructor(
    agents: AgentFactory,
    private reusable: boolean,
  ) {
    setMaxListeners(0, this.closed.signal)
    this.agent = agents(reusable, this.closed.signal)
  }

  /** Returns the function to call when the request is over. */
  acquire(): () => void {
    this.requests++
    return () => {
      this.requests--
      this.closeIfDone()
    }
  }

  retire(): void {
    this.reusable = false
    for (const socket of Object.values(this.agent.freeSockets).flat()) socket?.destroy()
    this.closeIfDone()
  }

  private closeIfDone(): void {
    if (this.reusable || this.requests > 0) return
    this.agent.destroy()
    this.closed.abort()
  }
}

/** The other side had closed a connection while it was idle. */
class StaleConnection extends Error {}

/**
 * The connection was reset before the request was given to it. Node.js does that itself if the server has sent something
 * already, which a quick answer to the TLS handshake through a proxy looks like.
 */
class UnusedConnection extends Error {}

const mostAttempts = 5

function classified({ socket, reusedSocket }: ClientRequest, error: NodeJS.ErrnoException): Error {
  if (error.code !== 'ECONNRESET' && error.code !== 'EPIPE') return error
  if (!socket) return new UnusedConnection(error.message)
  return reusedSocket ? new StaleConnection(error.message) : error
}

/** Sends requests to one server with one set of certificates. */
export class Transport {
  private shared: Pool | undefined

  private constructor(
    private readonly agents: AgentFactory,
    private readonly connectMs: number,
  ) {}

  static async create(endpoint: Endpoint, pem: Pem, connectMs: number): Promise<Transport> {
    // Go trusts every certificate in the bundle, and not only those that signed themselves.
    const secureContext = createSecureContext({ ...pem, allowPartialTrustChain: true })
    return new Transport(await agentsFor(endpoint, secureContext), connectMs)
  }

  /** Closes the idle connections, and lets those in use finish. Later requests get new ones. */
  dropConnections(): void {
    this.shared?.retire()
    this.shared = undefined
  }

  async send(url: URL, request: Request): Promise<IncomingMessage> {
    for (let attempt = 1; ; attempt++) {
      try {
        return await this.sendOnce(url, request)
      } catch (error) {
        // The server may have acted on a request whose connection was stale, so then only a read is repeated, once.
        const isSafe =
          error instanceof UnusedConnection ||
          (error instanceof StaleConnection && request.method === 'GET' && attempt === 1)
        if (!isSafe || attempt === mostAttempts) throw error
      }
    }
  }

  private sendOnce(url: URL, { method, headers, body, signal, keepAlive }: Request): Promise<IncomingMessage> {
    return new Promise((resolve, reject) => {
      signal.throwIfAborted()
      const pool = keepAlive ? (this.shared ??= new Pool(this.agents, true)) : new Pool(this.agents, false)
      const request = (url.protocol === 'http:' ? http : https).request(url, { method, headers, agent: pool.agent })
      const release = pool.acquire()
      let response: IncomingMessage | undefined
      let over = false

      const finish = (): void => {
        if (over) return
        over = true
        clearTimeout(connecting)
        signal.removeEventListener('abort', abort)
        release()
      }
      // This does not wait for the request's own events, because it emits none while a proxy keeps it waiting.
      const fail = (error: Error): void => {
        if (over) return
        ;(response ?? request).destroy(error)
        // Whatever broke this connection may have broken the idle ones too, with nothing to show it.
        if (pool === this.shared) this.dropConnections()
        finish()
        reject(error)
      }
      const abort = (): void => {
        fail(signal.reason as Error)
      }
      const connecting = setTimeout(() => {
        fail(new Error(`no connection in ${this.connectMs / 1000} s`))
      }, this.connectMs)

      signal.addEventListener('abort', abort)
      // `finish` comes once the request has been written, which takes a finished handshake.
      request.on('finish', () => {
        clearTimeout(connecting)
      })
      // A proxy's 403 or 404 must not pass for the API server's, which would mean "forbidden" or "no such kind".
      request.on('proxyConnect', ({ statusCode = 200 }: { statusCode?: number }) => {
        if (statusCode !== 200) fail(new Error(`the proxy refused the connection with ${statusCode}`))
      })
      request.on('error', (error) => {
        if (response?.complete) return
        fail(response ? error : classified(request, error))
      })
      request.on('response', (answer) => {
        clearTimeout(connecting)
        response = answer.on('close', finish)
        resolve(answer)
      })
      request.end(body)
    })
  }
}

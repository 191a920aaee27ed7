import type { IncomingMessage } from 'node:http'
import { pipeline } from 'node:stream/promises'
import { setTimeout as sleep } from 'node:timers/promises'
import { createGunzip } from 'node:zlib'
import { InputError } from '../files/sources.js'
import { Client } from './kubeconfig/client.js'
import { loadContext, type Access } from './kubeconfig/load.js'
import type { Request } from './kubeconfig/transport.js'
import type { Context } from './kubeconfig/types.js'
import { progressLine } from './progress.js'

export type { Access }

export class ApiError extends Error {
  constructor(
    readonly status: number,
    message: string,
  ) {
    super(message)
  }
}

export const statusOf = (error: unknown): number | undefined => (error instanceof ApiError ? error.status : undefined)

export interface Call {
  method?: string
  headers?: Record<string, string>
  body?: unknown
  /** For the whole exchange, the response's body included. */
  timeoutMs?: number
  signal?: AbortSignal
  /**
   * Shares a pool of open connections with other such calls, which saves the TLS handshake. Any other call has a
   * connection of its own, so that it never meets one that died in silence.
   */
  keepAlive?: boolean
}

/** As many as client-go makes. */
const mostRetries = 10

/** How long a server that is busy or not ready asks its clients to wait. */
function retryAfterMs({ statusCode = 0, headers }: IncomingMessage): number | undefined {
  const seconds = headers['retry-after'] ?? ''
  return (statusCode === 429 || statusCode >= 500) && /^\d+$/.test(seconds) ? Number(seconds) * 1000 : undefined
}

/** Joins the caller's signal and the timeout. `release` stops listening to both. */
function limit(timeoutMs: number, given: AbortSignal | undefined): { signal: AbortSignal; release: () => void } {
  given?.throwIfAborted()
  const controller = new AbortController()
  const abort = (): void => {
    controller.abort(given?.reason)
  }
  const timer = setTimeout(() => {
    controller.abort(new Error(`no complete answer in ${timeoutMs / 1000} s`))
  }, timeoutMs)
  given?.addEventListener('abort', abort)
  return {
    signal: controller.signal,
    release: () => {
      clearTimeout(timer)
      given?.removeEventListener('abort', abort)
    },
  }
}

/** Raw JSON over the kubeconfig's address and credentials. */
export class Api {
  progress = process.stderr.isTTY ? progressLine(process.stderr) : undefined

  private constructor(
    private readonly context: Context,
    private readonly client: Client,
  ) {}

  static async connect(access: Access, connectMs = 15_000): Promise<Api> {
    try {
      const context = await loadContext(access)
      return new Api(context, await Client.create(context, connectMs))
    } catch (error) {
      throw new InputError(`kubeconfig: ${(error as Error).message}`)
    }
  }

  /** That of the context, or of the pod's service account. */
  get namespace(): string | undefined {
    return this.context.namespace
  }

  async open(
    path: string,
    { method = 'GET', headers, body, timeoutMs = 60_000, signal: given, keepAlive }: Call = {},
  ): Promise<IncomingMessage> {
    const { signal, release } = limit(timeoutMs, given)
    try {
      const request = {
        method,
        headers: { accept: 'application/json', 'user-agent': 'podfit', ...headers },
        body: body === undefined ? undefined : Buffer.from(JSON.stringify(body)),
        signal,
        keepAlive,
      }
      return (await this.sendWithRetries(path, request, performance.now() + timeoutMs)).on('close', release)
    } catch (error) {
      release()
      throw error
    }
  }

  /** `onStart` gets the first part of the body, while the rest is still coming. */
  async json<T>(path: string, call: Call = {}, onStart?: (text: string) => void): Promise<T> {
    const encoding = this.context.cluster['disable-compression'] ? 'identity' : 'gzip'
    const headers = { 'content-type': 'application/json', 'accept-encoding': encoding, ...call.headers }
    return JSON.parse(await readText(await this.open(path, { ...call, headers }), onStart)) as T
  }

  /** A wait that would pass the deadline is not begun, so the caller learns the server's reason at once. */
  private async sendWithRetries(path: string, request: Request, deadline: number): Promise<IncomingMessage> {
    for (let retries = 0; ; retries++) {
      const response = await this.client.send(path, request)
      const status = response.statusCode ?? 0
      if (status < 300) return response
      const text = await readText(response)
      const waitMs = retryAfterMs(response)
      if (waitMs === undefined || retries === mostRetries || performance.now() + waitMs >= deadline)
        throw new ApiError(status, `${status} ${messageIn(text)}`)
      // If the signal ends the wait, the next round throws the signal's reason.
      await sleep(waitMs, undefined, { signal: request.signal }).catch(() => undefined)
    }
  }
}

const messageIn = (text: string): string =>
  /"message": ?"((?:[^"\\]|\\.)*)"/.exec(text)?.[1]?.replaceAll('\\"', '"') ?? text.slice(0, 200).trim()

async function readText(response: IncomingMessage, onStart?: (text: string) => void): Promise<string> {
  // Decoding each chunk as it comes frees it at once. V8 answers megabytes of live buffers with full collections.
  let text = ''
  const collect = async (body: AsyncIterable<string>): Promise<void> => {
    for await (const part of body) {
      if (text === '') onStart?.(part.slice(0, 4096))
      text += part
    }
  }
  if (response.headers['content-encoding'] === 'gzip')
    await pipeline(response, createGunzip({ chunkSize: 2 ** 16 }).setEncoding('utf8'), collect)
  else await collect(response.setEncoding('utf8'))
  return text
}

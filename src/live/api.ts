import { existsSync } from 'node:fs'
import http, { type IncomingMessage } from 'node:http'
import https from 'node:https'
import { homedir } from 'node:os'
import { delimiter, join } from 'node:path'
import { buffer } from 'node:stream/consumers'
import { promisify } from 'node:util'
import { gunzip } from 'node:zlib'
import type { KubeConfig } from '@kubernetes/client-node'
import { InputError } from '../files/sources.js'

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
}

export interface Access {
  kubeconfig?: string
  context?: string
}

/** kubectl's rules, which the library's own differ from: the first file to name a thing wins, and a missing file is skipped. */
async function loadKubeConfig({ kubeconfig, context }: Access): Promise<KubeConfig> {
  const { KubeConfig } = await import('@kubernetes/client-node')
  const listed = process.env.KUBECONFIG ? process.env.KUBECONFIG.split(delimiter) : [join(homedir(), '.kube', 'config')]
  const files = (kubeconfig === undefined ? listed.filter((file) => existsSync(file)) : [kubeconfig]).map((file) => {
    const each = new KubeConfig()
    each.loadFromFile(file)
    return each
  })
  const config = new KubeConfig()
  if (files.length === 0 && process.env.KUBERNETES_SERVICE_HOST) config.loadFromCluster()
  else if (files.length === 0) throw new Error('none found; set KUBECONFIG, or give --kubeconfig or --cluster')
  else {
    config.loadFromOptions({
      clusters: files.flatMap(({ clusters }) => clusters),
      users: files.flatMap(({ users }) => users),
      contexts: files.flatMap(({ contexts }) => contexts),
      currentContext: context ?? files.find(({ currentContext }) => currentContext)?.currentContext ?? '',
    })
  }
  if (!config.getCurrentCluster())
    throw new Error(`it has no context named "${config.currentContext}", or that context has no cluster`)
  return config
}

/** Raw JSON over the kubeconfig's address and credentials. The library's typed client drops fields that it does not know. */
export class Api {
  private constructor(
    private readonly config: KubeConfig,
    private readonly connectMs: number,
  ) {}

  static async connect(access: Access, connectMs = 15_000): Promise<Api> {
    try {
      return new Api(await loadKubeConfig(access), connectMs)
    } catch (error) {
      throw new InputError(`kubeconfig: ${(error as Error).message}`)
    }
  }

  /** That of the context, or of the pod's service account. */
  get namespace(): string | undefined {
    return this.config.getContextObject(this.config.currentContext)?.namespace
  }

  /** Each call has a connection of its own, so that one that died in silence is never used again. */
  async open(
    path: string,
    { method = 'GET', headers = {}, body, timeoutMs = 60_000, signal }: Call = {},
  ): Promise<IncomingMessage> {
    const url = new URL(`${this.config.getCurrentCluster()?.server.replace(/\/$/, '') ?? ''}${path}`)
    const options: https.RequestOptions = {
      method,
      signal,
      headers: { accept: 'application/json', 'user-agent': 'podfit', ...headers },
    }
    await this.config.applyToHTTPSOptions(options)
    const response = await new Promise<IncomingMessage>((resolve, reject) => {
      const request = (url.protocol === 'http:' ? http : https).request(url, options, resolve).on('error', reject)
      const giveUp = (what: string, ms: number): NodeJS.Timeout =>
        setTimeout(() => request.destroy(new Error(`no ${what} in ${ms / 1000} s`)), ms)
      const [connecting, whole] = [giveUp('connection', this.connectMs), giveUp('complete answer', timeoutMs)]
      // `finish` comes once the request has been written, which takes a finished handshake.
      request.on('finish', () => {
        clearTimeout(connecting)
      })
      request.on('close', () => {
        for (const timer of [connecting, whole]) clearTimeout(timer)
      })
      request.end(body === undefined ? undefined : JSON.stringify(body))
    })
    const status = response.statusCode ?? 0
    if (status < 300) return response
    const text = await readText(response)
    throw new ApiError(
      status,
      `${status} ${/"message": ?"((?:[^"\\]|\\.)*)"/.exec(text)?.[1]?.replaceAll('\\"', '"') ?? text.slice(0, 200).trim()}`,
    )
  }

  async json<T>(path: string, call: Call = {}): Promise<T> {
    const headers = { 'content-type': 'application/json', 'accept-encoding': 'gzip', ...call.headers }
    return JSON.parse(await readText(await this.open(path, { ...call, headers }))) as T
  }
}

async function readText(response: IncomingMessage): Promise<string> {
  const bytes = await buffer(response)
  return (
    response.headers['content-encoding'] === 'gzip' ? await promisify(gunzip)(bytes, { chunkSize: 2 ** 20 }) : bytes
  ).toString()
}

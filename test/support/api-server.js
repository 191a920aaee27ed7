// A small Kubernetes API server on loopback, for tests that must choose what the server does and when. It has paged
// lists, watches, server-side apply, JSON patches and conflicts. The cluster suite covers the real server.
import { once, setMaxListeners } from 'node:events'
import { createServer } from 'node:http'
import { join } from 'node:path'
import { text } from 'node:stream/consumers'
import { onTestFinished } from 'vitest'
import { Api } from '../../src/live/api.ts'
import { scratch } from './processes.js'

export const failure = (code, message) => ({ code, body: { kind: 'Status', code, message } })

/** Supports `add` and `replace` on the fields of an object. */
function jsonPatched(object, operations) {
  const copy = structuredClone(object)
  for (const { path, value } of operations) {
    const keys = path.split('/').slice(1)
    keys.slice(0, -1).reduce((parent, key) => parent[key], copy)[keys.at(-1)] = value
  }
  return copy
}

const selects = ({ path, query: { fieldSelector } }, event) =>
  event.path === path && (!fieldSelector || fieldSelector === `metadata.name=${event.object.metadata.name}`)

class ApiServer {
  /** Every request so far. Each gets a `code` once it is answered. */
  requests = []
  /** Every change so far. The resourceVersion of a change is its position in this list, counted from 1. */
  events = []
  /** The open watches, as a map from the response to its request. */
  watches = new Map()
  pageSize = 500
  /** Sees each request first. It can delay the request, or return `{ code, body }` to answer it. */
  intercept = () => undefined
  /** Is called with each event before any watch sees it. */
  onChange = () => {}

  get(path, name) {
    return this.#objects({ path, query: {} }, this.events.length).find(({ metadata }) => metadata.name === name)
  }

  put(path, object) {
    return this.#record(this.get(path, object.metadata.name) ? 'MODIFIED' : 'ADDED', path, object)
  }

  delete(path, name) {
    this.#record('DELETED', path, this.get(path, name))
  }

  /** Writes raw bytes to every open watch. */
  send(bytes) {
    for (const response of this.watches.keys()) response.write(bytes)
  }

  endWatches() {
    for (const response of this.watches.keys()) response.end()
    this.watches.clear()
  }

  async handle(incoming, response) {
    const url = new URL(incoming.url, 'http://127.0.0.1')
    const sent = await text(incoming).catch(() => '')
    const request = {
      method: incoming.method,
      path: url.pathname,
      query: Object.fromEntries(url.searchParams),
      contentType: incoming.headers['content-type'],
      body: sent && JSON.parse(sent),
    }
    this.requests.push(request)
    const intercepted = await this.intercept(request)
    if (!intercepted && request.query.watch) return this.#watch(request, response)
    const { code = 200, body } = intercepted || (request.method === 'GET' ? this.#list(request) : this.#patch(request))
    request.code = code
    response.writeHead(code, { 'content-type': 'application/json' }).end(JSON.stringify(body))
  }

  #record(type, path, object) {
    const metadata = { ...object.metadata, resourceVersion: String(this.events.length + 1) }
    const event = { type, path, object: structuredClone({ ...object, metadata }) }
    this.events.push(event)
    this.onChange(event)
    for (const [response, request] of this.watches) this.#notify(request, response, event)
    return event.object
  }

  #notify(request, response, event) {
    if (selects(request, event)) response.write(`${JSON.stringify({ type: event.type, object: event.object })}\n`)
  }

  #objects(request, version) {
    const events = this.events.slice(0, version).filter((event) => selects(request, event))
    const latest = new Map(events.map((event) => [event.object.metadata.name, event]))
    return [...latest.values()].filter(({ type }) => type !== 'DELETED').map(({ object }) => object)
  }

  #list(request) {
    // All pages of a list show the objects as they were at its first page.
    const [version, start] = request.query.continue ? JSON.parse(request.query.continue) : [this.events.length, 0]
    const [objects, end] = [this.#objects(request, version), start + this.pageSize]
    const next = end < objects.length ? JSON.stringify([version, end]) : undefined
    return {
      body: { metadata: { resourceVersion: String(version), continue: next }, items: objects.slice(start, end) },
    }
  }

  #watch(request, response) {
    request.code = 200
    response.writeHead(200, { 'content-type': 'application/json' }).flushHeaders()
    for (const event of this.events.slice(Number(request.query.resourceVersion))) this.#notify(request, response, event)
    this.watches.set(response, request)
    response.on('close', () => this.watches.delete(response))
  }

  #patch({ path, contentType, body }) {
    const [, collection, name] = /^(.*)\/([^/]+)$/.exec(path)
    const current = this.get(collection, name)
    const isApply = contentType === 'application/apply-patch+yaml'
    if (!isApply && contentType !== 'application/json-patch+json') return failure(415, 'unsupported media type')
    if (!isApply && !current) return failure(404, `"${name}" not found`)
    const next = isApply ? body : jsonPatched(current, body)
    const expected = next.metadata.resourceVersion
    if (current && expected && expected !== current.metadata.resourceVersion)
      return failure(409, 'the object has been modified')
    return { body: this.put(collection, next) }
  }
}

/** Starts a server for the current test. Also returns podfit's client, and a signal that aborts when the test ends. */
export async function startApiServer() {
  const server = new ApiServer()
  const listener = createServer((request, response) => server.handle(request, response)).listen(0, '127.0.0.1')
  await once(listener, 'listening')
  const controller = new AbortController()
  // As in the server, each watched kind listens to this one signal.
  setMaxListeners(0, controller.signal)
  onTestFinished(() => {
    controller.abort()
    listener.close().closeAllConnections()
  })
  // The client library allows plain HTTP only for a cluster that is marked as insecure.
  const cluster = { server: `http://127.0.0.1:${listener.address().port}`, 'insecure-skip-tls-verify': true }
  const kubeconfig = {
    apiVersion: 'v1',
    kind: 'Config',
    clusters: [{ name: 'test', cluster }],
    users: [{ name: 'test', user: {} }],
    contexts: [{ name: 'test', context: { cluster: 'test', user: 'test' } }],
    'current-context': 'test',
  }
  const api = await Api.connect({ kubeconfig: join(scratch({ kubeconfig }), 'kubeconfig') })
  return { server, api, signal: controller.signal }
}

// What a long-running process needs of the client: reused connections, renewed credentials, and calls that end in time.
import { chmodSync, readFileSync, rmSync, writeFileSync } from 'node:fs'
import https from 'node:https'
import net from 'node:net'
import { join } from 'node:path'
import { pipeline } from 'node:stream'
import { json } from 'node:stream/consumers'
import { afterAll, afterEach, beforeAll, beforeEach, describe, expect, onTestFinished, test, vi } from 'vitest'
import { Api } from '../../src/live/api.ts'
import { Client } from '../../src/live/kubeconfig/client.ts'
import { loadContext } from '../../src/live/kubeconfig/load.ts'
import { issueCertificate } from '../../src/webhook/certificates/issue-certificate.ts'
import { startControlPlane } from '../support/control-plane.js'
import { forward, listen, startHttpProxy, startSocksProxy } from '../support/gateways.js'
import { clientCertificate } from '../support/identities.js'
import { scratch, until } from '../support/processes.js'
import { startServer } from '../support/server.js'

let plane, ca, tls, carol, dave, tokens

beforeAll(async () => {
  ;[tls, carol, dave] = [
    await issueCertificate(['127.0.0.1'], 3_600_000),
    await clientCertificate('carol'),
    await clientCertificate('dave'),
  ]
  const apiServer = { 'client-ca-file': join(scratch({ ca: carol.cert + dave.cert }), 'ca') }
  plane = await startControlPlane({ controllers: [], scheduler: false, apiServer })
  ca = readFileSync(join(plane.folder, 'certs/apiserver.crt'), 'utf8')
  const tokenOf = async (name) => {
    await plane.create({ apiVersion: 'v1', kind: 'ServiceAccount', metadata: { name } })
    return (await plane.api('POST', `/api/v1/namespaces/default/serviceaccounts/${name}/token`, { spec: {} })).status
      .token
  }
  tokens = { a: await tokenOf('a'), b: await tokenOf('b') }
})
afterAll(() => plane?.stop())
beforeEach(() => void vi.stubEnv('KUBECONFIG', plane.kubeconfig).stubEnv('KUBERNETES_SERVICE_HOST', ''))
afterEach(() => void vi.useRealTimers().unstubAllEnvs())

async function started(starting) {
  const server = await starting
  onTestFinished(server.stop)
  return server
}

async function connect({ port = plane.port, proxy, user = { token: plane.token }, files, connectMs } = {}) {
  const folder = scratch({
    ...files,
    ca: ca + tls.ca,
    config: {
      'current-context': 'a',
      clusters: [
        {
          name: 'a',
          cluster: { server: `https://127.0.0.1:${port}`, 'certificate-authority': 'ca', 'proxy-url': proxy },
        },
      ],
      users: [{ name: 'a', user }],
      contexts: [{ name: 'a', context: { cluster: 'a', user: 'a' } }],
    },
  })
  const path = (name) => join(folder, name)
  if (files?.login) chmodSync(path('login'), 0o755)
  return { api: await Api.connect({ kubeconfig: path('config') }, connectMs), path }
}

const reviews = '/apis/authentication.k8s.io/v1/selfsubjectreviews'
const nameIn = ({ status }) => status.userInfo.username.split(':').pop()
const whoAmI = async (api) => nameIn(await api.json(reviews, { method: 'POST', body: {}, keepAlive: true }))
const many = (count, call) => Promise.all(Array.from({ length: count }, call))
const skipMinutes = (minutes) => vi.useFakeTimers({ toFake: ['Date'], now: Date.now() + minutes * 60_000 })
const nodes = '/api/v1/nodes'
const kept = { keepAlive: true }

/** Stands before the API server. `/silent` never answers, `/half` never finishes, and `/busy/N` asks for a wait of N s. */
async function startGateway() {
  const [used, doomed, paths] = [new Set(), new Set(), []]
  const server = https.createServer(tls, (request, response) => {
    const { socket, url } = request
    paths.push(url)
    used.add(socket)
    if (doomed.has(socket) || url === '/reset') socket.destroy()
    else if (url === '/half') response.write('{')
    else if (url.startsWith('/busy/')) response.writeHead(429, { 'retry-after': url.slice(6) }).end('busy')
    else if (url !== '/silent')
      forward(request, response, { port: plane.port, ca, headers: { connection: 'keep-alive' } })
  })
  // An idle connection stays open until the client closes it.
  server.keepAliveTimeout = 0
  /** Every connection so far will end at its next request, as after a load balancer has forgotten it. */
  const forgetConnections = () => used.forEach((socket) => doomed.add(socket))
  return Object.assign(await started(listen(server)), { paths, forgetConnections })
}

test.each([
  [4, 'admin'],
  [5, 'read ECONNRESET'],
])('after %d connections that are reset before a POST is written, it gives %s', async (resets, outcome) => {
  const proxy = await started(startHttpProxy())
  const front = await started(
    listen(
      net.createServer((client) => {
        if (front.connections < resets) client.once('data', () => client.resetAndDestroy())
        else pipeline(client, net.connect(proxy.port, '127.0.0.1'), client, () => {})
      }),
    ),
  )
  const { api } = await connect({ proxy: `http://127.0.0.1:${front.port}` })
  expect([await whoAmI(api).catch(({ message }) => message), front.connections]).toEqual([outcome, 5])
})

describe.each([
  ['directly', undefined],
  ['through an HTTP proxy', startHttpProxy, 'http'],
  ['through a SOCKS proxy', startSocksProxy, 'socks5'],
])('connections %s', (_, startProxy, scheme) => {
  let gateway, api
  const allClosed = () => until('the connections to close', () => gateway.sockets.size === 0, 5000)
  beforeEach(async () => {
    gateway = await startGateway()
    const proxy = startProxy && `${scheme}://127.0.0.1:${(await started(startProxy())).port}`
    ;({ api } = await connect({ port: gateway.port, proxy }))
  })

  test('kept-alive calls make no new ones the second time', async () => {
    for (let round = 0; round < 3; round++) await many(25, () => api.json(nodes, kept))
    expect([gateway.paths.length, gateway.connections]).toEqual([75, 25])
  })

  test('any other call has its own, and closes it', async () => {
    await api.json(nodes, kept)
    await api.json(nodes)
    await api.json(nodes)
    expect(gateway.connections).toBe(3)
    await until('only the kept one to be open', () => gateway.sockets.size === 1, 5000)
  })

  test('a GET on one that turns out closed is sent again on a new one', async () => {
    await many(5, () => api.json(nodes, kept))
    gateway.forgetConnections()
    expect((await many(2, () => api.json(nodes, kept))).map(({ kind }) => kind)).toEqual(['NodeList', 'NodeList'])
    expect([gateway.paths.length, gateway.connections]).toEqual([9, 7])
  })

  test('a GET is sent again only once, and a POST never', async () => {
    await api.json(nodes, kept)
    await expect(api.json('/reset', kept)).rejects.toThrow('socket hang up')
    await api.json(nodes, kept)
    await expect(api.json('/reset', { ...kept, method: 'POST' })).rejects.toThrow('socket hang up')
    expect(gateway.paths).toEqual([nodes, '/reset', '/reset', nodes, '/reset'])
  })

  test.each(['/silent', '/half'])('a timeout on %s closes the idle ones', async (path) => {
    await many(5, () => api.json(nodes, kept))
    await expect(api.json(path, { ...kept, timeoutMs: 200 })).rejects.toThrow('no complete answer in 0.2 s')
    await allClosed()
    expect((await api.json(nodes, kept)).kind).toBe('NodeList')
  })

  test('an abort closes the idle ones, and leaves a call under way alone', async () => {
    await many(5, () => api.json(nodes, kept))
    const underWay = await api.open('/half', kept)
    await expect(api.json('/silent', { ...kept, signal: AbortSignal.timeout(50) })).rejects.toThrow('aborted')
    await until('only the busy one to be open', () => gateway.sockets.size === 1, 5000)
    expect(underWay.destroyed).toBe(false)
    underWay.destroy()
    await allClosed()
  })

  test('an abort after the call has ended closes nothing', async () => {
    const controller = new AbortController()
    await api.json(nodes, { ...kept, signal: controller.signal })
    controller.abort()
    await expect(api.json(nodes, { ...kept, signal: controller.signal })).rejects.toThrow('aborted')
    await api.json(nodes, kept)
    expect(gateway.connections).toBe(1)
  })
})

test.each([true, false])('a silent proxy is given up on and left (keepAlive: %s)', async (keepAlive) => {
  const silent = await started(listen(net.createServer((socket) => socket.resume())))
  const { api } = await connect({ proxy: `http://127.0.0.1:${silent.port}`, connectMs: 200 })
  await expect(api.json(nodes, { keepAlive })).rejects.toThrow('no connection in 0.2 s')
  await until('the connection to close', () => silent.connections === 1 && silent.sockets.size === 0, 5000)
})

test('a wait for Retry-After keeps within the timeout and the signal', async () => {
  const gateway = await startGateway()
  const { api } = await connect({ port: gateway.port })
  await expect(api.json('/busy/3600')).rejects.toMatchObject({ status: 429 })
  const controller = new AbortController()
  const waiting = api.json('/busy/3600', { timeoutMs: 7_200_000, signal: controller.signal })
  await until('the second request', () => gateway.paths.length === 2 && gateway.sockets.size === 0)
  controller.abort(new Error('enough'))
  await expect(waiting).rejects.toThrow('enough')
  expect(gateway.paths).toHaveLength(2)
})

test('the webhook watches through a proxy, and stops cleanly', async () => {
  const proxy = await started(startHttpProxy())
  const { path } = await connect({ proxy: `http://127.0.0.1:${proxy.port}` })
  const server = await startServer([], { env: { KUBECONFIG: path('config') } })
  await until('its watches', () => proxy.sockets.size > 5)
  expect(await server.stop('SIGTERM')).toBe(0)
  expect(server.log()).not.toMatch(/Warning|Error/)
})

describe('files that rotate', () => {
  test('a tokenFile is read again after a minute, and its last token outlives it', async () => {
    const { api, path } = await connect({ user: { tokenFile: 'token' }, files: { token: tokens.a } })
    writeFileSync(path('token'), tokens.b)
    expect(await whoAmI(api)).toBe('a')
    skipMinutes(1)
    expect(await whoAmI(api)).toBe('b')
    rmSync(path('token'))
    skipMinutes(1)
    expect(await whoAmI(api)).toBe('b')
  })

  test('a tokenFile is read again at once after a 401', async () => {
    const { api, path } = await connect({ user: { tokenFile: 'token' }, files: { token: 'revoked' } })
    await expect(whoAmI(api)).rejects.toMatchObject({ status: 401 })
    writeFileSync(path('token'), tokens.b)
    expect(await whoAmI(api)).toBe('b')
  })

  test('a client certificate is taken up once its key has followed, also by kept-alive calls', async () => {
    const { api, path } = await connect({ user: { 'client-certificate': 'cert', 'client-key': 'key' }, files: carol })
    writeFileSync(path('cert'), dave.cert)
    skipMinutes(1)
    expect(await whoAmI(api)).toBe('carol')
    writeFileSync(path('key'), dave.key)
    skipMinutes(1)
    expect(await whoAmI(api)).toBe('dave')
  })
})

describe('in a pod', () => {
  let account
  beforeEach(() => {
    account = scratch({ token: tokens.a, 'ca.crt': ca, namespace: 'shop\n', empty: '' })
    vi.stubEnv('KUBERNETES_SERVICE_HOST', '127.0.0.1').stubEnv('KUBERNETES_SERVICE_PORT', String(plane.port))
    vi.stubEnv('POD_NAMESPACE', '')
  })

  test.each(['missing', 'empty'])(
    'the service account stands in for a %s file, and its token rotates',
    async (file) => {
      vi.stubEnv('KUBECONFIG', join(account, file))
      const context = await loadContext({}, account)
      const client = await Client.create(context, 15_000)
      const request = { method: 'POST', headers: {}, body: Buffer.from('{}'), signal: new AbortController().signal }
      const name = async () => nameIn(await json(await client.send(reviews, request)))
      expect([await name(), context.namespace]).toEqual(['a', 'shop'])
      writeFileSync(join(account, 'token'), tokens.b)
      skipMinutes(1)
      expect(await name()).toBe('b')
    },
  )

  test('a chosen context comes first, and takes the pod’s namespace if it has none', async () => {
    expect(await loadContext({}, account)).toMatchObject({ user: { token: plane.token }, namespace: 'shop' })
    await expect(loadContext({ context: 'other' }, account)).rejects.toThrow('no context named "other"')
  })
})

describe('an exec plugin', () => {
  /** Each run gives the next of `statuses`. A null is a failure, and `slow` takes a second. */
  async function withPlugin(...statuses) {
    const login = `#!${process.execPath}
const fs = require('node:fs')
fs.appendFileSync(__dirname + '/runs', '.')
const status = ${JSON.stringify(statuses)}[fs.readFileSync(__dirname + '/runs').length - 1]
const { apiVersion } = JSON.parse(process.env.KUBERNETES_EXEC_INFO)
setTimeout(() => console.log(JSON.stringify({ apiVersion, kind: 'ExecCredential', status })), status?.slow ? 1000 : 0)`
    const exec = { apiVersion: 'client.authentication.k8s.io/v1', command: './login', interactiveMode: 'Never' }
    const { api, path } = await connect({ user: { exec }, files: { login } })
    return { api, runs: () => readFileSync(path('runs')).length }
  }
  const expiring = (status) => ({ ...status, expirationTimestamp: new Date(Date.now() + 600_000).toISOString() })
  const certificateOf = ({ cert, key }) => ({ clientCertificateData: cert, clientKeyData: key })
  const everyone = async (api) => [...new Set(await many(20, () => whoAmI(api)))]

  test('with no expiry runs once', async () => {
    const { api, runs } = await withPlugin({ token: tokens.a })
    skipMinutes(100_000)
    expect([await everyone(api), runs()]).toEqual([['a'], 1])
  })

  test('runs once more for all the calls that get a 401', async () => {
    const { api, runs } = await withPlugin({ token: 'revoked' }, { token: tokens.b })
    expect([await everyone(api), runs()]).toEqual([['b'], 2])
  })

  test('runs once more when its certificate expires, and the old connections are left', async () => {
    const { api, runs } = await withPlugin(expiring(certificateOf(carol)), certificateOf(dave))
    expect(await everyone(api)).toEqual(['carol'])
    skipMinutes(11)
    expect([await everyone(api), runs()]).toEqual([['dave'], 2])
  })

  test('is tried again after a failure, and holds no call past its timeout', async () => {
    const { api, runs } = await withPlugin(expiring({ token: tokens.a }), null, { token: tokens.b, slow: true })
    skipMinutes(11)
    await expect(whoAmI(api)).rejects.toThrow('printed no ExecCredential')
    await expect(api.json(nodes, { timeoutMs: 50 })).rejects.toThrow('no complete answer')
    expect([await whoAmI(api), runs()]).toEqual(['b', 3])
  })
})

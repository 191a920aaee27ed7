import { execFile, spawn } from 'node:child_process'
import { once } from 'node:events'
import { accessSync, constants, mkdirSync, mkdtempSync, openSync, readFileSync, rmSync, writeFileSync } from 'node:fs'
import { createServer } from 'node:net'
import { tmpdir } from 'node:os'
import { delimiter, dirname, join } from 'node:path'
import { setTimeout as sleep } from 'node:timers/promises'
import { fileURLToPath } from 'node:url'

export { sleep }

export const root = fileURLToPath(new URL('../..', import.meta.url))
export const bin = join(root, 'dist/podfit.cjs')

const cleanups = new Set()
process.on('exit', () => cleanups.forEach((cleanup) => cleanup()))

/** A folder that holds these files, and goes with the process. */
export function scratch(files = {}) {
  const folder = mkdtempSync(join(tmpdir(), 'podfit-'))
  cleanups.add(() => rmSync(folder, { recursive: true, force: true, maxRetries: 3 }))
  for (const [name, content] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, name)), { recursive: true })
    writeFileSync(
      join(folder, name),
      typeof content === 'string' || Buffer.isBuffer(content) ? content : JSON.stringify(content),
    )
  }
  return folder
}

/** Finds a program in K8S_BIN or on PATH. A suite that lacks one fails; it never skips. */
export function program(name) {
  for (const folder of [process.env.K8S_BIN, ...process.env.PATH.split(delimiter)].filter(Boolean)) {
    try {
      accessSync(join(folder, name), constants.X_OK)
      return join(folder, name)
    } catch {
      continue
    }
  }
  throw new Error(`${name} is in neither K8S_BIN nor PATH; docs/development.md says where to get it`)
}

/** Runs to the end. Nothing that a test starts may fall back on the developer's own kubeconfig. */
export const run = (file, args, { input = '', env, ...options } = {}) =>
  new Promise((resolve) => {
    const settings = {
      maxBuffer: 2 ** 30,
      env: { ...process.env, KUBECONFIG: '/nonexistent', KUBERNETES_SERVICE_HOST: '', ...env },
      ...options,
    }
    const child = execFile(file, args, settings, (error, stdout, stderr) =>
      resolve({ code: error ? (error.code ?? error.signal) : 0, stdout, stderr }),
    )
    child.stdin
      .on('error', () => {})
      .end(typeof input === 'string' || Buffer.isBuffer(input) ? input : JSON.stringify(input))
  })

export async function succeed(running) {
  const { code, stdout, stderr } = await running
  if (code !== 0) throw new Error(`exit ${code}: ${stderr}${stdout}`)
  return stdout
}

export const podfit = (args, options) => run(process.execPath, [bin, ...args], options)

export async function podfitJson(args, options) {
  const { code, stdout, stderr } = await podfit([...args, '-o', 'json'], options)
  if (!stdout) throw new Error(`exit ${code}: ${stderr}`)
  return { code, ...JSON.parse(stdout) }
}

/** Starts a program whose output goes to a file. */
export function start(file, args, logFile, env) {
  const output = openSync(logFile, 'a')
  const child = spawn(file, args, {
    stdio: ['ignore', output, output],
    env: { ...process.env, KUBECONFIG: '/nonexistent', ...env },
  })
  const exited = once(child, 'exit')
  const kill = () => child.kill('SIGKILL')
  process.prependListener('exit', kill)
  return {
    pid: child.pid,
    log: () => readFileSync(logFile, 'utf8'),
    async stop(signal = 'SIGKILL') {
      child.kill(signal)
      process.off('exit', kill)
      return (await exited)[0]
    },
  }
}
process.setMaxListeners(100)

export async function freePort() {
  const probe = createServer().listen(0, '127.0.0.1')
  await once(probe, 'listening')
  const { port } = probe.address()
  await once(probe.close(), 'close')
  return port
}

/** Resolves with the first truthy result of `check`. */
export async function until(what, check, timeoutMs = 30_000, everyMs = 50) {
  let failure
  for (const deadline = Date.now() + timeoutMs; Date.now() < deadline; await sleep(everyMs)) {
    try {
      const result = await check()
      if (result) return result
    } catch (error) {
      failure = error
    }
  }
  throw new Error(`gave up after ${timeoutMs / 1000} s waiting for ${what}`, { cause: failure })
}

/** Like `Promise.all` over `items.map(work)`, a few at a time. */
export async function inParallel(items, work, width = 8) {
  const results = []
  let next = 0
  const worker = async () => {
    for (let index; (index = next++) < items.length;) results[index] = await work(items[index], index)
  }
  await Promise.all(Array.from({ length: width }, worker))
  return results
}

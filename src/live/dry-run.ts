// Creates pods with dryRun=All, at a bounded rate.
import { setTimeout as sleep } from 'node:timers/promises'
import type { Probe } from '../evaluate/dry-run.js'
import { normalize } from '../kube/normalize.js'
import { namespaceOf, type PodObject, type PodSpec } from '../kube/objects.js'
import type { DryRun } from '../workload/dry-run-template.js'
import { statusOf, type Api } from './api.js'

/** The API server's `message` can quote the mutated pod, so it is only for the owner of the credentials. */
export type ProbeResult =
  { outcome: 'returned'; dryRuns: Map<PodSpec, DryRun> } | { outcome: 'refused' | 'failed' | 'busy'; message: string }

/** Never rejects. `deadline` is on the clock of `performance.now()`. */
export type Prober = (probes: readonly Probe[], deadline: number) => Promise<ProbeResult>

const spacingMs = 50
/** Those that wait for their turn count too, so none waits long. */
const mostAtOnce = 8
const mostValues = 24_000

class Busy extends Error {}

export function podProber(api: Pick<Api, 'json'>): Prober {
  let running = 0
  let nextStart = 0

  async function post(pod: PodObject, deadline: number): Promise<PodObject> {
    const namespace = namespaceOf(pod)
    if (!/^[a-z\d-]+$/.test(namespace)) throw new Error('its namespace is not a valid name')
    const start = Math.max(nextStart, performance.now())
    if (running >= mostAtOnce || start >= deadline) throw new Busy('too many dry runs are in progress')
    nextStart = start + spacingMs
    running++
    try {
      await sleep(Math.max(0, start - performance.now()))
      const timeoutMs = Math.max(1, Math.round(deadline - performance.now()))
      // With `timeout`, the API server stops its own work when podfit stops waiting.
      const path = `/api/v1/namespaces/${namespace}/pods?dryRun=All&timeout=${timeoutMs}ms`
      return await api.json<PodObject>(path, { method: 'POST', body: pod, timeoutMs, keepAlive: true })
    } finally {
      running--
    }
  }

  /** A mutator may go by the pod's name, so the real name is given up only if a pod has it already. */
  async function dryRun(sent: PodObject, deadline: number): Promise<DryRun> {
    const returned = await post(sent, deadline).catch((error: unknown) => {
      const { name, generateName, ...metadata } = sent.metadata ?? {}
      if (statusOf(error) !== 409 || !name || !generateName) throw error
      return post({ ...sent, metadata: { ...metadata, generateName } }, deadline)
    })
    normalize(returned, mostValues)
    return { sent, returned }
  }

  return async (probes, deadline) => {
    const dryRuns = new Map<PodSpec, DryRun>()
    const byPod = new Map<string, DryRun>()
    try {
      for (const { template, pod } of probes) {
        // An update that keeps its template asks about the same pod twice.
        const text = JSON.stringify(pod)
        const found = byPod.get(text) ?? (await dryRun(pod, deadline))
        byPod.set(text, found)
        dryRuns.set(template.spec, found)
      }
      return { outcome: 'returned', dryRuns }
    } catch (error) {
      const outcome = error instanceof Busy ? 'busy' : (statusOf(error) ?? 500) < 500 ? 'refused' : 'failed'
      return { outcome, message: (error as Error).message }
    }
  }
}

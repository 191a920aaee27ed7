// Checks the pods that stay unschedulable, one at a time, and records Events about those that are stuck.
import type { Cluster } from '../../cluster/cluster.js'
import type { Code } from '../../config/codes.js'
import { TooLarge } from '../../kube/normalize.js'
import type { KubeObject } from '../../kube/objects.js'
import { unschedulableCondition } from '../../kube/unschedulable.js'
import { statusOf, type Api, type Call } from '../../live/api.js'
import type { systemClock } from '../../live/clock.js'
import { recordEvent, type Warning } from '../../live/events.js'
import type { Log } from '../../live/watch-cluster.js'
import type { Mode } from '../../policy/exemptions.js'
import type { Confirmer } from '../confirm.js'
import type { Metrics } from '../metrics.js'
import { lastingCauses, type Judge } from './lasting-causes.js'
import { graceMs, samplesOf, type PendingGroup, type PendingPod, type PendingPods } from './pending-pods.js'
import { PodReader } from './pod-reader.js'

export interface ReporterOptions {
  api: Api
  cluster: Cluster
  pending: PendingPods
  confirmer: Confirmer
  isSynced: () => boolean
  modeIn: (namespace: string) => Mode
  log: Log
  metrics: Pick<Metrics, 'event'>
  clock: typeof systemClock
  signal: AbortSignal
}

/** So at most five pods are judged in a second. */
const spacingMs = 200
/** After an evaluation podfit pauses this many times as long as it took. The rest of the time is left to reviews. */
const pauseFactor = 20

/**
 * Shares each confirmation for a few seconds. A pod is judged only once it has been unschedulable for as long, so a
 * shared confirmation is never older than the scheduler's answer.
 */
function sharedConfirmer(confirmer: Confirmer, now: () => number): Confirmer {
  let until = -Infinity
  let started = new Map<string, Promise<void>>()
  const share = (key: string, confirm: () => Promise<void>): Promise<void> => {
    if (now() >= until) {
      until = now() + graceMs
      started = new Map<string, Promise<void>>()
    }
    const confirmed = started.get(key) ?? confirm()
    started.set(key, confirmed)
    return confirmed
  }
  return {
    confirm: (kind, scope) => share([kind, scope.namespace, scope.name].join(), () => confirmer.confirm(kind, scope)),
    confirmAutoscalers: () => share('', () => confirmer.confirmAutoscalers()),
  }
}

export class PendingReporter {
  private readonly warned = new Set<string>()
  private readonly call: Call
  private readonly reader: PodReader
  private readonly judge: Judge
  private busyMs = 0

  constructor(private readonly options: ReporterOptions) {
    const { api, cluster, confirmer, clock, signal } = options
    this.call = { keepAlive: true, timeoutMs: 10_000, signal }
    const onForbidden = (_: unknown, error: unknown): void => {
      this.warnOnce('cannot read the owner of a Pending pod', error)
    }
    this.reader = new PodReader({ api, call: this.call, onForbidden }, cluster.config, clock.now)
    const took = (ms: number): void => void (this.busyMs += ms)
    this.judge = { cluster, confirmer: sharedConfirmer(confirmer, clock.now), now: clock.now, took }
  }

  /** Runs until the signal is aborted, and never rejects. */
  async run(): Promise<void> {
    const { pending, isSynced, clock, signal } = this.options
    const isStopped = (): boolean => signal.aborted
    while (!isStopped()) {
      // A long round would keep pods that have just become Pending waiting.
      const due = isSynced() ? pending.due().slice(0, 10) : []
      if (due.length === 0) await clock.sleep(1000, signal)
      for (const group of due)
        await this.check(group).catch((error: unknown) => {
          if (!isStopped()) this.warnOnce('cannot check a Pending pod', error)
        })
    }
  }

  /** If this throws, or a cause cannot be confirmed, what the last check found stands. */
  private async check(group: PendingGroup): Promise<void> {
    const { pending, modeIn, clock } = this.options
    pending.postpone(group)
    const found: NonNullable<PendingGroup['stuck']> = { top: '', codes: [] }
    const samples = modeIn(group.namespace) === 'off' ? [] : samplesOf(group)
    const ripe = samples.filter(({ seenAt }) => seenAt + graceMs <= clock.now())
    if (ripe.length === 0) await clock.sleep(spacingMs / 4, this.options.signal)
    for (const sample of ripe) {
      const isConfirmed = await this.checkPod(sample, found).finally(() => this.pause())
      if (!isConfirmed) return
    }
    if (ripe.length > 0 || samples.length === 0) group.stuck = found
  }

  /** Adds the pod's causes to `found`. Only the first pod with a code gets an Event. */
  private async checkPod({ name, uid, group }: PendingPod, found: { top: string; codes: Code[] }): Promise<boolean> {
    const { pending, modeIn, cluster } = this.options
    const pod = await this.reader.pod(group.namespace, name)
    if (!pod || pod.metadata?.uid !== uid || !unschedulableCondition(pod)) {
      // The watch has not brought this change yet, and may have missed it.
      if (pod) pending.apply(pod)
      else pending.forget(`${group.namespace}/${name}`)
      return true
    }
    const owners = await this.reader.owners(pod)
    const causes = await lastingCauses(pod, owners, this.judge)
    // Confirming a cause has also brought the namespace's mode up to date.
    const top = owners.at(-1) ?? pod
    const mode = modeIn(group.namespace)
    const news = mode === 'off' ? [] : (causes ?? []).filter(({ code }) => !found.codes.includes(code))
    found.top = top.metadata?.uid ?? ''
    found.codes.push(...news.map(({ code }) => code))
    if (cluster.config.events && mode !== 'audit')
      for (const cause of news.slice(0, 3))
        for (const object of new Set(cause.holdsForPod ? [pod, top] : [top]))
          await this.record(object, { ...cause, pod })
    return causes !== undefined
  }

  private async record(object: KubeObject, warning: Warning): Promise<void> {
    const { api, metrics } = this.options
    try {
      metrics.event(await recordEvent(api, object, warning, this.call))
    } catch (error) {
      metrics.event(statusOf(error) === 403 ? 'forbidden' : 'failed')
      this.warnOnce('cannot record an Event', error)
    }
  }

  private async pause(): Promise<void> {
    const ms = Math.max(spacingMs, this.busyMs * pauseFactor)
    this.busyMs = 0
    await this.options.clock.sleep(ms, this.options.signal)
  }

  /** Logs each kind of failure once. Only the API server's messages are logged, since others may quote the pod. */
  private warnOnce(message: string, error: unknown): void {
    if (error instanceof TooLarge) return
    const { name, message: text } = error as Error
    const status = statusOf(error)
    // A quota, or a namespace that is being deleted, gives 403 too. That must not hide a missing permission.
    const key = [message, status ?? name, / cannot \w+ resource "([\w.-]+)"/.exec(text)?.[1]].join()
    if (this.warned.has(key) || this.warned.size >= 100) return
    this.warned.add(key)
    this.options.log.warn({ cause: status === undefined ? name : text.slice(0, 500) }, message)
  }
}

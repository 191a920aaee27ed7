import type { KubeObject } from '../kube/objects.js'
import { statusOf, type Api } from './api.js'
import { systemClock } from './clock.js'
import { list, type Collection } from './list.js'
import { watch, type WatchEvent } from './watch.js'

/**
 * `fresh`: changes arrive as they happen. `lagging`: the server answers, but changes may arrive late or never. `stale`:
 * the last request failed.
 */
export type Health = 'fresh' | 'lagging' | 'stale' | 'forbidden'

/** A store holds the local copy of the objects that a reflector reads from the API server. */
export interface Store {
  apply: (object: KubeObject) => void
  remove: (object: KubeObject) => void
  /** Called before a list. The returned function removes each object that was not applied after this call. */
  startRelist: (isServed: boolean) => () => void
  setHealth: (health: Health, cause?: string) => void
}

/** As long as client-go's. */
const longWatchSeconds = (): number => 300 + Math.floor(Math.random() * 300)
/**
 * Used until watches are known to work. The server sends a bookmark about 2 s before it ends a watch, so even a quiet
 * kind shows whether events get through. And a proxy that buffers a response releases the events when it ends.
 */
const shortWatchSeconds = 5
/** The server sends a bookmark about once a minute, but only if its own version has moved. */
const silenceMs = 75_000
const absentKindPauseMs = 60_000
const forbiddenPauseMs = 10_000

/** Pauses are short, to recover within 10 s of the API server's return. */
const backoffMs = (failures: number): number => Math.min(2000, 125 * 2 ** failures) * (0.5 + Math.random())

const interrupted = new Error('the reflector has another task')

/** Keeps a store up to date with one collection until it is aborted. The old objects stay usable during a relist. */
export class Reflector {
  /** Undefined if the kind is not served, or not yet looked up. */
  collection: Collection | undefined
  /** The store holds every change up to this resourceVersion. Undefined while it needs a list. */
  version: string | undefined
  /** How many objects the last list had. A store may keep fewer. */
  listed = 0
  watches: 'work' | 'lag' | 'fail' = 'work'

  /** Called when a watch has sent nothing, so that it may be quiet or may have stalled. By default it is replaced. */
  onSilence = (): void => {
    this.step.abort(interrupted)
  }

  private failures = 0
  private step = new AbortController()
  private readonly tasks: (() => Promise<unknown>)[] = []

  constructor(
    private readonly api: Api,
    private readonly find: () => Promise<Collection | undefined>,
    private readonly store: Store,
    private readonly signal: AbortSignal,
  ) {}

  async run(clock = systemClock): Promise<void> {
    this.signal.addEventListener('abort', () => {
      this.step.abort(interrupted)
    })
    while (!this.signal.aborted) {
      for (let task; (task = this.tasks.shift());) await task()
      this.restartStep()
      const pauseMs = await this.listAndWatch(clock.now).catch((error: unknown) => this.handleError(error))
      this.restartStep()
      if (this.tasks.length === 0) await clock.sleep(pauseMs, this.step.signal)
    }
  }

  /** Ends the current watch and runs the task, so that no two requests ever write to the store at the same time. */
  interrupt<T>(task: () => Promise<T>): Promise<T> {
    return new Promise((resolve, reject) => {
      this.tasks.push(() => task().then(resolve, reject))
      this.step.abort(interrupted)
    })
  }

  /** Treats the failure of another request for this collection as a failure of the current watch. */
  fail(error: unknown): void {
    this.step.abort(error)
  }

  markLagging(cause: string, watches = this.watches): void {
    this.watches = watches === 'work' ? 'lag' : watches
    this.store.setHealth('lagging', cause)
  }

  async relist(known?: Collection): Promise<void> {
    const { store, signal } = this
    this.version = undefined
    this.collection = known ?? (await this.find())
    const removeMissing = store.startRelist(this.collection !== undefined)
    // The store is empty during a first list, which leaves memory for larger pages.
    const call = { signal, timeoutMs: 30_000, pageSize: this.listed === 0 ? 1000 : undefined }
    this.listed = 0
    const apply = (object: KubeObject): void => {
      this.listed++
      store.apply(object)
    }
    this.version = this.collection && (await list(this.api, this.collection, apply, call))
    removeMissing()
    store.setHealth(this.watches === 'work' || !this.collection ? 'fresh' : 'lagging')
  }

  /** One watch from the store's version. It ends early once `onEvent` returns true. */
  async watchFor(seconds: number, onEvent: (event: WatchEvent) => boolean, signal = this.signal): Promise<void> {
    const { collection, version: resourceVersion } = this
    if (!collection || resourceVersion === undefined) throw new Error('there is no version to watch from')
    await watch(this.api, { collection, resourceVersion, seconds, signal }, (event) => {
      if (event.type === 'DELETED') this.store.remove(event.object)
      else if (event.type !== 'BOOKMARK') this.store.apply(event.object)
      this.version = event.object.metadata?.resourceVersion ?? this.version
      return onEvent(event)
    })
  }

  private restartStep(): void {
    this.step = new AbortController()
    if (this.signal.aborted) this.step.abort(interrupted)
  }

  private async listAndWatch(now: () => number): Promise<number> {
    if (this.version === undefined) await this.relist()
    if (!this.collection) return absentKindPauseMs
    const started = now()
    const seconds = this.watches === 'work' ? longWatchSeconds() : shortWatchSeconds
    let lastEventMs: number | undefined
    const silence = setInterval(this.onSilence, silenceMs)
    // The first second does not count, because a proxy that ends each watch at once may still pass on some events.
    const onEvent = (): boolean => {
      silence.refresh()
      lastEventMs = now() - started
      if (lastEventMs >= 1000 && lastEventMs < seconds * 1000) this.markWorking()
      return false
    }
    await this.watchFor(seconds, onEvent, this.step.signal).finally(() => {
      clearInterval(silence)
    })
    if (now() - started < 1000) {
      this.markLagging('the watch ended at once', 'fail')
      return backoffMs(this.failures++)
    }
    if (this.watches === 'lag' && lastEventMs === undefined) this.onSilence()
    else if (this.watches === 'work' || (lastEventMs ?? 0) < seconds * 1000) this.markWorking()
    else this.markLagging('events arrived only when the watch ended', 'lag')
    return 0
  }

  private markWorking(): void {
    this.failures = 0
    if (this.watches === 'work') return
    this.watches = 'work'
    this.store.setHealth('fresh')
  }

  private handleError(error: unknown): number {
    if (error === interrupted || this.signal.aborted) return 0
    const status = statusOf(error)
    // These errors need a new list. 404 means that the CRD was deleted. 410 means that the server no longer has this
    // resourceVersion, and 504 means that it does not have it yet.
    if (status === 403 || status === 404 || status === 410 || status === 504) this.version = undefined
    else if (this.version !== undefined) this.watches = 'fail'
    this.store.setHealth(status === 403 ? 'forbidden' : 'stale', (error as Error).message)
    return this.failures++ > 3 && status === 403 ? forbiddenPauseMs : backoffMs(this.failures)
  }
}

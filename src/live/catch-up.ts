// Makes sure that a reflector's store holds every change that the API server had acknowledged before the call.
import { setTimeout as sleep } from 'node:timers/promises'
import { keyOf } from '../cluster/cluster.js'
import { resourceOf, type Kind } from '../kube/kinds.js'
import { toInteger } from '../kube/labels.js'
import type { KubeObject } from '../kube/objects.js'
import type { Api, Call } from './api.js'
import { discoverNow } from './discovery.js'
import { list, metadataOnly, narrow, type Collection } from './list.js'
import type { Reflector } from './reflector.js'
import type { WatchEvent } from './watch.js'

export interface Follower {
  api: Api
  kind: Kind
  reflector: Reflector
  /** The keys of the objects in the store. */
  keys: () => string[]
  /** A short watch has shown that the store holds every change that the server had at this time. */
  completeUntil: number
}

/** A part of a kind: the objects of one namespace, or one cluster-scoped object. */
export interface Scope {
  namespace?: string
  name?: string
}

/** Listing the metadata of this many objects takes about 0.1 s. */
const mostToCompare = 1000
/** Where watches do not work, listing is the only way, so it may take longer. */
const mostToCompareWithoutWatches = 10_000
/** A working watch delivers a change within this time. */
const watchDelayMs = 100

const call: Call = { keepAlive: true, timeoutMs: 5000, headers: metadataOnly }

/** A resourceVersion can be too large for a double. One that is not a number proves nothing. */
function hasReached(version: string | undefined, target: string | undefined): boolean {
  const own = toInteger(version)
  const wanted = toInteger(target)
  return own !== undefined && wanted !== undefined && own >= wanted
}

export const sizeOf = ({ reflector, keys }: Follower): number => Math.max(reflector.listed, keys().length)

class TooMany extends Error {}

function keysIn({ keys }: Follower, { namespace, name }: Scope): string[] {
  if (name !== undefined) return keys().filter((key) => key === `/${name}`)
  return namespace === undefined ? keys() : keys().filter((key) => key.startsWith(`${namespace}/`))
}

/** What a consistent list says of the server. `isCurrent` tells whether the store has caught up with that list. */
interface Target {
  version: string
  /** Whether objects were compared. If not, the store may be current even though `isCurrent` cannot show it. */
  compared: boolean
  isCurrent: () => boolean
}

/** The versions of the objects in the scope, by key. If there are too many to list, only the server's own version. */
async function readVersions(
  follower: Follower,
  collection: Collection,
  scope: Scope,
): Promise<{ version: string; listed?: Map<string, string | undefined> }> {
  const { api, kind, reflector } = follower
  const most = reflector.watches === 'fail' ? mostToCompareWithoutWatches : mostToCompare
  const expected = (scope.namespace ?? scope.name) === undefined ? sizeOf(follower) : keysIn(follower, scope).length
  const listed = new Map<string, string | undefined>()
  const add = (each: KubeObject): void => {
    if (listed.set(keyOf(kind, each), each.metadata?.resourceVersion).size > most) throw new TooMany()
  }
  try {
    if (expected <= most) return { version: await list(api, narrow(collection, scope), add, call), listed }
  } catch (error) {
    if (!(error instanceof TooMany)) throw error
  }
  // No object has this name, so the list is empty.
  return { version: await list(api, narrow(collection, { name: '-' }), () => undefined, call) }
}

async function readTarget(follower: Follower, collection: Collection, scope: Scope): Promise<Target> {
  const { reflector } = follower
  const { version, listed } = await readVersions(follower, collection, scope)
  const compared = listed !== undefined
  const matchesList = (): boolean =>
    compared &&
    reflector.version !== undefined &&
    [...listed.values()].every((each) => hasReached(reflector.version, each)) &&
    keysIn(follower, scope).every((key) => listed.has(key))
  const readAt = performance.now()
  let checkedAt: string | undefined
  let matched: boolean | undefined
  const isCurrent = (): boolean => {
    if (checkedAt !== reflector.version) {
      checkedAt = reflector.version
      matched = matchesList()
    }
    return hasReached(reflector.version, version) || matched === true || readAt <= follower.completeUntil
  }
  return { version, compared, isCurrent }
}

/**
 * A watch sends every change since its version. So one that lasts a whole second and sends none shows that the store
 * has missed nothing, also to those who asked during that second. Returns false if the watch does not work.
 */
async function watchUntilCurrent(follower: Follower, { version }: Target): Promise<boolean> {
  const { reflector } = follower
  for (;;) {
    const started = performance.now()
    const before = reflector.version
    let changes = 0
    const onEvent = ({ type, object }: WatchEvent): boolean => {
      if (type !== 'BOOKMARK' && hasReached(version, object.metadata?.resourceVersion)) changes++
      return hasReached(reflector.version, version)
    }
    const worked = await reflector.watchFor(1, onEvent).then(
      () => hasReached(reflector.version, version) || performance.now() - started >= 950,
      () => false,
    )
    if (!worked) reflector.markLagging('a short watch failed', 'fail')
    else if (changes > 0) reflector.markLagging('the watch had missed a change')
    if (!worked || hasReached(reflector.version, version)) return worked
    if (reflector.version !== before) continue
    follower.completeUntil = started + 1000 - 2 * watchDelayMs
    return true
  }
}

async function repair(follower: Follower, collection: Collection, target: Target): Promise<void> {
  const { reflector } = follower
  for (let waited = 0; waited < watchDelayMs && reflector.watches === 'work' && !target.isCurrent(); waited += 5)
    await sleep(5)
  if (target.isCurrent()) return
  await reflector.interrupt(async () => {
    if (target.isCurrent()) return
    if (target.compared) reflector.markLagging('the watch had missed a change')
    const isLarge = sizeOf(follower) > mostToCompare && reflector.watches !== 'fail'
    if (!isLarge || !(await watchUntilCurrent(follower, target))) await reflector.relist(collection)
  })
}

export interface Comparison {
  /** Resolves once the store is current. Rejects if that cannot be shown. */
  caughtUp: Promise<void>
}

/** Compares the store with the server. The next comparison need not wait until the store has caught up with this one. */
export async function compare(follower: Follower, scope: Scope): Promise<Comparison> {
  const { api, kind, reflector } = follower
  const collection = reflector.collection ?? (await discoverNow(api, resourceOf(kind), call))
  if (!collection) return { caughtUp: Promise.resolve() }
  const fail = (error: unknown): never => {
    reflector.fail(error)
    throw error
  }
  const listIfNeeded = async (): Promise<void> => {
    if (reflector.version === undefined) await reflector.relist(collection)
  }
  if (reflector.version === undefined) await reflector.interrupt(listIfNeeded).catch(fail)
  const before = reflector.version
  const target = await readTarget(follower, collection, scope).catch(fail)
  if (hasReached(target.version, before)) return { caughtUp: repair(follower, collection, target).catch(fail) }
  // The version goes back when etcd is restored from a backup.
  await reflector.interrupt(() => reflector.relist(collection)).catch(fail)
  return { caughtUp: Promise.resolve() }
}

import { keyOf, type Cluster } from '../cluster/cluster.js'
import { modelKinds, resourceOf, type Kind } from '../kube/kinds.js'
import type { KubeObject } from '../kube/objects.js'
import type { Api } from './api.js'
import { compare, sizeOf, type Comparison, type Follower, type Scope } from './catch-up.js'
import { discover, serverVersion } from './discovery.js'
import type { Collection } from './list.js'
import { Reflector, type Health, type Store } from './reflector.js'
import { sharedReads } from './share.js'

export interface Log {
  info: (fields: object, message: string) => void
  warn: (fields: object, message: string) => void
}

function storeFor(cluster: Cluster, kind: Kind, log: Log, onSynced: () => void): Store & Pick<Follower, 'keys'> {
  const malformed = new Set<string>()
  /** During a relist, the keys that it has not shown yet. They share their strings with the model. */
  let unseen: Set<string> | undefined
  let last = 'starting'
  let health: Health = 'stale'
  const updateGaps = (): void => {
    if (health === 'forbidden') cluster.incompleteKinds.set(kind, health)
    else if (malformed.size > 0) cluster.incompleteKinds.set(kind, 'malformed')
    else if (health !== 'fresh') cluster.incompleteKinds.set(kind, 'stale')
    else cluster.incompleteKinds.delete(kind)
  }
  const remove = (key: string): void => {
    cluster.remove(kind, key)
    if (malformed.delete(key)) updateGaps()
  }
  const keys = (): string[] => cluster.keys(kind).concat(...malformed)
  return {
    keys,
    apply(object) {
      const key = keyOf(kind, object)
      unseen?.delete(key)
      try {
        cluster.apply(kind, object)
        if (malformed.delete(key)) updateGaps()
      } catch {
        // This object might be the node pool that fits. So its kind proves nothing until it is fixed or deleted.
        if (!malformed.has(key)) log.warn({ kind, key }, 'cannot read this object')
        malformed.add(key)
        updateGaps()
      }
    },
    remove: (object) => {
      remove(keyOf(kind, object))
    },
    startRelist(isServed) {
      cluster.markServed(kind, isServed)
      const missing = (unseen = new Set(keys()))
      return () => {
        for (const key of missing) remove(key)
        unseen = undefined
      }
    },
    setHealth(now, cause) {
      health = now
      updateGaps()
      if (now === 'forbidden' ? kind !== 'Node' : now !== 'stale') onSynced()
      const state = now === 'lagging' ? 'stale' : now
      if (state !== last && state !== 'fresh') log.warn({ kind, state, cause }, 'cannot watch this kind')
      else if (state !== last && last !== 'starting') log.info({ kind }, 'this kind is up to date again')
      last = state
    },
  }
}

/** Is told of every pod, also of those that the model leaves out because they have no node. */
export interface PodListener {
  apply: (pod: KubeObject) => void
  forget: (key: string) => void
  /** The returned function forgets each pod that was not applied after this call. */
  startRelist: () => () => void
}

const withListener = <T extends Store>(store: T, listener: PodListener): T => ({
  ...store,
  apply(object: KubeObject) {
    store.apply(object)
    listener.apply(object)
  },
  remove(object: KubeObject) {
    store.remove(object)
    listener.forget(keyOf('Pod', object))
  },
  startRelist(isServed: boolean) {
    const ends = [store.startRelist(isServed), listener.startRelist()]
    return () => {
      for (const end of ends) end()
    }
  },
})

export interface WatchedCluster {
  /** Whether every kind has had its first response. */
  isSynced: () => boolean
  /** Resolves once the model holds every change to these objects that was acknowledged before the call. */
  confirm: (kind: Kind, scope: Scope) => Promise<void>
}

/** For a kind with this few objects, one read of them all serves the callers from every namespace. */
const fewObjects = 100

/** Keeps the cluster model up to date. */
export function watchCluster(
  api: Api,
  cluster: Cluster,
  { log, signal, pods }: { log: Log; signal: AbortSignal; pods?: PodListener },
): WatchedCluster {
  const call = { signal, timeoutMs: 10_000 }
  const unsynced = new Set(modelKinds)
  const followers = new Map<Kind, Follower>()
  const share = sharedReads<Comparison>()
  async function confirm(kind: Kind, wanted: Scope): Promise<void> {
    const follower = followers.get(kind)
    if (!follower) throw new Error(`${kind} is not watched`)
    const isPart = (wanted.namespace ?? wanted.name) !== undefined
    const scope = isPart && (kind === 'Pod' || sizeOf(follower) > fewObjects) ? wanted : {}
    const { caughtUp } = await share(`${kind}/${scope.namespace ?? ''}/${scope.name ?? ''}`, () =>
      compare(follower, scope),
    )
    await caughtUp
  }
  for (const kind of modelKinds) {
    cluster.incompleteKinds.set(kind, 'stale')
    const own = storeFor(cluster, kind, log, () => unsynced.delete(kind))
    const store = kind === 'Pod' && pods ? withListener(own, pods) : own
    const find = async (): Promise<Collection | undefined> => {
      // An upgrade restarts the API server, which sooner or later causes a relist. So the version is read here.
      // What a pod holds depends on it, so it must be known before the pods arrive too.
      if (kind === 'Node' || kind === 'Pod') cluster.serverVersion = await serverVersion(api, call)
      return discover(api, resourceOf(kind), call)
    }
    const reflector = new Reflector(api, find, store, signal)
    // Besides finding missed changes, a consistent list moves the server's version, so that bookmarks come again.
    reflector.onSilence = () => void confirm(kind, {}).catch(() => undefined)
    followers.set(kind, { api, kind, reflector, keys: store.keys, completeUntil: -Infinity })
    void reflector.run()
  }
  return { isSynced: () => unsynced.size === 0, confirm }
}

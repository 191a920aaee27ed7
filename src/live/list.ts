import { setImmediate } from 'node:timers/promises'
import type { KubeObject } from '../kube/objects.js'
import type { Api, Call } from './api.js'

export interface Collection {
  apiVersion: string
  path: string
  fieldSelector?: string
  labelSelector?: string
}

export function urlOf({ path, fieldSelector, labelSelector }: Collection, query: Record<string, string>): string {
  const selectors = { ...(fieldSelector && { fieldSelector }), ...(labelSelector && { labelSelector }) }
  return `${path}?${new URLSearchParams({ ...query, ...selectors }).toString()}`
}

/** The part of the collection in one namespace, or with one name. */
export function narrow(collection: Collection, { namespace, name }: { namespace?: string; name?: string }): Collection {
  const { path, fieldSelector } = collection
  const selectors = [fieldSelector, name === undefined ? undefined : `metadata.name=${name.replace(/[\\,=]/g, '\\$&')}`]
  return {
    ...collection,
    path: namespace === undefined ? path : path.replace(/[^/]+$/, `namespaces/${encodeURIComponent(namespace)}/$&`),
    fieldSelector: selectors.filter(Boolean).join(),
  }
}

/** Asks for a list that holds only each object's metadata. A server that cannot do so sends whole objects. */
export const metadataOnly = {
  accept: 'application/json;as=PartialObjectMetadataList;g=meta.k8s.io;v=v1,application/json',
}

interface Page {
  metadata: { continue?: string; resourceVersion: string }
  items: KubeObject[] | null
}

/** A built-in kind's list starts with its metadata. Nothing that a user writes can come before the token. */
const leadingToken = /^\{"kind":"\w+","apiVersion":"[\w./-]+","metadata":\{[^{}]*"continue":"([\w=-]+)"/

interface PageRequest {
  page: Promise<Page>
  /** The token for the next page. It is often known long before the page is whole. */
  token: Promise<string | undefined>
}

export interface ListCall extends Call {
  /** A larger page takes more memory, but less time: for each page, etcd counts all the keys that are left. */
  pageSize?: number
}

function requestPage(api: Api, collection: Collection, token: string, call: ListCall = {}): PageRequest {
  const early = Promise.withResolvers<string>()
  const url = urlOf(collection, { limit: String(call.pageSize ?? 500), continue: token })
  const page = api.json<Page>(url, { keepAlive: token !== '', ...call }, (start) => {
    const [, next] = leadingToken.exec(start) ?? []
    if (next) early.resolve(next)
  })
  // A failure is reported by whoever waits for the page.
  const late = page.then(({ metadata }) => metadata.continue).catch(() => undefined)
  return { page, token: Promise.race([early.promise, late]) }
}

/** The request for the next page, and a server's reviews, get a turn after this many objects. */
const objectsPerTurn = 50

/** Reads the list one page at a time, calls `each` for every object, and returns the list's resourceVersion. */
export async function list(
  api: Api,
  collection: Collection,
  each: (object: KubeObject) => void,
  call?: ListCall,
): Promise<string> {
  const resource = collection.path.slice(collection.path.lastIndexOf('/') + 1)
  let count = 0
  async function useItems({ items }: Page, hasMore: boolean): Promise<void> {
    for (const item of items ?? []) {
      if (hasMore && count++ % objectsPerTurn === 0) await setImmediate()
      each(Object.assign(item, { apiVersion: collection.apiVersion }))
    }
  }
  try {
    for (let request = requestPage(api, collection, '', call); ;) {
      // The server prepares the next page while it sends this one, and while podfit works through it.
      const token = await request.token
      const next = token ? requestPage(api, collection, token, call) : undefined
      const page = await request.page
      await useItems(page, next !== undefined)
      if (!next) return page.metadata.resourceVersion
      api.progress?.advance(resource, count)
      request = next
    }
  } finally {
    api.progress?.end(resource)
  }
}

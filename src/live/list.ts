import type { Resource } from '../kube/kinds.js'
import type { KubeObject } from '../kube/objects.js'
import { statusOf, type Api, type Call } from './api.js'

export interface Collection {
  apiVersion: string
  path: string
  fieldSelector?: string
}

const orAbsent = (error: unknown): undefined => {
  if (statusOf(error) !== 404) throw error
  return undefined
}

/** Undefined if the cluster does not serve the kind. Only discovery can tell: RBAC answers 403 before it looks. */
export async function discover(
  api: Api,
  { group, version, plural, fieldSelector }: Resource,
  call?: Call,
): Promise<Collection | undefined> {
  const at = (apiVersion: string): Collection => ({
    apiVersion,
    path: `/${group ? 'apis' : 'api'}/${apiVersion}/${plural}`,
    fieldSelector,
  })
  if (version) return at(group ? `${group}/${version}` : version)
  const served = await api.json<{ versions: { groupVersion: string }[] }>(`/apis/${group}`, call).catch(orAbsent)
  for (const { groupVersion } of served?.versions ?? []) {
    const list = await api.json<{ resources: { name: string }[] }>(`/apis/${groupVersion}`, call).catch(orAbsent)
    if (list?.resources.some(({ name }) => name === plural)) return at(groupVersion)
  }
  return undefined
}

export function urlOf({ path, fieldSelector }: Collection, query: Record<string, string>): string {
  return `${path}?${new URLSearchParams({ ...query, ...(fieldSelector && { fieldSelector }) }).toString()}`
}

interface Page {
  metadata: { continue?: string; resourceVersion: string }
  items: KubeObject[] | null
}

/** Hands over each object, a page at a time, and returns the list's resourceVersion. */
export async function list(
  api: Api,
  collection: Collection,
  each: (object: KubeObject) => void,
  call?: Call,
): Promise<string> {
  const fetch = (token = ''): Promise<Page> => api.json(urlOf(collection, { limit: '500', continue: token }), call)
  for (let page = await fetch(); ;) {
    for (const item of page.items ?? []) each(Object.assign(item, { apiVersion: collection.apiVersion }))
    if (!page.metadata.continue) return page.metadata.resourceVersion
    page = await fetch(page.metadata.continue)
  }
}

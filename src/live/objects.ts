// Reads single objects of any kind that the cluster serves.
import { apiVersionOf, resourceFor, type ApiResource } from '../kube/api-resources.js'
import { namespaceOf, type KubeObject } from '../kube/objects.js'
import { objectNamedBy, type OwnerReader } from '../workload/owner-chain.js'
import { statusOf, type Api, type Call } from './api.js'
import type { Collection } from './list.js'

interface GroupDiscovery {
  metadata?: { name?: string }
  versions?: {
    version: string
    resources?: {
      resource: string
      responseKind?: { kind: string }
      scope: string
      singularResource?: string
      shortNames?: string[]
    }[]
  }[]
}

const aggregated = { accept: 'application/json;g=apidiscovery.k8s.io;v=v2;as=APIGroupDiscoveryList' }

/** Every kind that the cluster serves, in the order in which kubectl prefers them. Every user may read this. */
export async function servedResources(api: Api, call?: Call): Promise<ApiResource[]> {
  const read = (path: string): Promise<{ items?: GroupDiscovery[] }> => api.json(path, { ...call, headers: aggregated })
  const groups = (await Promise.all([read('/api'), read('/apis')])).flatMap(({ items = [] }) => items)
  return groups.flatMap(({ metadata: { name: group = '' } = {}, versions = [] }) =>
    versions.flatMap(({ version, resources = [] }) =>
      resources.map(({ resource: plural, responseKind, scope, singularResource: singular, shortNames }) => {
        const kind = responseKind?.kind ?? ''
        return { group, version, kind, plural, singular, shortNames, namespaced: scope === 'Namespaced' }
      }),
    ),
  )
}

export const podResource: ApiResource = { group: '', version: 'v1', kind: 'Pod', plural: 'pods', namespaced: true }

export const collectionIn = (resource: ApiResource, namespace: string): Collection => ({
  apiVersion: apiVersionOf(resource),
  path: `/${resource.group ? 'apis' : 'api'}/${apiVersionOf(resource)}/namespaces/${encodeURIComponent(namespace)}/${resource.plural}`,
})

/** Undefined if there is no such object. */
export async function getObject(
  api: Api,
  { path }: Collection,
  name: string,
  call?: Call,
): Promise<KubeObject | undefined> {
  // No object has such a name, and it would lead the path somewhere else.
  if (/^\.{0,2}$|[/%]/.test(name)) return undefined
  return api.json<KubeObject>(`${path}/${encodeURIComponent(name)}`, call).catch((error: unknown) => {
    if (statusOf(error) === 404) return undefined
    throw error
  })
}

export interface OwnerSource {
  api: Api
  /** `isEnough` tells whether a list from an earlier call has what is needed. */
  resources: (isEnough: (known: readonly ApiResource[]) => boolean) => Promise<readonly ApiResource[]>
  /** Of any other owner, only the reference is used. */
  reads: (owner: KubeObject) => boolean
  onForbidden?: (resource: ApiResource, error: unknown) => void
  call?: Call
}

export function ownerReader({ api, resources, reads, onForbidden, call }: OwnerSource): OwnerReader {
  return async (reference, child) => {
    const named = objectNamedBy(reference, child)
    const resource = resourceFor(await resources((known) => resourceFor(known, named) !== undefined), named)
    if (!resource?.namespaced) return undefined
    if (!reads(named)) return named
    try {
      const owner = await getObject(api, collectionIn(resource, namespaceOf(child)), reference.name, call)
      // An object with the same name and another uid has taken the owner's place, and does not own the child.
      return owner?.metadata?.uid === named.metadata?.uid ? owner : undefined
    } catch (error) {
      if (statusOf(error) !== 403) throw error
      onForbidden?.(resource, error)
      return named
    }
  }
}

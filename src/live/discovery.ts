import type { Resource } from '../kube/kinds.js'
import { statusOf, type Api, type Call } from './api.js'
import type { Collection } from './list.js'

/** Several kinds ask the same questions at about the same time, for as long as their CRDs are absent. */
const keptMs = 2500
const answers = new WeakMap<Api, Map<string, { until: number; answer: Promise<unknown> }>>()

function ask<T>(api: Api, path: string, call?: Call): Promise<T | undefined> {
  const kept = answers.get(api) ?? new Map<string, { until: number; answer: Promise<unknown> }>()
  const known = kept.get(path)
  if (known && known.until > Date.now()) return known.answer as Promise<T | undefined>
  const answer = api.json<T>(path, call).catch((error: unknown) => {
    if (statusOf(error) === 404) return undefined
    kept.delete(path)
    throw error
  })
  answers.set(api, kept.set(path, { until: Date.now() + keptMs, answer }))
  return answer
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
  const served = await ask<{ groups: { name: string; versions: { groupVersion: string }[] }[] }>(api, '/apis', call)
  for (const { groupVersion } of served?.groups.find(({ name }) => name === group)?.versions ?? []) {
    const list = await ask<{ resources: { name: string }[] }>(api, `/apis/${groupVersion}`, call)
    if (list?.resources.some(({ name }) => name === plural)) return at(groupVersion)
  }
  return undefined
}

export const serverVersion = async (api: Api, call?: Call): Promise<string> =>
  (await ask<{ gitVersion: string }>(api, '/version', call))?.gitVersion ?? ''

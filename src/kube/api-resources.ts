// How kubectl turns a word such as `deploy` or `rollouts.argoproj.io` into a kind.
import { groupOf, type KubeObject } from './objects.js'

/** One version of a kind, as the API server's discovery lists it. */
export interface ApiResource {
  group: string
  version: string
  kind: string
  plural: string
  singular?: string
  shortNames?: readonly string[]
  namespaced: boolean
}

export const apiVersionOf = ({ group, version }: ApiResource): string => (group ? `${group}/${version}` : version)

/** The resource of an object or of an owner reference. If its version is not served any more, another one is given. */
export function resourceFor(all: readonly ApiResource[], { apiVersion, kind }: KubeObject): ApiResource | undefined {
  const versions = all.filter((each) => each.kind === kind && each.group === groupOf(apiVersion))
  return versions.find((each) => apiVersionOf(each) === apiVersion) ?? versions[0]
}

/**
 * Reads `NAME`, `NAME.GROUP` or `NAME.VERSION.GROUP`, in any case. The start of a group is enough, but a whole group
 * comes first, as a full name comes before a short one. After that, the order of the list decides.
 */
export function resourceNamed(all: readonly ApiResource[], spelling: string): ApiResource | undefined {
  const [name = '', ...parts] = spelling.toLowerCase().split('.')
  const rest = parts.join('.')
  const named = [
    ...all.filter(({ kind, plural, singular }) => [kind.toLowerCase(), plural, singular].includes(name)),
    ...all.filter(({ shortNames }) => shortNames?.includes(name)),
  ]
  if (!rest) return named[0]
  return (
    named.find(({ group, version }) => rest === group || rest === `${version}.${group}`) ??
    named.find(({ group }) => group.startsWith(rest))
  )
}

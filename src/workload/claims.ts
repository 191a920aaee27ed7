import type { Cluster } from '../cluster/cluster.js'
import { nameOf, type Path, type PersistentVolumeClaim } from '../kube/objects.js'
import { fieldOf } from './field-paths.js'
import type { ClaimTemplate, PodSetTemplate } from './workload.js'

export interface ClaimUse {
  name: string
  /** Undefined if it does not exist and nothing will make it. */
  claim: PersistentVolumeClaim | undefined
  /** Each replica has one of its own. */
  perPod: boolean
  path: Path
}

/** Consecutive replicas whose claims are alike. */
export interface ReplicaGroup {
  count: number
  claims: readonly ClaimUse[]
}

export interface PodNames {
  nameOf: (ordinal: number) => string
  /** The reverse of `nameOf`. It may give any number for a name that `nameOf` never gives. */
  ordinalOf: (name: string) => number
}

export const podNamesOf = ({ podNames, workload: { name } }: PodSetTemplate): PodNames =>
  podNames ?? { nameOf: (ordinal) => `${name}-${ordinal}`, ordinalOf: (pod) => Number(pod.slice(name.length + 1)) }

const affixesOf = ({ claim, prefix, suffix = '' }: ClaimTemplate): [string, string] => [
  prefix ?? `${nameOf(claim)}-`,
  suffix,
]

export const usesClaims = ({ claimTemplates = [], spec }: PodSetTemplate): boolean =>
  claimTemplates.length > 0 ||
  (spec.volumes?.some((volume) => volume.persistentVolumeClaim ?? volume.ephemeral) ?? false)

const made = (template: PersistentVolumeClaim | undefined, name: string, namespace: string): PersistentVolumeClaim => ({
  metadata: { name, namespace, annotations: template?.metadata?.annotations },
  spec: template?.spec,
})

/** The claims of one replica. With no ordinal, those that its templates would make. */
export function claimsOf(template: PodSetTemplate, cluster: Cluster, ordinal?: number): ClaimUse[] {
  // Where no cluster was read, the manifests' own claims still show how many pods can share one.
  if (!(cluster.knowsVolumes || cluster.isDeclaredOnly) || !usesClaims(template)) return []
  const { workload, spec, claimTemplates = [] } = template
  const { namespace } = workload
  const stored = (name: string): PersistentVolumeClaim | undefined =>
    cluster.get('PersistentVolumeClaim', name, namespace)
  const podName = ordinal === undefined ? `${workload.name}-N` : podNamesOf(template).nameOf(ordinal)
  const own = claimTemplates.map((each): ClaimUse => {
    const { claim, path } = each
    const name = affixesOf(each).join(podName)
    return { name, claim: stored(name) ?? made(claim, name, namespace), perPod: true, path }
  })
  const mounted = (spec.volumes ?? []).flatMap(
    ({ name: volume = '', ephemeral, persistentVolumeClaim }, index): ClaimUse | [] => {
      // A claim template replaces the volume of its name.
      if (claimTemplates.some(({ claim }) => nameOf(claim) === volume)) return []
      const path = fieldOf(template, 'volumes', index)
      const name = persistentVolumeClaim?.claimName ?? `${workload.name}-${volume}`
      if (ephemeral) return { name, claim: made(ephemeral.volumeClaimTemplate, name, namespace), perPod: true, path }
      return persistentVolumeClaim
        ? { name, claim: stored(name), perPod: false, path: [...path, 'persistentVolumeClaim', 'claimName'] }
        : []
    },
  )
  return [...own, ...mounted]
}

/** The ordinals that have a claim already: a StatefulSet keeps them, so an old volume can tie a replica to a zone. */
function claimedOrdinals(template: PodSetTemplate, cluster: Cluster): number[] {
  const { workload, claimTemplates = [] } = template
  const names = podNamesOf(template)
  const affixes = claimTemplates.map(affixesOf)
  const ordinals = cluster
    .list('PersistentVolumeClaim', workload.namespace)
    .map(nameOf)
    .flatMap((name) =>
      affixes.flatMap(([prefix, suffix]) => {
        if (!name.startsWith(prefix)) return []
        const ordinal = names.ordinalOf(name.slice(prefix.length, name.length - suffix.length))
        const isOwn = Number.isInteger(ordinal) && ordinal >= 0 && name === prefix + names.nameOf(ordinal) + suffix
        return isOwn ? ordinal : []
      }),
    )
  return [...new Set(ordinals)].sort((a, b) => a - b)
}

/** The replicas from `skip` up to `count`, in order, in as few groups as their claims allow. */
export function replicaGroupsOf(template: PodSetTemplate, cluster: Cluster, count: number, skip = 0): ReplicaGroup[] {
  const { claimTemplates = [], firstOrdinal = 0 } = template
  if (claimTemplates.length === 0)
    return count > skip ? [{ count: count - skip, claims: claimsOf(template, cluster) }] : []
  const claimed = claimedOrdinals(template, cluster)
  if (template.ordinalsHaveGaps) {
    const existing = claimed.slice(skip, count).map((each) => ({ count: 1, claims: claimsOf(template, cluster, each) }))
    const added = count - skip - existing.length
    const ordinal = Math.max(firstOrdinal, (claimed.at(-1) ?? 0) + 1)
    return added > 0 ? [...existing, { count: added, claims: claimsOf(template, cluster, ordinal) }] : existing
  }
  const groups: ReplicaGroup[] = []
  let next = firstOrdinal + skip
  const end = firstOrdinal + count
  const addUpTo = (ordinal: number): void => {
    if (ordinal > next) groups.push({ count: ordinal - next, claims: claimsOf(template, cluster, next) })
    next = Math.max(next, ordinal)
  }
  for (const ordinal of claimed.filter((each) => each < end)) {
    addUpTo(ordinal)
    addUpTo(ordinal + 1)
  }
  addUpTo(end)
  return groups
}

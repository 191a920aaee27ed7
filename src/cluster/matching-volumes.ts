// The existing volumes that a claim could be bound to.
import { firstIndex } from '../kube/first-index.js'
import { matches, toSelector } from '../kube/labels.js'
import { nameOf, namespaceOf, type PersistentVolumeClaim } from '../kube/objects.js'
import { toMilli } from '../kube/quantity.js'
import { derived, type Cluster } from './cluster.js'
import { claimSize, classNameOf, ownClassName } from './storage.js'
import type { PersistentVolume } from './stored.js'

const volumeSize = (volume: PersistentVolume): bigint => toMilli(volume.spec?.capacity?.storage ?? 0)

const isUnbound = ({ metadata, status }: PersistentVolume): boolean =>
  !metadata?.deletionTimestamp && status?.phase !== 'Bound'

/** A volume that comes with the manifests has no status yet. */
const isFree = ({ spec, status }: PersistentVolume): boolean =>
  !spec?.claimRef && (status?.phase ?? 'Available') === 'Available'

/** Smallest first. `byDemand` remembers the free ones that suit what a claim asks for, apart from its size. */
const unboundVolumes = derived(['PersistentVolume'], (cluster) => {
  const all = cluster
    .list('PersistentVolume')
    .filter(isUnbound)
    .sort((a, b) => Number(volumeSize(a) - volumeSize(b)))
  const byClaimName = Map.groupBy(all, ({ spec }) => spec?.claimRef?.name)
  return { free: all.filter(isFree), byClaimName, byDemand: new Map<string, PersistentVolume[]>() }
})

/** The uid distinguishes the claim from an earlier one of the same name. The volume's phase does not matter. */
export function isReservedFor({ spec }: PersistentVolume, claim: PersistentVolumeClaim): boolean {
  const { name, namespace, uid } = spec?.claimRef ?? {}
  return name === nameOf(claim) && namespace === namespaceOf(claim) && (!uid || uid === claim.metadata?.uid)
}

export interface Matches {
  reserved: PersistentVolume | undefined
  /** Smallest first. Claims that differ only in size get the very same list. */
  free: readonly PersistentVolume[]
  /** The index of the first free volume that is large enough. */
  from: number
}

/** Claims come from tenants, so the number of lists that are kept has a bound. */
const mostDemands = 64

export function matchesOf(claim: PersistentVolumeClaim, cluster: Cluster): Matches {
  const {
    accessModes = [],
    selector = {},
    volumeMode = 'Filesystem',
    volumeAttributesClassName = '',
    volumeName,
  } = claim.spec ?? {}
  const className = classNameOf(claim, cluster)
  const size = claimSize(claim)
  const requirements = toSelector(selector)
  const suits = (volume: PersistentVolume): boolean =>
    (ownClassName(volume) ?? '') === className &&
    (volume.spec?.volumeMode ?? 'Filesystem') === volumeMode &&
    (volume.spec?.volumeAttributesClassName ?? '') === volumeAttributesClassName &&
    accessModes.every((mode) => volume.spec?.accessModes?.includes(mode))
  const selected = (volumes: readonly PersistentVolume[]): PersistentVolume[] =>
    volumes.filter((volume) => suits(volume) && matches(requirements, volume.metadata?.labels))
  const among = (candidates: readonly PersistentVolume[], free: readonly PersistentVolume[]): Matches => ({
    reserved: candidates.find((volume) => isReservedFor(volume, claim) && suits(volume) && volumeSize(volume) >= size),
    free,
    from: firstIndex(free, (volume) => volumeSize(volume) >= size),
  })
  if (volumeName) {
    // A claim that names its volume can get no other.
    const named = [cluster.get('PersistentVolume', volumeName) ?? []].flat().filter(isUnbound)
    return among(named, selected(named.filter(isFree)))
  }
  const { free, byClaimName, byDemand } = unboundVolumes(cluster)
  const demand = JSON.stringify([className, volumeMode, volumeAttributesClassName, accessModes, selector])
  const suitable = byDemand.get(demand) ?? selected(free)
  if (byDemand.size >= mostDemands) byDemand.clear()
  byDemand.set(demand, suitable)
  return among(byClaimName.get(nameOf(claim)) ?? [], suitable)
}

/** One that is reserved for the claim, then the free ones, smallest first. */
export function matchingVolumes(claim: PersistentVolumeClaim, cluster: Cluster): PersistentVolume[] {
  const { reserved, free, from } = matchesOf(claim, cluster)
  return reserved ? [reserved, ...free.slice(from)] : free.slice(from)
}

// VolumeBinding, 1.34, for WaitForFirstConsumer claims: a volume to bind, or a class that can provision one in time.
import { derived } from '../../cluster/cluster.js'
import { matchesOf } from '../../cluster/matching-volumes.js'
import { and, filter, has, noNodes, size, slotsOf, without, type NodeSet } from '../../cluster/node-set.js'
import { annotation, canProvision, claimSize } from '../../cluster/storage.js'
import type { PersistentVolume, StorageClass } from '../../cluster/stored.js'
import { unlimited } from '../../kube/budget.js'
import { toSelector } from '../../kube/labels.js'
import { MultiMap } from '../../kube/multimap.js'
import { nameOf, type NodeSelectorTerm, type PersistentVolumeClaim } from '../../kube/objects.js'
import { toMilli } from '../../kube/quantity.js'
import type { ClaimUse } from '../../workload/claims.js'
import type { Check } from '../check.js'
import { termNodes } from '../node-terms.js'
import type { View } from '../view.js'

export interface Delayed {
  use: ClaimUse
  claim: PersistentVolumeClaim
  storageClass: StorageClass
}

export const NO_VOLUME = "node(s) didn't find available persistent volumes to bind"
export const VOLUME_AFFINITY = "node(s) didn't match PersistentVolume's node affinity"
const NO_CAPACITY = 'node(s) did not have enough free storage'

/** Undefined if any node can use the volume. The scheduler gives no node name here, so `matchFields` always holds. */
export function volumeTerms(volume: PersistentVolume | undefined): NodeSelectorTerm[] | undefined {
  const required = volume?.spec?.nodeAffinity?.required
  const terms = required && (required.nodeSelectorTerms ?? [])
  if (terms?.some(({ matchExpressions, matchFields }) => !matchExpressions?.length && matchFields?.length))
    return undefined
  return terms?.map(({ matchExpressions }) => ({ matchExpressions }))
}

export const topologyTerms = ({ allowedTopologies }: StorageClass): NodeSelectorTerm[] | undefined =>
  allowedTopologies?.length
    ? allowedTopologies.map((term) => ({
        matchExpressions: term.matchLabelExpressions?.map((each) => ({ ...each, operator: 'In' })),
      }))
    : undefined

export const reach = (view: View, terms: NodeSelectorTerm[] | undefined): NodeSet =>
  terms ? termNodes(view, terms) : view.cluster.nodes.all

function spaciousNodes({ claim, storageClass }: Delayed, view: View): NodeSet {
  const { cluster } = view
  if (!cluster.get('CSIDriver', storageClass.provisioner ?? '')?.spec?.storageCapacity) return cluster.nodes.all
  const terms = cluster
    .list('CSIStorageCapacity')
    .flatMap(({ storageClassName, nodeTopology, capacity, maximumVolumeSize }) => {
      const enough =
        storageClassName === nameOf(storageClass) && toMilli(maximumVolumeSize ?? capacity ?? -1) >= claimSize(claim)
      return enough && nodeTopology ? { matchExpressions: [...(toSelector(nodeTopology) ?? [])] } : []
    })
  return terms.some(({ matchExpressions }) => matchExpressions.length === 0)
    ? cluster.nodes.all
    : termNodes(view, terms)
}

/** Most volumes reach one node, and are indexed by it. Each is given by its place in the list. */
interface VolumeReach {
  local: MultiMap<number, number>
  wide: [rank: number, nodes: NodeSet][]
}

const reaches = derived(['Node'], () => new WeakMap<readonly PersistentVolume[], VolumeReach>())

function reachOfAll(volumes: readonly PersistentVolume[], view: View): VolumeReach {
  const known = reaches(view.cluster).get(volumes)
  if (known) return known
  const found: VolumeReach = { local: new MultiMap(), wide: [] }
  // What is kept for later reviews must not use up the budget of this one.
  const unmetered = { ...view, budget: unlimited }
  for (const [rank, volume] of volumes.entries()) {
    const nodes = reach(unmetered, volumeTerms(volume))
    if (size(nodes) > 4) found.wide.push([rank, nodes])
    else for (const slot of slotsOf(nodes)) found.local.set(slot, rank, true)
  }
  reaches(view.cluster).set(volumes, found)
  return found
}

type VolumeFinder = (slot: number, isUsable: (name: string) => boolean) => string | undefined

/** Finds the volume that a claim would get on a node: the one reserved for it, or else the smallest. */
function volumeFinder(claim: PersistentVolumeClaim, view: View): VolumeFinder {
  const { reserved, free, from } = matchesOf(claim, view.cluster)
  if (!reserved && from === free.length) return () => undefined
  const { local, wide } = reachOfAll(free, view)
  const ofReserved = reserved && reach(view, volumeTerms(reserved))
  const nameAt = (rank: number): string => nameOf(free[rank] ?? {})
  return (slot, isUsable) => {
    // A volume that is reserved for the claim and out of the node's reach ends the search.
    if (ofReserved && !has(ofReserved, slot)) return undefined
    if (reserved && isUsable(nameOf(reserved))) return nameOf(reserved)
    const takes = (rank: number): boolean => rank >= from && isUsable(nameAt(rank))
    const [far = Infinity] = wide.find(([rank, nodes]) => has(nodes, slot) && takes(rank)) ?? []
    const rank = Math.min(far, [...local.get(slot)].find(takes) ?? Infinity)
    return rank === Infinity ? undefined : nameAt(rank)
  }
}

interface DelayedBinding extends Delayed {
  selectedNode: string | undefined
  volumeOn: VolumeFinder
  provisionable: NodeSet
  spacious: NodeSet
}

function bindingOf(delayed: Delayed, view: View): DelayedBinding {
  const selectedNode = annotation(delayed.claim, 'volume.kubernetes.io/selected-node')
  return {
    ...delayed,
    selectedNode,
    volumeOn: selectedNode === undefined ? volumeFinder(delayed.claim, view) : () => undefined,
    provisionable: canProvision(delayed.storageClass) ? reach(view, topologyTerms(delayed.storageClass)) : noNodes,
    spacious: spaciousNodes(delayed, view),
  }
}

/** The volume for each claim that gets one, or why the node fails. One volume serves one claim. */
function bind(wants: readonly DelayedBinding[], slot: number, view: View): Map<string, DelayedBinding> | string {
  view.budget()
  const nodeName = view.cluster.nodes.at(slot)?.name
  if (wants.some(({ selectedNode = nodeName }) => selectedNode !== nodeName)) return NO_VOLUME
  const chosen = new Map<string, DelayedBinding>()
  const held = new Set(wants.some(({ use }) => !use.perPod) ? view.takenVolumes.values() : [])
  for (const want of wants) {
    // A claim that the replicas share stays with the volume that the first one gave it.
    const owner = !want.use.perPod && held.has(want.use.name) ? want.use.name : undefined
    const volume = want.volumeOn(slot, (name) => !chosen.has(name) && view.takenVolumes.get(name) === owner)
    if (volume !== undefined) chosen.set(volume, want)
    else if (owner !== undefined || !has(want.provisionable, slot)) return NO_VOLUME
    else if (!has(want.spacious, slot)) return NO_CAPACITY
  }
  return chosen
}

export function delayedChecks(delayed: Delayed[], view: View): Check[] {
  const [first] = delayed
  if (!first) return []
  const wants = delayed
    .toSorted((a, b) => Number(claimSize(a.claim) - claimSize(b.claim)))
    .map((each) => bindingOf(each, view))
  const cramped = wants.find(({ provisionable, spacious }) => size(and(provisionable, spacious)) < size(provisionable))
  const room = (slot: number): number => {
    const outcome = bind(wants, slot, view)
    return typeof outcome === 'string' ? 0 : [...outcome.values()].some(({ use }) => use.perPod) ? 1 : Infinity
  }
  const check: Check = {
    cause: { kind: 'claim', use: (cramped ?? first).use, problem: cramped ? 'no-capacity' : 'no-volume' },
    reason: NO_VOLUME,
    plugin: 'VolumeBinding',
    narrow: (among) => filter(among, (slot) => room(slot) > 0),
    reasons: (failed) => {
      const full = cramped ? filter(failed, (slot) => bind(wants, slot, view) === NO_CAPACITY) : noNodes
      return new Map([
        [NO_CAPACITY, size(full)],
        [NO_VOLUME, size(without(failed, full))],
      ])
    },
    room,
    assume: (slot) => {
      const outcome = bind(wants, slot, view)
      if (typeof outcome !== 'string') for (const [volume, { use }] of outcome) view.takenVolumes.set(volume, use.name)
    },
  }
  return [check]
}

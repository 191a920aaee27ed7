// NodeVolumeLimits, 1.37: a CSI driver's distinct volumes on a node against the count in its CSINode, and whether that
// CSINode lists a driver that asks to be required.
import { filter } from '../../cluster/node-set.js'
import type { ExistingPods } from '../../cluster/pod-info.js'
import { attachmentOf } from '../../cluster/storage.js'
import type { ClaimUse } from '../../workload/claims.js'
import type { Pod } from '../../workload/pod.js'
import type { Check, Filter } from '../check.js'
import type { View } from '../view.js'

/** The pod's volumes of one driver, by their ids. `use` is the first of them. */
interface Wanted {
  driver: string
  use: ClaimUse
  volumes: Map<string, ClaimUse>
}

function mounted({ cluster, includes }: View, slot: number, driver: string): Set<string> {
  const ids = new Set<string>()
  for (const group of cluster.pods.mounting.get(slot)) {
    for (const name of includes(group) ? group.claims : []) {
      const claim = cluster.get('PersistentVolumeClaim', name, group.namespace)
      const volume = claim && attachmentOf(claim, cluster)
      if (volume?.driver === driver) ids.add(volume.id)
    }
  }
  return ids
}

const driverOn = ({ cluster }: View, slot: number, driver: string): { allocatable?: { count?: number } } | undefined =>
  cluster.get('CSINode', cluster.nodes.nameAt(slot))?.spec?.drivers?.find(({ name }) => name === driver)

function limitCheck({ driver, use, volumes }: Wanted, view: View): Check {
  const { cluster } = view
  const room = (slot: number, placed: number): number => {
    view.budget(1 + (volumes.size >> 3))
    const name = cluster.nodes.at(slot)?.name ?? ''
    const limit = driverOn(view, slot, driver)?.allocatable?.count
    if (limit === undefined) return Infinity
    const there = mounted(view, slot, driver)
    const added = [...volumes].filter(([id]) => !there.has(id))
    if (added.length === 0) return Infinity
    // An attached volume that no pod uses counts against the limit, even if this pod wants that same volume.
    for (const volume of view.attachments(name)) if (volume.driver === driver) there.add(volume.id)
    const own = added.filter(([, { perPod }]) => perPod).length
    const left = limit - there.size - (added.length - own)
    if (own > 0) return Math.floor(left / own) - placed
    return left >= 0 ? Infinity : 0
  }
  return {
    cause: { kind: 'attachLimit', use, driver },
    reason: 'node(s) exceed max volume count',
    narrow: (among) => filter(among, (slot) => room(slot, 0) >= 1),
    room,
  }
}

function wantedBy(pod: Pod, { cluster }: View): Wanted[] {
  const byDriver = new Map<string, Wanted>()
  for (const use of pod.claims) {
    const volume = use.claim && attachmentOf(use.claim, cluster)
    if (!volume) continue
    const wanted = byDriver.get(volume.driver) ?? { driver: volume.driver, use, volumes: new Map<string, ClaimUse>() }
    byDriver.set(volume.driver, { ...wanted, volumes: wanted.volumes.set(volume.id, use) })
  }
  return [...byDriver.values()]
}

/** The plugin tests this before the limits. It is a filter of its own, since a driver may still register on any node. */
export const requiredDrivers: Filter = (pod, view) => {
  const { cluster } = view
  if (!cluster.features.requiredCsiDrivers || cluster.incompleteKinds.has('CSINode')) return []
  return wantedBy(pod, view)
    .filter(({ driver }) => cluster.get('CSIDriver', driver)?.spec?.preventPodSchedulingIfMissing === true)
    .map(({ driver, use }) => ({
      cause: { kind: 'requiredDriver', use, driver },
      reason: `${driver} CSI driver is not installed on the node`,
      narrow: (among) => filter(among, (slot) => (view.budget(), driverOn(view, slot, driver) !== undefined)),
    }))
}

export const nodeVolumeLimits: Filter = (pod, view) => {
  const { cluster } = view
  if (pod.claims.length === 0 || cluster.revision(['CSINode']) === 0) return []
  const all = wantedBy(pod, view)
  const checks = all.map((wanted) => limitCheck(wanted, view))
  if (cluster.pods.nominated.size === 0) return checks
  // On the second try, without the nominated pods, a volume that only they mount is one more to attach.
  const alone = { ...view, includes: (group: ExistingPods) => !group.nominated && view.includes(group) }
  return [...checks, ...all.map((wanted): Check => ({ ...limitCheck(wanted, alone), phase: 'retry' }))]
}

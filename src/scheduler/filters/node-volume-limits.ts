// NodeVolumeLimits, 1.34: a CSI driver's distinct volumes on a node against the count in its CSINode.
import { filter } from '../../cluster/node-set.js'
import { attachmentOf, attachmentsByNode } from '../../cluster/storage.js'
import type { ClaimUse } from '../../workload/claims.js'
import type { Check, Filter } from '../check.js'
import type { View } from '../view.js'

type Wanted = [{ use: ClaimUse; id: string }, ...{ use: ClaimUse; id: string }[]]

function attached(view: View, slot: number, nodeName: string, driver: string): Set<string> {
  const { cluster } = view
  const ids = new Set<string>()
  for (const group of cluster.pods.mounting.get(slot)) {
    for (const name of view.counts(group) ? group.claims : []) {
      const claim = cluster.get('PersistentVolumeClaim', name, group.namespace)
      const volume = claim && attachmentOf(claim, cluster)
      if (volume?.driver === driver) ids.add(volume.id)
    }
  }
  // At best a volume has left with its pod.
  if (!view.best)
    for (const volume of attachmentsByNode(cluster).get(nodeName)) if (volume.driver === driver) ids.add(volume.id)
  return ids
}

function limitCheck(driver: string, wanted: Wanted, view: View): Check {
  const room = (slot: number, placed: number): number => {
    view.budget()
    const name = view.cluster.nodes.at(slot)?.name ?? ''
    const limit = view.cluster.get('CSINode', name)?.spec?.drivers?.find((each) => each.name === driver)
      ?.allocatable?.count
    if (limit === undefined) return Infinity
    const there = attached(view, slot, name, driver)
    const added = [...new Map(wanted.map(({ id, use }) => [id, use]))].filter(([id]) => !there.has(id))
    const own = added.filter(([, use]) => use.perPod).length
    const left = limit - there.size - (added.length - own)
    if (own > 0) return Math.floor(left / own) - placed
    return left >= 0 ? Infinity : 0
  }
  return {
    cause: { kind: 'attachLimit', use: wanted[0].use, driver },
    reason: 'node(s) exceed max volume count',
    narrow: (among) => filter(among, (slot) => room(slot, 0) >= 1),
    room,
  }
}

export const nodeVolumeLimits: Filter = (pod, view) => {
  if (pod.claims.length === 0 || view.cluster.revision(['CSINode']) === 0) return []
  const byDriver = new Map<string, Wanted>()
  for (const use of pod.claims) {
    const volume = use.claim && attachmentOf(use.claim, view.cluster)
    if (volume) byDriver.set(volume.driver, [{ use, id: volume.id }, ...(byDriver.get(volume.driver) ?? [])])
  }
  return [...byDriver].map(([driver, wanted]) => limitCheck(driver, wanted, view))
}

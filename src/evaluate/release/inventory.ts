// What the input holds besides the workloads that are judged.
import { kindOf } from '../../kube/kinds.js'
import { groupOf, type KubeObject } from '../../kube/objects.js'
import { ownerKey } from '../../kube/owners.js'
import type { Workload } from '../../workload/workload.js'
import { isScaler } from './scalers.js'

export interface Skipped {
  apiVersion: string
  kind: string
  count: number
}

/** Other groups under k8s.io, such as the Gateway API's, come from CustomResourceDefinitions. */
const builtInGroups =
  /^([^.]*|(admissionregistration|apiextensions|apiregistration|authentication|authorization|certificates|coordination|discovery|events|flowcontrol\.apiserver|internal\.apiserver|networking|node|rbac\.authorization|resource|scheduling|settings|storage|storagemigration)\.k8s\.io)$/

export const isCustom = ({ apiVersion }: KubeObject): boolean =>
  typeof apiVersion === 'string' && !builtInGroups.test(groupOf(apiVersion))

/** Adds up the counts of each kind, the most frequent first. */
export function totalsOf(skipped: Iterable<Skipped>): Skipped[] {
  const counts = new Map<string, Skipped>()
  for (const { apiVersion, kind, count } of skipped) {
    const key = `${apiVersion} ${kind}`
    counts.set(key, { apiVersion, kind, count: (counts.get(key)?.count ?? 0) + count })
  }
  return [...counts.values()].sort((a, b) => b.count - a.count)
}

/** Counts the custom objects that podfit does not read. It reads a NodePool or a ScaledObject, though it judges neither. */
export const skippedOf = (unjudged: readonly KubeObject[]): Skipped[] =>
  totalsOf(
    unjudged
      .filter((object) => isCustom(object) && !kindOf(object) && !isScaler(object))
      .map(({ apiVersion = '', kind = '' }) => ({ apiVersion, kind, count: 1 })),
  )

/** The first workload that the input holds twice, as it does when it holds the same release for two environments. */
export function firstRepeated(workloads: readonly Workload[]): Workload | undefined {
  const seen = new Set<string>()
  return workloads.find(
    ({ kind, namespace, name, object }) =>
      object.metadata?.name && seen.size === seen.add(ownerKey(kind, namespace, name)).size,
  )
}

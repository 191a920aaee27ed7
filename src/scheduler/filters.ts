import type { ClaimUse } from '../workload/claims.js'
import type { Pod } from '../workload/pod.js'
import type { Check, Filter } from './check.js'
import { podAffinity, podAntiAffinity } from './filters/inter-pod-affinity.js'
import { nodeAffinity } from './filters/node-affinity.js'
import { nodeDeclaredFeatures } from './filters/node-declared-features.js'
import { nodeName } from './filters/node-name.js'
import { nodePorts } from './filters/node-ports.js'
import { nodeResourcesFit } from './filters/node-resources-fit.js'
import { nodeUnschedulable } from './filters/node-unschedulable.js'
import { nodeVolumeLimits, requiredDrivers } from './filters/node-volume-limits.js'
import { podTopologySpread } from './filters/pod-topology-spread.js'
import { taintToleration } from './filters/taint-toleration.js'
import { volumeBinding } from './filters/volume-binding.js'
import { volumeRestrictions } from './filters/volume-restrictions.js'
import { volumeZone } from './filters/volume-zone.js'
import type { View } from './view.js'

/** The filters to run, in order. They are in three lists, since only the volume filters differ between replicas. */
export type Profile = Record<'nodes' | 'volumes' | 'pods', readonly Filter[]>

/** kube-scheduler's default profile. */
export const defaultProfile: Profile = {
  nodes: [nodeUnschedulable, nodeName, taintToleration, nodeAffinity, nodePorts, nodeResourcesFit],
  volumes: [volumeRestrictions, requiredDrivers, nodeVolumeLimits, volumeBinding, volumeZone],
  pods: [podTopologySpread, podAffinity, podAntiAffinity, nodeDeclaredFeatures],
}

function run(filters: readonly Filter[], pod: Pod, view: View): Check[] {
  const checks: Check[] = []
  for (const filter of filters) for (const check of filter(pod, view)) checks.push(check)
  return checks
}

/** Gives the checks for a replica with these claims. All but the volume checks are shared, and keep their counts. */
export function checksFor(pod: Pod, view: View): (claims: readonly ClaimUse[]) => Check[] {
  const { nodes, volumes, pods } = view.profile
  const before = run(nodes, pod, view)
  // A pod with `nodeName` skips the scheduler, and meets only the kubelet's checks.
  if (pod.nodeName !== undefined) return () => before
  const after = run(pods, pod, view)
  return (claims) => {
    if (claims.length + pod.disks.length > 0) return before.concat(run(volumes, { ...pod, claims }, view), after)
    return after.length > 0 ? before.concat(after) : before
  }
}

import type { Workload } from './workload.js'

const scaled = (amount: number | string, total: number, round: (value: number) => number): number =>
  typeof amount === 'number' ? amount : round((parseInt(amount) * total) / 100)

/** Whether a rolling update must start a new pod before any old one may go. */
export function mustSurge({ kind, controller, replicas }: Workload): boolean {
  if (kind === 'DaemonSet') {
    const { type, rollingUpdate: { maxSurge = 0 } = {} } = controller.updateStrategy ?? {}
    return type !== 'OnDelete' && parseInt(String(maxSurge)) > 0
  }
  const { type, rollingUpdate: { maxSurge = '25%', maxUnavailable = '25%' } = {} } = controller.strategy ?? {}
  if (kind !== 'Deployment' || type === 'Recreate') return false
  // Surge rounds up and unavailable down, so 1 to 3 replicas get 1 and 0. If both come to 0, unavailable becomes 1.
  return scaled(maxUnavailable, replicas, Math.floor) === 0 && scaled(maxSurge, replicas, Math.ceil) > 0
}

/** Whether every pod is available and of one revision. A paused Deployment may hold a template that no pod has yet. */
export function isSettled({ kind, object: { metadata, status }, replicas, idle }: Workload): boolean {
  if (!status || (status.observedGeneration ?? 0) < (metadata?.generation ?? 0)) return false
  if (kind === 'DaemonSet') {
    const wanted = status.desiredNumberScheduled ?? 0
    return wanted > 0 && status.updatedNumberScheduled === wanted && status.numberAvailable === wanted
  }
  const oneRevision = status.updatedReplicas === replicas || (idle === 'paused' && !status.updatedReplicas)
  return oneRevision && status.replicas === replicas && status.availableReplicas === replicas
}

/** Whether pods of an earlier revision are still there. */
export function isRolling({ kind, object: { status = {} } }: Workload): boolean {
  if (kind === 'DaemonSet') return (status.updatedNumberScheduled ?? 0) < (status.desiredNumberScheduled ?? 0)
  return (kind === 'Deployment' || kind === 'StatefulSet') && (status.updatedReplicas ?? 0) < (status.replicas ?? 0)
}

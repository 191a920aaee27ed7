import { label } from '../kube/labels.js'
import type { Path } from '../kube/objects.js'
import type { StoredPod } from './inventory.js'
import { revisionKeys } from './pod-labels.js'
import type { Workload } from './workload.js'

export interface Strategy {
  type?: string
  rollingUpdate?: { maxSurge?: number | string; maxUnavailable?: number | string; partition?: number }
}

export interface Surge {
  /** The path of the rolling update's settings. */
  path: Path
  /** The settings that would let an old pod go first. */
  remedy: Record<string, number>
}

export const scaled = (amount: number | string, total: number, round: (value: number) => number): number =>
  typeof amount === 'number' ? amount : round((parseInt(amount) * total) / 100)

/** For a rolling update like a Deployment's, whose settings are at `path`. */
export function surgeAt(path: Path, settings: Strategy['rollingUpdate'], replicas: number): Surge | undefined {
  const { maxSurge = '25%', maxUnavailable = '25%' } = settings ?? {}
  // Surge rounds up and unavailable down, so 1 to 3 replicas get 1 and 0. If both come to 0, unavailable becomes 1.
  const surges = scaled(maxUnavailable, replicas, Math.floor) === 0 && scaled(maxSurge, replicas, Math.ceil) > 0
  return surges ? { path, remedy: { maxUnavailable: 1 } } : undefined
}

/** The counts of pods that a workload's status reports. */
export type Progress = { wanted: number } & Partial<
  Record<'observedGeneration' | 'total' | 'updated' | 'available', number>
>

export const surgeOf = ({ definition, object }: Workload): Surge | undefined => definition.surge?.(object)

export const revisionOf = ({ labels }: StoredPod): string => revisionKeys.map((key) => label(labels, key)).join()

/** Whether a Pending pod is of a revision that no running pod has. */
function hasPendingRevision(pods: readonly StoredPod[]): boolean {
  const pending = pods.find(({ node }) => node === undefined)
  return !!pending && pods.every((pod) => pod.node === undefined || revisionOf(pod) !== revisionOf(pending))
}

/**
 * `complete`: every pod is available and has the template. `not-started`: every pod is available, but the workload is
 * paused and none has the template yet. `under-way`: pods of an earlier revision are still there. If the
 * workload's pods are given, `under-way` also means that no pod of the new revision has a node yet.
 */
export function rolloutState(
  { definition, object, idle }: Workload,
  pods?: readonly StoredPod[],
): 'complete' | 'not-started' | 'under-way' | 'unknown' {
  const { observedGeneration = 0, wanted = 0, total = 0, updated = 0, available } = definition.progress?.(object) ?? {}
  const isCurrent = observedGeneration >= (object.metadata?.generation ?? 0)
  const allAvailable = isCurrent && wanted > 0 && total === wanted && available === wanted
  if (allAvailable && updated === wanted) return 'complete'
  if (allAvailable && updated === 0 && idle === 'paused') return 'not-started'
  return (pods ? hasPendingRevision(pods) : updated < total) ? 'under-way' : 'unknown'
}

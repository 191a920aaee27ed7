// A rollout that does not go on, although its pods exist and have nodes.
import type { StoredWorkload } from '../../workload/inventory.js'
import { toWorkload, type Workload } from '../../workload/workload.js'
import { finding, type Finding } from '../finding.js'
import { sampleNames, type Note } from '../notes.js'
import { conditionOf } from './controllers.js'

/** Only a Deployment has a deadline. The other kinds wait without end for an updated pod to become ready. */
function isHeldUp(workload: Workload, hasUnreadyPod: boolean): boolean {
  const { kind, object, idle, definition, templates } = workload
  if (idle) return false
  if (kind === 'Deployment') return conditionOf(object, 'Progressing')?.reason === 'ProgressDeadlineExceeded'
  const { total = 0, updated = 0, available = 0 } = definition.progress?.(object) ?? {}
  const { onDelete, partition = 0 } = templates[0] ?? {}
  return hasUnreadyPod && !onDelete && updated > 0 && updated < total - partition && available < total
}

export function stalledFinding({ controllers = [], pods }: StoredWorkload): Finding | undefined {
  const unready = pods.filter((pod) => pod.unready).map(({ name }) => name)
  const stalled = controllers.find(({ kind, object }) => isHeldUp(toWorkload(kind, object, true), unready.length > 0))
  const note: Note = { type: 'stalled', pastDeadline: stalled?.kind === 'Deployment', unready: sampleNames(unready) }
  return stalled && finding('rollout-stalled', [], [note])
}

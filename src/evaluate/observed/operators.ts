// The missing pods of a custom object that has no built-in controller below it.
import type { Cluster } from '../../cluster/cluster.js'
import type { StoredWorkload } from '../../workload/inventory.js'
import type { Note } from '../notes.js'
import { eventOf } from './events.js'

/**
 * Whether an operator's object that asks for a number of pods has none. A pod may hang on it through a kind that podfit
 * does not know, so any pod whose owner is named after the object counts as its own.
 */
function hasNoPods({ workload, pods }: StoredWorkload, cluster: Cluster): boolean {
  const { namespace, name, definition, templates } = workload
  const werePodsRead = !cluster.incompleteKinds.has('Pod') && (cluster.serves('Pod') || cluster.pods.size > 0)
  if (pods.length > 0 || !werePodsRead || definition.runsToCompletion) return false
  if (!templates.some(({ countPath }) => countPath)) return false
  const all = [...cluster.pods.byNamespace.get(namespace), ...cluster.pendingPods.byNamespace.get(namespace)]
  return !all.some(({ owners }) => owners.some((owner) => owner.slice(owner.lastIndexOf('/')).includes(name)))
}

/** podfit cannot read an operator's status. But the operator may record the same Event, or have made nothing at all. */
export function operatorNotes(stored: StoredWorkload, wanted: number, cluster: Cluster): Note[] {
  const { workload, pods, controllers } = stored
  const { kind, namespace, name, definition, idle, object } = workload
  const group = definition.custom?.group
  if (group === undefined || controllers || pods.length >= wanted || idle || object.metadata?.deletionTimestamp)
    return []
  const controller = `${kind} ${name}`
  const { message } = eventOf(workload, cluster) ?? {}
  const missing: Note = { type: 'missing-pods', controller, made: pods.length, wanted, waitsForReady: false }
  if (message !== undefined) return [missing, { type: 'controller-says', controller, message }]
  // Two groups may have a kind of the same name.
  return hasNoPods(stored, cluster) ? [missing, { type: 'no-reason', kind: `${kind}.${group}`, name, namespace }] : []
}

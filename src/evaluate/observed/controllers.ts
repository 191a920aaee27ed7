// What a workload's controllers report about pods that they have not made. This covers every reason that admission can
// have, such as Pod Security, without a copy of its rules.
import type { Cluster } from '../../cluster/cluster.js'
import { controllerOf, type Condition, type KubeObject } from '../../kube/objects.js'
import type { StoredWorkload } from '../../workload/inventory.js'
import { surgeOf } from '../../workload/rollout.js'
import { toWorkload, type Workload } from '../../workload/workload.js'
import type { Note } from '../notes.js'
import { eventOf, timeOf } from './events.js'
import { operatorNotes } from './operators.js'

interface Controller extends KubeObject {
  status?: { conditions?: Condition[]; startTime?: string; lastScheduleTime?: string } & Partial<
    Record<
      | 'observedGeneration'
      | 'replicas'
      | 'availableReplicas'
      | 'active'
      | 'succeeded'
      | 'failed'
      | 'desiredNumberScheduled'
      | 'currentNumberScheduled'
      | 'updatedNumberScheduled',
      number
    >
  >
}

/** No schema checks the status of an object in a cluster file. */
export function conditionOf(object: Controller, type: string): Condition | undefined {
  const conditions = object.status?.conditions
  const found = Array.isArray(conditions) ? conditions.find((each) => each.type === type) : undefined
  const text = (value: unknown): string | undefined => (typeof value === 'string' ? value : undefined)
  return found && { ...found, reason: text(found.reason), message: text(found.message) }
}

/** Both are 0 for an object that no controller has looked at, as in a file that was written by hand. */
function countsOf({ kind, object, templates }: Workload, wasTried: boolean): { made: number; wanted: number } {
  const { status = {} }: Controller = object
  const isSeen = wasTried || (kind === 'Job' ? status.startTime : status.observedGeneration) !== undefined
  if (!isSeen) return { made: 0, wanted: 0 }
  return kind === 'DaemonSet'
    ? {
        made: status.currentNumberScheduled ?? status.desiredNumberScheduled ?? 0,
        wanted: status.desiredNumberScheduled ?? 0,
      }
    : { made: (kind === 'Job' ? status.active : status.replicas) ?? 0, wanted: templates[0]?.count ?? 0 }
}

/** A DaemonSet that may surge keeps its old pods while the new ones are refused. */
function isSurging(workload: Workload): boolean {
  const { status = {} }: Controller = workload.object
  const isBehind = (status.updatedNumberScheduled ?? 0) < (status.desiredNumberScheduled ?? 0)
  return workload.kind === 'DaemonSet' && isBehind && surgeOf(workload) !== undefined
}

/** A Deployment, ReplicaSet or ReplicationController has such a condition for as long as the failure lasts. */
function refusalIn(object: KubeObject): Condition | undefined {
  const failure = conditionOf(object, 'ReplicaFailure')
  const progress = conditionOf(object, 'Progressing')
  if (failure?.status === 'True' && failure.reason !== 'FailedDelete') return failure
  return progress?.reason === 'ReplicaSetCreateError' ? progress : undefined
}

/** An Event stays for an hour after its cause is gone, so it counts only while the status shows the failure too. */
function reasonOf(workload: Workload, isShort: boolean, cluster: Cluster): string | undefined {
  const { kind, object } = workload
  const event = eventOf(workload, cluster)
  const refusal = refusalIn(object)
  // A condition keeps the message of the first failure, while an Event has that of the latest.
  if (refusal?.type === 'ReplicaFailure' && event) return event.message
  if (refusal) return refusal.message ?? refusal.reason ?? refusal.type
  if (!event || kind === 'Deployment' || kind.startsWith('Replica')) return undefined
  // A CronJob records the time of a run only once it has made the Job.
  const { status: { lastScheduleTime = '' } = {} }: Controller = object
  const isCurrent = kind === 'CronJob' ? timeOf(event) > lastScheduleTime : isShort || isSurging(workload)
  return isCurrent ? event.message : undefined
}

function notesOn(workload: Workload, hasPods: boolean, cluster: Cluster): Note[] {
  const { kind, namespace, name, object, idle, templates } = workload
  if (idle || object.metadata?.deletionTimestamp) return []
  const { status = {} }: Controller = object
  // A controller may give up on its first pod before it writes any status. A CronJob's status has no counts.
  const wasTried = !hasPods && kind !== 'CronJob' && eventOf(workload, cluster) !== undefined
  const controller = `${kind} ${name}`
  const { made, wanted } = countsOf(workload, wasTried)
  const waitsForReady = templates[0]?.ordered === true && (status.availableReplicas ?? 0) < made
  const missing: Note[] = made < wanted ? [{ type: 'missing-pods', controller, made, wanted, waitsForReady }] : []
  if (waitsForReady) return missing
  const message = reasonOf(workload, made < wanted, cluster)
  if (message !== undefined) return [...missing, { type: 'controller-says', controller, message }]
  // A Job that has run pods also has too few while it waits to try again.
  const isBetweenPods = [status.active, status.failed, status.succeeded].some(Boolean)
  return made >= wanted || isBetweenPods ? [] : [...missing, { type: 'no-reason', kind, name, namespace }]
}

export const hasReason = (notes: readonly Note[]): boolean => notes.some(({ type }) => type === 'controller-says')

/** The notes on one controller that lacks pods, if possible on one that says why. Empty if none lacks any. */
export function missingPodNotes(stored: StoredWorkload, wanted: number, cluster: Cluster): Note[] {
  const all = (stored.controllers ?? [])
    // A Deployment's status sums up those of its ReplicaSets.
    .filter(
      ({ kind, object }) =>
        kind !== 'ReplicaSet' || controllerOf(object)?.kind !== 'Deployment' || stored.workload.kind === 'ReplicaSet',
    )
    .map(({ kind, object }) => notesOn(toWorkload(kind, object, true), stored.pods.length > 0, cluster))
    .filter((notes) => notes.length > 0)
  return all.find(hasReason) ?? all[0] ?? operatorNotes(stored, wanted, cluster)
}

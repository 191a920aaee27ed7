import type { NodeSet } from '../../cluster/node-set.js'
import type { HostPort } from '../../kube/host-ports.js'
import { label } from '../../kube/labels.js'
import type { PodSet } from '../../scheduler/pod-set.js'
import type { EvaluationContext } from '../../scheduler/view.js'
import type { Pod } from '../../workload/pod.js'
import { bestCaseOf, mayQueue, type BestCase } from '../best-case.js'
import { distrusts, type Doubt } from '../doubt.js'

/** A pod set whose pods must run at the same time as those of other pod sets. */
export interface Member {
  podSet: PodSet
  context: EvaluationContext
}

/** A member with its own best case, in which all its pods fit. */
export interface Contender extends BestCase {
  member: Member
}

/** What pod sets compete for. `size` is set if the resource is counted in whole pieces of that size. */
export type Contested =
  | { kind: 'resource'; name: string; size?: number }
  | { kind: 'port'; port: HostPort }
  | { kind: 'antiAffinity'; key: string }
  | { kind: 'room' }
  | { kind: 'arrangement' }

/** Proof that some pod of these pod sets has no node, in whatever order they are placed. */
export interface Contention {
  over: Contested
  contenders: Contender[]
  /** The DaemonSets whose share is already taken from `available`. */
  daemons: Contender[]
  wanted: number
  available: number
  /** The live nodes that `available` counts. */
  nodes: NodeSet
  /** Set if `available` is what one node of this pool has. */
  pool?: string
}

const hookKeys = ['helm.sh/hook', 'argocd.argoproj.io/hook']

/** Pods that end, or that are meant to wait, need no room at the same time as the others. */
export function takesTurns(pod: Pod): boolean {
  const { definition, object } = pod.workload
  const { restartPolicy = 'Always' } = pod.template.spec as { restartPolicy?: string }
  return (
    mayQueue(pod) ||
    (definition.isPod === true && restartPolicy !== 'Always') ||
    hookKeys.some((key) => label(object.metadata?.annotations, key) !== undefined)
  )
}

/** Leaving a member out only weakens a bound, so each one that could escape the bounds is left out. */
export function contendersOf(members: readonly Member[], doubtsOf: (member: Member) => readonly Doubt[]): Contender[] {
  const highest = members.reduce((most, { podSet: { pod } }) => Math.max(most, pod.preempts ? pod.priority : 0), 0)
  return members.flatMap((member) => {
    const { podSet, context } = member
    const doubts = doubtsOf(member)
    if (distrusts(doubts, ['Node']) || doubts.some((each) => each.curesAll || each.onePodIsEnough)) return []
    // A bare pod that is preempted is not created again, so it does not stay Pending.
    if (podSet.pod.workload.definition.isPod && podSet.pod.priority < highest) return []
    const bestCase = bestCaseOf(podSet, context, { doubts })
    return bestCase.unschedulable > 0 || takesTurns(bestCase.pod) ? [] : Object.assign(bestCase, { member })
  })
}

// What keeps a pod off the nodes that it could take in the best case.
import type { BestCase } from '../best-case/best-case.js'
import { and, isEmpty, noNodes, or, without, type NodeSet } from '../cluster/node-set.js'
import { nodesInQuestion } from '../evaluate/waiting.js'
import type { Cause } from '../scheduler/check.js'
import type { Diagnosis } from '../scheduler/message.js'

/** `nodes` fail the check. With `isOnlyCause` they meet all of the pod's other constraints, and so are matching nodes. */
export interface Blocker {
  cause: Cause
  nodes: NodeSet
  isOnlyCause: boolean
}

export interface Blockers {
  blockers: Blocker[]
  /** The volumes and pod affinities that rule out some of the nodes, each with the nodes that it leaves. */
  ties: { cause: Cause; nodes: NodeSet }[]
}

const most = 3

export function blockersOf(diagnosis: Diagnosis, bestCase: BestCase): Blockers {
  const { checks, passing, failures } = diagnosis
  const { nodes, view } = bestCase
  const [first] = failures
  if (first?.check.phase === 'reject')
    return { blockers: [{ cause: first.check.cause, nodes, isOnlyCause: false }], ties: [] }
  view.budget(checks.length)
  const among = nodesInQuestion(diagnosis, bestCase)
  const ties = checks
    .filter(({ cause }) => cause.kind === 'volume' || cause.kind === 'podAffinity')
    .map((check) => ({ cause: check.cause, nodes: passing(check, nodes) }))
    .filter((each) => isEmpty(without(among, each.nodes)) && !isEmpty(without(nodes, each.nodes)))
  const failing = checks
    .map((check) => ({ cause: check.cause, nodes: without(among, passing(check, among)), isOnlyCause: false }))
    .filter(({ cause, nodes: failed }) => cause.kind !== 'target' && !isEmpty(failed))
  let once = noNodes
  let twice = noNodes
  for (const each of failing) [once, twice] = [or(once, each.nodes), or(twice, and(once, each.nodes))]
  const only = failing
    .map(({ cause, nodes: failed }) => ({ cause, nodes: without(failed, twice), isOnlyCause: true }))
    .filter((each) => !isEmpty(each.nodes))
  // The later a filter runs, the closer its nodes came to fitting.
  return { blockers: (only.length > 0 ? only : failing).slice(-most).reverse(), ties: ties.slice(0, most) }
}

import type { BestCase } from '../../best-case/best-case.js'
import { checksExcept, nodesExcept, type Conflict } from '../../evaluate/conflicts.js'
import type { Edit } from '../../kube/edits.js'
import { flatMap } from '../../kube/flat-map.js'
import type { Check } from '../../scheduler/check.js'
import { bestFixes, type Remedy } from './choose.js'
import { labelNode, otherValue, relaxation, respellings } from './labels.js'
import { leastOf, lowerings, nameTypos, otherPorts } from './resources.js'
import { tolerationRemedies, untaintControlPlane } from './tolerations.js'
import { tryEdits, tryFix, validFix, type Fix, type Trial } from './trial.js'
import { unitTypos } from './units.js'

function typos(conflict: Conflict, check: Check): Remedy[] {
  const { pod, view } = conflict.bestCase
  const { cause } = check
  if (cause.kind !== 'resource') return [{ alternatives: respellings(conflict, check) }]
  return [
    { alternatives: [unitTypos(pod, cause.name)], isOwn: true },
    { alternatives: [nameTypos(pod, cause, view.cluster)] },
  ]
}

function smaller(conflict: Conflict, check: Check, trial: Trial): Remedy {
  const { cause } = check
  const { pod, view } = conflict.bestCase
  // A request far above every node is not worth lowering. Checking that first saves working out the matching nodes.
  if (cause.kind !== 'resource' || view.free(cause.name).extremes.most < leastOf(cause.amount))
    return { alternatives: [] }
  const { most } = view.free(cause.name).rangeOf(nodesExcept(conflict, check))
  return { alternatives: lowerings(pod, cause, most, trial) }
}

/** The edits that change the author's meaning least come first. Each is worked out only if it is needed. */
function* remedies(conflict: Conflict, trial: Trial): Iterable<Remedy> {
  const { bestCase, checks } = conflict
  for (const check of checks)
    if (check.cause.kind === 'taint') yield* tolerationRemedies(bestCase, checksExcept(conflict, check))
  for (const check of checks) {
    yield smaller(conflict, check, trial)
    yield { alternatives: otherPorts(bestCase.pod, check.cause) }
  }
  for (const check of checks)
    yield { alternatives: [...otherValue(conflict, check), ...relaxation(bestCase.pod, check)] }
}

/** Changes to the manifest come before changes to nodes. If a typo explains it all, only lower requests are added. */
export function conflictFixes(conflict: Conflict, trial: Trial): Fix[] {
  const { bestCase, checks, aside } = conflict
  const { pod, view } = bestCase
  const helpsSome = ({ bound, unschedulable, wanted }: BestCase): boolean => bound.count > 0 && unschedulable < wanted
  const attempt = (edits: Edit[]): Fix | undefined => tryFix(pod.template, edits, trial, { aside, isEnough: helpsSome })
  // The nodes that the author meant often have a taint as well.
  const attemptTolerating = (edits: Edit[]): Fix | undefined => {
    const taints = bestCase.checks.filter(({ cause }) => cause.kind === 'taint')
    const untainted = tryEdits(pod.template, edits, view, [...aside, ...taints])
    const more = untainted ? tolerationRemedies(untainted, untainted.checks) : []
    const [fix] = bestFixes(more, (tolerations) => attempt([...edits, ...tolerations]), 1)
    return fix && { ...fix, isOwn: false }
  }
  const spellings = flatMap(checks, (check) => typos(conflict, check))
  const corrected = bestFixes(spellings, (edits) => attempt(edits) ?? attemptTolerating(edits), 1)
  // A wrong unit is a mistake even if something else then keeps the pod off every node.
  if (corrected.length === 0) {
    const units = spellings.filter(({ isOwn }) => isOwn)
    corrected.push(...bestFixes(units, (edits) => validFix(pod.template, edits, trial), 1))
  }
  const onNodes = flatMap(checks, (check) => [
    ...untaintControlPlane(conflict, check, trial),
    ...(checks.length === 1 && corrected.length === 0 ? labelNode(conflict, check, trial) : []),
  ])
  const others =
    corrected.length > 0 ? checks.map((check) => smaller(conflict, check, trial)) : remedies(conflict, trial)
  return [...corrected, ...bestFixes(others, attempt, 2), ...onNodes]
}

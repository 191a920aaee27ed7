import type { BestCase } from '../../best-case/best-case.js'
import { isEmpty } from '../../cluster/node-set.js'
import { checksExcept, type Conflict } from '../../evaluate/conflicts.js'
import { controlPlaneNodes, mayUseControlPlane } from '../../evaluate/control-plane.js'
import { add, set, type Edit } from '../../kube/edits.js'
import type { Taint, Toleration } from '../../kube/objects.js'
import type { Check } from '../../scheduler/check.js'
import { fieldOf } from '../../workload/field-paths.js'
import type { PodSetTemplate } from '../../workload/workload.js'
import { blockingTaintsOf, type BlockingTaints } from '../blocking-taints.js'
import { nearToleration } from '../near-misses.js'
import type { Remedy } from './choose.js'
import { toNodeFix, type Fix, type Trial } from './trial.js'

const tolerationFor = ({ key, value, effect }: Taint): Toleration =>
  value ? { key, value, effect } : { key, operator: 'Exists', effect }

/** Corrects the toleration that was meant for each taint, or else adds one. */
function tolerate(template: PodSetTemplate, taints: readonly Taint[], corrects: boolean): Edit[] {
  const { spec } = template
  const corrected = new Set<number>()
  return taints.map((taint) => {
    const near = corrects ? nearToleration(spec.tolerations ?? [], taint) : undefined
    if (!near || corrected.has(near.index)) return add(fieldOf(template, 'tolerations'), tolerationFor(taint))
    corrected.add(near.index)
    return set(fieldOf(template, 'tolerations', near.index), tolerationFor(taint))
  })
}

function offered(bestCase: BestCase, blocking: BlockingTaints[]): BlockingTaints[] {
  const { tolerations = [] } = bestCase.pod.template.spec
  const meant = ({ taints }: BlockingTaints): boolean => taints.some((taint) => nearToleration(tolerations, taint))
  // Nobody wants a workload to tolerate the cordon that `whatif` is asked about.
  return blocking
    .filter((each) => !each.controlPlane || mayUseControlPlane(bestCase) || meant(each))
    .filter(({ taints }) => !taints.some(({ key }) => key === 'node.kubernetes.io/unschedulable'))
    .sort((a, b) => Number(meant(b)) - Number(meant(a)))
}

/** For each set of taints in the way, the edits that get past it. `checks` are all but the taint check. */
export const tolerationRemedies = (bestCase: BestCase, checks: readonly Check[]): Remedy[] =>
  offered(bestCase, blockingTaintsOf(bestCase, checks, bestCase.view.cluster.nodes.all))
    .slice(0, 2)
    // The corrected toleration may no longer cover another taint, so adding a new one is the second choice.
    .map(({ taints }) => ({
      alternatives: [true, false].map((corrects) => tolerate(bestCase.pod.template, taints, corrects)),
    }))

/** On a cluster that is only a control plane, its taint is as likely the mistake as the manifest. */
export function untaintControlPlane(conflict: Conflict, check: Check, trial: Trial): Fix[] {
  const { bestCase } = conflict
  if (check.cause.kind !== 'taint' || isEmpty(controlPlaneNodes(bestCase.view.cluster))) return []
  const [first] = blockingTaintsOf(bestCase, checksExcept(conflict, check), conflict.among)
  const [node] =
    first?.controlPlane && mayUseControlPlane(bestCase) ? bestCase.view.cluster.nodes.names(first.nodes, 1) : []
  if (!first || node === undefined) return []
  const edits = tolerate(bestCase.pod.template, first.taints, false)
  return [toNodeFix({ verb: 'taint', node, remove: first.taints }, bestCase.pod, edits, trial)]
}

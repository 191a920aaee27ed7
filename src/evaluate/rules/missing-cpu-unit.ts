// `cpu: 500` beside `memory: 256Mi` is a mistake even where such a machine is sold, so no doubt excuses it.
import { supplyOf } from '../../best-case/providers.js'
import type { Cluster } from '../../cluster/cluster.js'
import { requirementsByKey } from '../../cluster/pool.js'
import { set, type Edit } from '../../kube/edits.js'
import { requirementsOf } from '../../kube/labels.js'
import type { Path, ResourceRequirements } from '../../kube/objects.js'
import { toMilli, toUnits } from '../../kube/quantity.js'
import { ownRequests } from '../../kube/requests.js'
import type { EvaluationContext } from '../../scheduler/view.js'
import { fieldOf } from '../../workload/field-paths.js'
import type { Pod } from '../../workload/pod.js'
import { rolloutState } from '../../workload/rollout.js'
import type { PodSetTemplate, Workload } from '../../workload/workload.js'
import { finding, type Finding } from '../finding.js'
import type { Note } from '../notes.js'
import type { PodSetEvaluation } from '../outcome.js'
import { runningCount } from '../rollout.js'

interface Suspect {
  /** The path of its `resources`, in the pod spec. */
  at: Path
  resources: ResourceRequirements
  cores: number
  memory: number
}

/** A round number of cores, with far too little memory to keep them busy. A default from a LimitRange shows nothing. */
function suspect(resources: ResourceRequirements | undefined, ...at: Path): Suspect[] {
  const cpu = resources?.requests?.cpu ?? resources?.limits?.cpu
  const cores = cpu === undefined ? 0 : Number(toMilli(cpu)) / 1000
  if (!resources || cores < 100 || cores % 50 !== 0) return []
  const memory = toUnits('memory', ownRequests({ resources }).get('memory') ?? 0n)
  return memory > 0 && memory < cores * 32 * 2 ** 20 ? [{ at: [...at, 'resources'], resources, cores, memory }] : []
}

const suspectsIn = ({ spec }: PodSetTemplate): Suspect[] => [
  ...suspect(spec.resources),
  ...(['containers', 'initContainers'] as const).flatMap((list) =>
    (spec[list] ?? []).flatMap(({ resources }, index) => suspect(resources, list, index)),
  ),
]

/** The most cores that a live node has or a pool states. A pool of unknown size states none. */
function mostCores(pod: Pod, cluster: Cluster): number {
  const stated = supplyOf(cluster)
    .pools.map((pool) => pool.allocatable('cpu', requirementsByKey(pool, requirementsOf(pod.nodeSelector))))
    .filter(Number.isFinite)
  return stated.reduce((a, b) => Math.max(a, b), cluster.nodes.free.empty.of('cpu').extremes.most) / 1000
}

/** Whether pods may run with this very request, because something lowers it. An update that keeps it is no worse. */
function runsAlready(
  { pod, outcome }: PodSetEvaluation,
  cores: number,
  context: EvaluationContext,
  stored?: Workload,
): boolean {
  if (runningCount(pod, context) === 0) return false
  if (stored?.templates.flatMap(suspectsIn).some((each) => each.cores === cores)) return true
  if (rolloutState(stored ?? pod.workload) === 'complete') return !stored
  // During a rollout, the running pods may be those of a revision with this request.
  return outcome.basis === 'doubt' && outcome.doubts.some(({ mutator }) => mutator)
}

/** The limit gets the unit too if it is also a large whole number, and is not left below the request. */
function editsFor(template: PodSetTemplate, { at, resources, cores }: Suspect): Edit[] {
  const limit = Number(toMilli(resources.limits?.cpu ?? 0)) / 1000
  return [
    ...(resources.requests?.cpu === undefined ? [] : [set(fieldOf(template, ...at, 'requests', 'cpu'), `${cores}m`)]),
    ...(Number.isInteger(limit) && limit >= cores ? [set(fieldOf(template, ...at, 'limits', 'cpu'), `${limit}m`)] : []),
  ]
}

export function missingCpuUnit(evaluation: PodSetEvaluation, context: EvaluationContext, stored?: Workload): Finding[] {
  const { pod, podSet, outcome } = evaluation
  // A pod that fits a real node has found one of that size, and one that is stuck is denied already.
  const hasNode = outcome.verdict === 'fits' && !context.cluster.isDeclaredOnly
  if (hasNode || outcome.verdict === 'stuck' || podSet.wanted === 0) return []
  const suspects = suspectsIn(pod.template)
  if (suspects.length === 0 || context.cluster.incompleteKinds.has('Node')) return []
  const most = mostCores(pod, context.cluster)
  const mistakes = suspects.filter(({ cores }) => cores > most).slice(0, 5)
  if (mistakes.every(({ cores }) => runsAlready(evaluation, cores, context, stored))) return []
  const edits = mistakes.flatMap((each) => editsFor(pod.template, each))
  const notes = mistakes.map(({ cores, memory }): Note => ({ type: 'cores', cores, memory }))
  const paths = edits.map(({ path }) => path)
  return [finding('missing-cpu-unit', paths, notes, { type: 'edits', template: pod.template, edits, isOwn: true })]
}

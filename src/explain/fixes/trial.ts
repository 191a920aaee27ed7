// A fix is tried on a copy of the manifest, and promises only what the evaluation of that copy gives.
import { bestCaseOf, type BestCase } from '../../best-case/best-case.js'
import { isEmpty, type NodeSet } from '../../cluster/node-set.js'
import type { Code } from '../../config/codes.js'
import { evaluateCreate, type Evaluation } from '../../evaluate/evaluation.js'
import { sampleNames, sampleOf, type Sample } from '../../evaluate/notes.js'
import type { Verdict } from '../../evaluate/outcome.js'
import { evaluateUpdate } from '../../evaluate/update.js'
import { applyEdits, set, type Edit } from '../../kube/edits.js'
import { HOSTNAME, label } from '../../kube/labels.js'
import type { Path, Taint } from '../../kube/objects.js'
import { valueAt } from '../../kube/schema-errors.js'
import type { Cause, Check } from '../../scheduler/check.js'
import { feasibleNodes } from '../../scheduler/placement.js'
import { podSetOf, replicasOf, type PodSet } from '../../scheduler/pod-set.js'
import { currentView, type EvaluationContext } from '../../scheduler/view.js'
import { fieldOf } from '../../workload/field-paths.js'
import { schemaErrors } from '../../workload/kinds.js'
import { podOf, type Pod } from '../../workload/pod.js'
import { ruleErrors } from '../../workload/validation.js'
import { editedWorkload, type PodSetTemplate } from '../../workload/workload.js'

export type NodeFix =
  | { verb: 'label'; node: string; key: string; value: string; overwrite: boolean }
  | { verb: 'taint'; node: string; remove: readonly Taint[] }

/** What becomes of the workload with a fix, and with no other change. */
export interface Effect {
  verdict: Verdict
  /** If it does not fit, the finding that it then gets. */
  code?: Code
  /** If it fits, the nodes that its first pod can take now. Otherwise those that it could take in the best case. */
  nodes: Sample
  pools: string[]
  /** How many pods have no node in the best case, apart from the causes of other findings. */
  unschedulable: number
  /** It is a DaemonSet that then targets none of the cluster's nodes. */
  targetsNoNode?: boolean
  /** The pods on the nodes were not read, so it may have to wait for room. */
  isRoomUnknown?: boolean
}

/** A change to the manifest or to one node. */
export interface Fix {
  edits: Edit[]
  nodeChange?: NodeFix
  specPath: Path
  effect: Effect
  /** The edits follow from the manifest alone, so anyone who sent it may read them. */
  isOwn?: boolean
}

/** The evaluation that the fixes are for. */
export type Trial = Pick<Evaluation, 'context' | 'stored'>

/** Identifies the same constraint in a pod and in an edited copy of it. */
function idOf(cause: Cause): string {
  if (cause.kind === 'label')
    return `label ${cause.at[0] ?? ''} ${cause.requirement.key} ${cause.requirement.operator} ${String(cause.requirement.values)}`
  if (cause.kind === 'resource') return `resource ${cause.name}`
  if (cause.kind === 'port') return `port ${cause.port.port}`
  return `${cause.kind} ${'at' in cause ? cause.at.join() : 'use' in cause ? cause.use.name : ''}`
}

/** A workload that makes no pod now is tried with one. */
export function somePodsOf(pod: Pod, context: EvaluationContext): PodSet {
  const podSet = podSetOf(pod, context)
  return podSet.wanted > 0 ? podSet : replicasOf(pod, context, 1)
}

/** The best case of the edited pod set, without the checks in `aside`, which belong to other findings. */
export function tryEdits(
  { workload, name }: PodSetTemplate,
  edits: readonly Edit[],
  context: EvaluationContext,
  aside: readonly Check[] = [],
): BestCase | undefined {
  context.budget()
  // A field that an operator derives from another value cannot be edited as a list.
  if (edits.some(({ op, path }) => op === 'add' && !Array.isArray(valueAt(workload.object, path) ?? [])))
    return undefined
  const template = editedWorkload(workload, edits).templates.find((each) => each.name === name)
  const pod = template && podOf(template, context.cluster)
  if (!pod || pod.refusal) return undefined
  const ids = aside.map(({ cause }) => idOf(cause))
  const skips = ids.length > 0 ? ({ cause }: Check) => ids.includes(idOf(cause)) : undefined
  return bestCaseOf(somePodsOf(pod, context), context, { skips })
}

function effectOf({ pod, nodes, fits, unschedulable }: BestCase, { context, stored }: Trial): Effect {
  const { summary, findings, podSets } = stored
    ? evaluateUpdate(stored, pod.workload, context)
    : evaluateCreate(pod.workload, context)
  const pools = [...new Set(fits.map(({ pool }) => pool.title))]
  const effect = (verdict: Verdict, among: NodeSet): Effect => ({
    verdict,
    code: verdict === 'fits' ? undefined : findings[0]?.code,
    nodes: sampleOf(context.cluster.nodes, among),
    pools: verdict === 'fits' && !isEmpty(among) ? [] : pools,
    unschedulable,
    isRoomUnknown: context.cluster.incompleteKinds.has('Pod'),
  })
  if (summary.verdict !== 'fits') return effect(summary.verdict, nodes)
  const own = podSets.find((each) => each.pod.template === pod.template)?.podSet
  const isIdle = !own?.wanted
  const now = feasibleNodes(isIdle ? somePodsOf(pod, context) : own, currentView(pod, context))
  // A workload with no pods always `fits`, which says nothing about its template.
  if (!isIdle || !isEmpty(now)) return effect('fits', now)
  const verdict = isEmpty(nodes) && pools.length === 0 ? 'stuck' : 'waits'
  return { ...effect(verdict, nodes), code: undefined, targetsNoNode: pod.workload.definition.onePodPerNode }
}

/** `tried` is what `tryEdits` gave for these edits. */
export const toFix = (edits: Edit[], tried: BestCase, trial: Trial): Fix => ({
  edits,
  specPath: tried.pod.template.specPath,
  effect: effectOf(tried, trial),
})

/** The edits as a fix, if every pod then has a node in the best case. */
export function completeFix(template: PodSetTemplate, edits: Edit[], trial: Trial): Fix | undefined {
  const tried = tryEdits(template, edits, trial.context)
  return tried?.unschedulable === 0 ? toFix(edits, tried, trial) : undefined
}

/** For edits that mend a mistake whatever else is wrong, but that could make the manifest invalid. */
export function validFix(template: PodSetTemplate, edits: Edit[], trial: Trial): Fix | undefined {
  const { definition, object } = template.workload
  if (edits.length === 0) return undefined
  if (definition.schema && schemaErrors(definition.schema, applyEdits(object, edits)).length > 0) return undefined
  if (ruleErrors(editedWorkload(template.workload, edits), trial.context.cluster.features).length > 0) return undefined
  const tried = tryEdits(template, edits, trial.context)
  return tried && toFix(edits, tried, trial)
}

/** A change to a node has the effect of the edits that send the pod to that node. Without such edits it is not known. */
export function toNodeFix(nodeChange: NodeFix, pod: Pod, edits: Edit[] | undefined, trial: Trial): Fix {
  const { template, spread } = pod
  const { nodes } = trial.context.cluster
  const hostname = label(nodes.get(nodeChange.node)?.labels, HOSTNAME)
  // A selector for one node would also hide the other nodes from a spread constraint.
  const pinned = edits &&
    hostname !== undefined &&
    spread.length === 0 && [...edits, set(fieldOf(template, 'nodeSelector', HOSTNAME), hostname)]
  const tried = pinned ? tryEdits(template, pinned, trial.context) : undefined
  const effect: Effect = tried
    ? { ...effectOf(tried, trial), pools: [] }
    : { verdict: 'unknown', nodes: sampleNames([]), pools: [], unschedulable: 0 }
  return { edits: [], nodeChange, specPath: template.specPath, effect }
}

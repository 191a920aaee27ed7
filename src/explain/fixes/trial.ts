// A fix is tried on a copy of the manifest, and promises only what the evaluation of that copy gives.
import { bestCaseOf, type BestCase } from '../../best-case/best-case.js'
import type { Cluster } from '../../cluster/cluster.js'
import { isEmpty, noNodes, type NodeSet } from '../../cluster/node-set.js'
import type { Code } from '../../config/codes.js'
import { evaluateCreate, type Evaluation } from '../../evaluate/evaluation.js'
import { sampleNames, sampleOf, type Sample } from '../../evaluate/notes.js'
import type { PodSetEvaluation, Verdict } from '../../evaluate/outcome.js'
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

function editedTemplate(
  { workload, name }: PodSetTemplate,
  edits: readonly Edit[],
  { budget }: EvaluationContext,
): PodSetTemplate | undefined {
  budget()
  // A field that an operator derives from another value cannot be edited as a list.
  if (edits.some(({ op, path }) => op === 'add' && !Array.isArray(valueAt(workload.object, path) ?? [])))
    return undefined
  return editedWorkload(workload, edits).templates.find((each) => each.name === name)
}

/** `aside` holds the checks that belong to other findings. */
function bestCaseWithout(aside: readonly Check[], pod: Pod, context: EvaluationContext): BestCase {
  const ids = aside.map(({ cause }) => idOf(cause))
  const skips = ids.length > 0 ? ({ cause }: Check) => ids.includes(idOf(cause)) : undefined
  return bestCaseOf(somePodsOf(pod, context), context, { skips })
}

/** The best case of the edited pod set, without the checks in `aside`. */
export function tryEdits(
  template: PodSetTemplate,
  edits: readonly Edit[],
  context: EvaluationContext,
  aside: readonly Check[] = [],
): BestCase | undefined {
  const edited = editedTemplate(template, edits, context)
  const pod = edited && podOf(edited, context.cluster)
  return pod && !pod.refusal ? bestCaseWithout(aside, pod, context) : undefined
}

/** For edits with which no live node takes the pods now. */
function effectInBestCase(
  { pod, nodes, fits, unschedulable }: BestCase,
  { summary, findings, context }: Evaluation,
): Effect {
  const pools = [...new Set(fits.map(({ pool }) => pool.title))]
  const effect = { verdict: summary.verdict, nodes: sampleOf(context.cluster.nodes, nodes), pools, unschedulable }
  if (summary.verdict !== 'fits') return { ...effect, code: findings[0]?.code }
  if (summary.replicas?.wanted) return { ...effect, nodes: sampleNames([]) }
  // A workload with no pods always `fits`, which says nothing about its template.
  const verdict = isEmpty(nodes) && pools.length === 0 ? 'stuck' : 'waits'
  return { ...effect, verdict, targetsNoNode: pod.workload.definition.onePodPerNode }
}

export interface FixOptions {
  /** The checks that belong to other findings. */
  aside?: readonly Check[]
  /** Whether edits with which the workload does not fit now are still worth offering. */
  isEnough?: (bestCase: BestCase) => boolean
}

/** A denial is confirmed on an overlay whose pods count as stale only because they were not read again. So its base decides. */
function knowsRoom(cluster: Cluster): boolean {
  const why = (cluster.base ?? cluster).incompleteKinds.get('Pod')
  return !cluster.lacksPods && why !== 'forbidden' && why !== 'stale'
}

const firstPodNodes = ({ pod, podSet, now }: PodSetEvaluation, context: EvaluationContext): NodeSet =>
  now.feasible?.() ?? feasibleNodes(podSet.wanted > 0 ? podSet : somePodsOf(pod, context), currentView(pod, context))

/** `edited` is the pod set with the edits made. */
function fixOf(edited: PodSetTemplate, edits: Edit[], trial: Trial, options: FixOptions): Fix | undefined {
  const { context, stored } = trial
  const { aside = [], isEnough } = options
  const { workload, specPath } = edited
  const evaluation = stored ? evaluateUpdate(stored, workload, context) : evaluateCreate(workload, context)
  const own = evaluation.podSets.find(({ pod }) => pod.template.name === edited.name)
  if (!own || own.pod.refusal) return undefined
  const { pod, outcome } = own
  const now = evaluation.summary.verdict === 'fits' ? firstPodNodes(own, context) : noNodes
  if (!isEmpty(now)) {
    const { cluster } = context
    const nodes = sampleOf(cluster.nodes, now)
    const isRoomUnknown = !knowsRoom(cluster)
    return { edits, specPath, effect: { verdict: 'fits', nodes, pools: [], unschedulable: 0, isRoomUnknown } }
  }
  const isKnown = aside.length === 0 && (outcome.basis === 'possible' || outcome.basis === 'impossible')
  const bestCase = isKnown ? outcome.bestCase : bestCaseWithout(aside, pod, context)
  return isEnough?.(bestCase) === false
    ? undefined
    : { edits, specPath, effect: effectInBestCase(bestCase, evaluation) }
}

export function tryFix(
  template: PodSetTemplate,
  edits: Edit[],
  trial: Trial,
  options: FixOptions = {},
): Fix | undefined {
  const edited = editedTemplate(template, edits, trial.context)
  return edited && fixOf(edited, edits, trial, options)
}

/** The edits as a fix, if every pod then has a node in the best case. */
export const completeFix = (template: PodSetTemplate, edits: Edit[], trial: Trial): Fix | undefined =>
  tryFix(template, edits, trial, { isEnough: ({ unschedulable }) => unschedulable === 0 })

/** For edits that mend a mistake whatever else is wrong, but that could make the manifest invalid. */
export function validFix(template: PodSetTemplate, edits: Edit[], trial: Trial): Fix | undefined {
  const { definition, object } = template.workload
  if (edits.length === 0) return undefined
  if (definition.schema && schemaErrors(definition.schema, applyEdits(object, edits)).length > 0) return undefined
  // Only an object of the right shape is safe to read as a workload.
  const edited = editedTemplate(template, edits, trial.context)
  const isValid = edited && ruleErrors(edited.workload, trial.context.cluster.features).length === 0
  return isValid ? fixOf(edited, edits, trial, {}) : undefined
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
  const tried = pinned ? tryFix(template, pinned, trial) : undefined
  const effect: Effect = tried
    ? { ...tried.effect, pools: [] }
    : { verdict: 'unknown', nodes: sampleNames([]), pools: [], unschedulable: 0 }
  return { edits: [], nodeChange, specPath: template.specPath, effect }
}

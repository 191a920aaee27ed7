// A workload's Pending pods, as they are. Admission may have changed them, or they may be from an earlier template.
import { classNameOf } from '../../cluster/storage.js'
import type { PodObject } from '../../kube/objects.js'
import type { EvaluationContext } from '../../scheduler/view.js'
import type { StoredPod, StoredWorkload } from '../../workload/inventory.js'
import { revisionOf } from '../../workload/rollout.js'
import { toWorkload } from '../../workload/workload.js'
import { worstOf, type Evaluation, type Summary } from '../evaluation.js'
import { evaluateExistingPod } from '../existing-pod.js'
import { finding } from '../finding.js'
import { sampleNames, type Note } from '../notes.js'
import { conditionOf } from './controllers.js'

/** Each evaluation costs as much as that of a workload, and a workload may have thousands of Pending pods. */
const mostPods = 8

type Pending = StoredPod & { object: PodObject }

/** Pods of one revision mostly wait for the same reason, so one of each revision comes first. */
function samplesOf(pending: readonly Pending[]): Pending[] {
  const byRevision = new Map(pending.toReversed().map((pod) => [revisionOf(pod), pod]))
  return [...new Set([...byRevision.values(), ...pending])].slice(0, mostPods)
}

/** While the scheduler waits for a volume to be made, it writes nothing in the pod's status. */
function unboundClaimNote({ podSets }: Evaluation, { cluster }: EvaluationContext): Note | undefined {
  for (const { name, claim } of podSets[0]?.pod.claims ?? []) {
    const className = claim && !claim.spec?.volumeName ? classNameOf(claim, cluster) : ''
    if (className !== '') return { type: 'unbound-claim', claim: name, className }
  }
  return undefined
}

function evaluateSample({ object }: Pending, context: EvaluationContext): Evaluation {
  // The scheduler has made room for a nominated pod, which would count against the pod itself.
  const evaluation = object.status?.nominatedNodeName ? undefined : evaluateExistingPod(object, context)
  if (evaluation && evaluation.summary.verdict !== 'fits') return evaluation
  const { status, message, reason } = conditionOf(object, 'PodScheduled') ?? {}
  const said = status === 'False' ? (message ?? reason) : undefined
  const onClaim = evaluation && said === undefined ? unboundClaimNote(evaluation, context) : undefined
  const note: Note = onClaim ?? { type: 'scheduler-says', message: said }
  const summary: Summary = { workload: toWorkload('Pod', object, true), verdict: 'waits', doubts: [] }
  return { summary, findings: [finding('pod-pending', [], [note])], podSets: [], context }
}

/** The evaluation of the Pending pod that is worst off, with a note that names the pods. */
export function worstPendingPod(
  { workload, pods }: StoredWorkload,
  context: EvaluationContext,
): Evaluation | undefined {
  const pending = pods.filter((pod): pod is Pending => pod.object !== undefined)
  const all = samplesOf(pending).map((pod) => evaluateSample(pod, context))
  const verdict = worstOf(new Set(all.map(({ summary }) => summary.verdict)))
  const worst = all.find(({ summary }) => summary.verdict === verdict)
  if (!worst) return undefined
  const names = [...new Set([worst.summary.workload.name, ...pending.map(({ name }) => name)])]
  const isPod = workload.definition.isPod === true
  const note: Note = { type: 'pending-pods', pods: sampleNames(names), mayDiffer: verdict === 'stuck' }
  const findings = worst.findings.map((each) =>
    isPod ? each : { ...each, isAboutPod: true, notes: [note, ...each.notes] },
  )
  return { ...worst, findings }
}

// A pod that exists and has no node. Admission has finished with it, so no mutator is in doubt.
import { applyEdits, set } from '../kube/edits.js'
import { controllerOf } from '../kube/objects.js'
import { ownerKey } from '../kube/owners.js'
import type { EvaluationContext } from '../scheduler/view.js'
import type { StoredPod } from '../workload/inventory.js'
import { rolloutState } from '../workload/rollout.js'
import { toWorkload, type Workload } from '../workload/workload.js'
import { evaluatePodSets, evaluationOf, type Evaluation } from './evaluation.js'
import { evaluateExistingPod } from './existing-pod.js'
import { evaluateRollout, runningCount } from './rollout.js'

/** The owner that says how many pods like this one there are to be. A Job's pods can take turns. */
function replicatorOf(pod: Workload, [controller, next]: readonly Workload[]): Workload | undefined {
  if (!controller || controller.name !== controllerOf(pod.object)?.name) return undefined
  const { definition, templates } = controller
  if (definition.runsToCompletion || definition.isPod || templates.length !== 1) return undefined
  return controller.kind === 'ReplicaSet' && next?.kind === 'Deployment' && !next.idle ? next : controller
}

/** The owner with the real pod in place of its template. */
function withRealPod({ kind, name, object, definition, templates }: Workload, pod: Workload): Workload {
  const own = pod.templates[0]?.spec
  // A DaemonSet's controller has replaced the node affinity with one that names the pod's node.
  const spec = definition.onePodPerNode
    ? { ...own, affinity: { ...own?.affinity, nodeAffinity: templates[0]?.spec.affinity?.nodeAffinity } }
    : own
  const template = { metadata: { labels: pod.object.metadata?.labels }, spec }
  const edited = applyEdits(object, [
    set(templates[0]?.templatePath ?? [], template),
    // With `isPod`, nothing can mutate the template, and the running replicas are those of the object's controller.
    set(['metadata', 'ownerReferences'], [{ kind, name, controller: true }]),
  ])
  return toWorkload(kind, edited, true, { ...definition, isPod: true })
}

function isRollingOut(owner: Workload, pod: Workload, { cluster }: EvaluationContext): boolean {
  const running = [...cluster.pods.byOwner.get(ownerKey(owner.kind, owner.namespace, owner.name))]
  const pods = [{ labels: pod.object.metadata?.labels }, ...running.map(({ labels }) => ({ labels, node: '' }))]
  return rolloutState(owner, pods as StoredPod[]) === 'under-way'
}

/**
 * `owners` starts with the pod's controller. A pod that could run alone may be one replica too many, or may have no room
 * beside the pods that it is to replace. Then the evaluation is that of the owner.
 */
export function evaluatePending(pod: Workload, owners: readonly Workload[], context: EvaluationContext): Evaluation {
  const alone = evaluateExistingPod(pod.object, context)
  const owner = replicatorOf(pod, owners)
  const template = owner?.templates[0]
  // An operator that builds its pods from several fields has no template to replace.
  if (!owner || !template || template.templatePath.length === 0) return alone
  // A DaemonSet's pods do not compete. But the fix for a stuck one is in the DaemonSet's choice of nodes.
  const { verdict } = alone.summary
  if (owner.definition.onePodPerNode ? verdict !== 'stuck' : verdict === 'stuck' || verdict === 'fits') return alone
  const workload = withRealPod(owner, pod)
  const podSets = evaluatePodSets(workload, context).map((each) =>
    each.outcome.verdict === 'fits' && isRollingOut(owner, pod, context) ? evaluateRollout(each, context) : each,
  )
  const together = evaluationOf(workload, podSets, context)
  return together.summary.verdict === 'stuck' ? together : alone
}

/** Whether some of a stuck owner's Pending pods may still get a node. Nothing tells which of them will. */
export const somePodsMayRun = ({ podSets, context }: Evaluation): boolean =>
  podSets.some(
    ({ pod, podSet, outcome }) =>
      outcome.basis === 'impossible' &&
      !podSet.pod.targets &&
      runningCount(pod, context) < podSet.wanted - outcome.bestCase.unschedulable,
  )

// The scheduler reads neither a pod's images nor its `os.name`. So it can pick a node on which the pod cannot start.
import { bestCaseOf } from '../../best-case/best-case.js'
import { namespaceSelector } from '../../best-case/doubts/admission-plugins.js'
import { maySelectNodesBy } from '../../best-case/doubts/mutators/node-selection.js'
import { and, intersects, without, type NodeSet } from '../../cluster/node-set.js'
import { set } from '../../kube/edits.js'
import type { NodeSelectorTerm } from '../../kube/objects.js'
import { valueAt } from '../../kube/schema-errors.js'
import { narrowAll } from '../../scheduler/check.js'
import { firstPodChecks } from '../../scheduler/placement.js'
import type { PodSet } from '../../scheduler/pod-set.js'
import { currentView, type EvaluationContext } from '../../scheduler/view.js'
import { fieldOf } from '../../workload/field-paths.js'
import { isCreated, type Pod } from '../../workload/pod.js'
import { finding, type Rule } from '../finding.js'
import { sampleOf, type Note } from '../notes.js'

const OS = 'kubernetes.io/os'
const systems = ['linux', 'windows']

/** An affinity that names the label in every term shows that the author has chosen the systems, even if it allows both. */
function choosesSystems({ nodeAffinity = [] }: Pod): boolean {
  const namesLabel = ({ matchExpressions = [] }: NodeSelectorTerm): boolean =>
    matchExpressions.some(({ key }) => key === OS || key === `beta.${OS}`)
  return nodeAffinity.length > 0 && nodeAffinity.every(namesLabel)
}

/** The nodes that take the pod now, or would if other pods left room. */
function nodesFor(podSet: PodSet, context: EvaluationContext): NodeSet {
  const { cluster } = context
  const nodeSelector = { ...namespaceSelector(cluster, podSet.pod.namespace), ...podSet.pod.nodeSelector }
  const narrowed = { ...podSet, pod: { ...podSet.pod, nodeSelector } }
  const checks = firstPodChecks(narrowed, currentView(narrowed.pod, context))
  return narrowAll(
    checks.filter(({ cause }) => cause.kind !== 'resource'),
    without(bestCaseOf(narrowed, context).nodes, cluster.nodes.leaving),
  )
}

/** This only picks the fix to offer. */
function likelySystem({ template: { spec } }: Pod): string {
  const signs = [
    ...(spec.containers ?? []).map((container) => valueAt(container, ['image'])),
    ...(spec.tolerations ?? []).flatMap(({ key, value }) => [key, value]),
  ]
  const isWindows =
    valueAt(spec, ['securityContext', 'windowsOptions']) !== undefined ||
    signs.some((text) => typeof text === 'string' && /windows|nanoserver|servercore|ltsc20/i.test(text))
  return isWindows ? 'windows' : 'linux'
}

export const operatingSystem: Rule = ({ pod, podSet, outcome }, context) => {
  const { nodes } = context.cluster
  const { template } = pod
  const stated = systems.find((each) => each === template.spec.os?.name)
  const isRisk = (present: readonly string[]): boolean =>
    stated ? present.some((each) => each !== stated) : present.length > 1
  if (!isRisk(systems.filter((each) => nodes.values(OS).has(each)))) return []
  const isJudged = outcome.verdict === 'fits' || outcome.verdict === 'waits'
  if (!isJudged || podSet.wanted === 0 || !isCreated(pod) || (!stated && choosesSystems(pod))) return []
  const possible = nodesFor(podSet, context)
  const reached = systems.filter((each) => intersects(possible, nodes.withValues(OS, [each])))
  if (!isRisk(reached) || maySelectNodesBy(OS, pod, context)) return []
  const note: Note = {
    type: 'systems',
    stated,
    systems: reached
      .filter((name) => name !== stated)
      .map((name) => ({ name, nodes: sampleOf(nodes, and(possible, nodes.withValues(OS, [name]))) })),
  }
  const edits = [set(fieldOf(template, 'nodeSelector', OS), stated ?? likelySystem(pod))]
  const path = stated ? fieldOf(template, 'os', 'name') : fieldOf(template, 'nodeSelector')
  return [finding('wrong-operating-system', [path], [note], { type: 'edits', template, edits })]
}

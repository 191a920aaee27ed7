// The scheduler reads neither a pod's images nor its `os.name`. So it can pick a node on which the pod cannot start.
import { bestCaseOf } from '../../best-case/best-case.js'
import { namespaceSelector } from '../../best-case/doubts/admission-plugins.js'
import { maySelectNodesBy } from '../../best-case/doubts/mutators/node-selection.js'
import { and, without } from '../../cluster/node-set.js'
import { possibleValues } from '../../cluster/pool.js'
import { set } from '../../kube/edits.js'
import type { NodeSelectorTerm } from '../../kube/objects.js'
import { valueAt } from '../../kube/schema-errors.js'
import { narrowAll } from '../../scheduler/check.js'
import { firstPodChecks } from '../../scheduler/placement.js'
import type { PodSet } from '../../scheduler/pod-set.js'
import type { PoolFit } from '../../scheduler/pools.js'
import { currentView, type EvaluationContext } from '../../scheduler/view.js'
import { fieldOf } from '../../workload/field-paths.js'
import { isCreated, type Pod } from '../../workload/pod.js'
import { finding, type Rule } from '../finding.js'
import { sampleOf, type Note, type Sample } from '../notes.js'

/** Where a pod can get a node of one operating system. */
export interface SystemPlaces {
  name: string
  nodes: Sample
  pool: string | undefined
}

const OS = 'kubernetes.io/os'
const systems = ['linux', 'windows']

/** An affinity that names the label in every term shows that the author has chosen the systems, even if it allows both. */
function choosesSystems({ nodeAffinity = [] }: Pod): boolean {
  const namesLabel = ({ matchExpressions = [] }: NodeSelectorTerm): boolean =>
    matchExpressions.some(({ key }) => key === OS || key === `beta.${OS}`)
  return nodeAffinity.length > 0 && nodeAffinity.every(namesLabel)
}

/** A pool that leaves the system open is taken to make Linux nodes. That guess is too weak to contradict `os.name`. */
function isOfSystem({ asked }: PoolFit, name: string, pod: Pod): boolean {
  const values = possibleValues(asked(OS))
  if (values !== 'any' && values.length === 1) return values[0] === name
  return name === 'linux' && pod.template.spec.os?.name === undefined
}

/** By system, the nodes that take the pod now or would if other pods left room, and the pools that would make one. */
function placesFor(podSet: PodSet, context: EvaluationContext, usesPools: boolean): SystemPlaces[] {
  const { cluster } = context
  const { nodes } = cluster
  const nodeSelector = { ...namespaceSelector(cluster, podSet.pod.namespace), ...podSet.pod.nodeSelector }
  const narrowed = { ...podSet, pod: { ...podSet.pod, nodeSelector } }
  const bestCase = bestCaseOf(narrowed, context)
  const possible = narrowAll(
    firstPodChecks(narrowed, currentView(narrowed.pod, context)).filter(({ cause }) => cause.kind !== 'resource'),
    without(bestCase.nodes, nodes.leaving),
  )
  // A partner's or a volume's place may rule out the nodes of a pool, and the best case does not show that.
  const fits = usesPools && narrowed.pod.affinity.length + narrowed.pod.claims.length === 0 ? bestCase.fits : []
  return systems.flatMap((name) => {
    const live = sampleOf(nodes, and(possible, nodes.withValues(OS, [name])))
    const pool = fits.find((fit) => isOfSystem(fit, name, podSet.pod))?.pool.title
    return live.count > 0 || pool !== undefined ? { name, nodes: live, pool } : []
  })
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
  const { nodes, isDeclaredOnly } = context.cluster
  const { template } = pod
  const stated = systems.find((each) => each === template.spec.os?.name)
  const isRisk = (present: readonly string[]): boolean =>
    stated ? present.some((each) => each !== stated) : present.length > 1
  // No pool makes a node for a pod that has room on a live one.
  const usesPools = isDeclaredOnly || (outcome.basis === 'possible' && outcome.bestCase.fits.length > 0)
  if (!usesPools && !isRisk(systems.filter((each) => nodes.values(OS).has(each)))) return []
  const isJudged = outcome.verdict === 'fits' || outcome.verdict === 'waits'
  if (!isJudged || podSet.wanted === 0 || !isCreated(pod) || (!stated && choosesSystems(pod))) return []
  const places = placesFor(podSet, context, usesPools)
  if (!isRisk(places.map(({ name }) => name)) || maySelectNodesBy(OS, pod, context)) return []
  const note: Note = { type: 'systems', stated, systems: places.filter(({ name }) => name !== stated) }
  const edits = [set(fieldOf(template, 'nodeSelector', OS), stated ?? likelySystem(pod))]
  const path = stated ? fieldOf(template, 'os', 'name') : fieldOf(template, 'nodeSelector')
  return [finding('wrong-operating-system', [path], [note], { type: 'edits', template, edits, isOwn: true })]
}

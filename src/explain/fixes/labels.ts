import { nodeNames } from '../../cluster/names.js'
import { isEmpty, without } from '../../cluster/node-set.js'
import { isFromRuntimeClass } from '../../evaluate/causes.js'
import { checksExcept, nodesExcept, type Conflict } from '../../evaluate/conflicts.js'
import { controlPlaneNodes } from '../../evaluate/control-plane.js'
import { add, prune, remove, set, type Edit } from '../../kube/edits.js'
import { flatMap } from '../../kube/flat-map.js'
import { accepts, equals, exists } from '../../kube/labels.js'
import type { Path, Requirement } from '../../kube/objects.js'
import { valueAt } from '../../kube/schema-errors.js'
import { narrowAll, type Check } from '../../scheduler/check.js'
import { checksFor } from '../../scheduler/filters.js'
import { currentView } from '../../scheduler/view.js'
import { fieldOf } from '../../workload/field-paths.js'
import type { Pod } from '../../workload/pod.js'
import type { PodSetTemplate } from '../../workload/workload.js'
import { meantRequirement, requirementsIn } from '../near-misses.js'
import { toNodeFix, type Fix, type NodeFix, type Trial } from './trial.js'

function rewrite(template: PodSetTemplate, at: Path, from: Requirement, to: Requirement): Edit[] {
  if (at[0] === 'nodeSelector') {
    const entry = set(fieldOf(template, 'nodeSelector', to.key), to.values?.[0])
    return from.key === to.key ? [entry] : [entry, remove(fieldOf(template, ...at))]
  }
  const changed = (['key', 'values'] as const).filter((field) => String(from[field] ?? '') !== String(to[field] ?? ''))
  return changed.map((field) => set(fieldOf(template, ...at, field), to[field]))
}

/** Corrects a key, value or node name that is close to one that exists. */
export function respellings({ bestCase: { pod, view, pools } }: Conflict, { cause }: Check): Edit[][] {
  const { template } = pod
  const { cluster } = view
  if (isFromRuntimeClass(pod, cause)) return []
  if (cause.kind === 'topologyKey') {
    const meant = meantRequirement(exists(cause.key), view, pools)
    return meant ? [[set(fieldOf(template, ...cause.at), meant.key)]] : []
  }
  const inField = cause.kind === 'label' && cause.field ? cause.requirement.values?.[0] : undefined
  const typed = cause.kind === 'nodeName' ? cause.name : inField
  if (typed !== undefined) {
    const name = cluster.nodes.get(typed) ? undefined : nodeNames(cluster).nearMiss(typed)
    return name === undefined
      ? []
      : [[set(fieldOf(template, ...(cause.kind === 'label' ? [...cause.at, 'values', 0] : ['nodeName'])), name)]]
  }
  return flatMap(requirementsIn(cause).slice(0, 8), ({ requirement, at }) => {
    const meant = meantRequirement(requirement, view, pools)
    return meant ? [rewrite(template, at, requirement, meant)] : []
  })
}

/** The value that most of the otherwise suitable nodes have. */
export function otherValue(conflict: Conflict, check: Check): Edit[][] {
  const { pod, view } = conflict.bestCase
  const { cause } = check
  if (cause.kind !== 'label' || cause.field || cause.requirement.operator !== 'In' || isFromRuntimeClass(pod, cause))
    return []
  const { key } = cause.requirement
  const suitable = nodesExcept(conflict, check)
  let best = ''
  let most = 0
  for (const [value, members] of view.cluster.nodes.values(key)) {
    const count = members.countIn(suitable)
    if (count > most) {
      best = value
      most = count
    }
  }
  return most > 0 ? [rewrite(pod.template, cause.at, cause.requirement, equals(key, best))] : []
}

/** Removes the constraint, or makes it a preference. */
export function relaxation(pod: Pod, { cause }: Check): Edit[][] {
  const { object } = pod.workload
  const { template } = pod
  const drop = (at: Path): Edit => prune(object, fieldOf(template, ...at), template.specPath.length)
  const anyway = (index: unknown): Edit[] => {
    const at = fieldOf(template, 'topologySpreadConstraints', Number(index))
    const bounded = pod.template.spec.topologySpreadConstraints?.[Number(index)]?.minDomains !== undefined
    return [set([...at, 'whenUnsatisfiable'], 'ScheduleAnyway'), ...(bounded ? [remove([...at, 'minDomains'])] : [])]
  }
  switch (cause.kind) {
    case 'label':
    case 'terms':
      return isFromRuntimeClass(pod, cause) ? [] : [[drop(cause.at)]]
    case 'antiAffinity': {
      const required = fieldOf(template, ...cause.at)
      const side = fieldOf(template, ...cause.at.slice(0, 2))
      // CloudNativePG makes the term from `podAntiAffinityType: required`.
      if (valueAt(object, required) === 'required') return [[set(required, 'preferred')]]
      const preferred = { weight: 100, podAffinityTerm: valueAt(object, required) }
      return [
        [
          prune(object, required, side.length),
          add([...side, 'preferredDuringSchedulingIgnoredDuringExecution'], preferred),
        ],
      ]
    }
    case 'nodeName':
      return [[drop(['nodeName'])]]
    case 'spread':
      return [anyway(cause.spread.index)]
    case 'topologyKey':
      return [cause.at[0] === 'affinity' ? [drop(cause.at.slice(0, -1))] : anyway(cause.at[1])]
    default:
      return []
  }
}

/** Gives the label to a node that passes every other check. */
export function labelNode(conflict: Conflict, check: Check, trial: Trial): Fix[] {
  const { cause } = check
  const { pod } = conflict.bestCase
  const { cluster } = trial.context
  if (cause.kind !== 'label' || cause.field || cause.requirement.operator !== 'In') return []
  const { key, values: [value = ''] = [] } = cause.requirement
  const others = flatMap(checksExcept(conflict, check), ({ terms = [] }) =>
    flatMap(terms, ({ matchExpressions = [] }) => matchExpressions),
  )
  // Labels under these domains describe the machine, and the kubelet or a provider sets them.
  const isFact =
    /(^|\.)(kubernetes\.io|k8s\.io|k8s\.aws|karpenter\.sh|amazonaws\.com|google\.com|azure\.com)\//.test(key) &&
    !key.startsWith('node-role.')
  if (isFact || others.some((each) => each.key === key && !accepts(each, value))) return []
  const suitable = nodesExcept(conflict, check)
  const workers = without(suitable, controlPlaneNodes(cluster))
  const unlabelled = without(isEmpty(workers) ? suitable : workers, cluster.nodes.holders(key))
  const candidates = isEmpty(unlabelled) ? workers : unlabelled
  const now = checksFor(pod, currentView(pod, trial.context))(pod.claims).filter((each) => each.cause.kind !== 'label')
  const free = narrowAll(now, candidates)
  const [node] = cluster.nodes.names(isEmpty(free) ? candidates : free, 1)
  if (node === undefined) return []
  const change: NodeFix = { verb: 'label', node, key, value, overwrite: isEmpty(unlabelled) }
  // The new label may also be a topology key, which no edit of the manifest stands for.
  const isTopology = [...pod.affinity, ...pod.antiAffinity].some(({ topologyKey }) => topologyKey === key)
  return [toNodeFix(change, pod, isTopology ? undefined : relaxation(pod, check)[0], trial)]
}

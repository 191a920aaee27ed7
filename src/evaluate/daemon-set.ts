import type { BestCase } from '../best-case/best-case.js'
import { COMPUTE_TYPE } from '../best-case/providers/fargate.js'
import { fargateTargets } from '../best-case/providers/fargate-daemons.js'
import { isEmpty, size, without } from '../cluster/node-set.js'
import { add, type Edit } from '../kube/edits.js'
import type { Requirement } from '../kube/objects.js'
import { termsPath } from '../scheduler/filters/node-affinity.js'
import { isEmptyTerm } from '../scheduler/node-terms.js'
import { fieldOf } from '../workload/field-paths.js'
import type { PodSetTemplate } from '../workload/workload.js'
import { finding, type Finding } from './finding.js'
import { sampleOf, type Note } from './notes.js'

/** Adds the requirement to every term of the node affinity. An empty term matches no node, and must stay that way. */
export function addedToEveryTerm(template: PodSetTemplate, requirement: Requirement): Edit[] {
  const terms = template.spec.affinity?.nodeAffinity?.requiredDuringSchedulingIgnoredDuringExecution?.nodeSelectorTerms
  const indexes = terms?.flatMap((term, index) => (isEmptyTerm(term) ? [] : index)) ?? [0]
  return indexes.map((index) => add(fieldOf(template, ...termsPath, index, 'matchExpressions'), requirement))
}

/** Fargate nodes get a finding of their own, since no smaller pod would fit there. */
export function daemonSetFindings(bestCase: BestCase): Finding[] {
  const { pod, view, wanted, unschedulable } = bestCase
  const { template } = pod
  const onOtherNodes = (rest: BestCase): Finding =>
    finding('daemonset-does-not-fit', [template.specPath], [], { type: 'daemonset', bestCase: rest })
  const nodes = fargateTargets(pod, view.cluster)
  if (isEmpty(nodes)) return [onOtherNodes(bestCase)]
  const notes: Note[] = [
    { type: 'count', wanted, possible: wanted - unschedulable, daemon: true },
    { type: 'fargate', nodes: sampleOf(view.cluster.nodes, nodes) },
  ]
  const paths = [fieldOf(template, 'tolerations'), fieldOf(template, 'affinity')]
  const edits = addedToEveryTerm(template, { key: COMPUTE_TYPE, operator: 'NotIn', values: ['fargate'] })
  const own = finding('daemonset-does-not-fit', paths, notes, { type: 'edits', template, edits })
  const count = size(nodes)
  if (unschedulable <= count) return [own]
  const others = { ...pod, targets: without(pod.targets ?? [], nodes) }
  return [own, onOtherNodes({ ...bestCase, pod: others, wanted: wanted - count, unschedulable: unschedulable - count })]
}

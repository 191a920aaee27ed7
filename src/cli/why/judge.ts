import type { Cluster } from '../../cluster/cluster.js'
import { keyOf } from '../../cluster/cluster.js'
import { trim } from '../../cluster/trim.js'
import type { Evaluation } from '../../evaluate/evaluation.js'
import { evaluatePending } from '../../evaluate/pending.js'
import { evaluateStored } from '../../evaluate/stored.js'
import { InputError } from '../../files/sources.js'
import { unlimited } from '../../kube/budget.js'
import { nameOf, namespaceOf, type KubeObject, type PodObject } from '../../kube/objects.js'
import { plain } from '../../report/plain.js'
import type { KindsConfig } from '../../workload/custom-kinds.js'
import { Inventory, type StoredWorkload } from '../../workload/inventory.js'
import { workloadKindOf } from '../../workload/kinds.js'
import { workloadsAmong } from '../../workload/owner-chain.js'
import { identityOf, isCorePod, type Subject } from './subject.js'

/** Of one workload's Pending pods, this many different ones are judged. */
const mostPods = 10

export const titleOf = (object: KubeObject): string => `${object.kind ?? ''} ${namespaceOf(object)}/${nameOf(object)}`

/** The target itself, or for a kind that podfit does not know, the workloads that it controls. */
export function storedOf({ target, family, others }: Subject, config: KindsConfig): StoredWorkload[] {
  const references = workloadsAmong(family, config).flatMap((each) => each.definition.reference?.(each.object) ?? [])
  const referenced = others.filter((each) =>
    references.some(({ kind, name }) => kind === each.kind && name === nameOf(each)),
  )
  const inventory = new Inventory()
  for (const object of [...family, ...referenced]) {
    const kind = 'spec' in object ? workloadKindOf(object, config) : undefined
    if (kind) inventory.add(kind, typeof kind === 'string' ? trim(kind, object) : object)
  }
  const left = new Set(referenced.map(identityOf))
  const stored = inventory.workloads().filter(({ workload }) => !left.has(identityOf(workload.object)))
  if (stored.length === 0 && !isCorePod(target))
    throw new InputError(`${titleOf(target)} is not a workload, and controls none`)
  return stored
}

/** A workload's template may fit while its pods do not, since they were made earlier or admission changed them. */
export function evaluateSubject(subject: Subject, stored: readonly StoredWorkload[], cluster: Cluster): Evaluation[] {
  const context = { cluster, budget: unlimited }
  const evaluatePod = ({ pod, owners }: Subject['pending'][number]): Evaluation[] => {
    // The model holds a nominated pod on its node, where it would be in its own way.
    if (pod.status?.nominatedNodeName) cluster.remove('Pod', keyOf('Pod', pod))
    const [workload, ...above] = workloadsAmong([pod, ...owners], cluster.config)
    return workload ? [evaluatePending(workload, above, context)] : []
  }
  if (isCorePod(subject.target) && subject.pending[0]) return evaluatePod(subject.pending[0])
  return stored.map((each) => {
    const own = evaluateStored(each, context)
    if (own.summary.verdict === 'stuck') return own
    const names = new Set(each.pods.map(({ name }) => name))
    const pods = subject.pending.filter(({ pod }) => names.has(nameOf(pod)))
    const distinct = new Map(pods.map((one) => [JSON.stringify(trim('Pod', { spec: one.pod.spec } as PodObject)), one]))
    const real = [...distinct.values()].slice(0, mostPods).flatMap(evaluatePod)
    return real.find(({ summary }) => summary.verdict === 'stuck') ?? own
  })
}

/** What the verdict on a pod leaves unsaid. */
export function podNotices({ target, pending }: Subject): string[] {
  if (!isCorePod(target)) return []
  const { spec, status, metadata } = target as PodObject
  const state = metadata?.deletionTimestamp
    ? 'is being deleted'
    : status?.phase === 'Succeeded' || status?.phase === 'Failed'
      ? 'has ended'
      : pending.length === 0
        ? `has the node ${spec?.nodeName ?? ''} already, so it does not wait for the scheduler`
        : status?.nominatedNodeName && `waits for other pods to leave the node ${status.nominatedNodeName}`
  return state ? [plain(`${titleOf(target)} ${state}`)] : []
}

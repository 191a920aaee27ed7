import type { Cluster } from '../../cluster/cluster.js'
import { trim } from '../../cluster/trim.js'
import type { Evaluation } from '../../evaluate/evaluation.js'
import { evaluateObserved } from '../../evaluate/observed.js'
import { evaluatePending } from '../../evaluate/pending.js'
import { InputError } from '../../files/sources.js'
import { unlimited } from '../../kube/budget.js'
import { nameOf, namespaceOf, type KubeObject, type PodObject } from '../../kube/objects.js'
import { plain } from '../../report/plain.js'
import type { KindsConfig } from '../../workload/custom-kinds.js'
import { Inventory, type StoredWorkload } from '../../workload/inventory.js'
import { workloadKindOf } from '../../workload/kinds.js'
import { workloadsAmong } from '../../workload/owner-chain.js'
import { identityOf, isCorePod, type Subject } from './subject.js'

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

/** As in an audit. A Pending pod is also judged with its owner, which shows whether it is a replica too many. */
export function evaluateSubject(subject: Subject, stored: readonly StoredWorkload[], cluster: Cluster): Evaluation[] {
  const context = { cluster, budget: unlimited }
  return stored.map((each) => {
    const observed = evaluateObserved(each, context)
    const names = new Set(each.pods.map(({ name }) => name))
    const waiting = subject.pending.find(({ pod }) => names.has(nameOf(pod)) && !pod.status?.nominatedNodeName)
    const [pod, ...owners] = waiting ? workloadsAmong([waiting.pod, ...waiting.owners], cluster.config) : []
    const maySayMore = observed.summary.verdict !== 'stuck' || isCorePod(subject.target)
    const real = pod && maySayMore ? evaluatePending(pod, owners, context) : undefined
    return real?.summary.verdict === 'stuck' ? real : observed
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

// What running pods show that admission does to them.
import type { Cluster } from '../../../cluster/cluster.js'
import type { PodIndex } from '../../../cluster/pod-index.js'
import type { ExistingPods } from '../../../cluster/pod-info.js'
import { anything, type Fields } from '../../../cluster/policies/fields.js'
import { templateText } from '../../../cluster/spec-text.js'
import { holderOf, templateKinds } from '../../../cluster/template-index.js'
import type { Kind } from '../../../kube/kinds.js'
import type { Toleration } from '../../../kube/objects.js'
import { isTolerated } from '../../../kube/taints.js'
import { ownPods, type EvaluationContext } from '../../../scheduler/view.js'
import { rolloutState } from '../../../workload/rollout.js'
import type { Workload } from '../../../workload/workload.js'
import { differences, type Differences } from './differences.js'
import { mutatorKind, tenants, whyUnread, type Mutator } from './mutator.js'
import type { Reach } from './reach.js'
import { abilities } from './relaxations.js'
import { requestFields, union, writing } from './touches.js'

export interface UpdateContext extends EvaluationContext {
  /** The workload before the update. */
  stored?: Workload
}

const defaultingKinds: readonly Kind[] = ['LimitRange', 'RuntimeClass', 'PriorityClass']

const compared = new WeakMap<ExistingPods, { template: string; revision: number; found: Differences | undefined }>()

const stepsFor = ({ specText = '' }: ExistingPods): number => 1 + (specText.length >> 8)

function differencesOf(pods: ExistingPods, template: string | undefined, cluster: Cluster): Differences | undefined {
  if (template === undefined) return undefined
  const revision = cluster.revision(defaultingKinds)
  let entry = compared.get(pods)
  if (entry?.template !== template || entry.revision !== revision)
    compared.set(pods, (entry = { template, revision, found: differences(template, pods, cluster) }))
  return entry.found
}

/** The fields in which these pods differ from the template of their own revision. */
export const changesIn = (pods: ExistingPods, cluster: Cluster): Differences | undefined =>
  differencesOf(pods, cluster.templates.of(pods), cluster)

/** A webhook that lowered one pod's cpu may lower another's memory, and one that dropped a label may drop any. */
function generalized(pointer: string): readonly string[] {
  if (/\/requests\/(cpu|memory)$/.test(pointer)) return writing(...requestFields('cpu', 'memory')).writes ?? []
  if (/^\/spec\/(nodeSelector|affinity\/nodeAffinity)/.test(pointer))
    return ['/spec/nodeSelector', '/spec/affinity/nodeAffinity']
  return [pointer.startsWith('/spec/volumes/') ? '/spec/volumes' : pointer]
}

interface NamespaceChanges {
  /** Beyond adding tolerations, what the pods show that a mutator does. Undefined for nothing. */
  fields: Fields | undefined
  /** Each distinct list of added tolerations, with the pods that got it. */
  tolerations: { added: readonly Toleration[]; pods: ExistingPods[] }[]
  steps: number
}

function compareAll(namespace: string, { cluster, budget }: EvaluationContext): NamespaceChanges {
  const seen = new Set(cluster.mutatedFields.get(namespace))
  const tolerations = new Map<string, NamespaceChanges['tolerations'][number]>()
  let steps = 0
  for (const pods of cluster.pods.byNamespace.get(namespace)) {
    budget(stepsFor(pods))
    steps += stepsFor(pods)
    const { writes = [], tolerations: added = [] } = changesIn(pods, cluster) ?? {}
    for (const pointer of writes) seen.add(pointer)
    const key = added.length > 0 ? JSON.stringify(added) : undefined
    if (key && !tolerations.get(key)?.pods.push(pods)) tolerations.set(key, { added, pods: [pods] })
  }
  const fields = seen.size > 0 ? { writes: [...new Set([...seen].flatMap(generalized))].sort() } : undefined
  return { fields, tolerations: [...tolerations.values()], steps }
}

const byNamespace = new WeakMap<Cluster, { revision: number; index: PodIndex; found: Map<string, NamespaceChanges> }>()

/** How the pods of a namespace differ from their templates. */
export function changesInNamespace(namespace: string, context: EvaluationContext): NamespaceChanges {
  const { cluster, budget } = context
  const revision = cluster.pods.revision + cluster.templates.revision + cluster.revision(defaultingKinds)
  let entry = byNamespace.get(cluster)
  // An overlay gets an index of its own, with another count, when it first changes a pod.
  if (entry?.revision !== revision || entry.index !== cluster.pods)
    byNamespace.set(cluster, (entry = { revision, index: cluster.pods, found: new Map() }))
  const known = entry.found.get(namespace)
  // It costs the same steps each time, so that an earlier review cannot change this one's answer.
  if (known) budget(known.steps)
  const changes = known ?? compareAll(namespace, context)
  if (changes.steps > 0) entry.found.set(namespace, changes)
  return changes
}

export const seenInNamespace = (namespace: string, context: EvaluationContext): Fields | undefined =>
  changesInNamespace(namespace, context).fields

/** The kinds that podfit cannot read, and that could show what an unfamiliar webhook does in this namespace. */
export function unreadEvidence(
  namespace: string,
  { cluster, budget }: EvaluationContext,
  dryRunShows: boolean,
): Mutator[] {
  const hasNoPods = cluster.snapshotKinds?.includes('Pod') === false
  const mayShow = (kind: Kind): boolean =>
    kind === 'Pod' ||
    hasNoPods ||
    cluster.pods
      .inNamespace(namespace)
      .some((pods) => (budget(), holderOf(pods)?.[0] === kind && cluster.templates.of(pods) === undefined))
  return ['Pod' as const, ...templateKinds].flatMap((kind) => {
    const why = whyUnread(kind, cluster, false)
    return why && mayShow(kind) ? { kind: why, name: kind, dryRunShows, ...anything } : []
  })
}

/** Unless a rollout is unfinished, the pods were made from the stored workload's template. */
function storedTemplate({ pod, context }: Reach): string | undefined {
  const { stored } = context as UpdateContext
  if (!stored || ['under-way', 'not-started'].includes(rolloutState(stored))) return undefined
  return templateText(stored.templates.find(({ name }) => name === pod.template.name)?.spec)
}

/** What was done to the workload's own pods will be done to its next ones, whichever mutator did it. */
export function ownPodMutators(reach: Reach): Mutator[] {
  const { pod, context } = reach
  const { cluster, budget } = context
  if (pod.workload.definition.isPod) return []
  const fallback = storedTemplate(reach)
  const all = ownPods(pod, cluster).flatMap(
    (pods) => (budget(stepsFor(pods)), differencesOf(pods, cluster.templates.of(pods) ?? fallback, cluster) ?? []),
  )
  if (all.length === 0) return []
  const fields = union(all)
  const tolerations = all.flatMap((each) => each.tolerations)
  const shown = abilities(union([fields, tolerations.length > 0 ? writing('tolerations') : {}]))
  const kind = mutatorKind(
    () => [`the workload's running pods differ from their template, so admission may ${shown}`],
    tenants,
  )
  // Nothing tells which mutator it was, and that one may skip a dry run.
  return [
    {
      kind,
      name: 'running-pods',
      dryRunShows: false,
      ...fields,
      tolerates: (taint) => isTolerated(tolerations, taint),
    },
  ]
}

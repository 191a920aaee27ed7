// Whether the quotas have room for a workload's pods, and for the extra pod of its rolling update.
import { countedBy } from '../../cluster/quotas.js'
import { set } from '../../kube/edits.js'
import type { Path } from '../../kube/objects.js'
import type { EvaluationContext } from '../../scheduler/view.js'
import type { Pod } from '../../workload/pod.js'
import { surgeOf } from '../../workload/rollout.js'
import type { Workload } from '../../workload/workload.js'
import { pathOf } from '../causes.js'
import { finding, type Finding } from '../finding.js'
import type { Note } from '../notes.js'
import { surgeEdits } from '../surge-edits.js'
import { amountFor, isForClaims, roomLeft, type QuotaResource, type QuotaAccount } from './account.js'
import { perReplica, takenByOthers, totalOf, type Need } from './needs.js'
import { roomNote } from './notes.js'
import { resizerOf } from './requirements.js'

export interface WorkloadNeeds {
  workload: Workload
  needs: readonly Need[]
  account: QuotaAccount
  context: EvaluationContext
}

interface Shortage {
  resource: QuotaResource
  needed: number
  others: number
}

/** `neededOf` is what the workload holds at its peak. `atMost` bounds that without a look at the workload's pods. */
function shortagesOf(
  { workload, account, context }: WorkloadNeeds,
  atMost: (resource: QuotaResource) => number,
  neededOf = atMost,
): Shortage[] {
  return account.resources.flatMap((resource) => {
    const most = atMost(resource)
    if (most === 0 || most <= roomLeft(resource, account.taken(resource))) return []
    const needed = neededOf(resource)
    const others = takenByOthers([workload], resource, account, context)
    return needed > roomLeft(resource, others) ? { resource, needed, others } : []
  })
}

/** How many replicas are created before the quota refuses one, and the first that it refuses. */
function refusalIn(needs: readonly Need[], { resource, others }: Shortage): { possible: number; need?: Need } {
  let left = Math.max(0, roomLeft(resource, others))
  let possible = 0
  for (const need of needs) {
    const each = perReplica(need, resource)
    if (each * need.count > left) return { possible: possible + Math.floor(left / each), need }
    left -= each * need.count
    possible += need.count
  }
  return { possible }
}

function notesOn(shortages: readonly Shortage[], by: 'pods' | 'rollout', pod: Pod, given: WorkloadNeeds): Note[] {
  const { workload, account, context } = given
  const shown = shortages.slice(0, 3)
  const mutator = resizerOf(pod, context, true)
  const isAboutSize = ({ resource }: Shortage): boolean =>
    !resource.name.endsWith('pods') && !isForClaims(resource.name)
  const notes: Note[] = [
    ...shown.map(({ resource, ...amounts }) => roomNote(resource, by, amounts)),
    { type: 'quota-resource', names: [...new Set(shown.map((each) => each.resource.name))], namespace: pod.namespace },
  ]
  if (shown.some(({ resource }) => account.lacksPods([workload], resource))) notes.push({ type: 'quota-without-pods' })
  if (mutator !== undefined && shortages.every(isAboutSize)) notes.push({ type: 'quota-mutator', name: mutator })
  return notes
}

/** The field that sets what one replica is charged. */
function sizePath({ pod }: Need, { name }: QuotaResource): Path {
  const amount = pod.requests.get(countedBy(name))
  if (isForClaims(name)) return pod.claims.find(({ perPod }) => perPod)?.path ?? []
  if (amount === undefined || name === 'pods') return pod.template.specPath
  const path = pathOf(pod, { kind: 'resource', name: countedBy(name), amount })
  return name.startsWith('limits.') && path.at(-2) === 'requests' ? path.slice(0, -2) : path
}

export function exceededFinding(given: WorkloadNeeds): Finding | undefined {
  const { workload, needs } = given
  const shortages = shortagesOf(given, (resource) => totalOf(needs, resource))
    .map((each) => ({ ...each, ...refusalIn(needs, each) }))
    .sort((a, b) => a.possible - b.possible)
  const [worst] = shortages
  if (!worst?.need) return undefined
  const { need, possible, resource } = worst
  const { template } = need.pod
  const countPath = possible > 0 ? template.countPath : undefined
  const notes: Note[] = [
    { type: 'quota-count', wanted: needs.reduce((sum, { count }) => sum + count, 0), possible },
    ...notesOn(shortages, 'pods', need.pod, given),
  ]
  if (possible > 0 && workload.definition.runsToCompletion) notes.push({ type: 'queues' })
  const edits = countPath && workload.templates.length === 1 ? [set(countPath, possible)] : []
  const paths = [...(countPath ? [countPath] : []), sizePath(need, resource)]
  return finding('quota-exceeded', paths, notes, { type: 'edits', template, edits })
}

/**
 * If no old pod may go first, the rollout holds one pod more than `replicas` at every step. With 3 replicas it needs
 * room for 3 old pods and 1 new one at its start, and for 1 old and 3 new at its end. Unless it `starts` now, the old
 * pods are taken to be like the new ones.
 */
export function surgeFinding(given: WorkloadNeeds, starts: boolean): Finding | undefined {
  const { workload, needs, account } = given
  const surge = surgeOf(workload)
  const [first] = needs
  const charge = first?.charges[0]
  if (!surge || !charge || workload.templates.length > 1) return undefined
  const { pod } = first
  const wanted = needs.reduce((sum, { count }) => sum + count, 0)
  const running = starts ? account.podsOf(pod.owner) : 0
  const atMost = (resource: QuotaResource): number => (wanted + 1) * amountFor(resource, charge)
  const peak = (resource: QuotaResource): number => {
    const next = amountFor(resource, charge)
    const old = Math.floor(account.heldBy(pod.owner, resource) / running)
    return Math.max(...[1, Math.min(running, wanted)].map((kept) => kept * old + (wanted + 1 - kept) * next))
  }
  const shortages = shortagesOf(given, atMost, running > 0 ? peak : atMost)
  if (shortages.length === 0) return running > 0 ? surgeFinding(given, false) : undefined
  return finding(
    running > 0 ? 'rollout-over-quota' : 'next-rollout-over-quota',
    [[...surge.path, 'maxUnavailable']],
    [
      { type: 'surge', daemon: pod.targets !== undefined, replicas: wanted },
      ...notesOn(shortages, 'rollout', pod, given),
    ],
    { type: 'edits', template: pod.template, edits: surgeEdits(surge), isOwn: true },
  )
}

// Workloads of one release that each have room in a quota, but not all together.
import type { Member } from '../../best-case/joint/contender.js'
import { MultiMap } from '../../kube/multimap.js'
import type { EvaluationContext } from '../../scheduler/view.js'
import type { Workload } from '../../workload/workload.js'
import type { Summary } from '../evaluation.js'
import { finding } from '../finding.js'
import type { Note } from '../notes.js'
import type { ReleaseFinding } from '../release/together.js'
import { accountOf, roomLeft, type QuotaResource, type QuotaAccount } from './account.js'
import { isCharged, needsOf, takenByOthers, totalOf, type Need } from './needs.js'
import { roomNote } from './notes.js'

interface Share {
  member: Member
  workload: Workload
  amount: number
}

function sharesOf(members: readonly [Member, Need[]][], resource: QuotaResource): Share[] {
  const shares = new Map<Workload, Share>()
  for (const [member, needs] of members) {
    const { workload } = member.podSet.pod
    const amount = (shares.get(workload)?.amount ?? 0) + totalOf(needs, resource)
    if (amount > 0) shares.set(workload, { member, workload, amount })
  }
  return [...shares.values()]
}

function overIn(members: readonly Member[], account: QuotaAccount, context: EvaluationContext): ReleaseFinding | [] {
  const needs = members.map((member): [Member, Need[]] => [member, needsOf(member.podSet, account, context)])
  for (const resource of account.resources) {
    const shares = sharesOf(needs, resource).sort((a, b) => b.amount - a.amount)
    const [largest] = shares
    const needed = shares.reduce((sum, { amount }) => sum + amount, 0)
    if (!largest || needed <= roomLeft(resource, account.taken(resource))) continue
    const workloads = shares.map(({ workload }) => workload)
    const othersOf = (some: Workload[]): number => takenByOthers(some, resource, account, context)
    // A workload that exceeds the quota by itself has said so already.
    const isOver = (some: Workload[], amount: number): boolean => amount > roomLeft(resource, othersOf(some))
    if (!isOver(workloads, needed) || shares.some(({ workload, amount }) => isOver([workload], amount))) continue
    const shown = shares
      .slice(0, 4)
      .map(({ workload: { kind, name }, amount }) => ({ title: `${kind} ${name}`, amount }))
    const notes: Note[] = [
      roomNote(resource, 'release', { needed, others: othersOf(workloads) }),
      { type: 'quota-shares', name: resource.name, shares: shown, count: shares.length },
    ]
    if (account.lacksPods(workloads, resource)) notes.push({ type: 'quota-without-pods' })
    const { countPath, specPath } = largest.member.podSet.pod.template
    const findings = [finding('release-over-quota', [countPath ?? specPath], notes)]
    const summary: Summary = { workload: largest.workload, verdict: 'waits', doubts: [] }
    return { summary, findings, podSets: [], context, workloads }
  }
  return []
}

/** At most one finding for each namespace. `members` are the pod sets that run at the same time. */
export function releaseOverQuota(members: readonly Member[]): ReleaseFinding[] {
  const context = members[0]?.context
  if (!context || context.cluster.revision(['ResourceQuota']) === 0) return []
  const byNamespace = new MultiMap<string, Member>()
  for (const each of members) if (isCharged(each.podSet)) byNamespace.set(each.podSet.pod.namespace, each, true)
  return [...byNamespace.keys()].flatMap((namespace) => {
    const account = accountOf(namespace, context)
    return account ? overIn([...byNamespace.get(namespace)], account, context) : []
  })
}

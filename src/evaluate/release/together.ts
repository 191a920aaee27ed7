// The verdict on a release's workloads together.
import type { Member } from '../../best-case/joint/contender.js'
import { everyoneIn, proveTogether, type JointProof } from '../../best-case/joint/prove.js'
import { ownerKey } from '../../kube/owners.js'
import type { EvaluationContext } from '../../scheduler/view.js'
import { isCreated } from '../../workload/pod.js'
import type { Workload } from '../../workload/workload.js'
import { worstOf, type Evaluation } from '../evaluation.js'
import { finding, type Finding } from '../finding.js'
import type { Note } from '../notes.js'
import type { Verdict } from '../outcome.js'
import { isQuotaCode } from '../quota/quotas.js'
import { releaseOverQuota } from '../quota/release.js'
import { contentionNotes, contentionPaths } from './contention.js'
import { firstRepeated } from './inventory.js'
import { holdsRoom } from './lasting.js'
import { placeTogether, type Placeable } from './placement.js'
import { competes } from './pod-sets.js'

/** One finding about the release. It is given as an evaluation of one of the workloads, at whose fields it points. */
export interface ReleaseFinding extends Evaluation {
  /** Every workload that takes part. */
  workloads: Workload[]
}

export interface ReleaseEvaluation {
  verdict: Verdict
  findings: ReleaseFinding[]
  /** Set if the input holds this workload twice, and so is no release. */
  repeated?: Workload
}

const workloadOf = ({ podSet }: Member): Workload => podSet.pod.workload

function referencedBy({ definition, object, namespace }: Workload): string | [] {
  const reference = definition.reference?.(object)
  return reference ? ownerKey(reference.kind, namespace, reference.name) : []
}

function about(member: Member, one: Finding, proof?: JointProof): ReleaseFinding {
  const doubts = proof?.doubts ?? []
  const verdict = !proof ? 'waits' : doubts.length > 0 ? 'unknown' : 'stuck'
  const members = proof ? everyoneIn(proof.contention).map((each) => each.member) : [member]
  const workloads = [...new Set(members.map(workloadOf))]
  return {
    summary: { workload: workloadOf(member), verdict, doubts },
    findings: [one],
    podSets: [],
    context: member.context,
    workloads,
  }
}

/** In the joint bounds the input's DaemonSets take their share anew, so nothing is left of their running pods. */
function withoutOldDaemons(context: EvaluationContext): EvaluationContext {
  const { release, cluster } = context
  if (!release || cluster.pods.permanent.size === 0) return context
  const successorOf: typeof release.successorOf = (group) => {
    const pod = release.successorOf(group)
    return pod && { ...pod, targets: [] }
  }
  return { ...context, release: { ...release, successorOf } }
}

/** Collects the evaluations of a release one at a time, and keeps of each only what the joint verdict needs. */
export class Together {
  private readonly workloads: Workload[] = []
  private members: Placeable[] = []
  private readonly verdicts = new Set<Verdict>()
  /** The verdicts that a joint placement cannot change. */
  private readonly settled = new Set<Verdict>()

  /** The user accepts that the pods of an ignored workload may stay Pending. */
  constructor(private readonly isIgnored: (workload: Workload) => boolean) {}

  add({ summary: { workload, verdict }, findings, podSets, context }: Evaluation): void {
    this.workloads.push(workload)
    this.verdicts.add(verdict)
    if (verdict === 'stuck' || podSets.length === 0 || !holdsRoom(workload)) return void this.settled.add(verdict)
    if (verdict === 'unknown' || findings.some(({ code }) => isQuotaCode(code))) this.settled.add(verdict)
    for (const each of podSets) {
      if (competes(each) && isCreated(each.pod))
        this.members.push({ podSet: each.podSet, context, allowed: each.now.allowed ?? [] })
      else this.settled.add(each.outcome.verdict)
    }
  }

  evaluate(): ReleaseEvaluation {
    const placed = this.place()
    const overQuota = placed.repeated ? [] : releaseOverQuota(this.members)
    if (overQuota.length === 0) return placed
    return { verdict: worstOf(new Set([placed.verdict, 'waits'])), findings: [...placed.findings, ...overQuota] }
  }

  private place(): ReleaseEvaluation {
    const { verdicts } = this
    // A Rollout takes over the pods of the Deployment whose template it uses, so the two must not both count.
    const takenOver = new Set(this.workloads.flatMap(referencedBy))
    if (takenOver.size > 0) this.members = this.members.filter(({ podSet }) => !takenOver.has(podSet.pod.owner))
    const { members } = this
    const repeated = firstRepeated(this.workloads)
    if (repeated) return { verdict: 'unknown', findings: [], repeated }
    const [first, second] = members
    if (!first || !second) return { verdict: worstOf(verdicts), findings: [] }
    if (first.context.cluster.isDeclaredOnly) return this.onDeclaredPools()
    const unplaced = placeTogether(members, first.context.cluster)
    if (unplaced === 'placed') return { verdict: worstOf(this.settled), findings: [] }
    const findings = this.shortages()
    // A workload that waits by itself has said so already.
    if (findings.length === 0 && unplaced && !verdicts.has('waits')) {
      const { specPath } = unplaced.podSet.pod.template
      findings.push(about(unplaced, finding('release-waits', [specPath], [])))
    }
    const own = findings.map(({ summary }) => summary.verdict)
    return { verdict: worstOf(new Set([...verdicts, ...own, unplaced ? 'waits' : 'unknown'])), findings }
  }

  /** There are no nodes to place the pods on, so the release fits unless a bound shows that the pools are too small. */
  private onDeclaredPools(): ReleaseEvaluation {
    const findings = this.shortages()
    return {
      verdict: worstOf(new Set([...this.verdicts, ...findings.map(({ summary }) => summary.verdict)])),
      findings,
    }
  }

  /** A shortage that needs an ignored workload is given as that workload's, so that its annotation applies. */
  private shortages(): ReleaseFinding[] {
    const all = this.members.map(({ podSet, context }) => ({ podSet, context: withoutOldDaemons(context) }))
    const heeded = all.filter((each) => !this.isIgnored(workloadOf(each)))
    const proofs = proveTogether(heeded)
    if (proofs.length === 0 && heeded.length < all.length) proofs.push(...proveTogether(all))
    return proofs.flatMap((proof) => this.findingOf(proof))
  }

  private findingOf({ contention, doubts }: JointProof): ReleaseFinding | [] {
    const everyone = everyoneIn(contention)
    const shown = everyone.find(({ member }) => this.isIgnored(workloadOf(member))) ?? everyone.at(-1)
    if (!shown) return []
    const notes = [
      ...contentionNotes(contention),
      ...doubts.slice(0, 3).map((doubt): Note => ({ type: 'doubt', doubt })),
    ]
    const one = finding(doubts[0]?.kind.code ?? 'release-does-not-fit', contentionPaths(contention, shown), notes)
    return about(shown.member, one, { contention, doubts })
  }
}

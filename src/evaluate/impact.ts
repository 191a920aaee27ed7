// What a change to nodes does to the workloads that the cluster holds.
import { codes } from '../config/codes.js'
import { isBarePod } from '../workload/workload.js'
import { evaluatePodSets, evaluationOf, verdictOf, type Evaluation, type Summary } from './evaluation.js'
import { finding, type Finding } from './finding.js'
import {
  replacesPods,
  type BlockedPod,
  type Eviction,
  type Simulation,
  type Tracked,
} from './node-change/simulation.js'
import { runsAsWritten } from './node-change/unchanged.js'
import { sampleNames, type Note, type Sample } from './notes.js'
import { stuckCount, type PodSetEvaluation, type Verdict } from './outcome.js'
import type { Failure } from './reschedule.js'
import { countPods } from './stored.js'

export interface Replacements {
  placed: number
  /** The nodes that the first of them could take when its turn comes. */
  nodes: string[]
  /** Of the replacement that fares worst, if any finds no room. */
  failure: Failure | undefined
}

export interface Impact {
  before: Verdict
  effect: 'blocked' | 'stranded' | 'lost' | 'evicted' | 'cannot-restart' | 'freed' | 'changed'
  evicted: Eviction[]
  /** The pods that a PodDisruptionBudget keeps on their nodes. */
  blocked: BlockedPod[]
  replacements?: Replacements
}

const severityOf = (podSets: readonly PodSetEvaluation[]): number =>
  podSets.reduce((sum, each) => sum + Number(each.outcome.verdict !== 'fits') + stuckCount(each), 0)

const byName = (a: { name: string }, b: { name: string }): number => (a.name < b.name ? -1 : 1)

export const unplacedBy = ({ evicted, replacements }: Pick<Impact, 'evicted' | 'replacements'>): number =>
  replacements ? evicted.length - replacements.placed : 0

function replacementsOf({ workload, evicted }: Tracked, { rescheduler }: Simulation): Replacements | undefined {
  if (evicted.size === 0 || !replacesPods(workload) || workload.templates.length === 0) return undefined
  const unplaced = [...evicted.keys()].filter(({ node }) => node === undefined)
  const failures = unplaced.flatMap((pod) => rescheduler.failures.get(pod) ?? [])
  return {
    placed: evicted.size - unplaced.length,
    nodes: workload.templates.map((each) => rescheduler.candidates.get(each)).find(Boolean) ?? [],
    failure: failures.find(({ mayGetNode }) => !mayGetNode) ?? failures[0],
  }
}

/** `worsening` is above 0 if the workload is worse off, and below 0 if it is better off. */
function effectOf(impact: Omit<Impact, 'effect'>, { workload, verdict }: Summary, worsening: number): Impact['effect'] {
  if (impact.blocked.length > 0) return 'blocked'
  if (unplacedBy(impact) > 0) return 'stranded'
  if (impact.evicted.length > 0 && isBarePod(workload)) return 'lost'
  if (verdict === 'stuck' && worsening > 0) return 'cannot-restart'
  if (impact.evicted.length > 0) return 'evicted'
  return worsening < 0 ? 'freed' : 'changed'
}

function movementNotes({ evicted, blocked, replacements }: Impact): Note[] {
  const samples = (pods: readonly { name: string; node?: string }[]): { pods: Sample; nodes: Sample } => ({
    pods: sampleNames(pods.map(({ name }) => name)),
    nodes: sampleNames([...new Set(pods.map(({ node = '' }) => node))].sort()),
  })
  const notes = [...Map.groupBy(blocked, ({ budgets }) => budgets.join()).values()].flatMap((same): Note[] =>
    same.slice(0, 1).map((refusal) => ({ type: 'budget', refusal, ...samples(same) })),
  )
  if (evicted[0]) notes.push({ type: 'evicted', ...samples(evicted), after: evicted[0].afterSeconds })
  if (!replacements) return notes
  const { placed, nodes } = replacements
  return [...notes, { type: 'rescheduled', placed, evicted: evicted.length, nodes: sampleNames(nodes) }]
}

/** The one finding about pods that have to leave. It takes its cause from the findings about the workload itself. */
function movementFinding(impact: Impact, { summary: { workload }, findings }: Evaluation): Finding {
  const { effect, replacements } = impact
  const paths = workload.templates.map(({ specPath }) => specPath)
  const notes = movementNotes(impact)
  const own = finding(
    effect === 'blocked' ? 'eviction-blocked' : effect === 'lost' ? 'pod-lost' : 'pods-evicted',
    paths,
    notes,
  )
  const joined = (other: Finding): Finding => ({ ...other, notes: [...notes, ...other.notes] })
  if (!replacements?.failure) {
    const isWorse = ({ code, noWorse }: Finding): boolean =>
      code === 'eviction-loop' || (effect === 'cannot-restart' && !noWorse && codes[code].lead === 'stuck')
    const worse = own.code === 'pods-evicted' ? findings.find(isWorse) : undefined
    return worse ? joined(worse) : own
  }
  const { mayGetNode, doubts, diagnosis } = replacements.failure
  const cause = findings.find(({ code }) => code === 'not-simulated' || codes[code].lead !== undefined)
  if (cause?.code === 'not-simulated' && effect !== 'blocked') return joined(cause)
  const stranded = mayGetNode ? (doubts[0]?.kind.code ?? 'needs-new-node') : 'evicted-without-room'
  // The evicted pods settle any doubt about admission, and no release is about to bring a pool.
  const ofCause = cause?.notes.filter(({ type }) => type !== 'doubt' && type !== 'pool-order') ?? []
  const ofDoubts = doubts.slice(0, 3).map((doubt): Note => ({ type: 'doubt', doubt }))
  const code = effect === 'blocked' ? own.code : stranded
  return { ...finding(code, cause?.paths ?? paths, [...notes, ...ofCause, ...ofDoubts], cause?.evidence), diagnosis }
}

/** Undefined if the changes make no difference to the workload. */
function evaluateImpact(tracked: Tracked, simulation: Simulation, assumesUnchanged = false): Evaluation | undefined {
  const { workload, pods } = tracked
  const base = { ...simulation.base, assumesUnchanged }
  const context = { ...simulation.context, assumesUnchanged }
  const moves = tracked.evicted.size + tracked.blocked.size > 0
  const after = evaluatePodSets(workload, context)
  // What runs and fits on fewer nodes did fit before, which saves most workloads their second evaluation.
  if (!moves && !simulation.opensNodes && verdictOf(after) === 'fits' && pods.every(({ node }) => node))
    return undefined
  const isSettled = ({ pod }: PodSetEvaluation): boolean => runsAsWritten(pod, pods, base.cluster, context.cluster)
  if (!assumesUnchanged && verdictOf(after) === 'unknown' && after.every(isSettled))
    return evaluateImpact(tracked, simulation, true)
  const before = evaluatePodSets(workload, base)
  const worsening = severityOf(after) - severityOf(before)
  if (!moves && worsening === 0 && verdictOf(after) === verdictOf(before)) return undefined

  const podSets = after.map((podSet) => ({ ...podSet, noWorse: worsening <= 0 && stuckCount(podSet) > 0 }))
  const evaluation = evaluationOf(workload, podSets, context)
  const { summary } = evaluation
  const evicted = [...tracked.evicted.values()].sort(byName)
  const blocked = [...tracked.blocked.values()].sort(byName)
  const facts = { before: verdictOf(before), evicted, blocked, replacements: replacementsOf(tracked, simulation) }
  const impact = (summary.impact = { ...facts, effect: effectOf(facts, summary, worsening) })
  summary.pods = countPods(pods.filter((pod) => replacesPods(workload) || !tracked.evicted.has(pod)))
  const failure = impact.replacements?.failure
  if (failure) {
    // Workloads that each fit alone may not fit together.
    if (summary.verdict === 'fits') summary.verdict = 'waits'
    summary.diagnosis = failure.diagnosis
    summary.doubts = failure.doubts
  }
  if (moves) evaluation.findings = [movementFinding(impact, evaluation)]
  return evaluation
}

/** Evaluates the workloads that the simulated changes affect. */
export const evaluateImpacts = (simulation: Simulation): Evaluation[] =>
  simulation.workloads.flatMap((tracked) => evaluateImpact(tracked, simulation) ?? [])

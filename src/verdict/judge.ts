import { supplyOf } from '../cluster/pools/supply.js'
import { podOf, type Pod } from '../workload/pod.js'
import { mustSurge } from '../workload/strategy.js'
import type { Workload } from '../workload/workload.js'
import { demandOf, replicasOf, type Demand } from './demand.js'
import { curingDoubts, doubtsAbout, type Doubt } from './doubts.js'
import { foreignDecider, type Foreign } from './foreign.js'
import type { Hope } from './hopes.js'
import { outlookOf, type Outlook } from './outlook.js'
import { fitsBesidePeers } from './partners.js'
import { place, type Placement } from './placement.js'
import { nextRollout } from './rollout.js'
import { nowView, type Context } from './views.js'

export type Verdict = 'fits' | 'waits' | 'stuck' | 'unknown'

/** The verdict, and what it rests on. */
export type Ruling =
  | { verdict: 'fits'; basis: 'placed' }
  | { verdict: 'fits'; basis: 'idle' | 'next-rollout'; outlook: Outlook }
  | { verdict: 'waits'; basis: 'no-nodes' }
  | { verdict: 'waits'; basis: 'possible'; outlook: Outlook }
  | { verdict: 'stuck'; basis: 'impossible' | 'rollout'; outlook: Outlook }
  | { verdict: 'unknown'; basis: 'foreign'; foreign: Foreign }
  | { verdict: 'unknown'; basis: 'refused'; refusal: string }
  | { verdict: 'unknown'; basis: 'doubt'; doubts: Doubt[]; outlook?: Outlook }

export interface Judgement {
  /** Before a DaemonSet pins it to nodes. */
  template: Pod
  demand: Demand
  now: Placement
  ruling: Ruling
}

/** The other workloads of the same input. They are asked for only when they could matter. */
export interface Peers {
  workloads: () => readonly Workload[]
  pods: () => readonly Pod[]
}

export interface Court extends Context {
  peers?: Peers
}

const unplaced: Placement = { placed: 0, bySlot: new Map(), diagnosis: undefined, hasSpare: () => false }
const placed: Ruling = { verdict: 'fits', basis: 'placed' }

/** Proves that pods stay Pending: they do at best, and nothing unseen could cure that. `doubts` are those that could. */
export function prove(
  pod: Pod,
  court: Court,
  ask: (hopes?: readonly Hope[]) => Outlook,
): { outlook: Outlook; proved: boolean; doubts: Doubt[] } {
  const outlook = ask()
  if (outlook.short === 0) return { outlook, proved: false, doubts: [] }
  const doubts = curingDoubts(
    doubtsAbout(pod, court.cluster, court.peers?.workloads ?? (() => [])),
    (hopes) => ask(hopes).short > 0,
  )
  return { outlook, proved: doubts.length === 0, doubts }
}

const hasNowhere = ({ cluster }: Context): boolean => cluster.nodes.size === 0 && supplyOf(cluster).pools.length === 0

function ruleOnIdle(template: Pod, court: Court): Ruling {
  if (template.workload.idle === 'finished' || hasNowhere(court)) return placed
  const one = replicasOf(template, court, 1)
  const { outlook, proved } = prove(template, court, (hopes) => outlookOf(one, court, { hopes }))
  return proved ? { verdict: 'fits', basis: 'idle', outlook } : placed
}

function ruleOnPlaced(demand: Demand, now: Placement, court: Court): Ruling {
  if (!mustSurge(demand.pod.workload) || now.hasSpare()) return placed
  const { outlook, proved } = prove(demand.pod, court, (hopes) => nextRollout(demand, court, hopes))
  return proved ? { verdict: 'fits', basis: 'next-rollout', outlook } : placed
}

function ruleOnPending(demand: Demand, court: Court): Ruling {
  const { pod } = demand
  const gap = court.cluster.gaps.get('Node')
  if (gap) return { verdict: 'unknown', basis: 'doubt', doubts: [{ source: gap, name: 'Node', hope: {} }] }
  const { outlook, proved, doubts } = prove(pod, court, (hopes) => outlookOf(demand, court, { hopes }))
  if (doubts.length > 0) return { verdict: 'unknown', basis: 'doubt', doubts, outlook }
  if (hasNowhere(court)) return { verdict: 'waits', basis: 'no-nodes' }
  if (proved) return { verdict: 'stuck', basis: 'impossible', outlook }
  const partnered =
    pod.affinity.length > 0 && pod.missing.length === 0 && fitsBesidePeers(demand, court.peers?.pods() ?? [], court)
  return partnered ? placed : { verdict: 'waits', basis: 'possible', outlook }
}

function rule(template: Pod, demand: Demand, now: Placement, court: Court): Ruling {
  const foreign = foreignDecider(template.workload)
  if (foreign) return { verdict: 'unknown', basis: 'foreign', foreign }
  if (demand.wanted === 0) return ruleOnIdle(template, court)
  if (template.refusal) return { verdict: 'unknown', basis: 'refused', refusal: template.refusal }
  return now.placed === demand.wanted ? ruleOnPlaced(demand, now, court) : ruleOnPending(demand, court)
}

export function judge(workload: Workload, court: Court): Judgement {
  const template = podOf(workload, court.cluster)
  const demand = demandOf(template, court)
  // A pod that admission refuses never reaches the scheduler.
  const exists = template.missing.length === 0 && !template.refusal
  const now = exists ? place(demand, nowView(demand.pod, court)) : unplaced
  return { template, demand, now, ruling: rule(template, demand, now, court) }
}

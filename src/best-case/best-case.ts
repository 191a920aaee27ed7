// How many of the pods could get a node on the best cluster that this one can become.
import { find, size, without, type NodeSet } from '../cluster/node-set.js'
import type { Pool } from '../cluster/pool.js'
import { flatMap } from '../kube/flat-map.js'
import { volumeKinds } from '../kube/kinds.js'
import { narrowAll, stepsPerNode, type Check } from '../scheduler/check.js'
import { checksFor } from '../scheduler/filters.js'
import type { PodSet } from '../scheduler/pod-set.js'
import { fitsOnPool, type PoolFit } from '../scheduler/pools.js'
import type { EvaluationContext, View } from '../scheduler/view.js'
import type { ReplicaGroup } from '../workload/claims.js'
import type { Pod } from '../workload/pod.js'
import { upperBound, type Bound } from './bound.js'
import { NodeCandidate, roomAt } from './candidates.js'
import { distrusts, type Doubt } from './doubt.js'
import type { Contention } from './joint/contender.js'
import { copyCandidates, joinedByGroup, nodesOf, poolCandidate, type NewNodes } from './new-nodes.js'
import { supplyOf } from './providers.js'
import { assumingClasses } from './providers/declared-only.js'
import { withFargate } from './providers/fargate-daemons.js'
import { targetedPools } from './targeted-pools.js'
import { bestCaseView } from './view.js'

/** What is possible for replicas that have the same checks. */
interface GroupBestCase {
  checks: readonly Check[]
  /** The live nodes that pass the checks. */
  nodes: NodeSet
  fits: readonly PoolFit[]
  /** Whether an autoscaler can add more nodes like those. */
  canGrow: boolean
  /** How many of them it can add. */
  headroom: number
  /** The nodes that pools and autoscalers can add for it. */
  newNodes: readonly NewNodes[]
  bound: Bound
  wanted: number
}

interface Subject {
  pod: Pod
  view: View
  pools: readonly Pool[]
}

/** The group's fields are those of the replicas that fare worst. */
export interface BestCase extends Subject, GroupBestCase {
  /** How many pods have no node even in the best case. */
  unschedulable: number
  /** Set if the pods fit alone, but not beside the workload's other pod sets. */
  contention?: Contention
  /** Where declared pools stand for the cluster: those that a DaemonSet targets. */
  targetedPools?: readonly Pool[]
  /** Those of them that cannot take its pod. */
  failingPools?: readonly Pool[]
}

export interface BestCaseOptions {
  /** These are assumed to turn out well. */
  doubts?: readonly Doubt[]
  keepsOwnPods?: boolean
  /** Checks to leave out. */
  skips?: (check: Check) => boolean
}

/** No autoscaler adds a node for a pod that is tied to a live one. */
const canUseNewNodes = (pod: Pod): boolean => !pod.targets && pod.nodeName === undefined

function groupBestCase(
  { pod, view, pools }: Subject,
  wanted: number,
  checks: readonly Check[],
  checksOnNewNodes: () => readonly Check[],
): GroupBestCase {
  const { cluster, budget } = view
  const nodes = narrowAll(checks, cluster.nodes.all)
  const fits = flatMap(pools, (pool) => fitsOnPool(checks, pool, budget))
  const mayGrow = canUseNewNodes(pod) && supplyOf(cluster).headroom > 0
  const copies = mayGrow ? copyCandidates(checksOnNewNodes(), view) : []
  const ofPools = fits.map((fit) => poolCandidate(fit, pod, cluster.nodes))
  const candidates = joinedByGroup(ofPools, copies)
  // Limits between replicas do not affect a single pod, unless a spread already counts other pods.
  const limited = checks.filter(
    ({ limit }) => limit && (wanted > 1 || (limit.kind === 'spread' && limit.counts.size > 0)),
  )
  let room = 0
  find(nodes, (slot) => {
    budget(stepsPerNode(checks))
    const candidate = new NodeCandidate(cluster.nodes, slot, roomAt(checks, slot))
    candidates.push(candidate)
    return limited.length === 0 && (room += candidate.room) >= wanted
  })
  const bound = upperBound(candidates, limited, cluster.nodes)
  return {
    checks,
    nodes,
    fits,
    canGrow: copies.length > 0,
    headroom: nodesOf(copies),
    newNodes: ofPools.concat(copies),
    bound,
    wanted,
  }
}

/**
 * A Job's pods can run one after another, and pods of negative priority are meant to wait, so one that fits is enough.
 * A PriorityClass that does not exist yet may be a negative one.
 */
export const mayQueue = (pod: Pod): boolean =>
  pod.workload.definition.runsToCompletion === true ||
  pod.priority < 0 ||
  pod.missing.some(({ kind }) => kind === 'PriorityClass')

const shortfall = ({ wanted, bound }: GroupBestCase): number => Math.max(0, wanted - bound.count)

/** A DaemonSet needs a node in each of these pools, where other workloads need nodes in any. */
function inEachPool(bestCase: BestCase, targeted: readonly Pool[]): BestCase {
  const { checks, view } = bestCase
  const failingPools = targeted.filter((pool) => fitsOnPool(checks, pool, view.budget).length === 0)
  const bound = { count: targeted.length - failingPools.length }
  const fits = bestCase.fits.filter(({ pool }) => targeted.some(({ title }) => title === pool.title))
  const counts = { bound, wanted: targeted.length, unschedulable: failingPools.length }
  return { ...bestCase, ...counts, fits, targetedPools: targeted, failingPools }
}

export function bestCaseOf(podSet: PodSet, context: EvaluationContext, options: BestCaseOptions = {}): BestCase {
  const { doubts = [], keepsOwnPods = false, skips } = options
  let pod = doubts.reduce((each, { rewrite }) => rewrite?.(each) ?? each, assumingClasses(podSet.pod, context.cluster))
  let { wanted, groups } = podSet
  if (pod.targets) {
    // When a node is removed, the DaemonSet's Pending pod for it is removed too.
    pod = { ...pod, targets: without(pod.targets, context.cluster.nodes.leaving) }
    wanted = size(pod.targets ?? [])
  }
  if (distrusts(doubts, volumeKinds)) {
    pod = { ...pod, claims: [] }
    groups = []
  }
  const view = withFargate(bestCaseView(pod, context, doubts, keepsOwnPods), pod)
  const unseen = flatMap(doubts, (doubt) => doubt.pools?.(pod) ?? [])
  const pools = canUseNewNodes(pod) ? supplyOf(context.cluster).poolsFor(pod).concat(unseen) : []
  const checksOf = checksFor(pod, view)
  const kept = (checks: Check[]): Check[] => (skips ? checks.filter((check) => !skips(check)) : checks)
  const forGroup = ({ count, claims }: ReplicaGroup): GroupBestCase => {
    const checks = kept(checksOf(claims))
    // A new node has none of the workload's old pods, but those pods still hold a ReadWriteOncePod claim.
    const clusterWide = checks.filter((check) => check.clusterWide)
    return groupBestCase({ pod, view, pools }, count, checks, () =>
      keepsOwnPods ? kept(checksFor(pod, bestCaseView(pod, context, doubts))(claims)).concat(clusterWide) : checks,
    )
  }

  // With several groups, all replicas must have room whatever their own claims are, and each group must fit alone.
  const shared = groups.length > 1 ? pod.claims.filter(({ perPod }) => !perPod) : (groups[0]?.claims ?? pod.claims)
  const together = forGroup({ count: wanted, claims: shared })
  const failing = groups.length > 1 ? groups.map(forGroup).filter((each) => shortfall(each) > 0) : []
  const apart = failing.reduce((total, each) => total + shortfall(each), 0)
  const worst = shortfall(together) >= apart ? together : (failing[0] ?? together)
  const left = Math.max(apart, shortfall(together))
  const bestCase = Object.assign(worst, { pod, view, pools, unschedulable: mayQueue(pod) && left < wanted ? 0 : left })
  const targeted = targetedPools(podSet.pod, context)
  return targeted.length > 0 ? inEachPool(bestCase, targeted) : bestCase
}

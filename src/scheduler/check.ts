import { and, type NodeSet } from '../cluster/node-set.js'
import type { ExistingPods } from '../cluster/pod-info.js'
import type { Pool, RequirementsByKey } from '../cluster/pool.js'
import type { HostPort } from '../kube/host-ports.js'
import { exists } from '../kube/labels.js'
import type { NodeSelectorTerm, Path, Requirement } from '../kube/objects.js'
import type { PodTerm } from '../kube/pod-terms.js'
import type { ClaimUse } from '../workload/claims.js'
import type { Pod, Spread } from '../workload/pod.js'
import type { View } from './view.js'

/** The constraint that a check stands for. Each `at` is a path within the pod spec. */
export type Cause =
  | { kind: 'cordon' | 'taint' | 'target' }
  | { kind: 'nodeName'; name: string }
  | { kind: 'label'; requirement: Requirement; at: Path; field: boolean }
  | { kind: 'terms'; terms: readonly NodeSelectorTerm[]; at: Path }
  | { kind: 'port'; port: HostPort; holders: ExistingPods[] }
  | { kind: 'resource'; name: string; amount: number }
  | { kind: 'disk'; at: Path; id: string; holders: ExistingPods[] }
  | { kind: 'claimInUse'; use: ClaimUse; holders: ExistingPods[] }
  | { kind: 'attachLimit' | 'requiredDriver'; use: ClaimUse; driver: string }
  | { kind: 'feature'; name: string; at: Path }
  | { kind: 'claim'; use: ClaimUse; problem: 'missing' | 'deleting' | 'lost' | 'unbound' | 'no-volume' | 'no-capacity' }
  | { kind: 'volume'; use: ClaimUse; source: string; terms: readonly NodeSelectorTerm[] }
  | { kind: 'topologyKey'; key: string; at: Path }
  | { kind: 'spread'; spread: Spread }
  | { kind: 'podAffinity'; partners: number }
  | { kind: 'antiAffinity'; term: PodTerm; at: Path; holders: ExistingPods[] }
  | { kind: 'repelled'; holders: ExistingPods[] }

/** How the replicas of one workload limit each other beyond one node, as data for an upper bound. */
export type ReplicaLimit =
  | { kind: 'single' }
  | { kind: 'exclusive'; key: string }
  | {
      kind: 'spread'
      spread: Spread
      counts: ReadonlyMap<string, number>
      /** Nodes whose domains surely count towards the minimum, and those whose domains may. */
      firm: NodeSet
      possible: NodeSet
    }

/** How many nodes fail for each reason. A check may stop counting once it has more reasons than were asked for. */
export type Reasons = ReadonlyMap<string, number>

/** One constraint of one pod, prepared against one view. */
export interface Check {
  cause: Cause
  /** kube-scheduler's words for a node that fails. */
  reason: string
  /** Returns the nodes that pass. */
  narrow: (among: NodeSet) => NodeSet
  /**
   * `reject` fails the whole pod at PreFilter. `preselect` fails nodes before any filter runs. `retry` runs last: the
   * scheduler tries a node that passes with its nominated pods again without them.
   */
  phase?: 'reject' | 'preselect' | 'retry'
  /** Neighbouring checks of one plugin all give their reasons for a node, not just the first. */
  plugin?: 'NodeResourcesFit' | 'VolumeBinding'
  /** Replaces `reason` if the words differ between nodes. No other check of the pod gives these words. */
  reasons?: (failed: NodeSet, most: number) => Reasons

  /** How many more replicas the node can take at once, given how many it has. */
  room?: (slot: number, placed: number) => number
  /** Called for each placement, so that the check can update its state. */
  assume?: (slot: number, count: number) => void
  /** Nodes that `assume` has closed. They may open again. */
  blocked?: NodeSet
  limit?: ReplicaLimit

  /** The pods that fail it do so from wherever they run, so a new node fails too. */
  clusterWide?: boolean
  /** What it asks of a pool's labels: any one of these terms. */
  terms?: readonly NodeSelectorTerm[]
  /** How many replicas one of the pool's nodes can take. */
  onPool?: (pool: Pool, asked: RequirementsByKey) => number
}

export type Filter = (pod: Pod, view: View) => Check[]

/** A check that only labels decide. */
export const labelCheck = (
  cause: Cause,
  reason: string,
  allowed: NodeSet,
  terms: readonly NodeSelectorTerm[],
): Check => ({
  cause,
  reason,
  narrow: (among) => and(among, allowed),
  terms,
})

/** `term` is the path of the affinity term or spread constraint that has the key. */
export const topologyKeyCheck = (key: string, term: Path, reason: string, { cluster }: View): Check =>
  labelCheck({ kind: 'topologyKey', key, at: [...term, 'topologyKey'] }, reason, cluster.nodes.holders(key), [
    { matchExpressions: [exists(key)] },
  ])

export const rejection = (cause: Cause, reason: string): Check => ({ cause, reason, phase: 'reject', narrow: () => [] })

/** The steps of a budget that it takes to ask each of these checks about one node. */
export const stepsPerNode = (checks: readonly Check[]): number => 1 + (checks.length >> 5)

export function narrowAll(checks: readonly Check[], among: NodeSet): NodeSet {
  let left = among
  for (const check of checks) left = check.narrow(left)
  return left
}

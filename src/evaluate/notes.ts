// The facts that support a finding, as data. report/wording puts them in words.
import type { Doubt } from '../best-case/doubt.js'
import type { Contested } from '../best-case/joint/contender.js'
import type { NodeIndex } from '../cluster/node-index.js'
import { size, type NodeSet } from '../cluster/node-set.js'
import type { NodeSelectorTerm, Requirement, Taint, Toleration } from '../kube/objects.js'
import type { FieldError } from '../kube/schema-errors.js'
import type { Cause } from '../scheduler/check.js'
import type { NotSimulated } from '../workload/not-simulated.js'
import type { VolumeNote } from './claims.js'
import type { ObservedNote } from './observed/notes.js'
import type { ClusterQuotaNote, OwnQuotaNote } from './quota/notes.js'
import type { Refusal } from './node-change/disruption-budgets.js'
import type { Scaler } from './release/scalers.js'
import type { SystemPlaces } from './rules/operating-system.js'

/** A few names, and how many there are in all. */
export interface Sample {
  names: string[]
  count: number
}

export const sampleOf = (index: NodeIndex, nodes: NodeSet): Sample => ({
  names: index.names(nodes, 3),
  count: size(nodes),
})

export const sampleNames = (names: readonly string[]): Sample => ({ names: names.slice(0, 3), count: names.length })

export interface Count {
  wanted: number
  possible: number
  daemon: boolean
  now?: boolean
}

/** A count that comes from room reveals the size of the nodes, so it is a cluster note. A port's count reveals none. */
export const countNote = (count: Count, limit: Cause | undefined): Note => ({
  type:
    count.daemon || limit?.kind === 'port' || limit?.kind === 'antiAffinity' || limit?.kind === 'claimInUse'
      ? 'count'
      : 'room',
  ...count,
})

/** A pod set that competes with others. `each` is what one of its pods requests. */
interface Rival {
  title: string
  podSet?: string
  count: number
  each?: number
}

/** Facts about the workload itself, which anyone who sent it may read. */
export type OwnNote =
  | OwnQuotaNote
  | ({ type: 'count' } & Count)
  | { type: 'idle'; why: string }
  | { type: 'gang'; minCount: number }
  | { type: 'queues' }
  // Text from an Event or a status that the user may read. A part of an Event starts with `note: ` or `help: `.
  | { type: 'quoted'; text: string }
  | { type: 'scaler'; scaler: Scaler; replicas: number }
  | { type: 'rivals'; over: Contested; rivals: Rival[]; count: number }
  | { type: 'surge'; daemon: boolean; replicas: number }
  | { type: 'not-simulated'; reason: NotSimulated }
  | { type: 'field'; error: FieldError }
  | { type: 'missing'; kind: string; name: string }
  | { type: 'claim'; name: string; problem: Extract<Cause, { kind: 'claim' }>['problem'] }
  | { type: 'no-class'; name: string; isChosen: boolean }
  | { type: 'one-node-disk'; claim: string; replicas: number }
  | { type: 'bytes'; written: string; bytes: number; meant: string }
  | { type: 'cores'; cores: number; memory: number }
  | { type: 'misplaced'; key: string; field: string; home: string }
  | { type: 'misspelt-ignore'; key: string; code: string }
  | { type: 'dry-run' | 'no-worse' | 'over-budget' | 'no-nodes' | 'no-partner' | 'pool-order' | 'until-freed' }

/** For declared pools that stand for the cluster. */
export type PoolNote =
  | { type: 'pool-values'; requirement: Requirement; values: Sample }
  | { type: 'pool-size'; resource: string; amount: number; most: number; pool: string; isLargest: boolean }
  | { type: 'pool-room'; pool: string; maxNodes: number; room: number }
  | { type: 'pools-too-small'; pools: Sample }

/** Facts about the cluster, for those who may list its nodes. */
export type ClusterNote =
  | ClusterQuotaNote
  | ObservedNote
  | ({ type: 'room' } & Count)
  | VolumeNote
  | PoolNote
  | { type: 'fargate'; nodes: Sample }
  | { type: 'alone'; members: { cause: Cause; nodes: Sample }[] }
  | { type: 'values'; requirement: Requirement; values: { value: string; nodes: Sample }[]; count: number }
  | { type: 'near'; typed: string; known: string; what: string }
  | { type: 'tainted'; taints: readonly Taint[]; nodes: Sample; passing?: boolean }
  | { type: 'cordoned'; nodes: Sample }
  | { type: 'near-toleration'; toleration: Toleration; taint: Taint; differs: ('key' | 'value' | 'effect')[] }
  | {
      type: 'largest'
      resource: string
      amount: number
      most: number
      node: string | undefined
      scope: 'empty' | 'permanent' | 'now'
      /** The nodes that were compared, unless they are the matching nodes. */
      of?: Sample | 'all'
    }
  | { type: 'holders'; resource: string; holders: { title: string; amount: number }[]; count: number; nodes: Sample }
  | { type: 'tied'; cause: Cause; nodes: Sample }
  | { type: 'origin'; cause: Cause; kind: 'LimitRange' | 'RuntimeClass'; name: string }
  | { type: 'held'; cause: Cause; by: Sample; lasting: boolean }
  | { type: 'reach'; claim: string; source: string; terms: readonly NodeSelectorTerm[] }
  | { type: 'pool-fails'; pool: string; causes: Cause[]; taints: readonly Taint[] }
  | { type: 'pool-supplies'; pools: Sample; notReady: boolean }
  | {
      type: 'shortfall'
      over: Contested
      wanted: number
      available: number
      nodes: Sample
      pool?: string
      canGrow: boolean
      afterDaemons: boolean
    }
  | { type: 'headroom'; nodes: number }
  | { type: 'limit'; cause: Cause; nodes: Sample }
  | { type: 'lacks'; cause: Cause; nodes: Sample }
  | { type: 'skew'; key: string; maxSkew: number; smallest?: { domain: string; count: number }; tainted: boolean }
  | { type: 'too-small'; nodes: Sample }
  | { type: 'refused'; refusal: string }
  | { type: 'doubt'; doubt: Doubt }
  | { type: 'evicts'; taint: Taint; seconds: number; nodes: Sample }
  | { type: 'systems'; stated: string | undefined; systems: SystemPlaces[] }
  | { type: 'namespace-selector'; selector: readonly Requirement[] }
  | { type: 'evicted'; pods: Sample; nodes: Sample; after: number }
  | { type: 'budget'; refusal: Refusal; pods: Sample; nodes: Sample }
  | { type: 'rescheduled'; placed: number; evicted: number; nodes: Sample }

export type Note = OwnNote | ClusterNote

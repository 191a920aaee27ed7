import type { Lack } from '../../workload/quota-charge.js'
import type { QuotaResource } from './account.js'

/** `name` is the quota's name for a resource, such as `limits.cpu`. */
interface Shortage {
  name: string
  needed: number
}

/** These hold the sender's own fields, and which of them a quota minds. They never name the quota, or give its amounts. */
export type OwnQuotaNote =
  { type: 'quota-lacks'; lacks: Lack[]; count: number } | { type: 'quota-resource'; names: string[]; namespace: string }

export type ClusterQuotaNote =
  | { type: 'quota-requires'; quota: string; names: string[] }
  | ({ type: 'quota-room'; quota: string; hard: number; others: number; by: 'pods' | 'rollout' | 'release' } & Shortage)
  | { type: 'quota-count'; wanted: number; possible: number }
  | { type: 'quota-shares'; name: string; shares: { title: string; amount: number }[]; count: number }
  | { type: 'quota-mutator'; name: string }
  | { type: 'quota-without-pods' }

export const roomNote = (
  { quota, name }: QuotaResource,
  by: 'pods' | 'rollout' | 'release',
  amounts: { needed: number; others: number },
): ClusterQuotaNote => ({
  type: 'quota-room',
  quota: quota.name,
  name,
  hard: quota.hard.get(name) ?? 0,
  by,
  ...amounts,
})

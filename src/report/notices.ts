import type { Result } from '../explain/explain.js'
import type { Loaded } from '../files/cluster-files.js'
import { advisoryKinds, resourceClaimKinds } from '../kube/kinds.js'
import { usesClaims } from '../workload/claims.js'
import type { Workload } from '../workload/workload.js'
import { clip, plain } from './plain.js'

const dayMs = 24 * 60 * 60 * 1000

export const repeatedNotice = ({ kind, namespace, name }: Workload, release = 'the input'): string =>
  plain(
    `${release} holds ${kind} ${clip(namespace, 63)}/${clip(name, 253)} twice, so it is not one release, and its workloads were not placed together`,
  )

/** What the source of the cluster leaves out. */
export function noticesOn({ cluster, header }: Loaded, results: readonly Result[]): string[] {
  const days = header ? Math.floor((Date.now() - Date.parse(header.time)) / dayMs) : 0
  const unlisted = [...cluster.incompleteKinds].flatMap(([kind, why]) => (why === 'forbidden' ? kind : []))
  const forbidden = unlisted.filter((kind) => !advisoryKinds.includes(kind))
  const skipsVolumes =
    !cluster.knowsVolumes && results.some(({ summary }) => summary.workload.templates.some(usesClaims))
  return [
    header?.full === false &&
      (cluster.pods.size > 0
        ? 'the snapshot holds only DaemonSet and static pods, so nodes are judged as otherwise empty; podfit snapshot --full includes all pods'
        : 'the snapshot holds no pods, so nodes are judged as empty; podfit snapshot --full includes them'),
    days > 30 && `the snapshot is ${days} days old`,
    forbidden.length > 0 &&
      `these kinds were forbidden, so a workload that they could help does not fail: ${forbidden.sort().join(', ')}`,
    unlisted.includes('ResourceQuota') && 'listing resourcequotas was forbidden, so quotas were not checked',
    unlisted.includes('Event') &&
      results.some(({ summary }) => summary.pods) &&
      'listing events was forbidden, so a StatefulSet, DaemonSet or Job that lacks pods is given no reason',
    unlisted.some((kind) => resourceClaimKinds.includes(kind)) &&
      results.some(({ summary }) => summary.workload.templates.some(({ spec }) => spec.resourceClaims?.length)) &&
      'listing resource claims or their templates was forbidden, so a missing one is not named',
    skipsVolumes &&
      (cluster.isDeclaredOnly
        ? 'no cluster was read, so each claim is taken to get a volume'
        : 'the cluster file holds no claim, volume or StorageClass, so volume rules were skipped; podfit snapshot includes them'),
  ].filter((notice) => notice !== false)
}

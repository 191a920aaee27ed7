// A denial must rest on facts that are at least as new as the request.
import type { Cluster } from '../cluster/cluster.js'
import { dependenciesOf, type Dependency } from '../evaluate/dependencies.js'
import type { Kind } from '../kube/kinds.js'
import type { Scope } from '../live/catch-up.js'
import { isFailure } from '../policy/decide.js'
import { isDenial, type Judged, type ReviewOutcome } from './evaluate-review.js'

/** Reads objects again from the API server. Absent where the cluster comes from files. */
export interface Confirmer {
  confirm: (kind: Kind, scope: Scope) => Promise<void>
  confirmAutoscalers: () => Promise<void>
}

/** Gives `fallback` if the promise is not settled by the deadline. */
export function untilDeadline<T>(promise: Promise<T>, deadline: number, fallback: T): Promise<T> {
  let timer: NodeJS.Timeout
  const late = new Promise<T>((resolve) => (timer = setTimeout(resolve, deadline - performance.now(), fallback)))
  return Promise.race([promise, late]).finally(() => {
    clearTimeout(timer)
  })
}

/** The cluster with exactly these kinds stale. Kinds that are forbidden or malformed stay so. */
export function withStale(cluster: Cluster, kinds: readonly Kind[]): Cluster {
  if (kinds.length === 0 && ![...cluster.incompleteKinds.values()].includes('stale')) return cluster
  const overlay = cluster.overlay()
  for (const [kind, why] of cluster.incompleteKinds) if (why === 'stale') overlay.incompleteKinds.delete(kind)
  for (const kind of kinds) if (!overlay.incompleteKinds.has(kind)) overlay.incompleteKinds.set(kind, 'stale')
  return overlay
}

/** Returns the kinds that could not be confirmed by the deadline. */
async function confirmAll(needed: Dependency[], confirmer: Confirmer, deadline: number): Promise<Kind[]> {
  const pending = new Set(needed)
  const reads = needed.map(async (each) => {
    await confirmer.confirm(each.kind, each)
    // A status ConfigMap counts only once its namespace is believed.
    if (each.kind === 'ConfigMap') await confirmer.confirmAutoscalers()
    pending.delete(each)
  })
  await untilDeadline<unknown>(Promise.allSettled(reads), deadline, undefined)
  return [...pending].map(({ kind }) => kind)
}

export interface UnconfirmedDenial {
  review: Judged
  isUpdate: boolean
  /** Evaluates and decides the same request on another state of the cluster. */
  judgeOn: (cluster: Cluster) => ReviewOutcome
}

/** Judges the request again once the objects that its denial depends on are known to be current. */
export async function confirmDenial(
  { review: { evaluation, decision }, isUpdate, judgeOn }: UnconfirmedDenial,
  cluster: Cluster,
  confirmer: Confirmer,
  deadline: number,
): Promise<ReviewOutcome> {
  const isStuck = (review: ReviewOutcome): boolean => isDenial(review) && review.evaluation.summary.verdict === 'stuck'
  const codes = decision.findings.filter((each) => isFailure(each)).map(({ code }) => code)
  const holdsWithout = (kinds: Kind[]): boolean => isStuck(judgeOn(withStale(cluster, kinds)))
  const { needed, needless } = dependenciesOf({ evaluation, codes, isUpdate, holdsWithout })
  // The evaluation has already allowed for a forbidden kind. But no denial is safe without the namespace's mode.
  const isForbidden = (kind: Kind): boolean => kind !== 'Namespace' && cluster.incompleteKinds.get(kind) === 'forbidden'
  const skipped = needed.filter(({ kind }) => isForbidden(kind))
  const read = needed.filter(({ kind }) => !isForbidden(kind))
  const failed = await confirmAll(read, confirmer, deadline)
  const review = judgeOn(withStale(cluster, [...needless, ...failed, ...skipped.map(({ kind }) => kind)]))
  const isUnsafe =
    failed.length > 0 &&
    isDenial(review) &&
    (!isStuck(review) || failed.includes('Namespace') || failed.includes('Pod'))
  return isUnsafe ? { outcome: 'unconfirmed' } : review
}

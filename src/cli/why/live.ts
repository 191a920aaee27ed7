// `why` on a live cluster. It reads the kinds that can be large only if the answer depends on them.
import { isAutoscaler } from '../../cluster/autoscaler-status.js'
import { Cluster, keyOf } from '../../cluster/cluster.js'
import { templateKinds } from '../../cluster/template-index.js'
import { codes, type Code } from '../../config/codes.js'
import type { Config } from '../../config/schema.js'
import type { Evaluation } from '../../evaluate/evaluation.js'
import { advisoryKinds, kindOf, modelKinds, volumeKinds, type Kind } from '../../kube/kinds.js'
import { namespaceOf, type KubeObject, type PodObject } from '../../kube/objects.js'
import { statusOf, type Api } from '../../live/api.js'
import { metadataOnly } from '../../live/list.js'
import { readInto, readKind, readNamespaceInto } from '../../live/read.js'
import { usesClaims } from '../../workload/claims.js'
import type { StoredWorkload } from '../../workload/inventory.js'
import { workloadsAmong } from '../../workload/owner-chain.js'
import { isMutated } from '../../workload/workload.js'
import { evaluateSubject, storedOf } from './judge.js'
import { cannot } from './read-subject.js'
import type { Subject } from './subject.js'

/** The scheduler rejects every node for these causes before it looks at any pod. */
const needNoPods: readonly Code[] = ['unmatched-selector', 'selector-conflict', 'untolerated-taint']

export const mayListNodes = (api: Api): Promise<boolean> =>
  api.json('/api/v1/nodes?limit=1', { headers: metadataOnly }).then(
    () => true,
    (error: unknown) => (statusOf(error) === 403 ? false : cannot('list nodes')(error)),
  )

/** The evaluations, if they show a cause that holds whatever the objects of the unread kinds are. */
function evaluateWithout(
  unread: readonly Kind[],
  subject: Subject,
  stored: readonly StoredWorkload[],
  cluster: Cluster,
): Evaluation[] | undefined {
  const partial = cluster.overlay()
  partial.lacksPods = true
  for (const kind of unread) partial.incompleteKinds.set(kind, 'stale')
  const evaluations = evaluateSubject(subject, stored, partial)
  const isProved = ({ summary, findings }: Evaluation): boolean =>
    summary.verdict === 'stuck' &&
    findings.every(({ code }) => needNoPods.includes(code) || codes[code].severity === 'warning')
  return evaluations.every(isProved) ? evaluations : undefined
}

/** Pods would show an autoscaler that writes no status. Its Deployment shows it too, and is quicker to find. */
async function findAutoscalers(api: Api, cluster: Cluster): Promise<boolean> {
  const mark = (each: KubeObject): void => {
    if (isAutoscaler(each)) cluster.markAutoscaler(`Deployment/${keyOf('Deployment', each)}`, namespaceOf(each))
  }
  return (await readKind(api, 'Deployment', mark, { headers: metadataOnly })) === 'read'
}

/** `needsPods` is for output that shows where pods fit now. */
export async function evaluateLive(
  api: Api,
  subject: Subject,
  config: Config,
  needsPods: boolean,
): Promise<{ cluster: Cluster; evaluations: Evaluation[] }> {
  const cluster = new Cluster(config)
  const stored = storedOf(subject, config)
  const workloads = [
    ...stored.map(({ workload }) => workload),
    ...workloadsAmong(
      subject.pending.flatMap(({ pod, owners }): PodObject[] => [pod, ...owners.slice(0, 1)]),
      config,
    ),
  ]
  const hasClaims = workloads.some(({ templates }) => templates.some(usesClaims))
  const large: Kind[] = ['Pod', ...templateKinds, ...(hasClaims ? volumeKinds : [])]
  const small = modelKinds.filter((kind) => ![large, volumeKinds, advisoryKinds].some((all) => all.includes(kind)))
  await Promise.all([
    readInto(api, cluster, small),
    readNamespaceInto(api, cluster, advisoryKinds, namespaceOf(subject.target)),
  ])
  // The workload's own pods and revisions show what admission does to it.
  for (const object of subject.family) {
    const kind = kindOf(object)
    if (kind && large.includes(kind) && 'spec' in object) cluster.apply(kind, object)
  }
  const prove = (): Evaluation[] | undefined => evaluateWithout(large, subject, stored, cluster)
  const proved = !needsPods && prove() && (await findAutoscalers(api, cluster)) && prove()
  if (proved) return { cluster, evaluations: proved }

  await readInto(
    api,
    cluster,
    large.filter((kind) => !templateKinds.includes(kind)),
  )
  const evaluations = evaluateSubject(subject, stored, cluster)
  // Templates only show what a mutator may do, which can matter only to a finding about a template.
  const isSettled = ({ summary, findings }: Evaluation): boolean => findings.length === 0 || isMutated(summary.workload)
  if (evaluations.every(isSettled)) return { cluster, evaluations }
  await readInto(api, cluster, templateKinds)
  return { cluster, evaluations: evaluateSubject(subject, stored, cluster) }
}

// lint --live, and a target with a context.
import { Cluster } from '../cluster/cluster.js'
import { parseManifest, type Parsed } from '../evaluate/manifest.js'
import type { Manifest } from '../evaluate/unseen-values.js'
import type { InputOptions } from '../files/input.js'
import type { LintInput } from '../files/manifests.js'
import { modelKinds, volumeKinds, type Kind } from '../kube/kinds.js'
import { nameOf } from '../kube/objects.js'
import { lintInput } from '../lint.js'
import { Api } from '../live/api.js'
import { readApplied } from '../live/applied.js'
import { serverVersion } from '../live/discovery.js'
import { readInto, readKind } from '../live/read.js'
import type { CommandOutput } from '../report/report.js'
import type { AppliedWorkloads } from '../workload/applied.js'
import { usesClaims } from '../workload/claims.js'
import type { Workload } from '../workload/workload.js'
import { settingsOf } from './options.js'
import type { Job, LintValues } from './targets.js'

export type ReadInput = (options: Pick<InputOptions, 'keepsAll' | 'kubeVersion'>) => Promise<LintInput>

const refers = ({ definition, object }: Workload): boolean => definition.reference?.(object) !== undefined

/** The kinds besides Node that decide whether these workloads fit now, and the rest, which matter only if one does not. */
function kindsFor(workloads: readonly Workload[]): [first: Kind[], rest: Kind[]] {
  const templates = workloads.flatMap((each) => each.templates)
  const first: Kind[] = ['Pod', 'Namespace', 'LimitRange', 'ResourceQuota', 'PriorityClass']
  // A template that is in another object is not known yet, and may need any of these.
  if (workloads.some(refers) || templates.some(({ spec }) => spec.runtimeClassName)) first.push('RuntimeClass')
  if (workloads.some(refers) || templates.some(usesClaims)) first.push(...volumeKinds)
  return [first, modelKinds.filter((kind) => kind !== 'Node' && !first.includes(kind) && !volumeKinds.includes(kind))]
}

/** Reads the workloads that these update or refer to. One list of Deployments serves both purposes. */
async function readStored(api: Api, cluster: Cluster, workloads: readonly Workload[]): Promise<AppliedWorkloads> {
  if (!workloads.some(refers)) return readApplied(api, workloads, cluster.config)
  const own = new Set(workloads.filter(({ kind, definition }) => kind === 'Deployment' && !definition.custom))
  const names = new Set([...own].map(({ name }) => name))
  const others = workloads.filter((each) => !own.has(each))
  const applied = await readApplied(api, others, cluster.config)
  const outcome = await readKind(api, 'Deployment', (object) => {
    cluster.apply('Deployment', object)
    if (names.has(nameOf(object))) applied.add('Deployment', object)
  })
  if (outcome === 'forbidden') cluster.incompleteKinds.set('Deployment', outcome)
  return applied
}

const isClean = ({ results, releases = [] }: CommandOutput): boolean =>
  releases.every(({ verdict }) => verdict === 'fits') &&
  results.every(({ summary, findings }) => summary.verdict === 'fits' && findings.length === 0)

export async function lintLive(read: ReadInput, job: Job, values: LintValues): Promise<CommandOutput> {
  const api = await Api.connect({ ...values, context: job.context })
  const cluster = new Cluster(job.config)
  const settings = { ...settingsOf(values), namespace: job.namespace ?? api.namespace }
  const connected = readInto(api, cluster, ['Node'])
  const kubeVersion = (): Promise<string> => connected.then(() => serverVersion(api))
  const [input] = await Promise.all([read({ keepsAll: true, kubeVersion }), connected])
  const parsed = new Map<Manifest, Parsed>()
  for (const document of input.releases.flatMap(({ documents }) => documents)) {
    const each = parseManifest(document, cluster, settings.namespace)
    if (each) parsed.set(document, each)
  }
  const workloads = [...parsed.values()].flatMap(({ workload, errors }) => (errors.length === 0 ? workload : []))
  const [first, rest] = kindsFor(workloads)
  const [applied] = await Promise.all([readStored(api, cluster, workloads), readInto(api, cluster, first)])
  const loaded = { cluster, applied, parsed }
  const found = lintInput(input, loaded, settings)
  if (isClean(found)) return found
  await readInto(api, cluster, rest)
  if (!values['dry-run-pods']) return lintInput(input, loaded, settings)
  const { lintWithDryRuns } = await import('./dry-run.js')
  return lintWithDryRuns(api, input, loaded, settings)
}

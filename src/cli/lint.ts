import { Cluster } from '../cluster/cluster.js'
import type { Config } from '../config/schema.js'
import { intendedKind } from '../evaluate/manifest.js'
import { readClusterFiles } from '../files/cluster-files.js'
import { readConfig } from '../files/config-file.js'
import { readManifests, type Manifests } from '../files/manifests.js'
import { InputError } from '../files/sources.js'
import { modelKinds, volumeKinds, type Kind } from '../kube/kinds.js'
import { lintManifests } from '../lint.js'
import type { CommandOutput } from '../report/report.js'
import { usesClaims } from '../workload/claims.js'
import { shapeErrors } from '../workload/kinds.js'
import { toWorkload, type Workload } from '../workload/workload.js'
import { checkSource, settingsOf, type lintOptions, type Values } from './options.js'
import { printer } from './output.js'

type LintValues = Values<typeof lintOptions>

const workloadsIn = ({ documents }: Manifests, config: Config): Workload[] =>
  documents.flatMap(({ object }) => {
    const kind = intendedKind(object, config)
    return kind && shapeErrors(kind, object).length === 0 ? toWorkload(kind, object, false) : []
  })

/** The kinds that decide whether these workloads fit now, and the rest, which matter only if one does not. */
function kindsFor(workloads: readonly Workload[]): [first: Kind[], rest: Kind[]] {
  const templates = workloads.flatMap((each) => each.templates)
  const first: Kind[] = ['Node', 'Pod', 'Namespace', 'LimitRange', 'ResourceQuota', 'PriorityClass']
  // A template that is in another object is not known yet, and may need any of these.
  const refers = workloads.some(({ definition, object }) => definition.reference?.(object))
  if (refers) first.push('Deployment')
  if (refers || templates.some(({ spec }) => spec.runtimeClassName)) first.push('RuntimeClass')
  if (refers || templates.some(usesClaims)) first.push(...volumeKinds)
  return [first, modelKinds.filter((kind) => !first.includes(kind) && !volumeKinds.includes(kind))]
}

async function lintLive(manifests: Manifests, config: Config, values: LintValues): Promise<CommandOutput> {
  const [{ Api }, { readInto }, { readApplied }] = await Promise.all([
    import('../live/api.js'),
    import('../live/read.js'),
    import('../live/applied.js'),
  ])
  const api = await Api.connect(values)
  const cluster = new Cluster(config)
  const settings = { ...settingsOf(values), namespace: values.namespace ?? api.namespace }
  const workloads = workloadsIn(manifests, config)
  const [first, rest] = kindsFor(workloads)
  const [applied] = await Promise.all([readApplied(api, workloads, config), readInto(api, cluster, first)])
  const loaded = { cluster, applied }
  const found = lintManifests(manifests, loaded, settings)
  const fitsTogether = found.releases?.every(({ verdict }) => verdict === 'fits')
  if (
    fitsTogether &&
    found.results.every(({ summary, findings }) => summary.verdict === 'fits' && findings.length === 0)
  )
    return found
  await readInto(api, cluster, rest)
  if (!values['dry-run-pods']) return lintManifests(manifests, loaded, settings)
  const { lintWithDryRuns } = await import('./dry-run.js')
  return lintWithDryRuns(api, manifests, loaded, settings)
}

export async function run(values: LintValues, positionals: string[]): Promise<number> {
  if (values['dry-run-pods'] && !values.live)
    throw new InputError('--dry-run-pods needs --live, because only an API server can answer a dry run')
  checkSource(values)
  const print = printer(values)
  if (positionals.length === 0 && process.stdin.isTTY)
    throw new InputError('name the files or folders to lint, or pipe manifests in')
  const paths = positionals.length > 0 ? positionals : ['-']
  if (paths.includes('-') && values.cluster?.includes('-'))
    throw new InputError('standard input cannot hold both the manifests and the cluster')
  const config = await readConfig(values.config)
  const loaded = values.cluster && (await readClusterFiles(values.cluster, config))
  const manifests = await readManifests(
    paths,
    [...(values.cluster ?? []), values.config ?? ''],
    // A template is compared whole with that of a running workload.
    !loaded || Boolean(loaded.applied?.size),
    config,
  )
  return print(
    loaded ? lintManifests(manifests, loaded, settingsOf(values)) : await lintLive(manifests, config, values),
  )
}

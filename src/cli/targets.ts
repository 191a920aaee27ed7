// What one run of lint does: which paths are judged against which clusters.
import { existsSync } from 'node:fs'
import { dirname, resolve } from 'node:path'
import { isVariableName } from '../config/config.js'
import type { Config, Target } from '../config/schema.js'
import { clusterFrom, clustersIn, declaredCluster, readClusterFiles, type Loaded } from '../files/cluster-files.js'
import { readConfig } from '../files/config-file.js'
import { patternsOf, type Patterns } from '../files/exclusions.js'
import { below, isWithin, repositoryOf, typeOf } from '../files/paths.js'
import { isInside } from '../files/render/confinement.js'
import { InputError } from '../files/sources.js'
import { checkSource, type lintOptions, type Values } from './options.js'

export type LintValues = Values<typeof lintOptions>

/** Manifests and their cluster. Paths are relative to the working folder. */
export interface Job extends Omit<Target, 'name' | 'cluster' | 'nodePools'> {
  /** Set if the run has targets or several clusters. */
  target?: string
  config: Config
  /** The folder of the file that holds the target, or else the working folder. */
  folder: string
  /** Absent for a live cluster. */
  load?: () => Promise<Loaded>
}

export interface Plan {
  jobs: Job[]
  isFromTargets: boolean
  exclude: Patterns[]
  /** The files that are not manifests, though a walk may find them. */
  skipped: string[]
}

const TARGETS_FILE = '.podfit.yaml'

function varsOf(assignments: readonly string[] = []): Record<string, string> {
  const entries = assignments.map((each) => {
    const [, name = '', value = ''] = /^([^=]*)=([^]*)/.exec(each) ?? []
    if (!isVariableName(name)) throw new InputError(`--var takes NAME=VALUE, such as POOL=general, and not ${each}`)
    return [name, value] as const
  })
  return Object.fromEntries(entries)
}

function chosen(targets: readonly Target[], names: readonly string[] = []): readonly Target[] {
  const known = targets.map(({ name }) => name)
  const unknown = names.find((name) => !known.includes(name))
  if (unknown !== undefined) throw new InputError(`there is no target ${unknown}; the targets are ${known.join(', ')}`)
  return names.length > 0 ? targets.filter(({ name }) => names.includes(name)) : targets
}

function jobOf(target: Target, folder: string, shared: Config, values: LintValues): Job {
  const { name, paths, cluster, context, nodePools = shared.nodePools } = target
  // In a target, `-` is the name of a file.
  const near = (path: string): string => below(folder, path).replace(/^-$/, './-')
  const config = { ...shared, nodePools }
  const declared = context ? undefined : () => Promise.resolve(declaredCluster(config))
  return {
    target: name,
    folder,
    paths: paths.map(near),
    context,
    config,
    load: cluster ? () => readClusterFiles([near(cluster)], config) : declared,
    namespace: values.namespace ?? target.namespace,
    values: [...(target.values ?? []).map(near), ...(values.values ?? [])],
    vars: { ...target.vars, ...varsOf(values.var) },
  }
}

async function jobsFor(positionals: string[], config: Config, values: LintValues): Promise<Job[]> {
  const { cluster, live, context, namespace } = values
  if (values.target)
    throw new InputError(`--target chooses among the targets of ${TARGETS_FILE}, and goes with no path and no cluster`)
  if (cluster || live || !config.nodePools?.length) checkSource(values)
  if (positionals.length === 0 && process.stdin.isTTY)
    throw new InputError('name the files or folders to lint, or pipe manifests in')
  const paths = positionals.length > 0 ? positionals : ['-']
  if (paths.includes('-') && cluster?.includes('-'))
    throw new InputError('standard input cannot hold both the manifests and the cluster')
  const job = { paths, folder: '', config, context, namespace, values: values.values, vars: varsOf(values.var) }
  if (!cluster) return [{ ...job, load: live ? undefined : () => Promise.resolve(declaredCluster(config)) }]
  return (await clustersIn(cluster)).map(({ name, sources }) => ({
    ...job,
    target: name,
    // The text of a large snapshot must not stay in memory beside its model.
    load: () => Promise.resolve(clusterFrom(sources.splice(0), config)),
  }))
}

async function readTargetsFile(): Promise<Config> {
  const advice = 'name the manifests, and name the cluster with --live or --cluster FILE'
  if (!existsSync(TARGETS_FILE)) throw new InputError(`there is no ${TARGETS_FILE} here, so ${advice}`)
  const config = await readConfig(TARGETS_FILE)
  if (!config.targets?.length) throw new InputError(`${TARGETS_FILE} has no targets; add one, or ${advice}`)
  return config
}

export async function planOf(values: LintValues, positionals: string[]): Promise<Plan> {
  const isBare = positionals.length === 0 && !values.cluster && !values.live
  const file = values.config
  const config = isBare && file === undefined ? await readTargetsFile() : await readConfig(file)
  const { targets = [] } = config
  const folder = dirname(file ?? TARGETS_FILE)
  const isFromTargets = isBare && targets.length > 0
  if (values['dry-run-pods'] && !values.live && !(isFromTargets && targets.some(({ context }) => context)))
    throw new InputError('--dry-run-pods needs --live or a context, because only an API server can answer a dry run')
  const jobs = isFromTargets
    ? chosen(targets, values.target).map((target) => jobOf(target, folder, config, values))
    : await jobsFor(positionals, config, values)
  const ofTargets = targets.flatMap(({ cluster = [], values: files = [] }) => [cluster, files].flat())
  return {
    jobs,
    isFromTargets,
    exclude: [...patternsOf(folder, config.exclude), ...patternsOf('', values.exclude)],
    skipped: [
      values.cluster ?? [],
      values.values ?? [],
      file ?? [],
      ofTargets.map((path) => below(folder, path)),
    ].flat(),
  }
}

/** A chart can print its values, so a file of the repository must not bring in one from elsewhere. The user may. */
export function checkValuesFiles({ values: files = [], folder }: Job, named: readonly string[] = []): void {
  for (const file of files) {
    if (typeOf(file) !== 'file')
      throw new InputError(`${file}: there is no such values file, or it is a pipe or a folder`)
    const repository = repositoryOf(folder)
    const isChosen = named.includes(file) && !isWithin(repository, resolve(file))
    if (!isChosen && !isInside(repository, file))
      throw new InputError(`${file}: this values file is outside the repository`)
  }
}

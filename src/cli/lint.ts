import { formatError } from '../files/cluster-files.js'
import type { Source } from '../files/documents.js'
import { readReleases } from '../files/input.js'
import { InputError, limits, readSource } from '../files/sources.js'
import { variablesFrom } from '../files/variables.js'
import { combined, lintInput } from '../lint.js'
import { plain } from '../report/plain.js'
import type { CommandOutput } from '../report/report.js'
import type { ReadInput } from './lint-live.js'
import { settingsOf } from './options.js'
import { printer } from './output.js'
import { checkValuesFiles, planOf, type Job, type LintValues } from './targets.js'

export async function run(values: LintValues, positionals: string[]): Promise<number> {
  const print = printer(values)
  const { jobs, isFromTargets, exclude, skipped } = await planOf(values, positionals)
  let piped: Promise<Source> | undefined
  const stdin = (): Promise<Source> => (piped ??= readSource('-', limits.manifest))

  async function lintJob(job: Job): Promise<CommandOutput> {
    const { paths, config, namespace, values: files = [] } = job
    checkValuesFiles(job, values.values)
    const given = { config, namespace, values: files, variables: variablesFrom(job.vars), isTarget: isFromTargets }
    const read: ReadInput = (options) => readReleases(paths, { ...given, skipped, exclude, stdin, ...options })
    if (!job.load) return (await import('./lint-live.js')).lintLive(read, job, values)
    const loaded = await job.load()
    // A template is compared whole with that of a running workload.
    const input = await read({
      keepsAll: Boolean(loaded.applied?.size),
      kubeVersion: () => Promise.resolve(loaded.version),
    })
    return lintInput(input, loaded, { ...settingsOf(values), namespace })
  }

  const outputs: CommandOutput[] = []
  // Only one cluster is in memory while it is read. The renders of each run in parallel.
  for (const job of jobs)
    outputs.push(job.target === undefined ? await lintJob(job) : await asTarget(job.target, lintJob(job)))
  const inputs = jobs.map(({ target, paths }) => ({ target, paths }))
  return print({ ...withoutRepeats(combined(outputs)), inputs, allTargets: isFromTargets && !values.target })
}

/** A cluster that cannot be read ends its own target, and the others are still judged. */
async function asTarget(target: string, linting: Promise<CommandOutput>): Promise<CommandOutput> {
  try {
    const output = await linting
    return {
      ...output,
      results: output.results.map((each) => ({ ...each, target })),
      releases: output.releases?.map((each) => ({ ...each, target })),
      notices: output.notices.map((notice) => `${plain(target)}: ${notice}`),
    }
  } catch (error) {
    if (!(error instanceof InputError)) throw error
    return { results: [], errors: [{ message: `${target} was not checked: ${error.message}` }], notices: [] }
  }
}

/** A file that several targets share has the same errors in each. */
const withoutRepeats = (output: CommandOutput): CommandOutput => ({
  ...output,
  errors: [...new Map(output.errors.map((error) => [formatError(error), error])).values()],
})

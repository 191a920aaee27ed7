import { fstatSync, writeFileSync } from 'node:fs'
import manifest from '../../package.json' with { type: 'json' }
import { repositoryPaths } from '../files/repository-path.js'
import { causeOf, InputError } from '../files/sources.js'
import { exitCodeOf } from '../policy/decide.js'
import { decisionsIn, toReport, type CommandOutput, type Report } from '../report/report.js'
import { destinationsOf, type Destination } from './destinations.js'
import type { lintOptions, ReportValues, Values } from './options.js'

export const { version } = manifest

// Off a terminal isTTY is undefined, for which picocolors would make its own guess.
const mayColor = (): boolean =>
  (process.stdout.isTTY as boolean | undefined) === true && !process.env.NO_COLOR && process.env.TERM !== 'dumb'

interface Settings {
  strict: boolean
  colored: boolean
}

// Each is loaded only when it is asked for.
const formats = {
  text: async (report, { colored }) => (await import('../report/formats/text.js')).formatText(report, colored),
  json: async (report) => (await import('../report/formats/json.js')).formatJson(report),
  sarif: async (report) => (await import('../report/formats/sarif.js')).formatSarif(report, version, repositoryPaths()),
  junit: async (report, { strict }) => (await import('../report/formats/junit.js')).formatJunit(report, strict),
  github: async (report) => (await import('../report/formats/github.js')).formatGithub(report, repositoryPaths()),
  gitlab: async (report) => (await import('../report/formats/gitlab.js')).formatGitlab(report, repositoryPaths()),
  markdown: async (report) => (await import('../report/formats/markdown.js')).formatMarkdown(report),
} satisfies Record<string, (report: Report, settings: Settings) => Promise<string>>

type Format = keyof typeof formats

export const writeError = (destination: string, error: unknown): InputError =>
  new InputError(`cannot write to ${destination}: ${causeOf(error)}`)

export function write(text: string): void {
  if (!fstatSync(1).isFile()) return void process.stdout.write(text)
  // For a file, process.stdout makes one write call and does not notice when a full disk takes only a part of the text.
  try {
    writeFileSync(1, Buffer.from(text))
  } catch (error) {
    throw writeError('standard output', error)
  }
}

/** A file that cannot be written does not keep the other formats from being written. */
async function deliver(report: Report, destinations: Destination<Format>[], strict: boolean): Promise<void> {
  const failures: string[] = []
  let printed = ''
  for (const { format, file } of destinations) {
    const text = await formats[format](report, { strict, colored: file === undefined && mayColor() })
    try {
      if (file === undefined) printed = text
      else (await import('../files/replace-file.js')).replaceFile(file, [text])
    } catch (error) {
      failures.push(writeError(file ?? '', error).message)
    }
  }
  // Standard output comes last, because podfit exits at once if its reader has closed the pipe.
  write(printed)
  if (failures.length > 0) throw new InputError(failures.join('\n'))
}

/** What lint was given, from which a baseline knows the entries that the run can speak for. */
export interface LintInputs {
  inputs?: { target?: string; paths: string[] }[]
  allTargets?: boolean
}

export type PrintValues = ReportValues & Partial<Values<typeof lintOptions>>

/** Checks the options before any work is done. The function returned prints a report and gives the exit code. */
export function printer(values: PrintValues): (found: CommandOutput & LintInputs) => Promise<number> {
  const { output = [], strict = false, baseline, config, cluster = [], values: chartValues = [] } = values
  if (values['update-baseline'] && baseline === undefined)
    throw new InputError('--update-baseline needs --baseline FILE, which names the file to write')
  const inputs = [baseline ?? [], config ?? [], cluster, chartValues].flat()
  const destinations = destinationsOf(output, Object.keys(formats) as [Format, ...Format[]], inputs)
  return async (all) => {
    const { found, ...more } =
      baseline === undefined
        ? { found: all }
        : await (await import('./baseline.js')).applyBaseline(all, baseline, values)
    const isJson = destinations.some(({ format }) => format === 'json')
    await deliver({ ...toReport(found, isJson), ...more }, destinations, strict)
    return exitCodeOf(decisionsIn(found), found.errors.length > 0)
  }
}

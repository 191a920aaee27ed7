import { cpSync, mkdtempDisposableSync, realpathSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { basename, join, resolve } from 'node:path'
import { isRecord } from '../../kube/objects.js'
import { FileFailure, type Located } from '../documents.js'
import { fromWorkingFolder, repositoryOf } from '../paths.js'
import { linkOutOf } from './confinement.js'
import { itemsAt, orNone, textAt, valuesInFile } from './located.js'
import { MissingProgram, missingProgram, once, RenderFailure, runProgram } from './program.js'

/** A value that is given as with `helm --set`. */
export interface Parameter {
  name: string
  value: Located
  isString?: boolean
}

/** How a chart is rendered. Later values override earlier ones: first the files, then `inline`, then `parameters`. */
export interface ChartSettings {
  releaseName?: string
  namespace?: string
  /** Absolute paths. */
  files: readonly string[]
  /** The files take the place of the chart's own values.yaml, as Flux's `valuesFiles` do. */
  replacesDefaults?: boolean
  inline?: readonly Located[]
  parameters?: readonly Parameter[]
  /** Names what else changes the chart's output, and cannot be read from the repository. */
  unseen?: string
  /** The names of the variables that are left in the values, each as a whole value. */
  variables?: readonly string[]
}

/** For a cluster of unknown version. Helm's own default can be so old that a chart refuses it. */
const assumedVersion = 'v1.34.0'

export const chartFileIn = (folder: string): string => join(folder, 'Chart.yaml')

const chartOf = (folder: string): Located[] => orNone(() => valuesInFile(chartFileIn(folder))).slice(0, 1)

export const chartNameOf = (folder: string): string | undefined =>
  chartOf(folder).map((each) => textAt(each, 'name'))[0]

export const isLibrary = (folder: string): boolean => chartOf(folder).some((each) => textAt(each, 'type') === 'library')

/** The Chart.yaml of each subchart that lies elsewhere in the repository. */
export const localDependenciesOf = (folder: string): string[] =>
  chartOf(folder)
    .flatMap((chart) => itemsAt(chart, 'dependencies'))
    .flatMap((each) => /^file:\/\/(.+)/.exec(textAt(each, 'repository') ?? '')?.[1] ?? [])
    .map((path) => chartFileIn(resolve(folder, path)))

/** As Helm merges values: maps key by key, and anything else as a whole. */
export function mergeValues(under: unknown, over: unknown): unknown {
  if (!isRecord(under) || !isRecord(over)) return over
  const changed = Object.entries(over).map(([key, value]) => [key, mergeValues(under[key], value)] as const)
  return { ...under, ...Object.fromEntries(changed) }
}

const isReleaseName = (name = ''): boolean => /^[a-z\d]([-a-z\d]{0,51}[a-z\d])?$/.test(name.replaceAll('.', '-'))

function argumentsFor(folder: string, settings: ChartSettings, kubeVersion: string): string[] {
  const { releaseName, namespace = 'default', files, inline = [], parameters = [] } = settings
  const names = [releaseName, chartNameOf(folder), basename(folder)]
  return [
    'template',
    names.find(isReleaseName) ?? 'release',
    folder,
    `--namespace=${namespace}`,
    `--kube-version=${kubeVersion}`,
    // Helm would fetch each URL that a values.schema.json refers to.
    '--skip-schema-validation',
    // Helm reads this option as a line of CSV.
    ...files.map((file) => `--values="${file.replaceAll('"', '""')}"`),
    ...(inline.length > 0 ? ['--values=-'] : []),
    ...parameters.map(
      ({ name, value, isString }) =>
        `--set${isString ? '-string' : ''}=${name}=${String(value.value).replace(/^(?!\{.*\}$)[^]*/, (text) => text.replace(/[\\,]/g, '\\$&'))}`,
    ),
  ]
}

/** Helm has no option to leave values.yaml out, so it renders a copy of the chart that lacks the file. */
async function runWithoutDefaults(folder: string, args: readonly string[], input: string): Promise<string> {
  using scratch = mkdtempDisposableSync(join(tmpdir(), 'podfit-'))
  const real = realpathSync(folder)
  const leftOut = ['values.yaml', '.git'].map((name) => join(real, name))
  cpSync(real, scratch.path, { recursive: true, filter: (path) => !leftOut.includes(path) })
  return await runProgram('helm', args.with(args.lastIndexOf(folder), scratch.path), input)
}

export const helmFailed = 'helm could not render this chart'

function describe({ message }: RenderFailure, folder: string): string {
  const missing = /missing in charts\/ directory: (.*)/.exec(message)?.[1]
  if (missing === undefined) return `${helmFailed}: ${message}`
  const path = fromWorkingFolder(folder).replace(/^-/, './-')
  const word = /^[\w./-]+$/.test(path) ? path : `'${path.replaceAll("'", String.raw`'\''`)}'`
  return `this chart needs ${missing}, and podfit fetches nothing; first run: helm dependency build ${word}`
}

/** Gives the YAML of `helm template`. Throws `FileFailure`. */
export async function helmTemplate(folder: string, settings: ChartSettings, kubeVersion?: string): Promise<string> {
  const file = fromWorkingFolder(chartFileIn(folder))
  const link = linkOutOf(repositoryOf(folder), folder)
  if (link !== undefined)
    throw new FileFailure({
      file: fromWorkingFolder(link),
      message: 'this link leads out of the repository, so its chart is not rendered',
    })
  const args = argumentsFor(folder, settings, kubeVersion || assumedVersion)
  const input = JSON.stringify((settings.inline ?? []).map(({ value }) => value).reduce(mergeValues, {}))
  try {
    return await once([args, input, settings.replacesDefaults], () =>
      settings.replacesDefaults ? runWithoutDefaults(folder, args, input) : runProgram('helm', args, input),
    )
  } catch (error) {
    if (error instanceof MissingProgram) throw new FileFailure({ file, message: missingProgram('helm', 'charts') })
    throw error instanceof RenderFailure ? new FileFailure({ file, message: describe(error, folder) }) : error
  }
}

// From the paths that a user gives to the releases that they hold.
import { basename, dirname, resolve } from 'node:path'
import type { Config } from '../config/schema.js'
import { intendedKind } from '../evaluate/manifest.js'
import { isDelivery } from './delivery.js'
import type { FileError, Source } from './documents.js'
import { byEnvironment } from './environments.js'
import type { Patterns } from './exclusions.js'
import { joined, parseManifests, withVariables, type LintInput, type Manifests } from './manifests.js'
import { fromWorkingFolder, typeOf } from './paths.js'
import { skipBlank } from './positions.js'
import { causeOf, limits, readFile, STDIN } from './sources.js'
import type { Variables } from './variables.js'
import { filesIn, kustomizationNames } from './walk.js'

export interface InputOptions {
  config: Config
  /** The cluster and configuration files, which may lie in a folder that is walked. */
  skipped: readonly string[]
  exclude: readonly Patterns[]
  /** Values files for the charts that no Flux or Argo CD object deploys. */
  values: readonly string[]
  variables: Variables
  /** For objects that name none. */
  namespace?: string
  /** Workloads keep `env` and `args`, so that they can be compared with those that run. */
  keepsAll: boolean
  /** A target states that its plain files are applied together. */
  isTarget: boolean
  /** Asked only if there is a chart to render. */
  kubeVersion: () => Promise<string | undefined>
  stdin: () => Promise<Source>
}

export interface FoundFile {
  path: string
  /** The absolute path. */
  id: string
  /** It was found in a folder, and not named by the user. */
  walked: boolean
}

export const foundAt = (id: string): FoundFile => ({ path: fromWorkingFolder(id), id, walked: true })

/** Whether the file makes its folder a chart or a kustomization. */
export const isMarker = (path: string): boolean => ['Chart.yaml', ...kustomizationNames].includes(basename(path))

function filesOf(paths: readonly string[], { skipped, exclude }: InputOptions, errors: FileError[]): FoundFile[] {
  const found = new Map<string, FoundFile>()
  const others = new Set(skipped.map((path) => resolve(path)))
  const list = (given: string): FoundFile[] => {
    try {
      const files = filesIn(given, errors, exclude)
      return (files ?? [given]).map((path) => ({ path, id: resolve(path), walked: files !== undefined }))
    } catch (error) {
      errors.push({ file: given, message: causeOf(error) })
      return []
    }
  }
  for (const file of paths.flatMap(list)) if (!file.walked || !others.has(file.id)) found.getOrInsert(file.id, file)
  return [...found.values()]
}

/** Reads each plain file once, and notes whether any of them holds more than comments. */
export class PlainFiles {
  isEmpty = true
  private readonly parsed = new Map<string, Manifests>()

  constructor(private readonly options: InputOptions) {}

  parse(source: Source, walked = false): Manifests {
    const { keepsAll, config } = this.options
    this.isEmpty &&= skipBlank(source.text, 0) === source.text.length
    return parseManifests({ ...source, keepsAll: () => keepsAll }, walked, config)
  }

  read({ path, id, walked }: FoundFile): Manifests {
    return this.parsed.getOrInsertComputed(id, () => {
      try {
        return this.parse(readFile(path, limits.manifest), walked)
      } catch (error) {
        return { documents: [], errors: [{ file: path, message: causeOf(error) }] }
      }
    })
  }

  /** A file that cannot be read mentions nothing. Whatever needs that file reports it. */
  mentions({ path }: FoundFile, pattern: RegExp): boolean {
    try {
      return typeOf(path) !== 'file' || pattern.test(readFile(path).text)
    } catch {
      return false
    }
  }

  async readStdin(): Promise<Manifests> {
    const failure = (message: string): Manifests => ({ documents: [], errors: [{ file: STDIN, message }] })
    try {
      const manifests = this.parse(await this.options.stdin())
      if (manifests.documents.some(({ template }) => template))
        manifests.documents = (await import('./render/piped-chart.js')).tracedToCharts(manifests.documents)
      return manifests.documents.length + manifests.errors.length > 0
        ? manifests
        : failure('the input is empty, or holds no Kubernetes object; did the command before the pipe fail?')
    } catch (error) {
      return failure(causeOf(error))
    }
  }
}

export async function readReleases(paths: readonly string[], options: InputOptions): Promise<LintInput> {
  const { config, variables, isTarget } = options
  const errors: FileError[] = []
  const reader = new PlainFiles(options)
  const found = filesOf(paths, options, errors)
  const files = found.filter(({ path }) => path !== '-')
  const holdsDelivery = (file: FoundFile): boolean =>
    reader.read(file).documents.some(({ object }) => isDelivery(object))
  const rendered =
    files.some(({ path }) => isMarker(path)) || files.some(holdsDelivery)
      ? await (await import('./render/repository.js')).renderRepository(paths, files, { reader, options })
      : undefined
  const piped = found.length > files.length ? await reader.readStdin() : undefined
  const parts = found.map((file) => {
    const written = (): Manifests => withVariables((file.path === '-' && piped) || reader.read(file), variables, config)
    const { documents, errors: own } = rendered && file.path !== '-' ? rendered.plain(file) : written()
    return { documents, errors: own, folder: dirname(file.id) }
  })
  const plain = isTarget
    ? [{ documents: joined(parts).documents }]
    : byEnvironment(parts, ({ object }) => intendedKind(object, config) !== undefined)
  const all = [...errors, ...parts.flatMap((each) => each.errors), ...(rendered?.errors ?? [])]
  if (!rendered && reader.isEmpty && all.length === 0) all.push({ file: paths[0], message: 'the input is empty' })
  const notices = rendered?.notices ?? []
  if (options.values.length > 0 && !rendered?.usesValues)
    notices.push('the values files were not used, because no chart was rendered by itself')
  return { releases: [...plain, ...(rendered?.releases ?? [])], errors: all, notices }
}

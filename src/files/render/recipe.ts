// What Flux or Argo CD would apply for one of its objects, and how podfit makes the same objects.
import { dirname, relative, resolve, sep } from 'node:path'
import { isRecord, type Path } from '../../kube/objects.js'
import { FileFailure, type Document, type FileError, type Located } from '../documents.js'
import { foundAt, isMarker, type InputOptions, type PlainFiles } from '../input.js'
import { joined, withVariables, type Manifests } from '../manifests.js'
import { fromWorkingFolder, repositoryOf, typeOf, upwardsFrom } from '../paths.js'
import { causeOf, toSource } from '../sources.js'
import type { Variables } from '../variables.js'
import { filesIn } from '../walk.js'
import { chartFileIn, helmFailed, helmTemplate, localDependenciesOf, type ChartSettings } from './helm.js'
import { helmTrace, templateAt } from './helm-trace.js'
import { kustomizationFileIn, listing, referencesOf, type Kustomization } from './kustomization.js'
import { kustomize } from './kustomize.js'
import { kustomizeTrace } from './kustomize-trace.js'
import { entriesAt, itemsAt, orNone, textAt, valuesInFile } from './located.js'

export interface Recipe {
  /** An absolute path. */
  folder: string
  /** Set if the folder is rendered as a chart. */
  chart?: ChartSettings
  /** Fields of a kustomization, such as `patches`, that apply on top of the folder. */
  additions?: Located
  /** For a folder with no kustomization: whether a file, given relative to the folder, is applied. */
  includes?: (path: string) => boolean
  /** For objects that name none, or for all objects if `overridesNamespace` is set. */
  namespace?: string
  overridesNamespace?: boolean
  variables?: Variables
}

export interface Rendering extends Manifests {
  /** The absolute paths of the files that went into it. They are not judged by themselves. */
  claims: string[]
  /** Set if a chart failed that may well render once it has these values. That is no error. */
  lacks?: string
}

export interface Workspace {
  options: InputOptions
  reader: PlainFiles
}

function parseOutput(text: string, file: string, { reader }: Workspace): Manifests {
  const { documents, errors } = reader.parse(toSource(file, text))
  return { documents, errors: errors.map(({ message }) => ({ file, message: `in the rendered text: ${message}` })) }
}

async function renderChart(folder: string, given: ChartSettings, workspace: Workspace): Promise<Manifests> {
  const settings = { ...given, namespace: given.namespace ?? workspace.options.namespace }
  const text = await helmTemplate(folder, settings, await workspace.options.kubeVersion())
  const { documents, errors } = parseOutput(text, fromWorkingFolder(chartFileIn(folder)), workspace)
  // A variable that does not show in the output may have decided one of the templates' conditions.
  const consumed = settings.variables?.find((name) => !text.includes(`\${${name}`))
  const unseenValues = settings.unseen ?? (consumed && `\${${consumed}}`)
  let source: string | undefined
  const rendered = documents.map((document): Document => {
    const { object } = document
    // Helm writes no `# Source:` comment before the later documents of a hook.
    const template = templateAt(folder, (source = document.template?.path ?? source))
    // Helm needs some namespace, but `default` says nothing about where the objects will go.
    if (settings.namespace === undefined && object.metadata?.namespace === 'default') delete object.metadata.namespace
    const trace = helmTrace(folder, settings, template, object)
    const hasGuessedName = settings.releaseName === undefined
    return {
      ...document,
      file: template.file,
      template: undefined,
      isRendered: true,
      trace,
      unseenValues,
      hasGuessedName,
    }
  })
  return { documents: rendered, errors }
}

/** Adds to `claims` even if the build fails. */
async function build(kustomization: Kustomization, claims: string[], workspace: Workspace): Promise<Manifests> {
  const references = referencesOf(kustomization, repositoryOf(kustomization.folder))
  for (const each of references.files) claims.push(each)
  const own = kustomizationFileIn(kustomization.folder)
  const file = own ? fromWorkingFolder(own) : kustomization.place([]).file
  const { documents, errors } = parseOutput(await kustomize(kustomization, references), file, workspace)
  const traced = (document: Document): Document => ({
    ...document,
    template: undefined,
    isRendered: true,
    trace: kustomizeTrace(kustomization, document.object, file),
  })
  return { documents: documents.map(traced), errors }
}

const buildAsItStands = (folder: string, claims: string[], workspace: Workspace): Promise<Manifests> =>
  build(listing(folder, ['.'], fromWorkingFolder(kustomizationFileIn(folder) ?? folder)), claims, workspace)

/** As Flux does for a folder with no kustomization, lists its manifests and the topmost kustomizations below it. */
function contentsOf(
  { folder, includes = () => true }: Recipe,
  { options, reader }: Workspace,
  errors: FileError[],
): string[] {
  if (kustomizationFileIn(folder)) return [folder]
  const files = (filesIn(fromWorkingFolder(folder), errors, options.exclude) ?? []).map((path) => resolve(path))
  const marked = new Set(files.filter(isMarker).map((path) => dirname(path)))
  const contents = files.flatMap((path) => {
    if (!includes(relative(folder, path).replaceAll(sep, '/'))) return []
    const owner = upwardsFrom(dirname(path)).findLast((each) => marked.has(each))
    if (owner !== undefined) return kustomizationFileIn(owner) ? owner : []
    const { documents, errors: own } = reader.read(foundAt(path))
    return documents.length + own.length > 0 ? path : []
  })
  return [...new Set(contents)]
}

async function renderFolder(recipe: Recipe, claims: string[], workspace: Workspace): Promise<Manifests> {
  const { folder, additions } = recipe
  const errors: FileError[] = []
  const contents = contentsOf(recipe, workspace, errors)
  const parts =
    additions && contents.length > 0
      ? [build(withAdditions(folder, contents, additions), claims, workspace)]
      : contents.map(async (path) => {
          if (typeOf(path) === 'folder') return buildAsItStands(path, claims, workspace)
          claims.push(path)
          return workspace.reader.read(foundAt(path))
        })
  return joined([{ documents: [], errors }, ...(await Promise.all(parts.map((each) => each.catch(failed))))])
}

/**
 * Flux and Argo CD add their fields to the folder's own kustomization, where `replicas` applies after every patch.
 * podfit adds them in a layer above it, so that layer repeats those counts.
 */
function withAdditions(folder: string, contents: readonly string[], additions: Located): Kustomization {
  const file = kustomizationFileIn(folder)
  const own = file ? orNone(() => valuesInFile(file)).slice(0, 1) : []
  // These run after `replicas` and may change a count again, which repeating it would undo.
  const hasFinalCounts = (each: Located): boolean =>
    ['replacements', 'transformers'].every((key) => itemsAt(each, key).length === 0)
  const replicas = [...own.filter(hasFinalCounts), additions].flatMap((each) => itemsAt(each, 'replicas'))
  return {
    folder,
    value: {
      ...(additions.value as object),
      resources: contents.map((path) => `./${relative(folder, path)}`),
      ...(replicas.length > 0 && { replicas: replicas.map(({ value }) => value) }),
    },
    place(path) {
      const count = path[0] === 'replicas' ? replicas[Number(path[1])] : undefined
      return count ? count.place(path.slice(2)) : additions.place(path[0] === 'resources' ? [] : path)
    },
  }
}

function failed(error: unknown): Manifests {
  if (error instanceof FileFailure) return { documents: [], errors: [error.error] }
  // A folder or file that cannot be read.
  const { path } = error as NodeJS.ErrnoException
  if (path === undefined) throw error
  return { documents: [], errors: [{ file: fromWorkingFolder(path), message: causeOf(error) }] }
}

function inItsNamespace(document: Document, { namespace, overridesNamespace }: Recipe): Document {
  const { object } = document
  if (!namespace || !isRecord(object.metadata) || (object.metadata.namespace && !overridesNamespace)) return document
  const variables = document.variables?.filter(({ path }) => path.join('.') !== 'metadata.namespace')
  return { ...document, variables, object: { ...object, metadata: { ...object.metadata, namespace } } }
}

export async function render(recipe: Recipe, workspace: Workspace): Promise<Rendering> {
  const { folder, chart, variables = workspace.options.variables } = recipe
  const claims = chart ? [chartFileIn(folder)] : []
  const made = chart ? renderChart(folder, chart, workspace) : renderFolder(recipe, claims, workspace)
  const { documents, errors } = withVariables(await made.catch(failed), variables, workspace.options.config)
  if (chart?.unseen && errors[0]?.message.startsWith(helmFailed))
    return { documents: [], errors: [], claims, lacks: chart.unseen }
  if (chart && errors.length === 0) claims.push(...localDependenciesOf(folder))
  return { documents: documents.map((each) => inItsNamespace(each, recipe)), errors, claims }
}

/** The fields that are set, of those with these names. Undefined if there is none. */
export function additionsIn(settings: Located, keys: readonly string[]): Located | undefined {
  const given = entriesAt(settings).filter(([key, each]) => keys.includes(key) && (textAt(each) ?? itemsAt(each)[0]))
  const value = Object.fromEntries(given.map(([key, each]) => [key, each.value]))
  return given.length > 0 ? { ...settings, value } : undefined
}

/** A name that still holds a variable is as good as none. */
export const nameAt = (located: Located, ...path: Path): string | undefined =>
  textAt(located, ...path)?.includes('${') ? undefined : textAt(located, ...path)

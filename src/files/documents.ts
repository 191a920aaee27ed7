import { YAMLException } from 'js-yaml'
import type { Manifest } from '../evaluate/unseen-values.js'
import { merged, normalize, OddKey, TooLarge } from '../kube/normalize.js'
import { isRecord, type KubeObject, type Path } from '../kube/objects.js'
import { chunksOf, countLines, type Chunk } from './chunks.js'
import { offsetOf, skipBlank, spansOf } from './positions.js'
import { STDIN } from './sources.js'
import { copyOf } from './variables.js'
import { parseYaml } from './yaml.js'

export interface Source {
  name: string
  text: string
}

export interface ManifestSource extends Source {
  /** The objects that keep `env`, `args` and the other lists that placement never reads, to be compared or sent on. */
  keepsAll?: (object: KubeObject) => boolean
  /** Stands in for `parseYaml`. */
  parse?: (text: string) => unknown[]
}

export interface FileError {
  file?: string
  line?: number
  message: string
}

/** Ends the reading of one chart or overlay. The rest of the input is still judged. */
export class FileFailure extends Error {
  constructor(readonly error: FileError) {
    super(error.message)
  }
}

export interface Position {
  line: number
  column: number
  /** This is the text of the whole line. */
  text: string
}

/** Where a person edits a field. `position` is absent if only the file is certain. */
export interface Place {
  file: string
  position?: Position
}

/** A document is a Kubernetes object together with its position in its file. */
export interface Document extends Manifest {
  /** Its text holds `${`. */
  mayHoldVariables?: boolean
  file: string
  /** If Helm wrote a `# Source:` comment, this holds the template's path and the line number of that comment. */
  template: { path: string; line: number } | undefined
  locate: (path: Path) => Position
  /** `file` is then its template or kustomization, and `locate` counts the lines of the rendered text. */
  isRendered?: boolean
  /** For an object that podfit has rendered, finds the values file, patch or template that a field comes from. */
  trace?: (path: Path) => Place
}

/** Helm's output in a pipe has no file, so it goes by its template, and lines are counted from `# Source:`. */
export function placeOf({ file, template, locate, trace }: Document, path: Path): Place {
  if (trace) return trace(path)
  const position = locate(path)
  if (file !== STDIN || !template) return { file, position }
  return { file: template.path, position: { ...position, line: position.line - template.line } }
}

const isTemplate = (text: string): boolean =>
  /\{\{[^]*?\}\}/.test(text.slice(text.indexOf('{{'), text.indexOf('{{') + 2000))

function describeError(error: unknown, { text, line }: Chunk): Omit<FileError, 'file'> {
  const at = (offset: number): number => line + countLines(text, offset)
  if (error instanceof TooLarge)
    return { line, message: `this document exceeds a limit when its aliases are expanded: ${error.message}` }
  if (!(error instanceof YAMLException) && !(error instanceof OddKey)) throw error
  const noBreak = text.search(/(^ *|[:-])\u00a0/m)
  if (noBreak >= 0)
    return { line: at(noBreak), message: 'this line has no-break spaces, perhaps from a web page; use plain spaces' }
  const fence = text.search(/^```/m)
  if (fence >= 0) return { line: at(fence), message: 'this Markdown code fence is not YAML; remove it' }
  const errorLine = error instanceof YAMLException ? error.mark.line : undefined
  const nearby =
    errorLine === undefined
      ? text
      : text
          .split('\n', errorLine + 2)
          .slice(Math.max(0, errorLine - 2))
          .join('\n')
  if (isTemplate(nearby) || /^\s*\{\{/m.test(text)) {
    return {
      line: at(text.indexOf('{{')),
      message: 'this template is not rendered; render it first, for example: helm template CHART | podfit lint -',
    }
  }
  return {
    line: line + (errorLine ?? 0),
    message: error instanceof YAMLException ? error.reason : 'a map is used as a key',
  }
}

/** Returns the chunk's values as the API server would see them. `describeError` explains the errors that it throws. */
function valuesOf({ text, value }: Chunk, parse: (text: string) => unknown[] = parseYaml): unknown[] {
  if (value !== undefined) return [value]
  // A `%YAML` directive comes before the `---` of its document, so it becomes a chunk that holds no value.
  return text.startsWith('%YAML', skipBlank(text, 0)) ? [] : parse(text)
}

/** A document without aliases has fewer values than characters, so only aliases can exceed this limit. */
const maxValues = (text: string): number => text.length + 100_000

/** Any object with `items` is a list. An item that has neither kind nor apiVersion gets both from its list. */
function flatten(value: unknown, path: Path, found: (object: KubeObject, path: Path) => void, list?: KubeObject): void {
  if (path.length > 20) throw new TooLarge('lists are nested more than 10 levels deep')
  if (Array.isArray(value) && path.length === 0)
    for (const [index, item] of value.entries()) flatten(item, [index], found)
  if (!isRecord(value)) return
  const { items, kind, apiVersion } = merged(value)
  if (kind === undefined && apiVersion === undefined && typeof list?.kind === 'string') {
    Object.assign(value, { apiVersion: list.apiVersion, kind: list.kind.replace(/List$/, '') })
  }
  found(value, path)
  if (Array.isArray(items))
    for (const [index, item] of items.entries()) flatten(item, [...path, 'items', index], found, value)
}

function locator({ text, line }: Chunk): (root: number, path: Path) => Position {
  let spans: ReturnType<typeof spansOf> | undefined
  // Callers ask for the items of a List in order, so lines are counted from the previous position, not the start.
  let last = { offset: 0, line }
  return (root, path) => {
    const offset =
      root === 0 && path.length === 0 ? skipBlank(text, 0) : offsetOf(text, (spans ??= spansOf(text))[root], path)
    const between = countLines(text.slice(Math.min(offset, last.offset), Math.max(offset, last.offset)))
    last = { offset, line: last.line + Math.sign(offset - last.offset) * between }
    const start = text.lastIndexOf('\n', offset - 1) + 1
    const end = text.indexOf('\n', offset)
    return { line: last.line, column: offset - start + 1, text: text.slice(start, end < 0 ? text.length : end) }
  }
}

function templateOf({ text, line }: Chunk): Document['template'] {
  const match = /^\s*# Source: (.+)/.exec(text)
  return match?.[1] ? { path: match[1].trim(), line: line + countLines(match[0]) } : undefined
}

/** Helm's Chart.yaml also has an apiVersion and no kind, so only workloads and snapshots are reported. */
const lacksKind = ({ apiVersion, kind, spec }: KubeObject & { spec?: unknown }): boolean =>
  !kind &&
  typeof apiVersion === 'string' &&
  (/^(apps|batch|podfit\.dev)\//.test(apiVersion) || (apiVersion === 'v1' && spec !== undefined))

function documentsIn(
  chunk: Chunk,
  { name: file, keepsAll, parse }: ManifestSource,
  wanted: (object: KubeObject) => boolean,
  errors: FileError[],
): Document[] {
  const documents: Document[] = []
  const locate = locator(chunk)
  const template = templateOf(chunk)
  const mayHoldVariables = chunk.text.includes('${')
  let remaining = maxValues(chunk.text)
  for (const [root, value] of valuesOf(chunk, parse).entries()) {
    flatten(value, [], (object, path) => {
      if (--remaining < 0) throw new TooLarge('it has too many items')
      if (lacksKind(object))
        errors.push({ file, line: locate(root, path).line, message: 'this object has an apiVersion but no kind' })
      // A `kind` alone does not make an object, because a chart's values.yaml can also say `kind: DaemonSet`.
      if (typeof object.kind !== 'string' || 'items' in object || !('apiVersion' in object || 'metadata' in object))
        return
      if (wanted(object)) remaining -= normalize(object, remaining, keepsAll?.(object) ? 'normalize' : 'drop')
      documents.push({
        object,
        file,
        template,
        mayHoldVariables,
        locate: (within) => locate(root, [...path, ...within]),
      })
    })
  }
  return documents
}

const separatorError = (file: string, { line, badSeparator = '' }: Chunk): FileError => ({
  file,
  line: line - 1,
  message: `only a comment may follow ---, not "${badSeparator.slice(0, 40)}"`,
})

/** Yields every Kubernetes object in the text. Only `wanted` ones are normalized; of the others, read only the kind. */
export function* documentsOf(
  source: ManifestSource,
  wanted: (object: KubeObject) => boolean,
  errors: FileError[],
): Generator<Document> {
  const { name: file, text } = source
  for (const chunk of chunksOf(text)) {
    try {
      if (chunk.badSeparator === undefined) yield* documentsIn(chunk, source, wanted, errors)
      else errors.push(separatorError(file, chunk))
    } catch (error) {
      errors.push({ file, ...describeError(error, chunk) })
    }
  }
}

/** A value that need not be a Kubernetes object, such as a kustomization, a JSON patch or a chart's values. */
export interface Located {
  value: unknown
  place: (path: Path) => Place
}

/** Each document of the text as it is written, with its nulls. Throws `FileFailure`. */
export const valuesIn = ({ name: file, text }: Source): Located[] =>
  [...chunksOf(text)].flatMap((chunk) => {
    const locate = locator(chunk)
    if (chunk.badSeparator !== undefined) throw new FileFailure(separatorError(file, chunk))
    try {
      return valuesOf(chunk).flatMap((value, root) =>
        value ? { value: copyOf(value), place: (path: Path) => ({ file, position: locate(root, path) }) } : [],
      )
    } catch (error) {
      throw new FileFailure({ file, ...describeError(error, chunk) })
    }
  })

/** Reads the single value of a file that is not a Kubernetes manifest, such as the configuration file. */
export function soleValueOf({
  name: file,
  text,
}: Source): { value: unknown; locate: (path: Path) => Position } | FileError {
  const [chunk = { text: '', line: 1 }, second] = [...chunksOf(text)].filter((each) =>
    /[^%]/.test(each.text[skipBlank(each.text, 0)] ?? ''),
  )
  if (second) return { file, line: second.line, message: 'a second document starts here, but only one is allowed' }
  try {
    const [value] = valuesOf(chunk)
    if (typeof value === 'object' && value) normalize(value, maxValues(text))
    const locate = locator(chunk)
    return { value, locate: (path) => locate(0, path) }
  } catch (error) {
    return { file, ...describeError(error, chunk) }
  }
}

export const errorAt = ({ file, position }: Place, message: string): FileError => ({
  file,
  line: position?.line,
  message,
})

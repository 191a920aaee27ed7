import { YAMLException } from 'js-yaml'
import { merged, normalize, OddKey, TooLarge } from '../kube/normalize.js'
import { isRecord, type KubeObject, type Path } from '../kube/objects.js'
import { chunksOf, countLines, type Chunk } from './chunks.js'
import { offsetOf, skipBlank, spansOf } from './positions.js'
import { parseYaml } from './yaml.js'

export interface Source {
  name: string
  text: string
}

export interface FileError {
  file?: string
  line?: number
  message: string
}

export interface Position {
  line: number
  column: number
  /** The whole of that line. */
  text: string
}

/** A Kubernetes object, and where it stands in its file. */
export interface Document {
  object: KubeObject
  file: string
  /** From Helm's `# Source:` comment: the template's path, and the line that the comment is on. */
  template: { path: string; line: number } | undefined
  locate: (path: Path) => Position
}

const isTemplate = (text: string): boolean =>
  /\{\{[^]*?\}\}/.test(text.slice(text.indexOf('{{'), text.indexOf('{{') + 2000))

function describe(error: unknown, { text, line }: Chunk): Omit<FileError, 'file'> {
  const at = (offset: number): number => line + countLines(text, offset)
  if (error instanceof TooLarge)
    return { line, message: `this document is past a limit once its aliases are expanded: ${error.message}` }
  if (!(error instanceof YAMLException) && !(error instanceof OddKey)) throw error
  const pasted = text.search(/(^ *|[:-])\u00a0/m)
  if (pasted >= 0)
    return {
      line: at(pasted),
      message: 'this line has no-break spaces, as text copied from a web page can be; use plain spaces',
    }
  const fence = text.search(/^```/m)
  if (fence >= 0) return { line: at(fence), message: 'this is a Markdown fence, which is not YAML; remove it' }
  const marked = error instanceof YAMLException ? error.mark.line : undefined
  const nearby =
    marked === undefined
      ? text
      : text
          .split('\n', marked + 2)
          .slice(Math.max(0, marked - 2))
          .join('\n')
  if (isTemplate(nearby) || /^\s*\{\{/m.test(text)) {
    return {
      line: at(text.indexOf('{{')),
      message: 'this is an unrendered template; render it first, as in: helm template CHART | podfit lint -',
    }
  }
  return {
    line: line + (marked ?? 0),
    message: error instanceof YAMLException ? error.reason : 'a map is used as a key',
  }
}

/** The chunk's values, as the API server would see them. Throws what `describe` puts in words. */
function valuesOf({ text, value }: Chunk): unknown[] {
  if (value !== undefined) return [value]
  // A directive stands before its document's `---`, and so ends up alone.
  return text.startsWith('%YAML', skipBlank(text, 0)) ? [] : parseYaml(text)
}

/** With no alias a document has fewer values than characters. */
const mostValues = (text: string): number => text.length + 100_000

/** Any object with `items` is a list. An item with neither kind nor apiVersion takes the list's. */
function flatten(value: unknown, path: Path, found: (object: KubeObject, path: Path) => void, list?: KubeObject): void {
  if (path.length > 20) throw new TooLarge('lists are nested more than 10 deep')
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
  // A List's items are asked for in order, so lines are counted on from the last answer.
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

/** Chart.yaml has an apiVersion and no kind too. */
const lacksKind = ({ apiVersion, kind, spec }: KubeObject & { spec?: unknown }): boolean =>
  !kind &&
  typeof apiVersion === 'string' &&
  (/^(apps|batch)\//.test(apiVersion) || (apiVersion === 'v1' && spec !== undefined))

function documentsIn(
  chunk: Chunk,
  file: string,
  wanted: (object: KubeObject) => boolean,
  errors: FileError[],
): Document[] {
  const [documents, locate, template] = [[] as Document[], locator(chunk), templateOf(chunk)]
  let left = mostValues(chunk.text)
  for (const [root, value] of valuesOf(chunk).entries()) {
    flatten(value, [], (object, path) => {
      if (--left < 0) throw new TooLarge('it has too many items')
      if (lacksKind(object))
        errors.push({ file, line: locate(root, path).line, message: 'this object has an apiVersion and no kind' })
      // A chart's values.yaml can say `kind: DaemonSet` too.
      if (typeof object.kind !== 'string' || 'items' in object || !('apiVersion' in object || 'metadata' in object))
        return
      if (wanted(object)) left -= normalize(object, left, true)
      documents.push({ object, file, template, locate: (within) => locate(root, [...path, ...within]) })
    })
  }
  return documents
}

/** Every Kubernetes object in the text. Only those that are `wanted` are made safe to read beyond their kind. */
export function* documentsOf(
  { name: file, text }: Source,
  wanted: (object: KubeObject) => boolean,
  errors: FileError[],
): Generator<Document> {
  for (const chunk of chunksOf(text)) {
    try {
      if (chunk.badSeparator === undefined) yield* documentsIn(chunk, file, wanted, errors)
      else
        errors.push({
          file,
          line: chunk.line - 1,
          message: `only a comment may follow ---, and here ${chunk.badSeparator.slice(0, 40)} does`,
        })
    } catch (error) {
      errors.push({ file, ...describe(error, chunk) })
    }
  }
}

/** The one value of a file that holds no Kubernetes object, such as the configuration. */
export function soleValueOf({
  name: file,
  text,
}: Source): { value: unknown; locate: (path: Path) => Position } | FileError {
  const [chunk = { text: '', line: 1 }, second] = [...chunksOf(text)].filter((each) =>
    /[^%]/.test(each.text[skipBlank(each.text, 0)] ?? ''),
  )
  if (second) return { file, line: second.line, message: 'a second document starts here, and only one is read' }
  try {
    const [value] = valuesOf(chunk)
    if (typeof value === 'object' && value) normalize(value, mostValues(text))
    const locate = locator(chunk)
    return { value, locate: (path) => locate(0, path) }
  } catch (error) {
    return { file, ...describe(error, chunk) }
  }
}

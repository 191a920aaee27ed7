// Finds the value or the line of a template that gave a field of Helm's output its value. Helm does not record that, so
// the field's value is looked for in both. A line is given only if exactly one of them matches.
import { join } from 'node:path'
import { isRecord, nameOf, type KubeObject, type Path } from '../../kube/objects.js'
import { valueAt } from '../../kube/schema-errors.js'
import type { Located, Place } from '../documents.js'
import { fromWorkingFolder, typeOf } from '../paths.js'
import { readFile } from '../sources.js'
import { chartFileIn, mergeValues, type ChartSettings } from './helm.js'
import { isSame, isScalar, orNone, valuesInFile } from './located.js'

export interface Template {
  /** It is the chart's Chart.yaml if the template is inside a packed subchart. */
  file: string
  /** The subcharts that lead to it. A subchart's values stand under these keys. */
  subcharts: string[]
}

/** `source` is what Helm writes after `# Source:`, such as `shop/charts/db/templates/db.yaml`. */
export function templateAt(folder: string, source = ''): Template {
  const parts = source.split('/').slice(1)
  const subcharts: string[] = []
  while (parts[2 * subcharts.length] === 'charts') subcharts.push(parts[2 * subcharts.length + 1] ?? '')
  const file = join(folder, ...parts)
  // A template can write such a comment itself.
  const isReal = !parts.includes('..') && typeOf(file) === 'file'
  return { file: fromWorkingFolder(isReal ? file : chartFileIn(folder)), subcharts }
}

const under = (keys: readonly string[], { value, place }: Located): Located => ({
  value: keys.reduceRight((inner, key) => ({ [key]: inner }), value),
  place: (path) => place(path.slice(keys.length)),
})

/** Every source of values, the strongest last. */
function layersOf(folder: string, settings: ChartSettings, { subcharts }: Template): Located[] {
  const read = (file: string): Located[] => (typeOf(file) ? orNone(() => valuesInFile(file)) : [])
  const depths = Array.from({ length: subcharts.length + 1 }, (_, index) =>
    subcharts.slice(0, subcharts.length - index),
  )
  return [
    ...depths.flatMap((keys) =>
      read(join(folder, ...keys.flatMap((key) => ['charts', key]), 'values.yaml')).map((each) => under(keys, each)),
    ),
    ...settings.files.flatMap(read),
    ...(settings.inline ?? []),
    ...(settings.parameters ?? []).map(({ name, value }) =>
      under(
        name.split(/(?<!\\)\./).map((key) => key.replaceAll('\\', '')),
        value,
      ),
    ),
  ]
}

const isEmpty = (value: unknown): boolean => !isScalar(value) && Object.keys(value ?? {}).length === 0

function* pathsTo(wanted: unknown, value: unknown, path: Path = []): Generator<Path> {
  if (path.length > 0 && (wanted === undefined ? isEmpty(value) : isSame(value, wanted))) yield path
  if (Array.isArray(value)) for (const [index, item] of value.entries()) yield* pathsTo(wanted, item, [...path, index])
  else if (isRecord(value)) for (const key in value) yield* pathsTo(wanted, value[key], [...path, key])
}

const keysIn = (path: Path): string[] => path.filter((part) => typeof part === 'string')

function sharedEnd(a: Path, b: Path): number {
  const left = keysIn(a).reverse()
  const right = keysIn(b).reverse()
  const index = left.findIndex((key, at) => key !== right[at])
  return index < 0 ? left.length : index
}

/** Whether the text uses this value, or a map that holds it. */
const uses = (text: string, path: Path): boolean =>
  [...text.matchAll(/\.Values((?:\.\w+)+)/g)].some(([, keys = '']) =>
    keys
      .split('.')
      .slice(1)
      .every((key, index) => key === path[index]),
  )

interface Search {
  object: KubeObject
  path: Path
  text: string
  subcharts: readonly string[]
}

/** The paths of the values that the template uses for this field, and of those that a helper template may use. */
function candidates(values: unknown, { object, path, text, subcharts }: Search): [used: Path[], alike: Path[]] {
  const wanted = valueAt(object, path)
  const key = keysIn(path).at(-1) ?? ''
  const ownLines = text.split('\n').filter((line) => line.includes(`${key}:`))
  // A number such as 1 stands in many values by chance. A name such as a pool's does not.
  const isTelling = isScalar(wanted) ? /[a-z]{3}/i.test(String(wanted)) && typeof wanted === 'string' : !isEmpty(wanted)
  const used: Path[] = []
  const alike: Path[] = []
  for (const found of pathsTo(wanted, values)) {
    const isOwn = subcharts.every((name, index) => found[index] === name)
    if (!isOwn && found[0] !== 'global') continue
    const inner = isOwn ? found.slice(subcharts.length) : found
    const shared = sharedEnd(found, path)
    if (uses(shared > 0 || isTelling ? text : ownLines.join('\n'), inner) && (shared > 0 || wanted !== undefined))
      used.push(found)
    else if (wanted !== undefined && shared >= (isTelling ? 1 : 2)) alike.push(found)
  }
  return [used, alike]
}

/** A template that loops over components makes a workload that is named after each one's key. */
function narrowed(paths: readonly Path[], { object, path }: Search): readonly Path[] {
  const most = Math.max(...paths.map((each) => sharedEnd(each, path)))
  const best = paths.filter((each) => sharedEnd(each, path) === most)
  const named = best.filter((each) =>
    keysIn(each).some((key) => `-${nameOf(object)}`.endsWith(`-${key.toLowerCase()}`)),
  )
  return named.length > 0 ? named : best
}

/** The template's lines that state the field in so many words. For a map or a list, those are the lines with its key. */
function literalLines(file: string, { object, path, text }: Search): Place[] {
  const last = path.at(-1) ?? 'kind'
  const wanted = valueAt(object, path.length > 0 ? path : [last])
  const key = typeof last === 'number' ? '-' : `${last}:`
  const forms = isScalar(wanted) ? ['', '"', "'"].map((quote) => `${key} ${quote}${String(wanted)}${quote}`) : []
  return text.split('\n').flatMap((line, index) => {
    const form = isScalar(wanted) ? forms.find((each) => line.includes(each)) : last === key ? undefined : key
    const at = form === undefined || line.trimStart().startsWith('#') ? -1 : line.indexOf(form)
    const isWhole = /(^|[\s{,[])$/.test(line.slice(0, at)) && /^($|[\s,}\]])/.test(line.slice(at + (form?.length ?? 0)))
    return at >= 0 && isWhole && (isScalar(wanted) || key !== '-')
      ? { file, position: { line: index + 1, column: at + 1, text: line } }
      : []
  })
}

export function helmTrace(
  folder: string,
  settings: ChartSettings,
  template: Template,
  object: KubeObject,
): (path: Path) => Place {
  const { file, subcharts } = template
  return (path) => {
    const search = { object, path, subcharts, text: file.endsWith('Chart.yaml') ? '' : readFile(file).text }
    const layers = path.length > 0 ? layersOf(folder, settings, template) : []
    const [used, alike] = candidates(layers.map(({ value }) => value).reduce(mergeValues, {}), search)
    const literals = literalLines(file, search)
    const isValue = isScalar(valueAt(object, path))
    const found = narrowed(used.length > 0 || (isValue && literals.length > 0) ? used : alike, search)
    const inValues = found.flatMap(
      (each) => layers.findLast(({ value }) => valueAt(value, each) !== undefined)?.place(each) ?? [],
    )
    const [first, ...others] = inValues.length > 0 && !isValue ? inValues : [...inValues, ...literals]
    if (!first) return { file }
    if (others.length === 0) return first
    return { file: others.every((each) => each.file === first.file) ? first.file : file }
  }
}

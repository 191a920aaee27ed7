// Values in a repository's files, with their places. Nothing has checked their types.
import { TooLarge } from '../../kube/normalize.js'
import { isRecord, type Path } from '../../kube/objects.js'
import { valueAt } from '../../kube/schema-errors.js'
import { errorAt, FileFailure, placeOf, valuesIn, type Document, type Located, type Place } from '../documents.js'
import { fromWorkingFolder, typeOf } from '../paths.js'
import { causeOf, readFile } from '../sources.js'
import { copyOf } from '../variables.js'

/** An object whose aliases expand without end has no value. */
export function locatedOf(document: Document): Located {
  const place = (path: Path): Place => placeOf(document, path)
  try {
    return { value: copyOf(document.object), place }
  } catch (error) {
    if (error instanceof TooLarge) return { value: undefined, place }
    throw error
  }
}

export const field = ({ value, place }: Located, ...path: Path): Located => ({
  value: valueAt(value, path),
  place: (rest) => place([...path, ...rest]),
})

export function textAt({ value }: Located, ...path: Path): string | undefined {
  const found = valueAt(value, path)
  return typeof found === 'string' && found !== '' ? found : undefined
}

export function itemsAt(located: Located, ...path: Path): Located[] {
  const list = valueAt(located.value, path)
  return Array.isArray(list) ? list.map((_, index) => field(located, ...path, index)) : []
}

export function entriesAt(located: Located, ...path: Path): [string, Located][] {
  const map = valueAt(located.value, path)
  return isRecord(map) ? Object.keys(map).map((key) => [key, field(located, ...path, key)]) : []
}

export const failureAt = (located: Located, message: string): FileFailure =>
  new FileFailure(errorAt(located.place([]), message))

const files = new Map<string, Located[]>()

/** The documents of a file. Throws `FileFailure`. */
export const valuesInFile = (absolute: string): Located[] =>
  files.getOrInsertComputed(absolute, () => {
    const file = fromWorkingFolder(absolute)
    try {
      return valuesIn(readFile(file))
    } catch (error) {
      throw error instanceof FileFailure ? error : new FileFailure({ file, message: causeOf(error) })
    }
  })

/** For a search that can do without a file that cannot be read. */
export function orNone<T>(read: () => T[]): T[] {
  try {
    return read()
  } catch (error) {
    if (error instanceof FileFailure) return []
    throw error
  }
}

/** The line in the outer file, if the string is a block scalar whose lines stand there as they are. */
function outerPlace({ file, position: start }: Place, { position: inner }: Place): Place {
  if (!start || !inner || !/\|[-+]?\s*(#.*)?$/.test(start.text)) return { file }
  const line = start.line + inner.line
  const text = typeOf(file) ? readFile(file).text.split('\n')[line - 1] : undefined
  if (text?.trim() !== inner.text.trim()) return { file }
  return { file, position: { line, text, column: inner.column + text.length - inner.text.length } }
}

/** The documents in a string that holds YAML, such as an inline patch. Throws `FileFailure`. */
export function embeddedIn(outer: Located): Located[] {
  try {
    return valuesIn({ name: '', text: textAt(outer) ?? '' }).map(({ value, place }) => ({
      value,
      place: (path) => outerPlace(outer.place([]), place(path)),
    }))
  } catch (error) {
    throw error instanceof FileFailure ? failureAt(outer, `the YAML in this field is invalid: ${error.message}`) : error
  }
}

export const isScalar = (value: unknown): value is string | number | boolean =>
  ['string', 'number', 'boolean'].includes(typeof value)

/** Rendering may add or drop quotes, and a null is the same as no field. */
export function isSame(a: unknown, b: unknown): boolean {
  if (isScalar(a) || isScalar(b)) return isScalar(a) && isScalar(b) && String(a) === String(b)
  if (!a || !b) return !a && !b
  return Object.keys({ ...a, ...b }).every((key) => isSame(valueAt(a, [key]), valueAt(b, [key])))
}

import { isRecord } from './objects.js'

export class TooLarge extends Error {}

/** A key that cannot be what its author meant. */
export class OddKey extends Error {}

/** Long lists that say nothing of placement. They are left as they are, and not counted. */
const unread = new Set(['env', 'envFrom', 'args', 'command', 'volumeMounts', 'managedFields', 'images'])
const stringMaps = new Set(['labels', 'annotations', 'nodeSelector', 'matchLabels'])
const quantityMaps = new Set(['requests', 'limits', 'allocatable', 'capacity'])
const stringLists = new Set(['values', 'namespaces'])

export const deepest = 100

type Fields = Record<string, unknown>

/** kubectl's merges are shallow and take effect where they stand, so a `<<` after a key overrides it. */
export function merged(fields: Fields, depth = 0): Fields {
  if (!Object.hasOwn(fields, '<<')) return fields
  if (depth > deepest) throw new TooLarge(`merge keys are nested more than ${deepest} deep`)
  const entries = Object.entries(fields).flatMap(([key, value]) =>
    key === '<<'
      ? [value]
          .flat()
          .filter(isRecord)
          .reverse()
          .flatMap((source) => Object.entries(merged(source, depth + 1)))
      : [[key, value] as const],
  )
  // In place, so that an anchor's merges are worked out once however many aliases it has.
  for (const key of Object.keys(fields)) Reflect.deleteProperty(fields, key)
  for (const [key, value] of entries)
    Object.defineProperty(fields, key, { value, enumerable: true, writable: true, configurable: true })
  return fields
}

/**
 * Makes an object, in place, what the API server would see: merge keys resolved and nulls absent. A null field keeps
 * its key, with the value undefined, which is how lost indentation is told later. Returns how many values it has.
 */
export function normalize(root: object, mostValues: number): number {
  let left = mostValues
  const visitList = (list: unknown[], field: string, depth: number): void => {
    for (let index = 0; index < list.length; index++)
      visit((list[index] ??= stringLists.has(field) ? '' : {}), '', depth)
  }
  const visitFields = (fields: Fields, field: string, depth: number): void => {
    for (const key in merged(fields)) {
      // js-yaml turns `{{ x }}` into a map with the first of these keys.
      if (key === '[object Object]' || key.charCodeAt(0) === 0xa0) throw new OddKey(key)
      if (fields[key] === null) fields[key] = stringMaps.has(field) ? '' : quantityMaps.has(field) ? 0 : undefined
      else visit(fields[key], key, depth)
    }
  }
  const visit = (value: unknown, field: string, depth: number): void => {
    if (--left < 0) throw new TooLarge('it has too many values')
    if (typeof value !== 'object' || value === null) return
    if (depth > deepest) throw new TooLarge(`it is nested more than ${deepest} deep`)
    if (!Array.isArray(value)) visitFields(value as Fields, field, depth + 1)
    else if (!unread.has(field)) visitList(value, field, depth + 1)
  }
  visit(root, '', 0)
  return mostValues - left
}

import { mountsWithOptions } from './declared-features.js'
import { isRecord } from './objects.js'

export class TooLarge extends Error {}

/** A key that cannot be what its author meant. */
export class OddKey extends Error {}

/** Long lists that say nothing of placement, apart from a mount's `bindMountOptions`. They are not counted. */
const unread = new Set(['env', 'envFrom', 'args', 'command', 'volumeMounts', 'managedFields', 'images'])
// In a map, `kubectl apply` drops a null and `kubectl create` makes it empty. podfit picks whichever denies less.
const stringMaps = new Set(['labels', 'annotations', 'matchLabels'])
const quantityMaps = new Set(['requests', 'allocatable', 'capacity'])
const droppingMaps = new Set(['nodeSelector', 'limits'])
const stringLists = new Set(['values', 'namespaces'])

const nothing: readonly never[] = []
const deepest = 100

/** What to do with the lists that placement never reads. `drop` is for a caller that keeps thousands of objects. */
export type UnreadLists = 'skip' | 'drop' | 'normalize'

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

/** `field` is the name of the map that holds the key. */
function replaceNull(fields: Fields, key: string, field: string): void {
  if (droppingMaps.has(field)) Reflect.deleteProperty(fields, key)
  else fields[key] = stringMaps.has(field) ? '' : quantityMaps.has(field) ? 0 : undefined
}

/**
 * Makes an object, in place, what the API server would see: merge keys resolved and nulls absent. A null field keeps
 * its key, with the value undefined, so that lost indentation can be detected. Returns how many values it has.
 */
export function normalize(root: object, mostValues: number, unreadLists: UnreadLists = 'skip'): number {
  let left = mostValues
  let patches = 0
  const count = (): void => {
    if (--left < 0) throw new TooLarge('it has too many values')
  }
  const visitList = (list: unknown[], field: string, depth: number): void => {
    for (let index = 0; index < list.length; index++)
      visit((list[index] ??= stringLists.has(field) ? '' : {}), '', depth)
  }
  const visitFields = (fields: Fields, field: string, depth: number): void => {
    for (const key in merged(fields)) {
      // js-yaml turns `{{ x }}` into a map with the first of these keys.
      if (key === '[object Object]' || key.charCodeAt(0) === 0xa0) throw new OddKey(key)
      const value = fields[key]
      if (value === null) {
        if (patches === 0) replaceNull(fields, key, field)
      } else if (typeof value !== 'object') count()
      else if (!Array.isArray(value) || !unread.has(key) || unreadLists === 'normalize') visit(value, key, depth)
      else if (unreadLists === 'drop') fields[key] = key === 'volumeMounts' ? mountsWithOptions(value) : nothing
    }
  }
  const visit = (value: unknown, field: string, depth: number): void => {
    count()
    if (typeof value !== 'object' || value === null) return
    if (depth > deepest) throw new TooLarge(`it is nested more than ${deepest} deep`)
    // In a Kyverno patch, a null deletes the pod's field, so it has to stay.
    const isPatch = Number(field === 'patchStrategicMerge')
    patches += isPatch
    if (Array.isArray(value)) visitList(value, field, depth + 1)
    else visitFields(value as Fields, field, depth + 1)
    patches -= isPatch
  }
  visit(root, '', 0)
  return mostValues - left
}

import { overlap, toSegments, type Fields, type Segments } from '../../../cluster/policies/fields.js'

const parsed = new WeakMap<readonly string[], Segments[]>()

export function pathsOf(pointers: readonly string[] | undefined): readonly Segments[] {
  if (!pointers) return []
  return parsed.getOrInsertComputed(pointers, () => pointers.map(toSegments))
}

/** What may happen to the field, or to something below it. */
export function touches({ writes, adds }: Fields, field: Segments): keyof Fields | undefined {
  const reaches = (path: Segments): boolean => overlap(path, field)
  return pathsOf(writes).some(reaches) ? 'writes' : pathsOf(adds).some(reaches) ? 'adds' : undefined
}

/** How many steps of the budget one call of `touches` takes. */
export const weightOf = ({ writes = [], adds = [] }: Fields): number => 1 + ((writes.length + adds.length) >> 3)

export const mayDoAnything = ({ writes }: Fields): boolean => writes?.includes('/spec') ?? false

export const union = (all: readonly Fields[]): Required<Fields> => ({
  writes: [...new Set(all.flatMap(({ writes = [] }) => writes))],
  adds: [...new Set(all.flatMap(({ adds = [] }) => adds))],
})

/** Fields of the pod's spec that a mutator may write, such as `tolerations` or `nodeSelector/zone`. */
export const writing = (...fields: string[]): Fields => ({ writes: fields.map((field) => `/spec/${field}`) })

export const requestFields = (...resources: string[]): string[] =>
  ['containers', 'initContainers'].flatMap((list) => resources.map((name) => `${list}/*/resources/requests/${name}`))

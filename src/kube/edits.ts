import type { Path } from '../kube/objects.js'
import { valueAt } from '../kube/schema-errors.js'

/** A change to a manifest. `add` appends to a list. */
export type Edit = { op: 'set' | 'add'; path: Path; value: unknown } | { op: 'remove'; path: Path }

export const set = (path: Path, value: unknown): Edit => ({ op: 'set', path, value })
export const add = (path: Path, value: unknown): Edit => ({ op: 'add', path, value })
export const remove = (path: Path): Edit => ({ op: 'remove', path })

function edited(value: unknown, edit: Edit, depth: number): unknown {
  const part = edit.path[depth]
  if (part === undefined && edit.op === 'add') return [...((value ?? []) as unknown[]), edit.value]
  if (part === undefined) return edit.op === 'set' ? edit.value : undefined
  const removes = edit.op === 'remove' && depth === edit.path.length - 1
  if (typeof part === 'number') {
    const list = (value ?? []) as unknown[]
    return removes ? list.toSpliced(part, 1) : list.toSpliced(part, 1, edited(list[part], edit, depth + 1))
  }
  const fields = (value ?? {}) as Record<string, unknown>
  if (removes) return Object.fromEntries(Object.entries(fields).filter(([key]) => key !== part))
  return { ...fields, [part]: edited(Object.hasOwn(fields, part) ? fields[part] : undefined, edit, depth + 1) }
}

/** A copy with the edits made. What they do not touch is shared. */
export const applyEdits = <T>(object: T, edits: readonly Edit[]): T =>
  edits.reduce((value, edit) => edited(value, edit, 0) as T, object)

/** Removes a field, and each parent that it would leave empty: an empty term matches no node, and an empty list is refused. */
export function prune(object: unknown, path: Path, floor: number): Edit {
  const parent = path.slice(0, -1)
  const left = Object.values(valueAt(object, parent) ?? {}).filter((value) => value !== undefined).length
  return parent.length > floor && left <= 1 ? prune(object, parent, floor) : remove(path)
}

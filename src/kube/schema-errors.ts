import type { ErrorObject } from 'ajv'
import type { Path } from './objects.js'
import { nearest } from './near-miss.js'

/** A field that is not as it must be. */
export interface FieldError {
  path: Path
  problem: string
  help?: string
}

export function formatPath(path: Path): string {
  let text = ''
  for (const part of path)
    text += typeof part === 'number' || !/^[\w-]+$/.test(part) ? `[${part}]` : text ? `.${part}` : part
  return text
}

export function valueAt(root: unknown, path: Path): unknown {
  let value = root
  for (const part of path) value = (value as Record<string, unknown> | undefined)?.[part]
  return value
}

function pathOf(pointer: string, root: unknown): Path {
  const path: (string | number)[] = []
  for (const part of pointer.split('/').slice(1)) {
    path.push(Array.isArray(valueAt(root, path)) ? Number(part) : part.replaceAll('~1', '/').replaceAll('~0', '~'))
  }
  return path
}

const typeNames: Record<string, string> = {
  object: 'a map',
  array: 'a list',
  integer: 'a whole number',
  boolean: 'true or false',
}

function typeError(path: Path, type: unknown, value: unknown): FieldError {
  const wanted = [type].flat().map((name) => typeNames[String(name)] ?? `a ${String(name)}`)
  const problem = `must be ${wanted.join(' or ')}`
  if (type !== 'string' || typeof value === 'object') return { path, problem }
  return { path, problem: `${problem}, and YAML reads this as a ${typeof value}`, help: 'put the value in quotes' }
}

const suggestion = (typed: string, known: readonly string[]): string =>
  `the nearest valid name is ${nearest(typed, known) ?? ''}`

/** Puts one of ajv's errors in words. `keysAt` gives the keys that a closed object allows. */
export function toFieldError(
  error: ErrorObject,
  root: unknown,
  keysAt: (path: Path) => string[] = () => [],
): FieldError {
  const path = pathOf(error.instancePath, root)
  const value = valueAt(root, path)
  const params = error.params as Record<string, unknown>
  switch (error.keyword) {
    case 'type':
      return typeError(path, params.type, value)
    case 'required':
      return { path: [...path, String(params.missingProperty)], problem: 'is required' }
    case 'enum': {
      const allowed = (params.allowedValues as string[]).filter(Boolean)
      return { path, problem: `must be one of ${allowed.join(', ')}`, help: suggestion(String(value), allowed) }
    }
    case 'additionalProperties': {
      const key = String(params.additionalProperty)
      return { path: [...path, key], problem: 'is not a known key', help: suggestion(key, keysAt(path)) }
    }
    case 'minItems':
      return { path, problem: 'must not be empty' }
    case 'minimum':
    case 'maximum':
      return { path, problem: `must be at ${error.keyword === 'minimum' ? 'least' : 'most'} ${String(params.limit)}` }
    default:
      return { path, problem: error.keyword === 'pattern' ? 'must be a whole number or a percentage' : 'is too long' }
  }
}

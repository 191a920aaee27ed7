// Variables such as ${POOL:=general}, which Flux or envsubst replaces before a manifest is applied.
import type { Variable } from '../evaluate/unseen-values.js'
import { merged, normalize, TooLarge } from '../kube/normalize.js'
import { isRecord, type Path } from '../kube/objects.js'
import { placeOf, type Document, type Place } from './documents.js'
import { parseYaml } from './yaml.js'

/** A known value, with the place that sets it, or the name of the object that holds a value that podfit cannot see. */
export type Setting = { value: string; place?: () => Place } | { source: string }

export interface Variables {
  /** Undefined if nothing sets the variable. It then takes its default. */
  get: (name: string) => Setting | undefined
  /** Flux also substitutes in scripts. Without it, a `${NAME}` in `env`, `command` or `args` is the container's own. */
  inScripts?: boolean
}

export const variablesFrom = (vars: Record<string, string | number> = {}): Variables => ({
  get: (name) => (Object.hasOwn(vars, name) ? { value: String(vars[name]) } : undefined),
})

const expression = /\$\$\{|\$\{([A-Za-z_]\w*)((?:[^\w{}](?:[^{}]|\{[^{}]*\})*)?)\}/g
const scripts = new Set<unknown>(['env', 'command', 'args'])
const stringFields = /^(labels|annotations|matchLabels|nodeSelector|data|value|key|name|namespace|\w+Name)$/
const caseChanges = new Map<string, (value: string) => string>([
  ['', (value) => value],
  ['^^', (value) => value.toUpperCase()],
  [',,', (value) => value.toLowerCase()],
])

type Found = (name: string, setting: Setting | undefined, isResolved: boolean) => void

/** An expression that podfit cannot work out stays in the text. */
const expand = (text: string, variables: Variables, found: Found): string =>
  text.replace(expression, (whole, name: string | undefined, operation: string) => {
    if (name === undefined) return variables.inScripts ? '${' : whole
    const setting = variables.get(name)
    const value = setting && 'value' in setting ? setting.value : undefined
    const fallback = /^:?[-=]([^]*)/.exec(operation)?.[1]
    if (fallback !== undefined && (!setting || value === '')) return expand(fallback, variables, found)
    const result = fallback === undefined && value !== undefined ? caseChanges.get(operation)?.(value) : value
    found(name, setting, result !== undefined)
    return result ?? whole
  })

/** The text is read as YAML after it is substituted, so `replicas: ${COUNT}` is a number. */
function typed(text: string, path: Path): unknown {
  const [parent, key] = path.slice(-2).map(String)
  if (stringFields.test(parent ?? '') || (parent === 'values' && typeof path.at(-1) === 'number')) return text
  if (stringFields.test(key ?? '') && !text.startsWith('{')) return text
  try {
    return parseYaml(text)[0] ?? null
  } catch {
    return text
  }
}

/** Copies a parsed value with its merge keys resolved, and changes each string. Nulls stay, as Helm needs them. */
export function copyOf(
  root: unknown,
  change: (text: string, path: Path, isKey?: boolean) => unknown = (text) => text,
): unknown {
  let left = 1_000_000
  const visit = (value: unknown, path: Path): unknown => {
    if (--left < 0 || path.length > 100) throw new TooLarge('it has too many values when its aliases are expanded')
    if (typeof value === 'string') return change(value, path)
    if (Array.isArray(value)) return value.map((item, index) => visit(item, [...path, index]))
    if (!isRecord(value)) return value
    return Object.fromEntries(
      Object.entries(merged(value)).map(([key, field]) => {
        const name = String(change(key, [...path, key], true))
        return [name, visit(field, [...path, name])]
      }),
    )
  }
  return visit(root, [])
}

const isOptedOut = ({ object: { metadata } }: Document): boolean =>
  [metadata?.labels, metadata?.annotations].some(
    (map) => map?.['kustomize.toolkit.fluxcd.io/substitute'] === 'disabled',
  )

/** The document with the variables' values in it, and a list of those that have none. */
export function substituted(document: Document, variables: Variables, isNormalized: boolean): Document {
  if (!document.mayHoldVariables || isOptedOut(document)) return document
  const unresolved: Variable[] = []
  const places = new Map<string, () => Place>()
  const object = copyOf(document.object, (text, path, isKey) => {
    if (!text.includes('${') || (!variables.inScripts && path.some((key) => scripts.has(key)))) return text
    const before = unresolved.length
    const result = expand(text, variables, (name, setting, isResolved) => {
      if (!isResolved)
        unresolved.push({ path, name, source: setting && 'source' in setting ? setting.source : undefined })
      else if (setting && 'place' in setting && setting.place) places.set(JSON.stringify(path), setting.place)
    })
    const isWhole = /^\$\{.*\}$/.test(text) && unresolved.length === before
    return isWhole && !isKey ? typed(result, path) : result
  }) as Document['object']
  if (isNormalized) normalize(object, Infinity)
  const trace = (path: Path): Place => places.get(JSON.stringify(path))?.() ?? placeOf(document, path)
  return { ...document, object, variables: unresolved.length > 0 ? unresolved : undefined, trace }
}

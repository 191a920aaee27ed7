import type { LabelSelector, Labels, Requirement } from './objects.js'

export const HOSTNAME = 'kubernetes.io/hostname'
export const noLabels: Labels = {}

/** Every requirement must hold. An absent selector matches nothing, and an empty one everything. */
export type Selector = readonly Requirement[] | undefined

/** Reads a label so that `constructor` and `__proto__` are keys like any other. */
export function label(labels: Labels | undefined, key: string): string | undefined {
  const value: unknown = labels?.[key]
  return typeof value === 'string' ? value : undefined
}

export const equals = (key: string, value: string): Requirement => ({ key, operator: 'In', values: [value] })
export const exists = (key: string): Requirement => ({ key, operator: 'Exists' })

export function toInteger(text: string | undefined): bigint | undefined {
  if (text === undefined || !/^[+-]?\d{1,63}$/.test(text)) return undefined
  const value = BigInt(text)
  return BigInt.asIntN(64, value) === value ? value : undefined
}

// Gte and Lte are Karpenter's.
const comparisons = new Map<string, (value: bigint, bound: bigint) => boolean>([
  ['Gt', (value, bound) => value > bound],
  ['Lt', (value, bound) => value < bound],
  ['Gte', (value, bound) => value >= bound],
  ['Lte', (value, bound) => value <= bound],
])

export const isComparison = (operator: string): boolean => comparisons.has(operator)

// A list of thousands of hostnames may be asked about each value of another such list.
const longLists = new WeakMap<readonly string[], Set<string>>()

function lists(values: readonly string[], value: string): boolean {
  if (values.length <= 32) return values.includes(value)
  return longLists.getOrInsertComputed(values, () => new Set(values)).has(value)
}

/** Whether a label's value, or its absence, meets the requirement. */
export function accepts({ operator, values = [] }: Requirement, value: string | undefined): boolean {
  if (value === undefined) return operator === 'NotIn' || operator === 'DoesNotExist'
  if (operator === 'In') return lists(values, value)
  if (operator === 'NotIn') return !lists(values, value)
  if (operator === 'Exists') return true
  const number = toInteger(value)
  const bound = toInteger(values[0])
  return number !== undefined && bound !== undefined && comparisons.get(operator)?.(number, bound) === true
}

export const matches = (selector: Selector, labels: Labels | undefined): boolean =>
  selector?.every((requirement) => accepts(requirement, label(labels, requirement.key))) ?? false

export const requirementsOf = (labels: Labels | undefined): Requirement[] =>
  Object.entries(labels ?? noLabels).map(([key, value]) => equals(key, value))

export const toSelector = (selector: LabelSelector | undefined): Selector =>
  selector && [...requirementsOf(selector.matchLabels), ...(selector.matchExpressions ?? [])]

const namePart = /^[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?$/
const subdomain = /^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$/

export const isLabelValue = (value: string): boolean => value === '' || namePart.test(value)

export function isLabelKey(key: string): boolean {
  const slash = key.indexOf('/')
  return namePart.test(key.slice(slash + 1)) && (slash < 0 || (slash <= 253 && subdomain.test(key.slice(0, slash))))
}

/** Reads `k=v,k2=v2`, as annotations spell labels. */
export const parseLabels = (text: string | undefined): Labels =>
  Object.fromEntries(
    (text ?? '').split(',').flatMap((pair): [string, string][] => {
      const [key = '', value] = pair.split('=')
      return value === undefined ? [] : [[key.trim(), value.trim()]]
    }),
  )

export const isControlPlaneKey = (key: string): boolean =>
  /^node-role\.kubernetes\.io\/(control-?plane|master|etcd)$/.test(key)

// YAML as kubectl reads it. js-yaml 4 accepts the loose indentation of brackets and quotes that kubectl does, which
// js-yaml 5 and the yaml package refuse.
import { FAILSAFE_SCHEMA, loadAll, Type, type LoadOptions } from 'js-yaml'

const words = (text: string): string[] => text.split(' ')
const nulls = new Set(['', ...words('~ null Null NULL')])
const booleans = new Map([
  ...words('y Y yes Yes YES on On ON true True TRUE').map((word) => [word, true] as const),
  ...words('n N no No NO off Off OFF false False FALSE').map((word) => [word, false] as const),
])
const numeric = /^[-+.\d][-+.\da-fA-FxXoO_]*$/
const integer = /^([-+]?)(0[xX][\da-fA-F]+|0[bB][01]+|0[oO]?[0-7]+)$/
const float = /^[-+]?(\.\d+|\d+(\.\d*)?)([eE][-+]?\d+)?$/

/** `010` is 8 and `08` is 8 too, as a float. Dates and `1:30` stay strings. */
function toNumber(text: string): number {
  // Nearly every scalar is a word, which its first character gives away.
  if (text.charCodeAt(0) > 57 || !numeric.test(text)) return NaN
  const plain = text.replaceAll('_', '')
  const [, sign, digits] = integer.exec(plain) ?? []
  if (digits) return (sign === '-' ? -1 : 1) * Number(digits.replace(/^0(?=\d)/, '0o'))
  return float.test(plain) ? Number(plain) : NaN
}

const scalar = (name: string, resolve: (text: string) => boolean, construct: (text: string) => unknown): Type =>
  new Type(`tag:yaml.org,2002:${name}`, {
    kind: 'scalar',
    resolve: (text: string | null) => resolve(text ?? ''),
    construct,
  })

const isNumber = (text: string): boolean => Number.isFinite(toNumber(text))

const schema = FAILSAFE_SCHEMA.extend({
  implicit: [
    scalar(
      'null',
      (text) => text.length < 5 && nulls.has(text),
      () => null,
    ),
    scalar(
      'bool',
      (text) => text.length < 6 && booleans.has(text),
      (text) => booleans.get(text),
    ),
    scalar('int', isNumber, toNumber),
  ],
  explicit: [
    scalar('float', isNumber, toNumber),
    // Any other tag is ignored.
    ...(['scalar', 'sequence', 'mapping'] as const).map((kind) => new Type('', { kind, multi: true })),
  ],
})

/** Merge keys are left in place for `normalize`. With `json`, the last of duplicate keys wins. */
export const parseYaml = (text: string, listener?: LoadOptions['listener']): unknown[] =>
  loadAll(text, null, { schema, json: true, listener })

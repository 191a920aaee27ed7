// YAML as kubectl reads it. js-yaml 4 accepts the loose indentation of brackets and quotes that kubectl does, which
// js-yaml 5 and the yaml package refuse.
import { FAILSAFE_SCHEMA, loadAll, Type, type LoadOptions } from 'js-yaml'

const spelling = (text: string, value: boolean | null): [string, boolean | null][] =>
  text.split(' ').map((word) => [word, value])
const words = new Map([
  ...spelling(' ~ null Null NULL', null),
  ...spelling('y Y yes Yes YES on On ON true True TRUE', true),
  ...spelling('n N no No NO off Off OFF false False FALSE', false),
])
export const numeric = /^[-+.\d][-+.\da-fA-FxXoO_]*$/
const integer = /^([-+]?)(0[xX][\da-fA-F]+|0[bB][01]+|0[oO]?[0-7]+)$/
const float = /^[-+]?(\.\d+|\d+(\.\d*)?)([eE][-+]?\d+)?$/

/** `010` is 8 and `08` is 8 too, as a float. Dates and `1:30` stay strings. */
function toNumber(text: string): number {
  if (!numeric.test(text)) return NaN
  const plain = text.replaceAll('_', '')
  const [, sign, digits] = integer.exec(plain) ?? []
  if (digits) return (sign === '-' ? -1 : 1) * Number(digits.replace(/^0(?=\d)/, '0o'))
  return float.test(plain) ? Number(plain) : NaN
}

const isTyped = (text: string | null): boolean =>
  text === null || (text.length < 6 && words.has(text)) || (text.charCodeAt(0) <= 57 && Number.isFinite(toNumber(text)))

const construct = (text: string | null): unknown =>
  words.has(text ?? '') ? words.get(text ?? '') : toNumber(text ?? '')

const typed = (name: string): Type =>
  new Type(`tag:yaml.org,2002:${name}`, { kind: 'scalar', resolve: isTyped, construct })

const schema = FAILSAFE_SCHEMA.extend({
  // The parser puts every plain scalar to every implicit type, so one does the work of all four.
  implicit: [typed('int')],
  explicit: [
    ...['null', 'bool', 'float'].map(typed),
    // Any other tag is ignored.
    ...(['scalar', 'sequence', 'mapping'] as const).map((kind) => new Type('', { kind, multi: true })),
  ],
})

/** Merge keys are left in place for `normalize`. With `json`, the last of duplicate keys wins. */
export const parseYaml = (text: string, listener?: LoadOptions['listener']): unknown[] =>
  loadAll(text, null, { schema, json: true, listener })

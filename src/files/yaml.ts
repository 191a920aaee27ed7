// Parses YAML as kubectl does. Like kubectl, js-yaml 4 accepts loose indentation inside brackets and quotes.
// js-yaml 5 and the yaml package reject it.
import { FAILSAFE_SCHEMA, loadAll, Type, type LoadOptions } from 'js-yaml'

const spelling = (text: string, value: boolean | null): [string, boolean | null][] =>
  text.split(' ').map((word) => [word, value])
const words = new Map([
  ...spelling(' ~ null Null NULL', null),
  ...spelling('y Y yes Yes YES on On ON true True TRUE', true),
  ...spelling('n N no No NO off Off OFF false False FALSE', false),
])
export const numeric = /^[-+.\d][-+.\da-fA-FxXoO_]*$/
const decimal = /^[1-9]\d*$/
const integer = /^([-+]?)(0[xX][\da-fA-F]+|0[bB][01]+|0[oO]?[0-7]+)$/
const float = /^[-+]?(\.\d+|\d+(\.\d*)?)([eE][-+]?\d+)?$/

/** `010` is octal, so it is 8. `08` is not octal, so it is the float 8. Dates and `1:30` give NaN and stay strings. */
function toNumber(text: string): number {
  if (decimal.test(text)) return Number(text)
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
  // The parser tests each plain scalar against each implicit type, so one type handles null, bool, int and float.
  implicit: [typed('int')],
  explicit: [
    ...['null', 'bool', 'float'].map(typed),
    // Any other tag is ignored.
    ...(['scalar', 'sequence', 'mapping'] as const).map((kind) => new Type('', { kind, multi: true })),
  ],
})

/** Merge keys (`<<`) are left for `normalize` to resolve. With the `json` option, the last duplicate of a key wins. */
export const parseYaml = (text: string, listener?: LoadOptions['listener']): unknown[] =>
  loadAll(text, null, { schema, json: true, listener })

import { Ajv, type ValidateFunction } from 'ajv'
import { isRecord } from './objects.js'
import type { Schema } from './schema.js'

/**
 * Only files named `*.validator.ts` use this. The build swaps each for ajv's generated code, which keeps the compiler
 * out of start-up.
 */
export const ajv = new Ajv({
  code: { source: true, esm: true },
  allowUnionTypes: true,
  allErrors: true,
  inlineRefs: false,
  messages: false,
})

/** ajv writes out a schema's code wherever the schema stands. Sharing those that recur makes it twenty times shorter. */
function withDefinitions(root: Schema): Schema {
  const uses = new Map<unknown, number>()
  const count = (value: unknown): void => {
    if (isRecord(value) && uses.set(value, (uses.get(value) ?? 0) + 1).get(value) === 1)
      Object.values(value).forEach(count)
  }
  count(root)
  const shared = [...uses].flatMap(([value, times]) =>
    times > 1 && /^(object|array)$/.test(String((value as Schema).type)) ? [value as Schema] : [],
  )
  const inside = (schema: Schema): Schema =>
    Object.fromEntries(Object.entries(schema).map(([key, value]) => [key, isRecord(value) ? refer(value) : value]))
  const refer = (schema: Schema): Schema =>
    shared.includes(schema) ? { $ref: `#/$defs/${shared.indexOf(schema)}` } : inside(schema)
  return { ...inside(root), $defs: Object.fromEntries(shared.map((schema, index) => [index, inside(schema)])) }
}

export const compile = <T>(schema: Schema): ValidateFunction<T> => ajv.compile<T>(withDefinitions(schema))

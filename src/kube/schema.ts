// JSON Schema pieces for the placement fields of Kubernetes objects. They check types; the rules between fields are
// in workload/validation.ts. Objects are open, since a newer Kubernetes has more fields.

export type Schema = Record<string, unknown>

export const string: Schema = { type: 'string' }
export const boolean: Schema = { type: 'boolean' }
export const int32: Schema = { type: 'integer', minimum: -(2 ** 31), maximum: 2 ** 31 - 1 }
export const count: Schema = { ...int32, minimum: 0 }
export const arrayOf = (items: Schema): Schema => ({ type: 'array', items })
export const mapOf = (values: Schema): Schema => ({ type: 'object', additionalProperties: values })
export const oneOf = (...values: string[]): Schema => ({ type: 'string', enum: values })
export const object = (properties: Record<string, Schema>, ...required: string[]): Schema => ({
  type: 'object',
  properties,
  ...(required.length > 0 && { required }),
})

export const strings = arrayOf(string)
export const labels = mapOf(string)
export const resourceList = mapOf({ type: ['string', 'number'] })
export const effects = ['NoSchedule', 'PreferNoSchedule', 'NoExecute']
export const taint = object({ key: string, value: string, effect: oneOf(...effects) }, 'key', 'effect')
export const metadata = object({ name: string, generateName: string, namespace: string, labels })

export const requirements = (...operators: string[]): Schema =>
  arrayOf(object({ key: string, operator: oneOf(...operators), values: strings }, 'key', 'operator'))

import type { Kind } from '../kube/kinds.js'
import { isRecord, type KubeObject, type ResourceList } from '../kube/objects.js'
import { toAmounts } from '../kube/quantity.js'
import { formatPath, toFieldError } from '../kube/schema-errors.js'
import { validate } from './stored.validator.js'

const quantityLists = new Set([
  'default',
  'defaultRequest',
  'min',
  'max',
  'limits',
  'requests',
  'podFixed',
  'capacity',
  'hard',
  'used',
])

function checkQuantities(value: unknown, field = ''): void {
  if (isRecord(value) && quantityLists.has(field)) toAmounts(value as ResourceList)
  else if (typeof value === 'object' && value)
    for (const [key, inner] of Object.entries(value)) checkQuantities(inner, key)
}

/** Throws if the object's placement fields have the wrong types, so that it fails now and not in a later verdict. */
export function checkStored(kind: Kind, object: KubeObject): KubeObject {
  const root = { metadata: object.metadata, [kind]: object }
  const error = validate(root) ? undefined : validate.errors?.[0]
  if (error) {
    const { path, problem, help } = toFieldError(error, root)
    throw new TypeError(`${formatPath(path[0] === kind ? path.slice(1) : path)} ${problem}${help ? `; ${help}` : ''}`)
  }
  if (kind !== 'Node') checkQuantities(object)
  return object
}

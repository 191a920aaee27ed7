import type { WorkloadKind } from '../kube/kinds.js'
import type { KubeObject } from '../kube/objects.js'
import { toFieldError, type FieldError } from '../kube/schema-errors.js'
import { validate } from './manifest.validator.js'

const mostErrors = 10

/** Placement fields of the wrong type, and required ones that are absent. With none, the object is safe to read. */
export function shapeErrors(kind: WorkloadKind, object: KubeObject): FieldError[] {
  const root = kind === 'Pod' ? { Pod: object } : kind === 'CronJob' ? { CronJob: object } : { Controller: object }
  if (validate(root)) return []
  return (validate.errors ?? []).slice(0, mostErrors).map((error) => {
    const { path, ...rest } = toFieldError(error, root)
    return { path: path.slice(1), ...rest }
  })
}

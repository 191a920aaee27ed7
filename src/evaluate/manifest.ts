// From an object in a file to a workload, with the mistakes that only a file can hold.
import type { Cluster } from '../cluster/cluster.js'
import type { Features } from '../kube/features.js'
import { flatMap } from '../kube/flat-map.js'
import { workloadKinds, type WorkloadKind } from '../kube/kinds.js'
import { nearMiss } from '../kube/near-miss.js'
import { groupOf, isRecord, type KubeObject } from '../kube/objects.js'
import type { FieldError } from '../kube/schema-errors.js'
import { customKindOf, type KindsConfig } from '../workload/custom-kinds.js'
import { withReference, type FindTemplate } from '../workload/custom/references.js'
import { shapeErrors, type AnyWorkloadKind } from '../workload/kinds.js'
import { ruleErrors } from '../workload/validation.js'
import { toWorkload, type Workload } from '../workload/workload.js'
import type { Finding } from './finding.js'
import { strayFields } from './rules/misplaced-field.js'
import { variableFields, withStandIns, type Manifest } from './unseen-values.js'

const builtInGroups = ['', 'apps', 'batch', 'extensions']
const kindsByLowerCase = new Map<string, WorkloadKind>(workloadKinds.map((kind) => [kind.toLowerCase(), kind]))

/** The workload that the object is meant to be. `extensions/v1beta1` or `kind: Deploymnet` is an error, not another kind. */
export function intendedKind({ kind, apiVersion }: KubeObject, config?: KindsConfig): AnyWorkloadKind | undefined {
  const group = typeof apiVersion === 'string' ? groupOf(apiVersion) : ''
  if (typeof kind !== 'string' || !builtInGroups.includes(group)) return customKindOf({ kind, apiVersion }, config)
  const typed = kind.normalize('NFKC').toLowerCase()
  return (
    kindsByLowerCase.get(typed) ??
    (group === '' ? undefined : kindsByLowerCase.get(nearMiss(typed, kindsByLowerCase.keys()) ?? ''))
  )
}

export const inNamespace = <T extends KubeObject>(object: T, namespace: string | undefined): T =>
  namespace && isRecord(object.metadata) && !object.metadata.namespace
    ? { ...object, metadata: { ...object.metadata, namespace } }
    : object

export interface Parsed {
  workload: Workload
  errors: FieldError[]
  misplaced: Finding[]
  /** The fields that still hold a variable, and keep it from being judged. */
  unresolved?: FieldError[]
}

/** `find` is for a workload whose template is in another object. */
export function parseWorkload(
  kind: AnyWorkloadKind,
  object: KubeObject,
  features: Features,
  find?: FindTemplate,
): Parsed {
  if (typeof kind !== 'string') {
    const workload = withReference(toWorkload(kind, object, false), (key) => find?.(key))
    return { workload, errors: [], misplaced: flatMap(workload.templates, (each) => strayFields(each).misplaced) }
  }
  const errors = shapeErrors(kind, object)
  if (errors.length > 0) {
    const text = (value: unknown): string | undefined => (typeof value === 'string' ? value : undefined)
    const metadata = { name: text(object.metadata?.name), namespace: text(object.metadata?.namespace) }
    const flattened = 'containers' in object || 'template' in object || ('name' in object && !object.metadata)
    const lost = {
      path: [],
      problem: 'has fields at its top level that belong further in',
      help: 'restore the indentation, which pasting may have lost',
    }
    return { workload: toWorkload(kind, { metadata }, false), errors: flattened ? [lost] : errors, misplaced: [] }
  }
  const workload = toWorkload(kind, object, false)
  const strays = workload.templates.map(strayFields)
  return {
    workload,
    errors: [...flatMap(strays, ({ unindented }) => unindented), ...ruleErrors(workload, features)],
    misplaced: flatMap(strays, ({ misplaced }) => misplaced),
  }
}

/** Undefined if the object is not a workload. `namespace` is for an object that names none. */
export function parseManifest(
  manifest: Manifest,
  { config, features }: Cluster,
  namespace?: string,
  find?: FindTemplate,
): Parsed | undefined {
  const kind = intendedKind(manifest.object, config)
  if (!kind) return undefined
  const parsed = parseWorkload(kind, inNamespace(withStandIns(manifest), namespace), features, find)
  const unresolved = manifest.variables ? variableFields(manifest, parsed.errors) : []
  return unresolved.length > 0 ? { ...parsed, unresolved } : parsed
}

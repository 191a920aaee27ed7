// A manifest may depend on values that podfit cannot see: a variable that nothing sets, or Helm values in a Secret.
import { trim } from '../cluster/trim.js'
import { codes } from '../config/codes.js'
import { applyEdits, remove, set, type Edit } from '../kube/edits.js'
import type { Kind } from '../kube/kinds.js'
import { nameOf, type KubeObject, type Path } from '../kube/objects.js'
import { valueAt, type FieldError } from '../kube/schema-errors.js'
import type { Workload } from '../workload/workload.js'
import type { Evaluation } from './evaluation.js'
import { finding } from './finding.js'

/** A variable, such as `${POOL}`, that has no known value. */
export interface Variable {
  path: Path
  name: string
  /** The Secret or ConfigMap that Flux may take it from. */
  source?: string
}

export interface Manifest {
  object: KubeObject
  variables?: readonly Variable[]
  /** Names the Helm values that its chart also gets, and that podfit could not render it with. */
  unseenValues?: string
  /** Its chart was rendered without a release name, so its own name may differ in the cluster. */
  hasGuessedName?: boolean
}

const placementKeys = new Set<unknown>(
  `nodeName nodeSelector affinity tolerations topologySpreadConstraints resources overhead os resourceClaims
   hostNetwork hostPort hostIP priority priorityClassName runtimeClassName schedulerName schedulingGates
   claimName ephemeral volumeClaimTemplates storage storageClass storageClassName
   replicas parallelism completions strategy updateStrategy paused suspend`.split(/\s+/),
)

const isLabel = (path: Path): boolean => path.at(-2) === 'labels' || path.at(-2) === 'matchLabels'

function isPlacement({ path }: Variable, object: KubeObject): boolean {
  // A DaemonSet is told from its own running pods by its name.
  if (path[0] === 'metadata') return object.kind === 'DaemonSet' && path[1] === 'name'
  if (path.at(-1) === 'containerPort') return valueAt(object, [...path.slice(0, -5), 'hostNetwork']) === true
  return !path.includes('labels') && !path.includes('annotations') && path.some((key) => placementKeys.has(key))
}

function standIn({ path }: Variable, object: KubeObject): Edit | [] {
  if (path.at(-1) === 'containerPort' || path.join('.') === 'metadata.namespace') return remove(path)
  const value = valueAt(object, path)
  return isLabel(path) && typeof value === 'string' ? set(path, value.replace(/\W+/g, 'x').slice(0, 63)) : []
}

/** The object with valid values where a variable has no bearing on placement, so that the rest can be judged. */
export const withStandIns = ({ object, variables }: Manifest): KubeObject =>
  variables
    ? applyEdits(
        object,
        variables.flatMap((each) => standIn(each, object)),
      )
    : object

const describe = ({ path, name, source }: Variable): FieldError => ({
  path,
  problem: source
    ? `depends on \${${name}}, which Flux may take from ${source}`
    : `depends on the variable \${${name}}`,
  help: `give it a value with --var ${name}=VALUE, or in the target's vars`,
})

/** The fields that keep a workload from being judged. `errors` are what the API server would refuse in it. */
export function variableFields({ object, variables = [] }: Manifest, errors: readonly FieldError[]): FieldError[] {
  const isRefused = ({ path }: Variable): boolean =>
    errors.some((error) => path.every((part, index) => error.path[index] === part))
  return variables.filter((each) => isPlacement(each, object) || isRefused(each)).map(describe)
}

/** Whether a variable is left in what podfit reads of an object that is not a workload. */
export const isUnresolved = (kind: Kind, { object, variables }: Manifest): boolean =>
  variables !== undefined &&
  kind !== 'ConfigMap' &&
  JSON.stringify({ ...trim(kind, object), metadata: undefined }).includes('${')

/** The workload's volumes whose claims are among these, which hold variables. */
export const variableClaims = ({ templates }: Workload, claims: readonly Manifest[]): FieldError[] =>
  claims.flatMap(({ object, variables = [] }) =>
    templates.flatMap(({ spec: { volumes = [] }, specPath }) => {
      const index = volumes.findIndex((each) => each.persistentVolumeClaim?.claimName === nameOf(object))
      const variable = variables.find(({ path }) => path[0] === 'spec')
      return index >= 0 && variable ? describe({ ...variable, path: [...specPath, 'volumes', index] }) : []
    }),
  )

export const unknownBecauseOf = (
  fields: readonly FieldError[],
  workload: Workload,
  context: Evaluation['context'],
): Evaluation => ({
  summary: { workload, verdict: 'unknown', doubts: [] },
  findings: [
    finding(
      'unseen-value',
      fields.map(({ path }) => path),
      fields.slice(0, 5).map((error) => ({ type: 'field', error })),
    ),
  ],
  podSets: [],
  context,
})

/** Unseen Helm values may change any field, so nothing that is wrong with the workload is proven. */
export function withUnseenValues(evaluation: Evaluation, source: string | undefined): Evaluation {
  if (source === undefined) return evaluation
  const { summary, findings, context } = evaluation
  const failure = findings.find(({ code }) => codes[code].severity === 'error')
  if (!failure) return evaluation
  const problem = `would fail with ${failure.code}, unless that is changed by ${source}`
  return unknownBecauseOf([{ path: failure.paths[0] ?? [], problem }], summary.workload, context)
}

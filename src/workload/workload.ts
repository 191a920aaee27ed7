import { applyEdits, type Edit } from '../kube/edits.js'
import type { WorkloadKind } from '../kube/kinds.js'
import { noLabels, type Selector } from '../kube/labels.js'
import {
  controllerOf,
  namespaceOf,
  type KubeObject,
  type Labels,
  type ObjectMeta,
  type Path,
  type PersistentVolumeClaim,
  type PodSpec,
  type Toleration,
} from '../kube/objects.js'
import { valueAt, type FieldError } from '../kube/schema-errors.js'
import type { PodNames } from './claims.js'
import type { CustomKind, TemplateReference } from './custom/custom-kind.js'
import { definitionOf, placeholderFor } from './custom/read.js'
import type { Origin } from './field-paths.js'
import { kindDefinitions, schemaErrors } from './kinds.js'
import type { JobScheduling } from './kinds/job.js'
import type { NotSimulated } from './not-simulated.js'
import type { Progress, Surge } from './rollout.js'

export interface PodTemplate {
  metadata?: ObjectMeta
  spec?: PodSpec
}

/** A replica's claim is named after its pod, with this prefix and suffix. The usual prefix is the template's name. */
export interface ClaimTemplate {
  claim: PersistentVolumeClaim
  path: Path
  prefix?: string
  suffix?: string
}

/** Where an object keeps one set of identical pods. */
export interface PodSetSpec {
  /** Tells apart the pod sets of one workload. */
  name?: string
  /** Empty for a bare pod, and for an object whose pod fields are right in its own spec. */
  templatePath: Path
  /** The template as the controller builds it, where that is not just the value at `templatePath`. */
  template?: PodTemplate
  /** The part of the template whose change makes new pods, if that is not all of it. */
  revision?: PodTemplate
  specPath?: Path
  labelsPath?: Path
  /** The first that matches a field applies. */
  origins?: readonly Origin[]
  /** The labels that the controller sets on the first pod, over those of the template. */
  addedLabels?: Labels
  /** More label keys on which the other replicas differ from the first. */
  varying?: readonly string[]
  /** Tells the running pods of this set from those of the workload's other sets. */
  selector?: Selector
  /** How many of the pods run at once. A DaemonSet's count depends on the nodes, and is 1 here. */
  count: number
  countPath?: Path
  /** Each replica gets its own claim from each of these. */
  claimTemplates?: readonly ClaimTemplate[]
  /** Unless this is set, a pod has the workload's name and its ordinal. */
  podNames?: PodNames
  firstOrdinal?: number
  /** A replica that was removed may leave its ordinal unused. */
  ordinalsHaveGaps?: boolean
  /** What a Job asks for in `spec.scheduling`. */
  scheduling?: JobScheduling
  /** A replica is created only once the one before it runs. */
  ordered?: boolean
  /** A changed template does not replace the pods that exist. Only pods that are created later get it. */
  onDelete?: boolean
  /** This many replicas, counted from the first, keep the earlier template, even if they are created later. */
  partition?: number
  /** The partition follows the count, so scaling down lowers it without updating any pod. */
  partitionIsShare?: boolean
}

/** What podfit knows of one kind of workload. `T` is the part of the object that the definition reads. */
export interface KindDefinition<T extends KubeObject = KubeObject> {
  /** The schema in manifest.validator.ts that the object must match before anything else reads it. */
  schema?: 'Pod' | 'Controller' | 'CronJob'
  /** A custom kind has no schema: its entry checks each field that it reads. */
  custom?: CustomKind
  /** A field whose effect podfit cannot work out. The verdict is then unknown, unless the pod sets are stuck anyway. */
  unread?(object: T): FieldError | undefined
  reference?(object: T): TemplateReference | undefined
  /** The built-in kinds that a custom kind's controller makes its pods through. */
  childKinds?: readonly string[]
  podSets(object: T): PodSetSpec[]
  /** Why the controller makes no pods, other than a count of zero. */
  inactive?(object: T): 'paused' | 'suspended' | 'finished' | undefined
  /** The labels of the first pod, given those of its template. */
  podLabels?(own: Labels, object: T, name: string): Labels
  addedTolerations?(spec: PodSpec): Toleration[]
  /** Set if another controller decides where or when the pods run. */
  delegatedTo?(object: T): NotSimulated | undefined
  /** The API server's rules for the kind's own fields. */
  validate?(object: T): FieldError[]
  /** Set if a rolling update must start a new pod before any old one may go. */
  surge?(object: T): Surge | undefined
  progress?(object: T): Progress
  /** The object is the pod itself, and its own owner references are the pod's. */
  isPod?: boolean
  onePodPerNode?: boolean
  runsToCompletion?: boolean
}

/** A pod set with its template looked up. */
export interface PodSetTemplate extends PodSetSpec {
  workload: Workload
  source: PodTemplate
  spec: PodSpec
  specPath: Path
  labels: Labels
}

export interface Workload {
  /** As the object spells it. A custom kind may be spelt like a built-in one. */
  kind: string
  definition: KindDefinition
  namespace: string
  name: string
  object: KubeObject
  templates: PodSetTemplate[]
  /** Why it makes no pod now. */
  idle: 'scaled to zero' | 'paused' | 'suspended' | 'finished' | undefined
  /** The object has been through mutating admission, as in a review or in the cluster. */
  admitted: boolean
}

/** Whether the object is a pod that has passed mutating admission, so that nothing more can change it. */
export const isMutated = ({ definition, admitted }: Workload): boolean => admitted && definition.isPod === true

/** Whether it is a pod that no controller would make again. */
export const isBarePod = ({ definition, object }: Workload): boolean =>
  definition.isPod === true && !controllerOf(object)

/** Adds the template to the pod set, in place. */
export function lookUp(podSet: PodSetSpec, object: KubeObject): Omit<PodSetTemplate, 'workload'> {
  const template: PodTemplate = podSet.template ?? valueAt(object, podSet.templatePath) ?? {}
  const spec = template.spec ?? {}
  const labels = template.metadata?.labels ?? noLabels
  const specPath = podSet.specPath ?? [...podSet.templatePath, 'spec']
  return Object.assign(podSet, { source: podSet.revision ?? template, spec, specPath, labels })
}

function customWorkload(kind: CustomKind, object: KubeObject, admitted: boolean): Workload {
  const [invalid] = schemaErrors('Custom', object)
  return toWorkload(kind.kind, invalid ? placeholderFor(object, invalid) : object, admitted, definitionOf(kind))
}

/** `given` is the definition of a kind that is not built in. */
export function toWorkload(
  kind: string | CustomKind,
  object: KubeObject,
  admitted: boolean,
  given?: KindDefinition,
): Workload {
  if (typeof kind !== 'string') return customWorkload(kind, object, admitted)
  const definition = given ?? kindDefinitions[kind as WorkloadKind]
  const podSets = definition.podSets(object)
  const idle = definition.inactive?.(object) ?? (podSets.some(({ count }) => count > 0) ? undefined : 'scaled to zero')
  const name = object.metadata?.name || object.metadata?.generateName || ''
  const workload: Workload = {
    kind,
    definition,
    namespace: namespaceOf(object),
    name,
    object,
    templates: [],
    idle,
    admitted,
  }
  workload.templates = podSets.map((podSet) => Object.assign(lookUp(podSet, object), { workload }))
  return workload
}

/** Whether this is a custom object of which podfit cannot tell any pod. */
export const isUnreadable = ({ templates, definition, object }: Workload): boolean =>
  templates.length === 0 && definition.unread?.(object) !== undefined

export const editedWorkload = ({ kind, object, admitted, definition }: Workload, edits: readonly Edit[]): Workload =>
  toWorkload(kind, applyEdits(object, edits), admitted, definition)

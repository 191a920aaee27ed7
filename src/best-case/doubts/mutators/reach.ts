// Whether a mutator's rules and selectors apply to a pod, or to an object that the pod is made from.
import { qualified } from '../../../cluster/policies/custom-kinds.js'
import type { Fields } from '../../../cluster/policies/fields.js'
import { CLAIM, type Matcher, type Scope } from '../../../cluster/policies/rule.js'
import { accepts, label, toSelector } from '../../../kube/labels.js'
import type { Labels, LabelSelector } from '../../../kube/objects.js'
import { valueAt } from '../../../kube/schema-errors.js'
import { hasWildcard, matchesWildcard } from '../../../kube/wildcard.js'
import type { EvaluationContext } from '../../../scheduler/view.js'
import type { Pod } from '../../../workload/pod.js'
import { perPodKeys } from '../../../workload/pod-labels.js'
import { isMutated } from '../../../workload/workload.js'
import { touches, weightOf } from './touches.js'

/** An object that passes admission on the way from the manifest to the pod. */
interface Subject {
  kind: string
  labels: Labels | undefined
  /** For an object that a controller makes, only how its name starts. */
  name: string
  isGenerated: boolean
  admitted: boolean
}

const intermediateKinds = new Map([
  ['Deployment', 'ReplicaSet'],
  ['CronJob', 'Job'],
])

function subjectsOf({ workload, labels }: Pod): Subject[] {
  const { kind, name, object, admitted, definition } = workload
  const own = { kind, labels: object.metadata?.labels, name, isGenerated: !object.metadata?.name, admitted }
  if (definition.isPod) return [own]
  // A generated name is cut to 63 characters.
  const made = { labels, name: `${name}-`.slice(0, 50), isGenerated: true, admitted: false }
  if (definition.custom) {
    // An operator chooses the names of what it makes.
    const cluster = kind === 'RayJob' || kind === 'RayService' ? [qualified('ray.io', 'RayCluster')] : []
    const kinds = [...cluster, ...(definition.childKinds ?? []), 'Pod']
    return [
      { ...own, kind: qualified(definition.custom.group, definition.custom.kind) },
      ...kinds.map((each) => ({ ...made, kind: each, name: '' })),
    ]
  }
  const between = intermediateKinds.get(kind)
  const ofJob = valueAt(object, ['spec', 'jobTemplate', 'metadata', 'labels']) as Labels | undefined
  return [own, ...(between ? [{ ...made, kind: between, labels: ofJob ?? labels }] : []), { ...made, kind: 'Pod' }]
}

/** Undefined if it depends on the generated part of the name. */
function hasName({ name, isGenerated }: Subject, pattern: string): boolean | undefined {
  if (!isGenerated) return matchesWildcard(pattern, name)
  if (pattern.endsWith('*') && matchesWildcard(pattern, name)) return true
  const start = hasWildcard(pattern) ? pattern.slice(0, pattern.search(/[*?]/)) : pattern
  return start.startsWith(name) || (hasWildcard(pattern) && name.startsWith(start)) ? undefined : false
}

export class Reach {
  // Many clusters have no mutator to ask about, so these are worked out when one does.
  private chosenSubjects: Subject[] | undefined
  private knownNamespaceLabels: Labels | undefined

  /** `metadata` holds the labels and annotations that other mutators may set first. */
  constructor(
    readonly pod: Pod,
    readonly context: EvaluationContext,
    private readonly metadata: Fields,
  ) {}

  private get subjects(): Subject[] {
    return (this.chosenSubjects ??= subjectsOf(this.pod))
  }

  private get namespaceLabels(): Labels {
    return (this.knownNamespaceLabels ??= this.context.cluster.namespaceLabels(this.pod.namespace))
  }

  /** Whether any of the objects has yet to pass admission. */
  get canChange(): boolean {
    return this.chosenSubjects?.some(({ admitted }) => !admitted) ?? !isMutated(this.pod.workload)
  }

  /** The same, for the objects that the pod is made from, without the pod. */
  abovePod(): Reach {
    const above = new Reach(this.pod, this.context, this.metadata)
    above.chosenSubjects = this.subjects.slice(0, -1)
    return above
  }

  /** The same, for the workload's own object. */
  workloadOnly(): Reach {
    const own = new Reach(this.pod, this.context, this.metadata)
    own.chosenSubjects = this.subjects.slice(0, 1)
    return own
  }

  /** An object that has passed admission can be changed only by a mutator that `actsLater`. */
  matches(matcher: Matcher, actsLater = false): boolean {
    return this.subjects.some((subject) => (actsLater || !subject.admitted) && this.picks(matcher, subject))
  }

  /** Whether it may apply to a claim of the pod that is not in the cluster yet. Only the claim's kind is known. */
  matchesClaim({ any = [{}], all = [], exclude }: Matcher): boolean {
    const widened = ({ kinds, namespaces, namespaceSelector }: Scope): Scope => ({
      kinds,
      namespaces,
      namespaceSelector,
    })
    const claim = { kind: CLAIM, labels: undefined, name: '', isGenerated: true, admitted: false }
    return (
      this.pod.claims.some((use) => use.perPod || this.context.release !== undefined) &&
      this.picks(
        { any: any.map(widened), all: all.map(widened), exclude: exclude?.filter((each) => !each.objectSelector) },
        claim,
      )
    )
  }

  private picks({ any = [{}], all = [], exclude = [] }: Matcher, subject: Subject): boolean {
    return (
      all.every((scope) => this.isIn(scope, subject, true)) &&
      any.some((scope) => this.isIn(scope, subject, true)) &&
      !exclude.some((scope) => this.isIn(scope, subject, false))
    )
  }

  maySet(map: 'labels' | 'annotations', key: string): boolean {
    this.context.budget(weightOf(this.metadata))
    return touches(this.metadata, ['metadata', map, key]) !== undefined
  }

  /** Whether the pod, or an object that it is made from, has the label or may get it. */
  mayHaveLabel(key: string): boolean {
    return this.maySet('labels', key) || this.subjects.some(({ labels }) => label(labels, key) !== undefined)
  }

  /** What is not known counts as `otherwise`. */
  private isIn(scope: Scope, subject: Subject, otherwise: boolean): boolean {
    const { cluster, budget } = this.context
    const some = (patterns: readonly string[] | undefined, test: (pattern: string) => boolean | undefined): boolean =>
      patterns?.some((pattern) => (budget(1 + (pattern.length >> 3)), test(pattern) ?? otherwise)) ?? true
    const meets = (
      selector: LabelSelector | undefined,
      labels: Labels | undefined,
      isOpen: (key: string) => boolean,
    ): boolean =>
      toSelector(selector)?.every(
        (each) => (budget(), isOpen(each.key) ? otherwise : accepts(each, label(labels, each.key))),
      ) ?? true
    const varies = (key: string): boolean =>
      subject.isGenerated && label(subject.labels, key) !== undefined && perPodKeys.includes(key)
    budget()
    return (
      (scope.kinds?.includes(subject.kind) ?? true) &&
      some(scope.namespaces, (pattern) => matchesWildcard(pattern, this.pod.namespace)) &&
      some(scope.names, (pattern) => hasName(subject, pattern)) &&
      meets(
        scope.namespaceSelector,
        this.namespaceLabels,
        (key) => key !== 'kubernetes.io/metadata.name' && cluster.incompleteKinds.has('Namespace'),
      ) &&
      meets(scope.objectSelector, subject.labels, (key) => this.maySet('labels', key) || varies(key))
    )
  }
}

// A set of manifests that are applied together.
import { applyManifest } from '../cluster/applied.js'
import type { Cluster } from '../cluster/cluster.js'
import { unlimited } from '../kube/budget.js'
import { kindOf, resourceOf, type Kind, type WorkloadKind } from '../kube/kinds.js'
import type { EvaluationContext } from '../scheduler/view.js'
import type { AppliedWorkloads } from '../workload/applied.js'
import { templatesIn, type FindTemplate } from '../workload/custom/references.js'
import type { Workload } from '../workload/workload.js'
import { evaluateApply } from './apply.js'
import { evaluatePodSets, type Evaluation } from './evaluation.js'
import { finding, type Finding } from './finding.js'
import { inNamespace, intendedKind, parseManifest, parseWorkload, type Parsed } from './manifest.js'
import type { Note } from './notes.js'
import { releaseOf } from './release/contents.js'
import { isScaled, isScaler, scaledBy, scalersOf, type Scaled } from './release/scalers.js'
import {
  isUnresolved,
  unknownBecauseOf,
  variableClaims,
  withStandIns,
  withUnseenValues,
  type Manifest,
} from './unseen-values.js'

/** What a release is evaluated against. */
export interface ClusterState {
  cluster: Cluster
  applied?: AppliedWorkloads
  /** The workloads that the caller has parsed already. */
  parsed?: ReadonlyMap<Manifest, Parsed>
}

const isSound = ({ errors, unresolved }: Parsed): boolean => errors.length === 0 && !unresolved

function evaluateParsed(
  { workload, errors, misplaced, unresolved }: Parsed,
  context: EvaluationContext,
  applied?: AppliedWorkloads,
): Evaluation {
  if (unresolved) return unknownBecauseOf(unresolved, workload, context)
  if (errors.length === 0) {
    const evaluation = evaluateApply(workload, context, applied)
    evaluation.findings.push(...misplaced)
    return evaluation
  }
  const findings = errors
    .slice(0, 10)
    .map((error) => finding('invalid-manifest', [error.path], [{ type: 'field', error }]))
  return { summary: { workload, verdict: 'unknown', doubts: [] }, findings, podSets: [], context }
}

/** Admission sees one workload at a time, so it can deny one that only the rest of the release makes room for. */
function dependsOnRelease({
  summary: { workload, verdict },
  podSets,
  context: { cluster, budget },
}: Evaluation): Finding[] {
  if (verdict !== 'waits') return []
  if (cluster.pods.permanent.size === 0 && podSets.every(({ pod }) => pod.spread.length === 0)) return []
  const stuck = evaluatePodSets(workload, { cluster, budget }).find(({ outcome }) => outcome.verdict === 'stuck')
  return stuck ? [finding('depends-on-release', [stuck.pod.template.specPath], [])] : []
}

/** Adds an object that is not a workload. Gives the error if the object is malformed. */
function add(cluster: Cluster, kind: Kind, manifest: Manifest, namespace?: string): Error | undefined {
  try {
    // The workloads that use a claim with a variable are not judged, so such a claim leaves no other doubt.
    if (!isUnresolved(kind, manifest)) {
      const object = withStandIns(manifest)
      applyManifest(cluster, kind, resourceOf(kind).namespaced ? inNamespace(object, namespace) : object)
    } else if (kind !== 'PersistentVolumeClaim') cluster.incompleteKinds.set(kind, 'malformed')
    return undefined
  } catch (error) {
    cluster.incompleteKinds.set(kind, 'malformed')
    return error as Error
  }
}

/** The cluster with the cluster-scoped objects of every release. Each release reports the errors in its own objects. */
export function withClusterScoped(base: Cluster, manifests: readonly Manifest[]): Cluster {
  const cluster = base.overlay()
  for (const manifest of manifests) {
    const kind = intendedKind(manifest.object, cluster.config) ? undefined : kindOf(manifest.object)
    if (kind && !resourceOf(kind).namespaced) add(cluster, kind, manifest)
  }
  return cluster
}

/** The workload with the count that its autoscaler gives it. */
function rescaled({ definition, kind }: Workload, { object }: Scaled, cluster: Cluster, find: FindTemplate): Parsed {
  const again = parseWorkload(definition.custom ?? (kind as WorkloadKind), object, cluster.features, find)
  // A change to the workload's own count would have no effect, so no finding or fix may point at it.
  for (const template of again.workload.templates) if (isScaled(template)) template.countPath = undefined
  return again
}

/** A template that lies in another object can be looked up only within its release, so that is parsed again. */
const ifComplete = (parsed: Parsed | undefined): Parsed | undefined =>
  parsed?.workload.definition.reference?.(parsed.workload.object) ? undefined : parsed

/**
 * Evaluates each workload on the cluster as the other objects would leave it. Yields a workload's document with its
 * evaluation, and the document of any other object that cannot be applied with the error. `namespace` is for objects
 * that name none.
 */
export function* evaluateRelease<D extends Manifest>(
  documents: readonly D[],
  { cluster: base, applied, parsed: known }: ClusterState,
  namespace?: string,
  dryRuns?: EvaluationContext['dryRuns'],
): Generator<[D, Evaluation | Error]> {
  const cluster = base.overlay()
  const scalers = scalersOf(
    documents.filter(({ object }) => isScaler(object)).map(({ object }) => inNamespace(object, namespace)),
  )
  const parsed = new Map<D, Parsed>()
  const find = templatesIn(cluster, () => documents.map(({ object }) => inNamespace(object, namespace)))
  for (const document of documents) {
    const each = ifComplete(known?.get(document)) ?? parseManifest(document, cluster, namespace, find)
    if (each) parsed.set(document, each)
    const kind = each ? undefined : kindOf(document.object)
    const error = kind && add(cluster, kind, document, namespace)
    if (error) yield [document, error]
  }
  const claims = documents.filter(
    (each) => each.object.kind === 'PersistentVolumeClaim' && isUnresolved('PersistentVolumeClaim', each),
  )
  const scaled = new Map<D, Note>()
  for (const [document, each] of parsed) {
    if (!isSound(each)) continue
    const unresolved = variableClaims(each.workload, claims)
    if (unresolved.length > 0) parsed.set(document, { ...each, unresolved })
    const found = unresolved.length === 0 && scaledBy(scalers, each.workload)
    if (!found) continue
    parsed.set(document, rescaled(each.workload, found, cluster, find))
    scaled.set(document, { type: 'scaler', scaler: found.scaler, replicas: found.replicas })
  }
  const valid = [...parsed.values()].flatMap((each) => (isSound(each) ? each.workload : []))
  const where = (test: (manifest: Manifest) => boolean): Set<Workload> =>
    new Set([...parsed].flatMap(([document, { workload }]) => (test(document) ? workload : [])))
  // A kubeconfig that names no namespace gives `default`, which says nothing about where the objects will go.
  const unplaced = where((each) => (namespace ?? 'default') === 'default' && !withStandIns(each).metadata?.namespace)
  const release = releaseOf(valid, { unplaced, unnamed: where((each) => each.hasGuessedName === true) }, cluster)
  const context = { cluster, budget: unlimited, release, dryRuns }
  for (const [document, each] of parsed) {
    // A template that still holds a variable differs from the stored one, even if applying it would change nothing.
    const evaluation = evaluateParsed(each, context, document.variables ? undefined : applied)
    const scaler = scaled.get(document)
    if (scaler && evaluation.summary.verdict !== 'fits') evaluation.findings[0]?.notes.push(scaler)
    evaluation.findings.push(...dependsOnRelease(evaluation))
    yield [document, withUnseenValues(evaluation, document.unseenValues)]
  }
}

// lint --live --dry-run-pods
import type { Cluster } from '../cluster/cluster.js'
import { hasSettleableDoubt, probesFor, type Probe } from '../evaluate/dry-run.js'
import { admissionChanges } from '../evaluate/dry-run-input.js'
import { evaluateCreate, type Evaluation } from '../evaluate/evaluation.js'
import { evaluateRelease, type ClusterState } from '../evaluate/release.js'
import type { Loaded } from '../files/cluster-files.js'
import type { LintInput } from '../files/manifests.js'
import type { PodSpec } from '../kube/objects.js'
import { lintInput, sharedState, type LintSettings } from '../lint.js'
import type { Api } from '../live/api.js'
import { podProber } from '../live/dry-run.js'
import { decide } from '../policy/decide.js'
import { clip, plain } from '../report/plain.js'
import type { CommandOutput } from '../report/report.js'
import type { EvaluationContext } from '../scheduler/view.js'
import type { DryRun } from '../workload/dry-run-template.js'

const timeoutMs = 10_000

/** Undefined if the workload needs no dry run, and empty if none would be exact. */
function probesOf({ summary, context }: Evaluation): Probe[] | undefined {
  if (!hasSettleableDoubt(summary)) return undefined
  const unchanged = evaluateCreate(summary.workload, { ...context, assumesUnchanged: true })
  return decide(unchanged, { rules: context.cluster.config.rules, mode: 'enforce' }).fails
    ? probesFor(unchanged)
    : undefined
}

export async function lintWithDryRuns(
  api: Api,
  input: LintInput,
  loaded: Loaded & ClusterState,
  settings: LintSettings,
): Promise<CommandOutput> {
  const { cluster } = loaded
  const probe = podProber(api)
  const dryRuns = new Map<PodSpec, DryRun>()
  const notices: string[] = []
  const state = sharedState(input, loaded)
  const evaluations = input.releases
    .flatMap(({ documents }) => [...evaluateRelease(documents, state, settings.namespace)])
    .flatMap(([, each]) => (each instanceof Error ? [] : each))
  const objects = input.releases.flatMap(({ documents }) => documents.map(({ object }) => object))
  const changes = new Map<Cluster, (namespace: string) => boolean>()
  const isChanged = (namespace: string, { cluster: after }: EvaluationContext): boolean =>
    changes.getOrInsertComputed(after, () => admissionChanges(objects, cluster, after))(namespace)
  // With a YAML alias, two workloads can share the spec by which a dry run is looked up.
  const uses = new Map<PodSpec, number>()
  for (const { spec } of evaluations.flatMap(({ summary }) => summary.workload.templates))
    uses.set(spec, (uses.get(spec) ?? 0) + 1)
  for (const evaluation of evaluations) {
    const probes = probesOf(evaluation)?.filter(({ template }) => uses.get(template.spec) === 1)
    if (!probes) continue
    const { kind, namespace, name } = evaluation.summary.workload
    const result = isChanged(namespace, evaluation.context)
      ? { message: 'the input adds or changes its namespace, or a policy or class that admission reads' }
      : probes.length === 0
        ? { message: 'admission may treat its real pods differently, or change the objects that they are made from' }
        : await probe(probes, performance.now() + timeoutMs)
    if ('dryRuns' in result) for (const [spec, dryRun] of result.dryRuns) dryRuns.set(spec, dryRun)
    else notices.push(plain(clip(`no dry run for ${kind} ${namespace}/${name}: ${result.message}`, 600)))
  }
  const output = lintInput(input, loaded, settings, dryRuns)
  return { ...output, notices: [...output.notices, ...notices] }
}

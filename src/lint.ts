// The linter, as the command and the library both run it.
import type { Evaluation } from './evaluate/evaluation.js'
import { evaluateRelease, withClusterScoped, type ClusterState } from './evaluate/release.js'
import { skippedOf, totalsOf } from './evaluate/release/inventory.js'
import { Together } from './evaluate/release/together.js'
import { withUnseenValues } from './evaluate/unseen-values.js'
import { explain, type ExplainOptions, type Result } from './explain/explain.js'
import type { Loaded } from './files/cluster-files.js'
import { errorAt, placeOf, type FileError } from './files/documents.js'
import type { LintInput, ReleaseInput } from './files/manifests.js'
import { decide } from './policy/decide.js'
import { ignoreReason } from './policy/exemptions.js'
import { noticesOn, repeatedNotice } from './report/notices.js'
import { plain } from './report/plain.js'
import type { CommandOutput, LocatedResult } from './report/report.js'
import type { EvaluationContext } from './scheduler/view.js'

export interface LintSettings extends ExplainOptions {
  /** For objects that name none. */
  namespace?: string
  strict?: boolean
  /** The name of the plain files' release in the report. */
  release?: string
}

/** Decides and explains. A command fails where enforce mode would deny, whatever the namespace's mode is. */
export function resultOf(evaluation: Evaluation, settings: LintSettings): Result {
  const { rules } = evaluation.context.cluster.config
  return explain(evaluation, decide(evaluation, { rules, mode: 'enforce', strict: settings.strict }), settings)
}

type DryRuns = EvaluationContext['dryRuns']

/** What one release of the input is evaluated against. */
export const sharedState = <T extends ClusterState>({ releases }: LintInput, loaded: T): T =>
  releases.length > 1
    ? {
        ...loaded,
        cluster: withClusterScoped(
          loaded.cluster,
          releases.flatMap(({ documents }) => documents),
        ),
      }
    : loaded

function lintRelease(
  { name, documents }: ReleaseInput,
  state: ClusterState,
  settings: LintSettings,
  dryRuns: DryRuns,
): CommandOutput {
  const results: LocatedResult[] = []
  const errors: FileError[] = []
  const together = new Together((workload) => ignoreReason(workload, 'release-does-not-fit') !== undefined)
  for (const [document, evaluation] of evaluateRelease(documents, state, settings.namespace, dryRuns)) {
    if (evaluation instanceof Error) {
      errors.push(errorAt(placeOf(document, []), `${document.object.kind ?? ''}: ${evaluation.message}`))
    } else {
      together.add(evaluation)
      results.push(Object.assign(resultOf(evaluation, settings), { document, release: name }))
    }
  }
  const { verdict, findings, repeated } = together.evaluate()
  const joint = findings.map((each) => {
    const { document } = results.find(({ summary }) => summary.workload === each.summary.workload) ?? {}
    const evaluation = withUnseenValues(each, document?.unseenValues)
    return { ...resultOf(evaluation, settings), document, release: name, workloads: each.workloads }
  })
  const isUnproven = verdict === 'stuck' && ![...results, ...joint].some(({ summary }) => summary.verdict === 'stuck')
  const release = {
    name: name ?? settings.release ?? 'input',
    verdict: isUnproven ? 'unknown' : verdict,
    results: joint,
  } as const
  const judged = new Set(results.map(({ document }) => document))
  const skipped = skippedOf(documents.filter((each) => !judged.has(each)).map(({ object }) => object))
  const notices = repeated ? [repeatedNotice(repeated, name)] : []
  return { results, releases: results.length > 0 ? [release] : [], skipped, errors, notices }
}

export const combined = (outputs: readonly CommandOutput[]): CommandOutput => ({
  results: outputs.flatMap(({ results }) => results),
  releases: outputs.flatMap(({ releases = [] }) => releases),
  skipped: totalsOf(outputs.flatMap(({ skipped = [] }) => skipped)),
  errors: outputs.flatMap(({ errors }) => errors),
  notices: outputs.flatMap(({ notices }) => notices),
})

export function lintInput(
  input: LintInput,
  loaded: Loaded & ClusterState,
  settings: LintSettings,
  dryRuns?: DryRuns,
): CommandOutput {
  const state = sharedState(input, loaded)
  const output = combined(input.releases.map((release) => lintRelease(release, state, settings, dryRuns)))
  const errors = [...input.errors, ...output.errors]
  const notices = [...noticesOn(loaded, output.results), ...input.notices.map(plain), ...output.notices]
  if (output.results.length + errors.length === 0) notices.push('the input holds no workload, so nothing was checked')
  return { ...output, errors, notices }
}

import type { Doubt } from '../best-case/doubt.js'
import type { Impact } from '../evaluate/impact.js'
import type { Verdict } from '../evaluate/outcome.js'
import type { Skipped } from '../evaluate/release/inventory.js'
import type { Result } from '../explain/explain.js'
import type { NodeFix } from '../explain/fixes/trial.js'
import { placeOf, type Document, type FileError, type Place, type Position } from '../files/documents.js'
import type { Edit } from '../kube/edits.js'
import { schedulerMessage } from '../scheduler/message.js'
import type { Workload } from '../workload/workload.js'
import { plain } from './plain.js'
import { briefSchedulerMessage } from './scheduler-message.js'
import { wordFinding, type Worded } from './wording/finding.js'
import { reportLeftOut, type ReportedLeftOut } from './wording/left-out.js'
import { causeText } from './wording/phrases.js'

export interface ReportedFinding extends Worded {
  /** Set if the offending value is in another file than the result's, such as a values file or a patch. */
  file?: string
  /** Absent if only the file is certain. */
  line?: number
  column?: number
  /** The simulated fixes, in the order of their lines in `help`. */
  fixes: { edits: Edit[]; nodeChange?: NodeFix; verdict: Verdict }[]
  /** The result's `message`, on the finding that explains it. */
  schedulerMessage?: string
  /** The lines of the fields at fault that are in the finding's file. Only the text format has them. */
  excerpt?: Position[]
}

export interface ReportedResult {
  kind: string
  namespace: string
  name: string
  /** Set only if the run has targets or several clusters. */
  target?: string
  /** The name of its release, unless that is the only one of its target and is made of plain files. */
  release?: string
  file?: string
  line?: number
  /** The Helm template that it was rendered from. */
  template?: string
  verdict: Verdict
  message?: string
  replicas?: { wanted: number; placeable: number }
  nodes?: string[]
  ignored?: string
  ignoredFindings?: Result['ignoredFindings']
  constraints?: { needs: string; nodesLeft: number }[]
  leftOut?: ReportedLeftOut
  pods?: { running: number; pending: number }
  whatif?: {
    before: Verdict
    effect: Impact['effect']
    evicted: { name: string; node?: string; afterSeconds: number }[]
    blocked: { name: string; node?: string; budgets: string[] }[]
    rehoused?: { placed: number; nodes: string[] }
  }
  findings: ReportedFinding[]
}

/** It points at the fields of one workload, which `kind`, `namespace`, `name`, `file` and `template` describe. */
export interface ReportedReleaseFinding
  extends ReportedFinding, Pick<ReportedResult, 'kind' | 'namespace' | 'name' | 'file' | 'template'> {
  /** Every workload that takes part. */
  workloads: Pick<ReportedResult, 'kind' | 'namespace' | 'name'>[]
}

export interface ReportedRelease {
  name: string
  target?: string
  verdict: Verdict
  findings: ReportedReleaseFinding[]
}

export interface Report {
  results: ReportedResult[]
  /** From `lint`: the verdict on the workloads together. */
  releases?: ReportedRelease[]
  /** From `lint`: the custom objects that were not judged. */
  skipped?: Skipped[]
  errors: FileError[]
  summary: Record<Verdict, number>
  /** What limits the whole run. */
  notices: string[]
  /** What is turning denials into warnings. */
  doubts: { source: string; name: string; message: string; help?: string }[]
  /** From `audit`: what enforce mode would deny, by namespace. */
  wouldDeny?: { namespace: string; workloads: string[] }[]
}

export type LocatedResult = Result & Pick<ReportedResult, 'target' | 'release'> & { document?: Document }

/** What a command found, before it is put in words. */
export interface CommandOutput {
  results: LocatedResult[]
  /** Each of a release's `results` holds one of its findings. */
  releases?: {
    name: string
    target?: string
    verdict: Verdict
    results: (LocatedResult & { workloads: Workload[] })[]
  }[]
  skipped?: Skipped[]
  errors: FileError[]
  notices: string[]
  /** Doubts to report besides those of the results. */
  doubts?: readonly Doubt[]
  wouldDeny?: Report['wouldDeny']
}

const whatifOf = ({ before, effect, evicted, blocked, replacements }: Impact): ReportedResult['whatif'] => ({
  before,
  effect,
  evicted: evicted.map(({ name, node, afterSeconds }) => ({ name, node, afterSeconds })),
  blocked: blocked.map(({ name, node, budgets }) => ({ name, node, budgets })),
  rehoused: replacements && { placed: replacements.placed, nodes: replacements.nodes },
})

function reportResult(result: LocatedResult, withMessage: boolean): ReportedResult {
  const { summary, nodes, ignored, ignoredFindings, document, target, release } = result
  const { workload, verdict, diagnosis, replicas, pods, impact } = summary
  // Finding the source of a rendered object means reading more files, which is worth it only for a finding.
  const isTraced = document && (!document.isRendered || result.findings.length > 0)
  const place: Place | undefined = isTraced ? placeOf(document, []) : document
  const message = withMessage ? diagnosis && schedulerMessage(diagnosis) : undefined
  const findings = result.findings.map((finding): ReportedFinding => {
    const paths = finding.paths.length > 0 ? finding.paths.slice(0, 4) : [[]]
    const places = document ? paths.map((path) => placeOf(document, path)) : []
    const [main] = places
    const excerpt = main?.position ? places.flatMap(({ file, position }) => (file === main.file && position) || []) : []
    return {
      ...wordFinding(finding, summary, true),
      ...(main?.file !== place?.file && { file: main?.file }),
      line: excerpt[0]?.line,
      column: excerpt[0]?.column,
      fixes: finding.fixes.map(({ edits, nodeChange, effect }) => ({ edits, nodeChange, verdict: effect.verdict })),
      schedulerMessage: finding.diagnosis && briefSchedulerMessage(finding.diagnosis),
      excerpt,
    }
  })
  const leftOut = result.leftOut && reportLeftOut(result.leftOut)
  const constraints = result.constraints?.map(({ cause, left }) => ({
    needs: plain(causeText(cause)),
    nodesLeft: left,
  }))
  const template = document?.template?.path
  const whatif = impact && whatifOf(impact)
  const { kind, namespace, name } = workload
  const head = { kind, namespace, name, target, release, file: place?.file, line: place?.position?.line, template }
  return Object.assign(head, {
    verdict,
    message,
    replicas,
    nodes,
    ignored,
    ignoredFindings,
    constraints,
    leftOut,
    pods,
    whatif,
    findings,
  })
}

function reportRelease({ results, ...release }: NonNullable<CommandOutput['releases']>[number]): ReportedRelease {
  const findings = results.flatMap((result) => {
    const { kind, namespace, name, file, template, findings: own } = reportResult(result, false)
    const workloads = result.workloads.map((each) => ({ kind: each.kind, namespace: each.namespace, name: each.name }))
    return own.map((finding) => ({ file, ...finding, kind, namespace, name, template, workloads }))
  })
  return { ...release, findings }
}

/** Everything that was decided: each workload, and each finding about a release. */
export const decisionsIn = ({ results, releases = [] }: CommandOutput): Result[] =>
  results.concat(releases.flatMap((release) => release.results))

/** The releases' findings, each with the workload that it points at, in the form of a result. */
export const releaseFindings = ({ releases = [] }: Report): ReportedResult[] =>
  releases.flatMap(({ name, target, verdict, findings }) =>
    findings.map((finding) => ({ ...finding, target, release: name, verdict, findings: [finding] })),
  )

/** A result's `message` names every distinct taint of the cluster, so only an output that prints it should ask for it. */
export function toReport(output: CommandOutput, withMessages = true): Report {
  const { results, releases, skipped, errors, notices, doubts = [], wouldDeny } = output
  const summary = { fits: 0, waits: 0, stuck: 0, unknown: 0 }
  for (const result of results) summary[result.summary.verdict]++
  const all = [
    ...doubts,
    ...decisionsIn(output).flatMap((each) => (each.ignored === undefined ? each.summary.doubts : [])),
  ]
  const distinct = new Map(all.map((doubt) => [`${doubt.kind.source} ${doubt.name}`, doubt]))
  return {
    results: results.map((each) => reportResult(each, withMessages)),
    ...(releases && { releases: releases.map(reportRelease) }),
    ...(skipped && { skipped }),
    errors: errors.map((error) => ({ ...error, message: plain(error.message) })),
    summary,
    notices,
    doubts: [...distinct.values()].map(({ kind, name }) => {
      const [note, help] = kind.words(name)
      return { source: kind.source, name, message: plain(note), help: help && plain(help) }
    }),
    ...(wouldDeny && { wouldDeny }),
  }
}

/** The lines under a headline, the same in every format. */
export const bodyOf = ({
  schedulerMessage: scheduler,
  notes,
  help,
}: Pick<ReportedFinding, 'schedulerMessage' | 'notes' | 'help'>): string[] => [
  ...(scheduler === undefined ? [] : [scheduler]),
  ...notes.map((note) => `note: ${note}`),
  ...help.map((each) => `help: ${each}`),
]

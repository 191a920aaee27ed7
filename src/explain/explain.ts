// Adds notes and simulated fixes to findings. It may be cut short, and it never changes a code or a severity.
import type { BestCase } from '../best-case/best-case.js'
import { size, type NodeSet } from '../cluster/node-set.js'
import type { Code, Severity } from '../config/codes.js'
import type { Evaluation, Summary } from '../evaluate/evaluation.js'
import type { Finding } from '../evaluate/finding.js'
import type { Note } from '../evaluate/notes.js'
import { stuckFindings } from '../evaluate/outcome-findings.js'
import { OverBudget } from '../kube/budget.js'
import { flatMap } from '../kube/flat-map.js'
import type { Path } from '../kube/objects.js'
import type { Decision } from '../policy/decide.js'
import type { Cause } from '../scheduler/check.js'
import type { Diagnosis } from '../scheduler/message.js'
import { firstPodChecks } from '../scheduler/placement.js'
import { currentView } from '../scheduler/view.js'
import { isCreated, writtenTemplate } from '../workload/pod.js'
import { conflictNotes } from './conflict-notes.js'
import { explainDeadlock } from './deadlock.js'
import { explainOnPools } from './declared-only.js'
import { inWrittenTerms } from './dry-run.js'
import { conflictFixes } from './fixes/conflict.js'
import { validFix, type Fix, type Trial } from './fixes/trial.js'
import { leftOutBy, type LeftOut } from './left-out.js'
import { explainDaemonSet, explainTooManyReplicas } from './too-many.js'
import { explainWait, missingNotes } from './waiting.js'

export interface Explanation {
  /** These replace the finding's own paths. */
  paths?: Path[]
  notes: Note[]
  fixes: Fix[]
}

export interface ExplainedFinding extends Required<Explanation> {
  code: Code
  severity: Severity
  diagnosis?: Diagnosis
}

/** An evaluation, once it is decided and explained. */
export interface Result extends Pick<Decision, 'action' | 'ignored' | 'ignoredFindings'> {
  summary: Summary
  findings: ExplainedFinding[]
  /** The nodes that the first pod could take now. */
  nodes?: string[]
  /** How many nodes are left after each constraint. */
  constraints?: { cause: Cause; left: number }[]
  /** For a DaemonSet: the nodes on which it makes no pod. */
  leftOut?: LeftOut
}

export interface ExplainOptions {
  showNodes?: boolean
  verbose?: boolean
  /** `verbose` includes this. */
  showLeftOut?: boolean
}

const nothing: Explanation = { notes: [], fixes: [] }

/** Says what would be wrong without the doubt, since that is what the reader will see if the pod stays Pending. */
function explainDoubt(bestCase: BestCase, wanted: number, trial: Trial): Explanation {
  const { nodes, isDeclaredOnly } = bestCase.view.cluster
  const [cause] = nodes.size > 0 || isDeclaredOnly ? stuckFindings(bestCase, wanted) : []
  if (!cause) return nothing
  const { paths = cause.paths, notes, fixes } = explanationOf(cause, trial)
  return { paths, notes, fixes: fixes.filter(({ edits }) => edits.some(({ op }) => op !== 'remove')).slice(0, 1) }
}

function explanationOf({ evidence, code }: Finding, trial: Trial): Explanation {
  const onPools = explainOnPools(evidence, trial)
  if (onPools) return onPools
  switch (evidence?.type) {
    case undefined:
      return nothing
    case 'conflict':
      return { notes: conflictNotes(evidence.conflict), fixes: conflictFixes(evidence.conflict, trial) }
    case 'too-many-replicas':
      return explainTooManyReplicas(evidence.bestCase, evidence.wanted, trial)
    case 'daemonset':
      return explainDaemonSet(evidence.bestCase, trial)
    case 'deadlock':
      return explainDeadlock(evidence.bestCase, evidence.surge, trial)
    case 'doubt':
      return explainDoubt(evidence.bestCase, evidence.wanted, trial)
    case 'waiting':
      return explainWait(evidence, code, trial)
    case 'missing-class':
      return { notes: missingNotes(evidence.kind, evidence.name, trial.context.cluster), fixes: [] }
    case 'edits': {
      const fix = validFix(evidence.template, evidence.edits, trial)
      return { notes: [], fixes: fix ? [{ ...fix, isOwn: evidence.isOwn }] : [] }
    }
  }
}

function explainFinding(finding: Decision['findings'][number], trial: Trial): ExplainedFinding {
  let more: Explanation
  try {
    more = explanationOf(finding, trial)
  } catch (error) {
    if (!(error instanceof OverBudget)) throw error
    more = { notes: [{ type: 'over-budget' }], fixes: [] }
  }
  const { code, severity, diagnosis, paths, notes } = finding
  // A finding that says that a pool may make the node must not also say that it cannot.
  const doubted = flatMap(notes, (note) => (note.type === 'doubt' ? note.doubt.name : []))
  const added = more.notes.filter((note) => note.type !== 'pool-fails' || !doubted.includes(note.pool))
  return {
    code,
    severity,
    diagnosis,
    paths: more.paths ?? paths,
    notes: notes.concat(added),
    fixes: finding.isAboutPod ? [] : more.fixes,
  }
}

export function explain(evaluation: Evaluation, decision: Decision, options: ExplainOptions = {}): Result {
  const { summary, podSets, context } = evaluation
  const findings = decision.findings.map((each) =>
    podSets.reduce(
      (finding, { pod }) => {
        const written = writtenTemplate(pod.template)
        // A misplaced field is found in the manifest, and never in a returned pod.
        return written && finding.code !== 'misplaced-field' ? inWrittenTerms(finding, pod, written) : finding
      },
      explainFinding(each, evaluation),
    ),
  )
  const { action, ignored, ignoredFindings } = decision
  const result: Result = { summary, action, ignored, ignoredFindings, findings }
  if (podSets[0] && (options.verbose || options.showLeftOut)) result.leftOut = leftOutBy(podSets[0], context)
  const first = podSets[0]?.podSet
  if (!first || !(options.showNodes || options.verbose)) return result
  let left: NodeSet = context.cluster.nodes.all
  const checks = firstPodChecks(first, currentView(first.pod, context))
  const constraints = checks.map(({ cause, narrow }) => ({ cause, left: size((left = narrow(left))) }))
  if (options.verbose) result.constraints = constraints
  if (options.showNodes) result.nodes = isCreated(first.pod) ? context.cluster.nodes.names(left) : []
  return result
}

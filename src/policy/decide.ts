import { codes, type Code, type Severity } from '../config/codes.js'
import type { Config } from '../config/schema.js'
import type { Evaluation } from '../evaluate/evaluation.js'
import type { Finding } from '../evaluate/finding.js'
import { flatMap } from '../kube/flat-map.js'
import type { Workload } from '../workload/workload.js'
import { ignoreReason, misspeltIgnoreKey, type Mode } from './exemptions.js'

export interface Policy {
  rules: Config['rules']
  mode: Mode
  /** Warnings fail too. */
  strict?: boolean
}

/** A finding code that the workload has, and that its annotation ignores. */
export interface IgnoredFinding {
  code: Code
  reason: string
}

export interface Decision {
  action: 'allow' | 'warn' | 'deny'
  /** Whether enforce mode would deny. */
  fails: boolean
  findings: (Finding & { severity: Severity })[]
  /** The reason in the ignore annotation. */
  ignored?: string
  ignoredFindings?: IgnoredFinding[]
}

export const isFailure = ({ severity }: { severity: Severity }, strict = false): boolean =>
  strict || severity === 'error'

/** `rules` changes a finding's severity, never the verdict. */
function withSeverity(finding: Finding, { rules }: Policy): Decision['findings'][number] | [] {
  const severity = rules[finding.code] ?? codes[finding.code].severity
  if (severity === 'off') return []
  if (severity === 'warning' || !finding.noWorse) return { severity, ...finding }
  return { ...finding, severity: 'warning', notes: [{ type: 'no-worse' }, ...finding.notes] }
}

function withReplaced(finding: Finding, workload: Workload, { rules }: Policy): Finding[] {
  const { code, replaces, diagnosis, noWorse } = finding
  if (!replaces || (rules[code] !== 'off' && ignoreReason(workload, code) === undefined)) return [finding]
  return [finding, ...replaces.map((each, index) => ({ ...each, noWorse, ...(index === 0 && { diagnosis }) }))]
}

function withoutIgnored(all: Decision['findings'], workload: Workload): Pick<Decision, 'findings' | 'ignoredFindings'> {
  const findings: Decision['findings'] = []
  const ignoredFindings: IgnoredFinding[] = []
  for (const finding of all) {
    const { code, notes } = finding
    const reason = ignoreReason(workload, code)
    if (reason === undefined) {
      const key = misspeltIgnoreKey(workload, code)
      findings.push(key ? { ...finding, notes: [...notes, { type: 'misspelt-ignore', key, code }] } : finding)
    } else if (!ignoredFindings.some((each) => each.code === code)) ignoredFindings.push({ code, reason })
  }
  return { findings, ignoredFindings: ignoredFindings.length > 0 ? ignoredFindings : undefined }
}

export function actionOf(findings: number, fails: boolean, mode: Mode): Decision['action'] {
  if (findings === 0 || mode === 'audit' || mode === 'off') return 'allow'
  return fails && mode === 'enforce' ? 'deny' : 'warn'
}

/** The one place that decides, for the webhook and for every command. */
export function decide(evaluation: Evaluation, policy: Policy): Decision {
  const { workload } = evaluation.summary
  const ignored = ignoreReason(workload)
  const found =
    ignored === undefined ? flatMap(evaluation.findings, (each) => withReplaced(each, workload, policy)) : []
  const all = flatMap(found, (each) => withSeverity(each, policy))
  const { findings, ignoredFindings } = withoutIgnored(all, workload)
  const fails = findings.some((each) => isFailure(each, policy.strict))
  return { action: actionOf(findings.length, fails, policy.mode), fails, findings, ignored, ignoredFindings }
}

/** 2 if podfit could not do all of its job, 1 if it denies a workload, else 0. */
export const exitCodeOf = (decisions: readonly Pick<Decision, 'action'>[], isIncomplete: boolean): number =>
  isIncomplete ? 2 : Number(decisions.some(({ action }) => action === 'deny'))

import type { Summary } from '../evaluate/evaluation.js'
import type { ExplainedFinding } from '../explain/explain.js'
import { clip } from './plain.js'
import { bodyOf } from './report.js'
import { briefSchedulerMessage } from './scheduler-message.js'
import { wordFinding } from './wording/finding.js'

function linesOf(
  finding: ExplainedFinding,
  summary: Summary,
  details: boolean,
): { head: string; fields: string[]; body: string[] } {
  const worded = wordFinding(finding, summary, details)
  const scheduler = finding.diagnosis && briefSchedulerMessage(finding.diagnosis, details)
  return {
    head: `${worded.severity}[${worded.code}]: ${worded.message}`,
    fields: worded.fields,
    body: bodyOf({ schedulerMessage: scheduler, notes: worded.notes, help: worded.help }),
  }
}

/** The same lines as the linter's, with field paths in place of the excerpt. */
export const denialText = (findings: readonly ExplainedFinding[], summary: Summary, details: boolean): string =>
  findings
    .map((finding) => {
      const { head, fields, body } = linesOf(finding, summary, details)
      return [head, ...fields.map((field) => `  --> ${field}`), ...body.map((line) => `   = ${line}`)].join('\n')
    })
    .join('\n')

// Once the warnings of all webhooks pass 4,096 characters, the API server cuts each to 256 and drops the rest.
const longestWarning = 256
const allWarnings = 2048

export function warningLines(findings: readonly ExplainedFinding[], summary: Summary, details: boolean): string[] {
  const all = findings.map((finding) => linesOf(finding, summary, details))
  const warning = (line: string): string => clip(`podfit: ${line}`, longestWarning)
  let left = allWarnings
  const within = (line: string): boolean => (left -= line.length) >= 0
  // Headlines get their space before any note does. Long help is left out, since half a command is worse than none.
  const heads = all.map(({ head }) => warning(head)).filter(within)
  return heads.flatMap((head, index) => {
    const { fields = [], body = [] } = all[index] ?? {}
    const whole = body.filter((line) => !line.startsWith('help: ') || line.length < longestWarning - 10)
    return [
      head,
      ...[...fields.slice(0, 1).map((field) => `at ${field}`), ...whole]
        .map((line) => warning(`  ${line}`))
        .filter(within),
    ]
  })
}

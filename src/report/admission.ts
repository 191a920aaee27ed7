import type { Summary } from '../evaluate/evaluation.js'
import type { ExplainedFinding } from '../explain/explain.js'
import { clip, plain } from './plain.js'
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
export const longestWarning = 256
const allWarnings = 2048

/** kubectl prints a warning only once in a run, so each line names its workload and can be read by itself. */
export function warningLines(findings: readonly ExplainedFinding[], summary: Summary, details: boolean): string[] {
  const { kind, namespace, name } = summary.workload
  const prefix = `podfit: ${plain(`${kind} ${clip(namespace, 63)}/${clip(name, 100)}`)}: `
  const all = findings.map((finding) => linesOf(finding, summary, details))
  const lines: { rank: number; text: string }[] = []
  const add = (rank: number, text: string): unknown => lines.push({ rank, text: clip(text, longestWarning) })
  for (const { head, fields, body } of all) {
    add(0, `podfit: ${head}`)
    if (fields[0] !== undefined) add(2, `${prefix}at ${fields[0]}`)
    for (const line of body) {
      if (!line.startsWith('help: ')) add(2, prefix + line)
      // Long help is left out, since half a command is worse than none.
      else if (prefix.length + line.length <= longestWarning) add(1, prefix + line)
    }
  }
  if (lines.reduce((sum, { text }) => sum + text.length, 0) <= allWarnings) return lines.map(({ text }) => text)
  // Headlines get their space first, then help, then notes.
  let left = allWarnings
  const kept = new Set(lines.toSorted((a, b) => a.rank - b.rank).filter(({ text }) => (left -= text.length) >= 0))
  return lines.filter((line) => kept.has(line)).map(({ text }) => text)
}

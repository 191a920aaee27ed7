// The message of an Event. It is one line, because `kubectl get events` shows no more.
import { codes, type Code } from '../config/codes.js'
import type { Summary } from '../evaluate/evaluation.js'
import type { ExplainedFinding } from '../explain/explain.js'
import { clip } from './plain.js'
import { wordFinding } from './wording/finding.js'

/** The limit of the events.k8s.io API. */
const longest = 1024
const separator = ' | '

/** A part that does not fit is left out, since half a command is worse than none. The first fix has its space first. */
export function eventMessage(finding: ExplainedFinding, summary: Summary, details: boolean): string {
  const worded = wordFinding(finding, summary, details)
  const head = `[${worded.code}] ${worded.message}`
  const fields = worded.fields.slice(0, 2).map((each) => `at ${each}`)
  const notes = worded.notes.map((each) => `note: ${each}`)
  const help = worded.help.map((each) => `help: ${each}`)
  let left = longest - head.length
  const kept = new Set<string>()
  for (const part of new Set([...help.slice(0, 1), ...fields, ...notes, ...help])) {
    if (separator.length + part.length > left) continue
    left -= separator.length + part.length
    kept.add(part)
  }
  return [head, ...[...fields, ...notes, ...help].filter((part) => kept.has(part))].join(separator)
}

/** Undefined unless the message starts with a finding code. Nothing else in it is believed or interpreted. */
export function readEventMessage(message: string): { code: Code; parts: string[] } | undefined {
  const [head = '', ...parts] = clip(message, longest).split(separator)
  const code = /^\[([a-z-]+)\] /.exec(head)?.[1] ?? ''
  return Object.hasOwn(codes, code) ? { code: code as Code, parts } : undefined
}

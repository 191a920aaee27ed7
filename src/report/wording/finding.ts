import type { Code, Severity } from '../../config/codes.js'
import type { Assessment } from '../../explain/assess.js'
import type { Finding, Note } from '../../explain/finding.js'
import { formatPath } from '../../kube/schema-errors.js'
import { clip, plain } from '../plain.js'
import { clusterWordings } from './cluster-notes.js'
import { fixText } from './fixes.js'
import { headlines, leads, runningLeads } from './headlines.js'
import { ownWordings, type Words } from './own-notes.js'

/** A finding in words. Each string is one line with no control character. */
export interface Worded {
  code: Code
  severity: Severity
  message: string
  /** The fields at fault, the main one first. */
  fields: string[]
  notes: string[]
  help: string[]
}

type Table = Partial<Record<Note['type'], (note: never) => Words>>

const everyWording: Table = { ...ownWordings, ...clusterWordings }

const line = (text: string): string => plain(clip(text, 600))

function headlineOf({ code }: Finding, { workload: { kind, namespace, name }, pods, replicas }: Assessment): string {
  const [lead, text] = headlines[code]
  const title = `${kind} ${clip(namespace, 63)}/${clip(name, 253)}`
  if (lead === 'other') return `${title} ${text}`
  const allRun = pods?.pending === 0 && pods.running >= Math.max(1, replicas?.wanted ?? 0)
  return `${title} ${(allRun ? runningLeads : leads)[lead]}: ${text}`
}

/** Without `details` only notes on the workload's own fields are worded, and general advice stands in for the fixes. */
export function wordFinding(finding: Finding, assessment: Assessment, details: boolean): Worded {
  const { code, severity, paths, fixes } = finding
  const table: Table = details ? everyWording : ownWordings
  const words = finding.notes.map((note) => table[note.type]?.(note as never) ?? {})
  const advice = words.flatMap(({ help }) => help ?? [])
  const general = headlines[code][2]
  const remedies =
    details && fixes.length > 0
      ? fixes.map((fix) => fixText(fix, assessment.workload.specPath))
      : general
        ? [general]
        : []
  return {
    code,
    severity,
    message: plain(headlineOf(finding, assessment)),
    fields: [...new Set(paths.slice(0, 8).map(formatPath))].filter(Boolean).map(line),
    notes: [...new Set(words.flatMap(({ note }) => note ?? []))].slice(0, 10).map(line),
    help: [...new Set([...remedies, ...advice])].map(line),
  }
}

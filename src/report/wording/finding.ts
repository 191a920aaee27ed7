import { codes, headlineFor, type Code, type Severity } from '../../config/codes.js'
import type { Summary } from '../../evaluate/evaluation.js'
import type { Note } from '../../evaluate/notes.js'
import type { ExplainedFinding } from '../../explain/explain.js'
import { formatPath } from '../../kube/schema-errors.js'
import { clip, plain } from '../plain.js'
import { clusterWordings } from './cluster-notes.js'
import { fixText } from './fixes.js'
import { ownWordings, type Words } from './own-notes.js'
import { shellWord } from './phrases.js'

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

type Table = Partial<Record<Note['type'], (note: never) => string | Words>>

const everyWording: Table = { ...ownWordings, ...clusterWordings }

/** A Set would hash each text, which takes longer than to compare so few. */
function distinctLines(texts: readonly string[], most = Infinity): string[] {
  const kept: string[] = []
  for (const text of texts) if (kept.length < most && !kept.includes(text)) kept.push(text)
  return kept.map((text) => plain(clip(text, 600)))
}

const runningLeads = {
  stuck: 'runs, but could not be placed again: ',
  waits: 'runs, but would wait for a node if restarted: ',
  unknown: 'runs, but may not be placed again: ',
}

function headlineOf(
  { code }: ExplainedFinding,
  { workload: { kind, namespace, name }, pods, replicas }: Summary,
): string {
  const title = `${kind} ${clip(namespace, 63)}/${clip(name, 253)}`
  const allRun = pods?.pending === 0 && pods.running >= Math.max(1, replicas?.wanted ?? 0)
  return headlineFor(title, codes[code], allRun ? runningLeads : undefined)
}

/** For a user from whom a note or a fix is kept. An object that admission denies is not in the cluster to ask about. */
function whomToAsk({ workload: { kind, namespace, name }, pods }: Summary): string {
  const command = pods
    ? `podfit why ${shellWord(`${kind.toLowerCase()}/${name}`)} -n ${shellWord(namespace)}`
    : `podfit lint --live -n ${shellWord(namespace)} FILE`
  return `for more, ask someone who may list nodes, such as a cluster administrator, to run: ${command}`
}

/** Without `details` it words only the notes and fixes that follow from the workload's own fields. */
export function wordFinding(finding: ExplainedFinding, summary: Summary, details: boolean): Worded {
  const { code, severity, paths } = finding
  const fixes = finding.fixes.filter(({ isOwn }) => details || isOwn)
  const table: Table = details ? everyWording : ownWordings
  const notes: string[] = []
  const help = fixes.map((fix) => fixText(fix, details))
  const usualHelp = codes[code].help
  if (fixes.length === 0 && usualHelp !== undefined) help.push(usualHelp)
  for (const note of finding.notes) {
    const worded = table[note.type]?.(note as never) ?? {}
    const words = typeof worded === 'string' ? { note: worded } : worded
    if (words.note !== undefined) notes.push(words.note)
    if (words.help !== undefined) help.push(words.help)
  }
  const isWithheld = fixes.length < finding.fixes.length || finding.notes.some(({ type }) => !(type in table))
  if (isWithheld && !fixes.some(({ effect }) => effect.verdict === 'fits')) help.push(whomToAsk(summary))
  return {
    code,
    severity,
    message: plain(headlineOf(finding, summary)),
    fields: distinctLines(paths.slice(0, 8).map(formatPath).filter(Boolean)),
    notes: distinctLines(notes, 10),
    help: distinctLines(help),
  }
}

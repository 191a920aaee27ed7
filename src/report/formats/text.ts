import picocolors from 'picocolors'
import type { Verdict } from '../../evaluate/outcome.js'
import { formatError } from '../../files/cluster-files.js'
import { MultiMap } from '../../kube/multimap.js'
import { clip, plain } from '../plain.js'
import { bodyOf, type Report, type ReportedResult } from '../report.js'
import { named, plural } from '../wording/phrases.js'
import {
  byResult,
  listFindings,
  placeText,
  referenceTo,
  subjectsOf,
  titleOf,
  withContext,
  type ListedFinding,
} from './findings.js'

type Colors = ReturnType<typeof picocolors.createColors>

const widest = 140

/** Minified JSON is one line, of which the part around the field is shown. */
function shown({ text, column }: { text: string; column: number }): string {
  const start = text.length > widest && column > widest / 2 ? column - 20 : 0
  const part = text
    .slice(start, start + widest)
    .trimEnd()
    .replaceAll('\t', ' ')
  return plain(`${start > 0 ? '...' : ''}${part}${start + widest < text.length ? '...' : ''}`)
}

function findingText(listed: ListedFinding, { red, yellow, bold, blue }: Colors): string {
  const { result, finding, file, repeats } = listed
  const [{ template }, { severity, code, message, fields, excerpt = [] }] = [result, finding]
  const rows = [...new Map(excerpt.map((row) => [row.line, row])).values()].sort((a, b) => a.line - b.line)
  const margin = ' '.repeat(Math.max(2, String(rows.at(-1)?.line ?? '').length))
  const from = template === undefined ? '' : template === file ? ' (as rendered)' : ` (from ${template})`
  const place = placeText(listed)
  const places = place === undefined ? fields : [`${place}${plain(from)}`]
  const shared = repeats.length > 0 ? [`${margin} ${blue('=')} the same finding is in:`] : []
  const bar = `${margin} ${blue('|')}`
  return [
    bold(`${(severity === 'error' ? red : yellow)(`${severity}[${code}]`)}: ${withContext(message, result)}`),
    ...places.map((place) => `${margin}${blue('-->')} ${place}`),
    ...(rows.length > 0
      ? [bar, ...rows.map((row) => `${blue(`${String(row.line).padStart(margin.length)} |`)} ${shown(row)}`), bar]
      : []),
    ...bodyOf(finding).map((each) => `${margin} ${blue('=')} ${each}`),
    ...shared,
    ...repeats.map((repeat) => `${margin}${blue('-->')} ${referenceTo(repeat)}`),
  ].join('\n')
}

function detailsText(result: ReportedResult): string[] {
  const { nodes, constraints, whatif, verdict, ignored } = result
  const lines = [
    ...(whatif?.effect === 'freed'
      ? [`the change helps it: it was ${whatif.before === 'stuck' ? 'stuck' : 'waiting'}`]
      : []),
    ...(ignored === undefined ? [] : [plain(`ignored: ${ignored}`)]),
    ...(nodes ? [plain(`nodes: ${named({ names: nodes, count: nodes.length })}`)] : []),
    ...(constraints
      ? [
          'nodes left  after',
          ...constraints.map(({ needs, nodesLeft }) => `${String(nodesLeft).padStart(10)}  ${needs}`),
        ]
      : []),
  ]
  return lines.length > 0
    ? [[`${withContext(titleOf(result), result)}: ${verdict}`, ...lines.map((line) => `  ${line}`)].join('\n')]
    : []
}

function denialsText(wouldDeny: NonNullable<Report['wouldDeny']>): string[] {
  if (wouldDeny.length === 0) return ['enforce mode would deny nothing']
  return [
    'enforce mode would deny:',
    ...wouldDeny.map(({ namespace, workloads }) => plain(`  in ${namespace}: ${workloads.join(', ')}`)),
  ]
}

function skippedText(skipped: NonNullable<Report['skipped']>): string[] {
  const kinds = skipped.map(({ apiVersion, kind, count }) => `${count} ${clip(kind, 63)} (${clip(apiVersion, 253)})`)
  return kinds.length > 0 ? [plain(`skipped, not judged: ${kinds.join(', ')}`)] : []
}

function countsText(results: readonly ReportedResult[]): string {
  const count = (verdict: Verdict): number => results.filter((each) => each.verdict === verdict).length
  const [fits, waits] = [count('fits'), count('waits')]
  return `${plural(results.length, 'workload')}: ${fits} ${fits === 1 ? 'fits' : 'fit'}, ${waits} ${waits === 1 ? 'waits' : 'wait'}, ${count('stuck')} stuck, ${count('unknown')} unknown`
}

function targetsText(results: readonly ReportedResult[]): string[] {
  const byTarget = new MultiMap<string, ReportedResult>()
  for (const result of results) if (result.target !== undefined) byTarget.set(result.target, result, true)
  return [...byTarget.keys()].map((target) => plain(`  target ${target}, ${countsText([...byTarget.get(target)])}`))
}

export function closingLines(report: Report): string[] {
  const { results, releases = [], skipped = [], errors, notices, doubts, wouldDeny } = report
  const unread = errors.length > 0 ? `; ${plural(errors.length, 'error')} in the input` : ''
  return [
    `${countsText(results)}${unread}`,
    ...targetsText(results),
    ...releases.flatMap(({ name, target, verdict, findings }) =>
      findings.length > 0
        ? plain(`together, as one release (${name}${target === undefined ? '' : `, target ${target}`}): ${verdict}`)
        : [],
    ),
    ...skippedText(skipped),
    ...notices.map((notice) => `note: ${notice}`),
    ...(wouldDeny ? denialsText(wouldDeny) : []),
    ...(doubts.length > 0 ? ['these doubts turn denials into warnings:'] : []),
    ...doubts.map(({ message, help }) => `  ${message}${help ? `; ${help}` : ''}`),
  ]
}

export function formatText(report: Report, colored: boolean): string {
  const colors = picocolors.createColors(colored)
  const subjects = subjectsOf(report)
  const findingsOf = byResult(listFindings(subjects).filter(({ first }) => !first))
  const blocks = [
    ...subjects.flatMap((result) => [
      ...findingsOf(result).map((listed) => findingText(listed, colors)),
      ...detailsText(result),
    ]),
    ...report.errors.map((error) => `${colors.bold(colors.red('error'))}: ${plain(formatError(error))}`),
    closingLines(report).join('\n'),
  ]
  return `${blocks.join('\n\n')}\n`
}

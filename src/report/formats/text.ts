import picocolors from 'picocolors'
import { formatError } from '../../files/cluster-files.js'
import { plain } from '../plain.js'
import { bodyOf, type Report, type ReportedResult } from '../report.js'
import { leftOutLines } from '../wording/left-out.js'
import { named } from '../wording/phrases.js'
import { closingLines } from './closing.js'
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
  const { result, finding, repeats } = listed
  const { severity, code, message, fields, excerpt = [] } = finding
  const rows = [...new Map(excerpt.map((row) => [row.line, row])).values()].sort((a, b) => a.line - b.line)
  const margin = ' '.repeat(Math.max(2, String(rows.at(-1)?.line ?? '').length))
  const place = placeText(listed)
  const places = place === undefined ? fields : [place]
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
  const { nodes, constraints, whatif, verdict, ignored, ignoredFindings = [] } = result
  const lines = [
    ...(whatif?.effect === 'freed'
      ? [`the change helps it: it was ${whatif.before === 'stuck' ? 'stuck' : 'waiting'}`]
      : []),
    ...(ignored === undefined ? [] : [plain(`ignored: ${ignored}`)]),
    ...ignoredFindings.map(({ code, reason }) => plain(`ignored ${code}: ${reason}`)),
    ...(nodes ? [plain(`nodes: ${named({ names: nodes, count: nodes.length })}`)] : []),
    ...(result.leftOut ? leftOutLines(result.leftOut) : []),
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

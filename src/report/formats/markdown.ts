// Markdown for a job summary or a comment. Every word that comes from a manifest or a cluster is inside a code block,
// where it cannot become a link, an image, HTML, a mention or one of GitLab's quick actions.
import { formatError } from '../../files/cluster-files.js'
import { isFailure } from '../../policy/decide.js'
import { clip, plain } from '../plain.js'
import { bodyOf, type Report } from '../report.js'
import { plural } from '../wording/phrases.js'
import {
  byImportance,
  listFindings,
  placeText,
  referenceTo,
  subjectsOf,
  withContext,
  type ListedFinding,
} from './findings.js'
import { closingLines } from './closing.js'

/** GitHub refuses a comment of over 65,536 characters. Its limit for a job summary is higher, at 1 MiB. */
const mostBytes = 60_000
const mostRepeats = 20
const mostClosingLines = 30
const longestLine = 1100

function codeBlock(lines: readonly string[]): string {
  const text = lines.map((line) => clip(line, longestLine)).join('\n')
  const longest = (text.match(/`+/g) ?? []).reduce((most, run) => Math.max(most, run.length), 2)
  const fence = '`'.repeat(longest + 1)
  return `${fence}text\n${text}\n${fence}`
}

const firstLines = (lines: readonly string[], most: number): string[] =>
  lines.length > most ? [...lines.slice(0, most), `and ${lines.length - most} more`] : [...lines]

function findingBlock(listed: ListedFinding): string {
  const { result, finding, repeats } = listed
  const place = placeText(listed) ?? finding.fields.join(', ')
  const shared = repeats.length > 0 ? `, ${repeats.length + 1} times` : ''
  return [
    `### ${finding.severity === 'error' ? 'Error' : 'Warning'}: \`${finding.code}\`${shared}`,
    codeBlock([withContext(finding.message, result), ...(place ? [`at ${place}`] : []), ...bodyOf(finding)]),
    ...(repeats.length > 0
      ? ['The same finding is in:', codeBlock(firstLines(repeats.map(referenceTo), mostRepeats))]
      : []),
  ].join('\n\n')
}

function heading(all: readonly ListedFinding[], { errors }: Report): string {
  const failing = all.filter(({ finding }) => isFailure(finding)).length
  const counts = [
    errors.length > 0 && `${plural(errors.length, 'error')} in the input`,
    failing > 0 && plural(failing, 'error'),
    all.length > failing && plural(all.length - failing, 'warning'),
  ]
  return `## podfit: ${counts.filter(Boolean).join(', ') || 'nothing to report'}`
}

/** As many of the first texts as fit in this many bytes. */
function fitting(texts: readonly string[], bytes: number): string[] {
  let left = bytes
  return texts.filter((text) => (left -= Buffer.byteLength(text) + 2) >= 0)
}

export function formatMarkdown(report: Report): string {
  const all = listFindings(subjectsOf(report))
  const closing = closingLines(report).map((line) => clip(line, longestLine))
  const shownLines = Math.min(mostClosingLines, fitting(closing, mostBytes / 8).length)
  const top = [heading(all, report), codeBlock(firstLines(closing, shownLines))].join('\n\n')
  const blocks = [
    ...report.errors.map((error) => `### Error in the input\n\n${codeBlock([plain(formatError(error))])}`),
    ...byImportance(all.filter(({ first }) => !first)).map(findingBlock),
  ]
  const shown = fitting(blocks, mostBytes - Buffer.byteLength(top))
  const left = blocks.length - shown.length
  const rest =
    left > 0 ? [`There is no room here for ${plural(left, 'more finding')}. The text format has them all.`] : []
  return `${[top, ...shown, ...rest].join('\n\n')}\n`
}

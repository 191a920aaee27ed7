import { plain } from '../plain.js'
import type { Report } from '../report.js'
import { closingLines } from './closing.js'
import { byImportance, linesOf, listFindings, positionOf, subjectsOf } from './findings.js'
import type { PathOf } from './fingerprint.js'

const data = (text: string): string => text.replaceAll('%', '%25').replaceAll('\n', '%0A')
const property = (value: string | number): string =>
  data(plain(String(value)))
    .replaceAll(':', '%3A')
    .replaceAll(',', '%2C')

function command(level: string, properties: Record<string, string | number | undefined>, lines: string[]): string {
  const given = Object.entries(properties).flatMap(([name, value]) =>
    value === undefined ? [] : `${name}=${property(value)}`,
  )
  return `::${level} ${given.join(',')}::${data(lines.join('\n'))}\n`
}

/** Workflow commands. GitHub turns the first 10 errors and 10 warnings of a step into annotations, and logs them all. */
export const formatGithub = (report: Report, pathOf: PathOf): string =>
  [
    ...report.errors.map(({ file, line, message }) =>
      command('error', { file: file && pathOf(file), line, title: 'podfit' }, [message]),
    ),
    ...byImportance(listFindings(subjectsOf(report))).map((listed) => {
      const file = listed.file && pathOf(listed.file)
      const { severity, code } = listed.finding
      const { line, column } = positionOf(listed)
      return command(severity, { file, line, col: column, title: `podfit ${code}` }, linesOf(listed))
    }),
    ...closingLines(report).map((line) => `${line}\n`),
  ].join('')

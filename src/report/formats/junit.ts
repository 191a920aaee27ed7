import XmlBuilder from 'fast-xml-builder'
import { formatError } from '../../files/cluster-files.js'
import { isFailure } from '../../policy/decide.js'
import { plain } from '../plain.js'
import type { Report, ReportedResult } from '../report.js'
import {
  byResult,
  linesOf,
  listFindings,
  placeText,
  subjectsOf,
  titleOf,
  withContext,
  type ListedFinding,
} from './findings.js'
import { closingLines } from './closing.js'

const textOf = (findings: ListedFinding[]): string =>
  findings
    .flatMap((listed) => {
      const { severity, code, fields } = listed.finding
      const [headline = '', ...details] = linesOf(listed)
      return [`${severity}[${code}]: ${headline}`, `at ${placeText(listed) ?? fields.join(', ')}`, ...details]
    })
    .join('\n')

function testCase(title: string, result: ReportedResult, findings: ListedFinding[], strict: boolean): object {
  const { namespace, file, line } = result
  const failing = findings.filter(({ finding }) => isFailure(finding, strict))
  const rest = findings.filter((each) => !failing.includes(each))
  const main = failing[0]?.finding
  return {
    '@name': withContext(title, result),
    '@classname': plain(file ?? namespace),
    ...(file !== undefined && { '@file': plain(file), '@line': line }),
    ...(main && { failure: { '@type': main.code, '@message': main.message, '#text': textOf(failing) } }),
    ...(rest.length > 0 && { 'system-out': textOf(rest) }),
  }
}

/** One test for each workload and each finding about a release, and one in error for each file that could not be read. */
export function formatJunit(report: Report, strict: boolean): string {
  const subjects = subjectsOf(report)
  const findingsOf = byResult(listFindings(subjects))
  const cases = subjects.map((result, index) => {
    const title = `${index < report.results.length ? '' : 'release with '}${titleOf(result)}`
    return testCase(title, result, findingsOf(result), strict)
  })
  const unread = report.errors.map((error) => ({
    '@name': plain(error.file ?? 'input'),
    '@classname': 'input',
    error: { '@message': error.message, '#text': plain(formatError(error)) },
  }))
  const counts = {
    '@name': 'podfit',
    '@tests': cases.length + unread.length,
    '@failures': cases.filter((each) => 'failure' in each).length,
    '@errors': unread.length,
  }
  const testsuite = { ...counts, testcase: [...cases, ...unread], 'system-out': closingLines(report).join('\n') }
  const builder = new XmlBuilder({
    ignoreAttributes: false,
    attributeNamePrefix: '@',
    format: true,
    suppressEmptyNode: true,
    suppressBooleanAttributes: false,
  })
  return `<?xml version="1.0" encoding="UTF-8"?>\n${builder.build({ testsuites: { ...counts, testsuite } })}`
}

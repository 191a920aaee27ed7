// GitLab's Code Quality report. GitLab reads only the fields that are written here, and shows one entry for each fingerprint.
import { plainJson } from '../plain.js'
import type { Report } from '../report.js'
import { linesOf, listFindings, positionOf, subjectsOf } from './findings.js'
import { fingerprinter, identityOf, requiredPath, type PathOf } from './fingerprint.js'

const severities = { error: 'critical', warning: 'minor' }

/** GitLab requires a line, so the first one stands for the whole file. */
const location = (path: string, line = 1): object => ({ path, lines: { begin: Math.max(1, line) } })

export function formatGitlab(report: Report, pathOf: PathOf): string {
  const fingerprint = fingerprinter()
  const unread = report.errors.map(({ file, line, message }) => {
    const path = file === undefined ? 'input' : pathOf(file)
    return {
      description: message,
      check_name: 'podfit/unreadable-input',
      fingerprint: fingerprint([path]),
      severity: 'blocker',
      location: location(path, line),
    }
  })
  const found = listFindings(subjectsOf(report)).map((listed) => ({
    // Some of GitLab's views show line breaks as spaces.
    description: linesOf(listed).join(' | '),
    check_name: `podfit/${listed.finding.code}`,
    fingerprint: fingerprint(identityOf(listed, pathOf)),
    severity: severities[listed.finding.severity],
    location: location(requiredPath(listed, pathOf), positionOf(listed).line),
  }))
  return plainJson([...unread, ...found])
}

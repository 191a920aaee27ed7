// The lines about the whole run, which follow the findings.
import type { Verdict } from '../../evaluate/outcome.js'
import { MultiMap } from '../../kube/multimap.js'
import { clip, plain } from '../plain.js'
import type { Report, ReportedResult } from '../report.js'
import { plural } from '../wording/phrases.js'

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
  const fits = count('fits')
  const waits = count('waits')
  return `${plural(results.length, 'workload')}: ${fits} ${fits === 1 ? 'fits' : 'fit'}, ${waits} ${waits === 1 ? 'waits' : 'wait'}, ${count('stuck')} stuck, ${count('unknown')} unknown`
}

function targetsText(results: readonly ReportedResult[]): string[] {
  const byTarget = new MultiMap<string, ReportedResult>()
  for (const result of results) if (result.target !== undefined) byTarget.set(result.target, result, true)
  return [...byTarget.keys()].map((target) => plain(`  target ${target}, ${countsText([...byTarget.get(target)])}`))
}

const mostDoubts = 10

function doubtsText(doubts: Report['doubts'], most: number): string[] {
  if (doubts.length === 0) return []
  return [
    'these doubts turn denials into warnings:',
    ...doubts.slice(0, most).map(({ message, help }) => `  ${message}${help ? `; ${help}` : ''}`),
    ...(doubts.length > most ? [`  and ${doubts.length - most} more, which -o json lists`] : []),
  ]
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
    // audit is the command that lists every doubt.
    ...doubtsText(doubts, wouldDeny ? Infinity : mostDoubts),
  ]
}

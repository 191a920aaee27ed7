// The findings of a report as one list, for the formats that print them one after another.
import { MultiMap } from '../../kube/multimap.js'
import { isFailure } from '../../policy/decide.js'
import { plain } from '../plain.js'
import { bodyOf, releaseFindings, type Report, type ReportedFinding, type ReportedResult } from '../report.js'

export interface ListedFinding {
  result: ReportedResult
  finding: ReportedFinding
  /** The file that a person must edit. */
  file: string | undefined
  /** If many workloads share the finding, the first of them has the others in `repeats`, and those have it as `first`. */
  repeats: ListedFinding[]
  first?: ListedFinding
}

/** Two findings are quicker to read in full than through a reference. */
const fewestShared = 3

export const titleOf = ({ kind, namespace, name }: ReportedResult): string => plain(`${kind} ${namespace}/${name}`)

/** The same workload may be in several releases and targets, and this tells them apart. */
export const contextOf = ({ release, target }: Pick<ReportedResult, 'release' | 'target'>): string =>
  plain([release && `release ${release}`, target && `target ${target}`].filter(Boolean).join(', '))

export function withContext(text: string, result: Pick<ReportedResult, 'release' | 'target'>): string {
  const context = contextOf(result)
  return context ? `${text} (${context})` : text
}

export function placeText({
  file,
  finding: { line, column },
  result: { template },
}: ListedFinding): string | undefined {
  const from = template === undefined ? '' : template === file ? ' (as rendered)' : ` (from ${template})`
  return file && plain([file, line, column].filter((part) => part !== undefined).join(':') + from)
}

/** Names a finding by its workload and its place. */
export function referenceTo(listed: ListedFinding): string {
  const place = placeText(listed)
  return withContext(`${titleOf(listed.result)}${place ? ` at ${place}` : ''}`, listed.result)
}

/** The workloads, and then the releases' findings. A release of plain files has no name that is worth showing. */
export function subjectsOf(report: Report): ReportedResult[] {
  const named = new Set(report.results.map(({ release }) => release))
  const together = releaseFindings(report).map((each) =>
    named.has(each.release) ? each : { ...each, release: undefined },
  )
  return [...report.results, ...together]
}

export function listFindings(subjects: readonly ReportedResult[]): ListedFinding[] {
  const groups = new MultiMap<string, ListedFinding>()
  const all = subjects.flatMap((result) =>
    result.findings.map((finding) => {
      const listed: ListedFinding = { result, finding, file: finding.file ?? result.file, repeats: [] }
      const words = [finding.severity, finding.code, finding.message.replace(titleOf(result), ''), ...bodyOf(finding)]
      groups.set(words.join('\n'), listed, true)
      return listed
    }),
  )
  for (const key of groups.keys()) {
    const [first, ...repeats] = groups.get(key)
    if (!first || groups.count(key) < fewestShared) continue
    first.repeats = repeats
    for (const repeat of repeats) repeat.first = first
  }
  return all
}

/** For a format that needs an entry at every place. A repeat refers to the first finding instead of giving the details. */
export function linesOf({ result, finding, first }: ListedFinding): string[] {
  const body = bodyOf(finding)
  const details = first && body.length > 0 ? [`note: the details are the same as for ${referenceTo(first)}`] : body
  return [withContext(finding.message, result), ...details]
}

/** For a reader that shows only so many: errors before warnings, and within each, every distinct finding before any repeat. */
export function byImportance(all: readonly ListedFinding[]): ListedFinding[] {
  const rank = ({ finding, first }: ListedFinding): number => (isFailure(finding) ? 0 : 2) + (first ? 1 : 0)
  return all.toSorted((a, b) => rank(a) - rank(b))
}

export function byResult(all: readonly ListedFinding[]): (result: ReportedResult) => ListedFinding[] {
  const index = new MultiMap<ReportedResult, ListedFinding>()
  for (const listed of all) index.set(listed.result, listed, true)
  return (result) => [...index.get(result)]
}

/** Where to put an annotation. A line of piped Helm output is not that line of its template, so it is left out. */
export const positionOf = ({ file, finding, result }: ListedFinding): Pick<ReportedFinding, 'line' | 'column'> =>
  file === result.template ? {} : finding

// lint --baseline: turns what the run found into entries, and takes the known findings out of it.
import { existsSync, statSync } from 'node:fs'
import { dirname, resolve } from 'node:path'
import { sampleNames } from '../evaluate/notes.js'
import type { ExplainedFinding } from '../explain/explain.js'
import { readBaseline } from '../files/baseline-file.js'
import { replaceFile } from '../files/replace-file.js'
import { pathFrom } from '../files/repository-path.js'
import { STDIN } from '../files/sources.js'
import { isRecord, type Path, type Requirement } from '../kube/objects.js'
import { formatPath, valueAt } from '../kube/schema-errors.js'
import { compare, PIPE, workloadKey, type BaselineComparison, type CurrentRun, type Entry } from '../policy/baseline.js'
import { actionOf, isFailure } from '../policy/decide.js'
import { clip, plain, plainJson } from '../report/plain.js'
import type { CommandOutput, LocatedResult } from '../report/report.js'
import { named, plural } from '../report/wording/phrases.js'
import type { Workload } from '../workload/workload.js'
import { writeError, type LintInputs, type PrintValues } from './output.js'

/** What the JSON says about the baseline. */
interface BaselineReport {
  file: string
  known: (Entry & { target?: string })[]
  unneeded: BaselineComparison['unneeded']
}

type Subject = LocatedResult & { workloads?: Workload[] }

const mostListed = 20

const nameOf = ({ kind, namespace, name }: Workload): string => `${kind} ${namespace}/${name}`

/** Positions in lists are left out, since they move. So are large values, which change for other reasons. */
function fieldText(path: Path, { object }: Workload): string {
  const name = formatPath(path).replace(/\[\d+\]/g, '[]')
  const value = valueAt(object, path)
  const { key, operator, values } = (isRecord(value) ? value : {}) as Partial<Requirement>
  const words = operator
    ? [key, operator, values].flat()
    : typeof value === 'object'
      ? []
      : [value as string | undefined]
  const text = words.join(' ').trim()
  return text ? `${name}: ${clip(text, 200)}` : name
}

/** Paths are stored as seen from the baseline's folder, so that the folder from which podfit runs does not matter. */
function pathsFrom(folder: string): (path: string) => string {
  const isPipe = (path: string): boolean =>
    path === PIPE || path === STDIN || statSync(path, { throwIfNoEntry: false })?.isFIFO() === true
  return (path) => (isPipe(path) ? PIPE : pathFrom(folder, path))
}

function currentRuns(
  found: CommandOutput & LintInputs,
  values: PrintValues,
  stored: (path: string) => string,
): Current {
  const { namespace, exclude } = values
  const runs = new Map<string | undefined, CurrentRun>()
  for (const { target, paths } of found.inputs ?? []) {
    const input = { target, paths: paths.map(stored), namespace, values: values.values?.map(stored), exclude }
    runs.set(target, { ...input, findings: [], judged: new Map() })
  }
  const entries = new Map<ExplainedFinding, Entry>()
  const add = (subject: Subject, target: string | undefined, source: string | undefined): void => {
    const run = runs.get(target)
    const { workload } = subject.summary
    const isSure = subject.findings.every(({ code }) => code !== 'incomplete-view' && code !== 'unseen-value')
    if (!subject.workloads) run?.judged.set(workloadKey(nameOf(workload), source), isSure)
    for (const finding of subject.findings) {
      // A finding about a release points at any one of its workloads, so its fields say nothing about it.
      const fields = subject.workloads ? [] : finding.paths.map((path) => fieldText(path, workload))
      const workloads = (subject.workloads ?? [workload]).map(nameOf)
      const entry = { workloads, code: finding.code, severity: finding.severity, source, fields }
      run?.findings.push(entry)
      entries.set(finding, entry)
    }
  }
  // A chart or an overlay is named after its folder, and a Flux or Argo CD object after itself.
  const releaseOf = (name: string | undefined): string | undefined => name && (existsSync(name) ? stored(name) : name)
  for (const result of found.results) {
    const { target, release, document } = result
    // How plain files are grouped into releases depends on the other files, so those go by their own name.
    add(result, target, document?.trace ? releaseOf(release) : document && stored(document.file))
  }
  const rendered = new Set(found.results.map(({ release }) => release))
  for (const { name, target, results } of found.releases ?? [])
    for (const result of results) add(result, target, rendered.has(name) ? releaseOf(name) : undefined)
  return { runs: [...runs.values()], entries }
}

interface Current {
  runs: CurrentRun[]
  entries: Map<ExplainedFinding, Entry>
}

function unneededNotices(file: string, unneeded: BaselineComparison['unneeded']): string[] {
  if (unneeded.length === 0) return []
  const each = unneeded.slice(0, mostListed).map(({ target, workloads, code, source }) => {
    const where = `${source === undefined ? '' : ` in ${source}`}${target === undefined ? '' : ` (target ${target})`}`
    return clip(`no longer needed in the baseline: ${code} for ${named(sampleNames(workloads))}${where}`, 600)
  })
  return [...each, `--update-baseline would remove ${entriesText(unneeded.length)} from ${file}`]
}

const entriesText = (count: number): string => `${count} ${count === 1 ? 'entry' : 'entries'}`

function update(file: string, { updated, known, unneeded, unchecked }: BaselineComparison, total: number): string[] {
  try {
    replaceFile(file, [plainJson(updated)])
  } catch (error) {
    throw writeError(file, error)
  }
  const others = unchecked > 0 ? `; it keeps ${entriesText(unchecked)} that this run did not cover` : ''
  return [`updated ${file}: ${total - known.size} added, ${unneeded.length} removed${others}`]
}

export async function applyBaseline(
  all: CommandOutput & LintInputs,
  file: string,
  values: PrintValues,
): Promise<{ found: CommandOutput; baseline: BaselineReport }> {
  const folder = dirname(resolve(file))
  const hasErrors = all.errors.length > 0
  const wantsUpdate = !!values['update-baseline']
  const { runs, entries } = currentRuns(all, values, pathsFrom(folder))
  const comparison = compare(await readBaseline(file, wantsUpdate), runs, {
    allTargets: all.allTargets === true,
    hasErrors,
    exists: (path) => existsSync(resolve(folder, path)),
  })
  const updates = wantsUpdate && !hasErrors
  const notices = updates ? update(file, comparison, entries.size) : unneededNotices(file, comparison.unneeded)
  if (wantsUpdate && hasErrors) notices.push(`${file} was not updated, because the input has errors`)
  const passes = (entry: Entry | undefined): boolean => updates || (!!entry && comparison.known.has(entry))
  const known = runs.flatMap(({ target, findings }) => findings.filter(passes).map((entry) => ({ target, ...entry })))
  if (known.length > 0) notices.unshift(`the baseline ${file} lets ${plural(known.length, 'known finding')} pass`)
  const withoutKnown = <T extends LocatedResult>(result: T): T => {
    const findings = result.findings.filter((finding) => !passes(entries.get(finding)))
    const fails = findings.some((finding) => isFailure(finding, values.strict))
    return { ...result, findings, action: actionOf(findings.length, fails, 'enforce') }
  }
  const found = {
    ...all,
    results: all.results.map(withoutKnown),
    releases: all.releases?.map((release) => ({ ...release, results: release.results.map(withoutKnown) })),
    notices: [...all.notices, ...notices.map(plain)],
  }
  return { found, baseline: { file, known, unneeded: updates ? [] : comparison.unneeded } }
}

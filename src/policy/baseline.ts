// A baseline lists the findings that a team has accepted for now. Those pass, and any other finding fails.
import type { Severity } from '../config/codes.js'
import { MultiMap } from '../kube/multimap.js'

/** A finding, without what changes while it stays open: its line, and its notes on the cluster. */
export interface Entry {
  /** One workload, or all that take part in a finding about a release. */
  workloads: string[]
  code: string
  severity: Severity
  /** The rendered release, or else the file. A finding about the plain files together has none. */
  source?: string
  /** The fields at fault, with their values. */
  fields: string[]
}

/** A finding can depend on any file of its run, so the baseline records what each run was given. */
export interface Run {
  target?: string
  paths: string[]
  namespace?: string
  values?: string[]
  exclude?: string[]
  findings: Entry[]
}

export interface Baseline {
  formatVersion: 1
  runs: Run[]
}

export interface CurrentRun extends Run {
  /** `workloadKey` of each workload that was judged, and whether podfit could see all that it needed for it. */
  judged: Map<string, boolean>
}

export interface Extent {
  /** Every target of the configuration ran, so a target or a path that is missing from the runs was removed. */
  allTargets: boolean
  /** If an input could not be read, a finding may be missing only for that reason. */
  hasErrors: boolean
  exists: (path: string) => boolean
}

export interface BaselineComparison {
  /** The current findings that pass. */
  known: Set<Entry>
  /** The entries that this run could have needed, and did not. */
  unneeded: (Entry & { target?: string })[]
  /** How many entries this run can say nothing about. */
  unchecked: number
  /** The baseline in which every current finding is known. */
  updated: Baseline
}

export const PIPE = '-'

export const workloadKey = (workload: string | undefined, source: string | undefined): string =>
  JSON.stringify([workload, source])

const isSubset = (some: readonly string[] = [], all: readonly string[] = []): boolean => {
  const set = new Set(all)
  return some.every((each) => set.has(each))
}

const isJudged = ({ workloads, source }: Entry, { judged }: CurrentRun): boolean | undefined =>
  judged.get(workloadKey(workloads[0], source))

/** Whether the path is one of these, or lies in one of them. */
function isWithin(path: string, folders: ReadonlySet<string>): boolean {
  if (folders.has(path)) return true
  if (path === PIPE || /(^|\/)\.\.?$/.test(path)) return false
  return isWithin(path.includes('/') ? path.slice(0, path.lastIndexOf('/')) : '.', folders)
}

/** Returns a test for whether the current run would have given an entry's finding, if that were still there. */
function checkedBy(run: CurrentRun | undefined, old: Run, extent: Extent): (entry: Entry) => boolean {
  if (extent.hasErrors) return () => false
  const isWhole = extent.allTargets && old.target !== undefined
  if (!run) return () => isWhole
  const hasSameOptions =
    run.namespace === old.namespace && String(run.values) === String(old.values) && isSubset(run.exclude, old.exclude)
  if (!hasSameOptions) return () => false
  if (isWhole) return (entry) => isJudged(entry, run) ?? true
  const paths = new Set(run.paths)
  const left = old.paths.filter((path) => path === PIPE || extent.exists(path))
  const isCovered = old.paths.some((path) => isWithin(path, paths)) && left.every((path) => isWithin(path, paths))
  // A walk from higher up may pass over a folder, and one pipe is not like the next. Then only a judged workload counts.
  const isSame = left.every((path) => path !== PIPE && paths.has(path))
  return (entry) => isCovered && (isJudged(entry, run) ?? isSame)
}

/** A finding that has become smaller is still known. One with a new field, value or workload is new. */
const accepts = (entry: Entry, finding: Entry): boolean =>
  (entry.severity === 'error' || finding.severity === 'warning') &&
  isSubset(finding.fields, entry.fields) &&
  isSubset(finding.workloads, entry.workloads)

/** Sorted by code units, so that the file is the same in every locale. Equal items are given once. */
const sorted = <T>(items: readonly T[]): T[] =>
  [...new Map(items.map((item) => [JSON.stringify(item), item]))]
    .sort(([a], [b]) => (a < b ? -1 : 1))
    .map(([, item]) => item)

/** The keys are in a fixed order, and runs that were given the same input become one. */
function baselineOf(runs: readonly Run[]): Baseline {
  const merged = new Map<string, Run>()
  for (const { target, paths, namespace, values, exclude, findings } of runs) {
    const input = { target, paths: sorted(paths), namespace, values, exclude: exclude && sorted(exclude) }
    const key = JSON.stringify(input)
    const entries = findings.map(({ workloads, code, severity, source, fields }) => ({
      workloads: sorted(workloads),
      code,
      severity,
      source,
      fields: sorted(fields),
    }))
    merged.set(key, { ...input, findings: sorted([...(merged.get(key)?.findings ?? []), ...entries]) })
  }
  return { formatVersion: 1, runs: sorted([...merged.values()].filter(({ findings }) => findings.length > 0)) }
}

export function compare(baseline: Baseline, current: readonly CurrentRun[], extent: Extent): BaselineComparison {
  const keyOf = ({ target, values }: Run, code: string, workload: string | undefined): string =>
    JSON.stringify([target, values, code, workload])
  const runOf = new Map(current.map((run) => [run.target, run]))
  const index = new MultiMap<string, Entry>()
  const checked = new Set<Entry>()
  const used = new Set<Entry>()
  for (const old of baseline.runs) {
    const isChecked = checkedBy(runOf.get(old.target), old, extent)
    for (const entry of old.findings) {
      if (isChecked(entry)) checked.add(entry)
      for (const workload of entry.workloads) index.set(keyOf(old, entry.code, workload), entry, true)
    }
  }
  const known = new Set<Entry>()
  const fresh = current.map((run) => {
    // An entry follows its workload to another file, but not to a copy of it.
    const hasMoved = (entry: Entry): boolean => checked.has(entry) && isJudged(entry, run) === undefined
    const findings = run.findings.filter((finding) => {
      const entries = [...index.get(keyOf(run, finding.code, finding.workloads[0]))].filter(
        (entry) => accepts(entry, finding) && (entry.source === finding.source || hasMoved(entry)),
      )
      if (entries.length > 0) known.add(finding)
      for (const entry of entries) used.add(entry)
      return entries.every((entry) => checked.has(entry))
    })
    return { ...run, findings }
  })
  const kept = baseline.runs.map((old) => ({ ...old, findings: old.findings.filter((entry) => !checked.has(entry)) }))
  return {
    known,
    unneeded: baseline.runs.flatMap(({ target, findings }) =>
      findings.filter((entry) => checked.has(entry) && !used.has(entry)).map((entry) => ({ target, ...entry })),
    ),
    unchecked: kept.flatMap(({ findings }) => findings).filter((entry) => !used.has(entry)).length,
    updated: baselineOf([...kept, ...fresh]),
  }
}

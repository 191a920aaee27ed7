import type { Assessment } from '../explain/assess.js'
import { assessManifests, type ManifestOptions } from '../explain/manifests.js'
import type { Loaded } from '../files/cluster-files.js'
import type { Manifests } from '../files/manifests.js'
import { usesClaims } from '../workload/claims.js'
import { toReport, toResult, type Report, type Result } from './report.js'

const dayMs = 24 * 60 * 60 * 1000

/** What the source of the cluster leaves out. */
export function noticesOn({ cluster, header }: Loaded, assessments: readonly Assessment[], now: number): string[] {
  const days = header ? Math.floor((now - Date.parse(header.time)) / dayMs) : 0
  const forbidden = [...cluster.gaps].flatMap(([kind, gap]) => (gap === 'forbidden' ? kind : []))
  return [
    header && !header.full
      ? 'the snapshot holds no pods, so nodes are judged as empty; podfit snapshot --full includes them'
      : '',
    days > 30 ? `the snapshot is ${days} days old` : '',
    forbidden.length > 0
      ? `these kinds were forbidden, so nothing fails that they could cure: ${forbidden.sort().join(', ')}`
      : '',
    !cluster.knowsVolumes && assessments.some(({ workload }) => usesClaims(workload))
      ? 'the cluster file holds no claim, volume or StorageClass, so volume rules were skipped; podfit snapshot includes them'
      : '',
  ].filter(Boolean)
}

export function lintReport(
  { documents, errors }: Manifests,
  loaded: Loaded,
  options: ManifestOptions,
  now: number,
): Report {
  const outcomes = assessManifests(
    documents.map(({ object }) => object),
    loaded.cluster,
    options,
  )
  const [assessments, results, faults]: [Assessment[], Result[], Report['errors']] = [[], [], [...errors]]
  for (const [index, document] of documents.entries()) {
    const outcome = outcomes[index]
    if (outcome instanceof Error)
      faults.push({
        file: document.file,
        line: document.locate([]).line,
        message: `${document.object.kind ?? ''}: ${outcome.message}`,
      })
    else if (outcome) {
      assessments.push(outcome)
      results.push(toResult(outcome, document))
    }
  }
  const notices = noticesOn(loaded, assessments, now)
  if (results.length === 0 && faults.length === 0) notices.push('the input holds no workload, so nothing was checked')
  return toReport(
    results,
    faults,
    notices,
    assessments.flatMap(({ doubts, ignored }) => (ignored === undefined ? doubts : [])),
  )
}

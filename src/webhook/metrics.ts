import { collectDefaultMetrics, Counter, Gauge, Histogram, Registry } from 'prom-client'
import { standingDoubts } from '../best-case/doubts.js'
import type { Cluster } from '../cluster/cluster.js'
import type { Code } from '../config/codes.js'
import type { Summary } from '../evaluate/evaluation.js'
import type { Finding } from '../evaluate/finding.js'
import { modelKinds } from '../kube/kinds.js'
import type { ProbeResult } from '../live/dry-run.js'

export interface Metrics {
  registry: Registry
  judged: (summary: Summary, findings: readonly Finding[], decision: 'allowed' | 'denied' | 'would-deny') => void
  unjudged: (
    reason: 'exempt' | 'ignored' | 'over-budget' | 'malformed' | 'unconfirmed' | 'failed' | 'wrong-path' | 'refused',
  ) => void
  probed: (outcome: ProbeResult['outcome']) => void
  took: (seconds: number) => void
  event: (outcome: 'recorded' | 'exists' | 'forbidden' | 'failed') => void
}

/** Any pod can read the metrics, so every label value comes from a fixed list. Names go to the log. */
export function createMetrics(
  cluster: Cluster,
  certificateExpiry: () => number,
  stuckCodes: () => readonly Code[] = () => [],
): Metrics {
  const registry = new Registry()
  const registers = [registry]
  collectDefaultMetrics({ register: registry, eventLoopMonitoringPrecision: 100 })
  const counter = (name: string, help: string, ...labelNames: string[]): Counter =>
    new Counter({ name: `podfit_${name}_total`, help, labelNames, registers })
  const gauge = (
    name: string,
    help: string,
    labelNames: string[],
    read: () => [Record<string, string>, number][],
  ): Gauge =>
    new Gauge({
      name: `podfit_${name}`,
      help,
      labelNames,
      registers,
      collect() {
        this.reset()
        for (const [labels, value] of read()) this.inc(labels, value)
      },
    })

  const reviews = counter('reviews', 'Reviews that were judged.', 'verdict', 'decision')
  const unjudged = counter('unjudged', 'Reviews that were allowed or refused with no verdict.', 'reason')
  const findings = counter('findings', 'Findings in reviews.', 'code')
  const doubted = counter('doubted', 'Reviews in which a doubt turned a denial into a warning.', 'source')
  const dryRuns = counter('dry_runs', 'Reviews that needed a dry-run Pod.', 'outcome')
  const events = counter('events', 'Attempts to record an Event.', 'outcome')
  const duration = new Histogram({
    name: 'podfit_review_duration_seconds',
    help: 'Time to evaluate a review after parsing, without the wait for a denial to be confirmed.',
    buckets: [0.0001, 0.001, 0.01, 0.05, 0.25],
    registers,
  })
  for (const reason of ['failed', 'over-budget', 'malformed', 'unconfirmed', 'wrong-path']) unjudged.inc({ reason }, 0)
  gauge('cache_stale', 'Whether the copy of a kind is unsynced, out of date, forbidden or malformed.', ['kind'], () =>
    modelKinds.map((kind) => [{ kind }, Number(cluster.incompleteKinds.has(kind))]),
  )
  gauge(
    'doubt',
    'How many webhooks, empty groups or other unknowns turn denials into warnings, and the setting that ends them.',
    ['source', 'setting'],
    () => standingDoubts(cluster).map(({ kind: { source, setting = '' } }) => [{ source, setting }, 1]),
  )
  gauge('stuck_workloads', 'Workloads with a Pending pod for which podfit knows a lasting cause.', ['code'], () =>
    stuckCodes().map((code) => [{ code }, 1]),
  )
  gauge('cached_objects', 'Nodes and placed pods in the model.', ['kind'], () => [
    [{ kind: 'Node' }, cluster.nodes.size],
    [{ kind: 'Pod' }, cluster.pods.size],
  ])
  gauge('certificate_expiry_timestamp_seconds', 'When the certificate in service expires.', [], () => [
    [{}, certificateExpiry() / 1000],
  ])

  return {
    registry,
    judged({ verdict, doubts }, found, decision) {
      reviews.inc({ verdict, decision })
      for (const { code } of found) findings.inc({ code })
      if (doubts[0]) doubted.inc({ source: doubts[0].kind.source })
    },
    unjudged: (reason) => {
      unjudged.inc({ reason })
    },
    probed: (outcome) => {
      dryRuns.inc({ outcome })
    },
    event: (outcome) => {
      events.inc({ outcome })
    },
    took: (seconds) => {
      duration.observe(seconds)
    },
  }
}

// The library: podfit's linter as a function. It reads no file and no network.
import { toConfig } from './config/config.js'
import type { Config } from './config/schema.js'
import { clusterFrom } from './files/cluster-files.js'
import type { Source } from './files/documents.js'
import { parseManifests, withVariables } from './files/manifests.js'
import { toSource } from './files/sources.js'
import { variablesFrom } from './files/variables.js'
import { lintInput, type LintSettings } from './lint.js'
import { toReport, type Report } from './report/report.js'

export type { Code, Severity } from './config/codes.js'
export type { Config, DeclaredKind, DeclaredPool } from './config/schema.js'
export type { Report, ReportedFinding, ReportedRelease as Release, ReportedResult as Result } from './report/report.js'
export type { Verdict } from './evaluate/outcome.js'

/** YAML or JSON text, with a file name or without, or Kubernetes objects. */
export type Input = string | Source | readonly object[]

export interface LintOptions extends Omit<LintSettings, 'strict'> {
  /** The same keys as podfit.yaml. */
  config?: Partial<Config>
  /** The values of variables such as `${POOL}`. */
  vars?: Record<string, string>
}

const sourceOf = (input: Input, name: string): Source =>
  typeof input === 'string'
    ? toSource(name, input)
    : 'text' in input
      ? toSource(input.name, input.text)
      : { name, text: JSON.stringify({ items: input }, undefined, 1) }

/**
 * Judges the manifests against the cluster, and returns what `podfit lint -o json` prints. Throws if the cluster or the
 * configuration cannot be read; faults in the manifests are in the report.
 */
export function lint(manifests: Input, cluster: Input, { config, vars, ...options }: LintOptions = {}): Report {
  const loaded = clusterFrom([sourceOf(cluster, '<cluster>')], toConfig(config))
  const source = { ...sourceOf(manifests, '<manifests>'), keepsAll: () => Boolean(loaded.applied?.size) }
  const kinds = loaded.cluster.config
  const { documents, errors } = withVariables(parseManifests(source, false, kinds), variablesFrom(vars), kinds)
  return toReport(lintInput({ releases: [{ documents }], errors, notices: [] }, loaded, options))
}

import { compile } from '../kube/compile.js'
import { arrayOf, object, oneOf, string, strings } from '../kube/schema.js'
import type { Baseline } from './baseline.js'

// The code is any string, so that an entry for a code that a later podfit drops is reported as no longer needed.
const entry = object(
  { workloads: strings, code: string, severity: oneOf('error', 'warning'), source: string, fields: strings },
  ...['workloads', 'code', 'severity', 'fields'],
)
const run = object(
  { target: string, paths: strings, namespace: string, values: strings, exclude: strings, findings: arrayOf(entry) },
  ...['paths', 'findings'],
)

export const validate = compile<Baseline>(
  object({ formatVersion: { type: 'integer', minimum: 1, maximum: 1 }, runs: arrayOf(run) }, 'formatVersion', 'runs'),
)

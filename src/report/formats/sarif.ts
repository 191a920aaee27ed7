// SARIF 2.1.0, with what GitHub's code scanning requires beyond the standard.
import { isAbsolute } from 'node:path'
import { pathToFileURL } from 'node:url'
import { codes, headlineFor } from '../../config/codes.js'
import { ignoreKeyOf } from '../../config/ignore.js'
import { plainJson } from '../plain.js'
import type { Report } from '../report.js'
import { plural } from '../wording/phrases.js'
import { byImportance, linesOf, listFindings, positionOf, subjectsOf } from './findings.js'
import { fingerprinter, identityOf, requiredPath, type PathOf } from './fingerprint.js'

/** Code scanning refuses a run with more results than this. */
const mostResults = 25_000

const uriOf = (path: string): string =>
  isAbsolute(path)
    ? pathToFileURL(path).href
    : path
        .split('/')
        .map((part) => encodeURIComponent(part.toWellFormed()))
        .join('/')

/** Code scanning requires a line, so the first one stands for the whole file. */
const physical = (path: string, line = 1, column?: number): object => ({
  physicalLocation: {
    artifactLocation: { uri: uriOf(path) },
    region: { startLine: Math.max(1, line), startColumn: column },
  },
})

/** In a SARIF message `[text](target)` is a link and `{0}` a placeholder. */
const message = (lines: string[]): object => ({
  text: lines
    .join('\n')
    .replaceAll('](', '\\](')
    .replace(/\{\d+\}/g, '{$&}'),
})

const consequences = {
  stuck: 'It would not fit even if the cluster grew as far as it can.',
  waits: 'This can pass without a change to the workload.',
  unknown: 'podfit cannot see enough of the cluster to be sure.',
}

const rules = Object.entries(codes).map(([id, definition]) => {
  const { severity, lead, help = "follow the finding's notes" } = definition
  const headline = headlineFor('The workload', definition)
  const ignore = `To accept this finding, give the workload the annotation ${ignoreKeyOf(id)}, with the reason as its value.`
  return {
    id,
    shortDescription: { text: headline },
    fullDescription: { text: lead ? `${headline}. ${consequences[lead]}` : `${headline}.` },
    help: { text: `To fix it, ${help}. ${ignore}` },
    defaultConfiguration: { level: severity },
  }
})

export function formatSarif(report: Report, version: string, pathOf: PathOf): string {
  const { releases, skipped, errors, notices, doubts } = report
  const ids = Object.keys(codes)
  const fingerprint = fingerprinter()
  const all = listFindings(subjectsOf(report))
  const kept = all.length > mostResults ? byImportance(all).slice(0, mostResults) : all
  const found = kept.map((listed) => {
    const { kind, namespace, name, target, release } = listed.result
    const finding = listed.finding
    const { line, column } = positionOf(listed)
    return {
      ruleId: finding.code,
      ruleIndex: ids.indexOf(finding.code),
      level: finding.severity,
      message: message(linesOf(listed)),
      locations: [
        {
          ...physical(requiredPath(listed, pathOf), line, column),
          logicalLocations: [{ fullyQualifiedName: `${kind}/${namespace}/${name}`, kind: 'resource' }],
        },
      ],
      // This is the only key that code scanning reads.
      partialFingerprints: { primaryLocationLineHash: fingerprint(identityOf(listed, pathOf)) },
      properties: (target ?? release) && { target, release },
    }
  })
  const leftOut = all.length - kept.length
  const cut = leftOut > 0 ? [`${plural(leftOut, 'finding')} did not fit in the limit of ${mostResults} results`] : []
  const toolExecutionNotifications = [
    ...errors.map(({ file, line, message: text }) => ({
      level: 'error',
      message: message([text]),
      locations: file && [physical(pathOf(file), line)],
    })),
    ...[...cut, ...notices, ...doubts.map((doubt) => doubt.message)].map((text) => ({
      level: 'note',
      message: message([text]),
    })),
  ]
  const invocations = [{ executionSuccessful: errors.length === 0, toolExecutionNotifications }]
  return plainJson({
    $schema: 'https://json.schemastore.org/sarif-2.1.0.json',
    version: '2.1.0',
    runs: [
      {
        tool: { driver: { name: 'podfit', version, rules } },
        invocations,
        columnKind: 'utf16CodeUnits',
        results: found,
        properties: releases && { releases: releases.map((each) => ({ ...each, findings: undefined })), skipped },
      },
    ],
  })
}

import { expect, test } from 'vitest'
import { trim } from '../../src/cluster/trim.ts'
import { codesOf, lintOne, webhookOf, wordsOf } from '../support/engine.js'
import { deployment, object, workers } from '../support/objects.js'

const KEY = 'podfit.dev/ignore.unmatched-selector'
const cluster = workers(2, { labels: { pool: 'general' } })
const gone = { nodeSelector: { pool: 'gone' } }
const ignoring = (spec, annotations = { [KEY]: 'the pool comes later' }) => deployment(spec, { annotations })

function onTemplate(spec) {
  const made = deployment(spec)
  made.spec.template.metadata.annotations = { [KEY]: 'later' }
  return made
}

test.each([
  ['the code that it names', ignoring(gone), []],
  ['the code, from the pod template', onTemplate(gone), []],
  ['the code, with no reason', ignoring(gone, { [KEY]: '' }), []],
  ['nothing if it is "false"', ignoring(gone, { [KEY]: 'false' }), ['unmatched-selector']],
  ['no other error', ignoring({ requests: { cpu: '9' } }), ['insufficient-resource']],
  ['no other error beside its own', ignoring({ ...gone, requests: { cpu: '9' } }), ['insufficient-resource']],
])("a code's annotation ignores %s, in the linter and at admission", async (_, manifest, codes) => {
  const result = lintOne(manifest, cluster)
  expect([result.verdict, codesOf(result)]).toEqual(['stuck', codes])
  const response = await webhookOf(cluster).review(manifest)
  expect([response.allowed, response.warnings]).toEqual([codes.length === 0, undefined])
})

test('a warning stays when the error is ignored', async () => {
  const { allowed, warnings } = await webhookOf(cluster).review(ignoring({ ...gone, requests: { memory: '128m' } }))
  expect([allowed, warnings[0]]).toEqual([true, expect.stringContaining('wrong-unit')])
})

test.each(['podfit.dev/ignore.unmatched-selectors', 'podfit.dev/ignore-unmatched-selector'])(
  '%s has no effect, and the finding says so',
  (key) =>
    expect(wordsOf(lintOne(ignoring(gone, { [key]: 'later' }), cluster))).toContain(
      `the annotation ${key} has no effect; you may have meant ${KEY}`,
    ),
)

test("it is read from a Prometheus's podMetadata", () => {
  const server = (annotations) =>
    object('monitoring.coreos.com/v1', 'Prometheus', 'main', { spec: { ...gone, podMetadata: { annotations } } })
  expect([{}, { [KEY]: 'later' }].map((each) => codesOf(lintOne(server(each), cluster)))).toEqual([
    ['unmatched-selector'],
    [],
  ])
})

test('a snapshot keeps it, so that an audit honours it', () => {
  const { metadata } = trim('Deployment', ignoring(gone, { [KEY]: 'later', other: 'private' }))
  expect(metadata.annotations).toEqual({ [KEY]: 'later' })
})

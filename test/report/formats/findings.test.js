// What every format does with shared findings, targets and places.
import { describe, expect, test } from 'vitest'
import { lint } from '../../../src/index.ts'
import { formatGithub } from '../../../src/report/formats/github.ts'
import { formatGitlab } from '../../../src/report/formats/gitlab.ts'
import { formatJunit } from '../../../src/report/formats/junit.ts'
import { formatMarkdown } from '../../../src/report/formats/markdown.ts'
import { formatSarif } from '../../../src/report/formats/sarif.ts'
import { formatText } from '../../../src/report/formats/text.ts'
import { node, workers, workload } from '../../support/objects.js'

const asIs = (file) => file
const formats = {
  text: (report) => formatText(report, false),
  markdown: formatMarkdown,
  junit: (report) => formatJunit(report, false),
  github: (report) => formatGithub(report, asIs),
  gitlab: (report) => formatGitlab(report, asIs),
  sarif: (report) => formatSarif(report, '1', asIs),
}
const stuck = (name, pool = 'gone') => workload('Deployment', name, { nodeSelector: { pool } })
const many = (count, make) => Array.from({ length: count }, (_, index) => make(index))
const cluster = workers(1, { labels: { pool: 'general' } })
const reportOn = (manifests, nodes = cluster) =>
  lint({ name: 'apps.json', text: JSON.stringify(manifests, undefined, 1) }, nodes)

describe.each(Object.entries(formats))('%s', (_, format) => {
  test('gives the details of a shared finding once, and names every workload', () => {
    const text = format(reportOn([...many(5, (index) => stuck(`app-${index}`)), stuck('odd', 'other')]))
    expect([text.match(/no node has pool=gone/g), text.match(/no node has pool=other/g)]).toMatchObject([
      { length: 1 },
      { length: 1 },
    ])
    for (const index of [0, 1, 2, 3, 4]) expect(text).toContain(`Deployment default/app-${index}`)
  })

  test("shows the target and the release, and points at the finding's file with no false line", () => {
    const report = reportOn([stuck('web')])
    Object.assign(report.results[0], { target: 'production', release: 'charts/shop' })
    Object.assign(report.results[0].findings[0], {
      file: 'values.yaml',
      line: undefined,
      column: undefined,
      excerpt: [],
    })
    const text = format(report)
    expect(text).toContain('(release charts/shop, target production)')
    expect(text).toMatch(/values\.yaml(?!:|,line)/)
  })
})

test('a fingerprint stays when lines move or the cluster changes, and no two are equal', () => {
  const fingerprints = (report) => [
    JSON.parse(formats.sarif(report)).runs[0].results.map((each) => each.partialFingerprints.primaryLocationLineHash),
    JSON.parse(formats.gitlab(report)).map((each) => each.fingerprint),
  ]
  const [sarif, gitlab] = fingerprints(reportOn([stuck('a'), stuck('b'), stuck('b')]))
  expect([new Set(sarif).size, gitlab]).toEqual([3, sarif])
  const moved = reportOn([workload('Job', 'fine'), stuck('b'), stuck('a')], workers(3))
  expect(fingerprints(moved)[0]).toEqual([sarif[1], sarif[0]])
  moved.results[1].target = 'prod'
  expect(sarif).not.toContain(fingerprints(moved)[0][0])
})

test('SARIF has what code scanning requires, also for a workload with no file', () => {
  const report = reportOn([stuck('web')])
  delete report.results[0].file
  const [{ tool, results }] = JSON.parse(formats.sarif(report)).runs
  for (const { shortDescription, fullDescription, help } of tool.driver.rules)
    for (const { text } of [shortDescription, fullDescription, help]) expect(text).toMatch(/^.{20,1024}$/)
  expect(results[0].locations[0].physicalLocation.artifactLocation.uri).toBe('default/Deployment/web')
})

test('SARIF keeps to 25,000 results, and drops warnings first', () => {
  const report = reportOn([workload('Deployment', 'late', { priorityClassName: 'later' }), stuck('web')])
  report.results = [...many(25_000, () => report.results[0]), report.results[1]]
  const [{ results, invocations }] = JSON.parse(formats.sarif(report)).runs
  expect([results.length, results[0].level]).toEqual([25_000, 'error'])
  expect(invocations[0].toolExecutionNotifications[0].message.text).toContain('1 finding did not fit')
})

test("GitLab's entries have the fields that it requires", () => {
  const report = reportOn([stuck('web')])
  report.errors.push({ file: 'charts/shop', message: 'helm failed' })
  expect(JSON.parse(formats.gitlab(report))).toEqual([
    {
      description: 'helm failed',
      check_name: 'podfit/unreadable-input',
      fingerprint: expect.any(String),
      severity: 'blocker',
      location: { path: 'charts/shop', lines: { begin: 1 } },
    },
    {
      description: expect.stringMatching(/^Deployment default\/web would stay Pending/),
      check_name: 'podfit/unmatched-selector',
      fingerprint: expect.any(String),
      severity: 'critical',
      location: { path: 'apps.json', lines: { begin: report.results[0].findings[0].line } },
    },
  ])
})

test("a shared finding does not use up GitHub's ten annotations", () => {
  const text = formats.github(reportOn([...many(12, (index) => stuck(`app-${index}`)), stuck('odd', 'other')]))
  expect(text.split('\n')[1]).toContain('default/odd')
})

describe('Markdown', () => {
  test("keeps users' text inside code blocks that it cannot close", () => {
    const odd = '@team `````\n```\n<img src=x> [a](b) /merge'
    const report = reportOn(many(3, (index) => workload('Deployment', odd + index, { nodeName: odd })))
    for (const result of report.results) Object.assign(result, { target: odd, file: odd })
    report.errors.push({ file: '```', message: '@team' })
    const text = formatMarkdown(report)
    // As in CommonMark, the first line that is a run of at least as many backticks closes a block.
    const outside = text.replace(/^(`{3,})text\n[^]*?^ {0,3}\1`* *$/gm, '')
    expect(text).toContain('@team')
    expect(outside).not.toMatch(/@|<|\[|\/|```/)
  })

  test('fits in a comment, and says how many findings it left out', () => {
    const text = formatMarkdown(reportOn(many(300, (index) => stuck(`app-${index}`, `pool-${index}`))))
    expect(Buffer.byteLength(text)).toBeLessThan(65_536)
    expect(text).toMatch(/^## podfit: 300 errors\n/)
    expect(text).toContain(`no room here for ${300 - text.match(/^### /gm).length} more findings`)
  })
})

test('no finding grows with the taints of the cluster, and the message stays exact', () => {
  const [small, large] = [100, 1000].map((count) => {
    const tainted = many(count, (index) => node(`n${index}`, { cpu: '64', taints: [`team=t${index}`] }))
    return reportOn([workload('Deployment', 'web', { requests: { cpu: '9' } })], [...tainted, node('small')])
  })
  for (const format of [...Object.values(formats), ({ results }) => JSON.stringify(results[0].findings)])
    expect(format(large).length - format(small).length).toBeLessThan(50)
  expect(large.results[0].findings[0].schedulerMessage).toBe(
    '0/1001 nodes are available: 1 Insufficient cpu, 1000 node(s) had untolerated taint(s).',
  )
  expect(large.results[0].message).toContain('{team: t999}')
})

test('the list of doubts does not grow with the cluster, except in an audit', () => {
  const doubts = many(1000, (index) => ({ message: `the group g${index} is empty` }))
  const report = { ...reportOn([stuck('web')]), doubts }
  expect(formats.text(report)).toMatch(/g9 is empty\n {2}and 990 more, which -o json lists\n$/)
  expect(formats.text({ ...report, wouldDeny: [] })).toContain('g999')
})

test('an ignored finding is reported with its reason', () => {
  const web = stuck('web')
  web.metadata.annotations = { 'podfit.dev/ignore.unmatched-selector': 'later' }
  const report = reportOn([web])
  expect(report.results[0].ignoredFindings).toEqual([{ code: 'unmatched-selector', reason: 'later' }])
  expect(formats.text(report)).toContain('Deployment default/web: stuck\n  ignored unmatched-selector: later')
})

test("no annotation takes a line of Helm's output for a line of the template", () => {
  const text = `---\n# Source: shop/templates/web.yaml\n${JSON.stringify(stuck('web'), undefined, 1)}`
  const report = lint({ name: '<stdin>', text }, cluster)
  expect(formats.text(report)).toMatch(/shop\/templates\/web.yaml:\d\d:\d+ \(as rendered\)/)
  expect(formats.github(report)).toContain('::error file=shop/templates/web.yaml,title=')
  expect(JSON.parse(formats.gitlab(report))[0].location.lines).toEqual({ begin: 1 })
  const [{ physicalLocation }] = JSON.parse(formats.sarif(report)).runs[0].results[0].locations
  expect(physicalLocation.region).toEqual({ startLine: 1 })
})

import * as fc from 'fast-check'
import { describe, expect, test } from 'vitest'
import { documentsOf } from '../../src/files/documents.ts'
import { toYaml } from '../../src/files/write-yaml.ts'
import { lint } from '../../src/index.ts'
import { deployment, workers } from '../support/objects.js'

const cluster = workers(2, { labels: { disk: 'ssd' } })
const podText = (spec) =>
  `apiVersion: v1\nkind: Pod\nmetadata:\n  name: web\nspec:\n  containers: [{name: app}]\n${spec}\n`
const good = podText('')

function read(text) {
  const errors = []
  return { objects: [...documentsOf({ name: 'a.yaml', text }, () => true, errors)].map(({ object }) => object), errors }
}

describe('YAML as kubectl reads it', () => {
  test.each([
    ['[yes, No, on, OFF, y, n, True, tRue]', [true, false, true, false, true, false, true, 'tRue']],
    ['[010, 0o10, 0x10, 0b11, 08, 1e3, 1.10, 1_000, -0x1, .5]', [8, 8, 16, 3, 8, 1000, 1.1, 1000, -1, 0.5]],
    ['["1:30", 2027-01-02, 1.2.3, 1e999, -., 500m]', ['1:30', '2027-01-02', '1.2.3', '1e999', '-.', '500m']],
    ['{on: 1, a: 1, a: 2}', { true: 1, a: 2 }],
    ['{a: 1, <<: {a: 2, b: 2}, b: 3}', { a: 2, b: 3 }],
    ['{<<: [{a: 1}, {a: 2, b: 2}]}', { a: 1, b: 2 }],
    ['[!!str 1, !!float "2", !custom x]', ['1', 2, 'x']],
    ['[\n  1,\n2\n]', [1, 2]],
    ['\n  list: [\n    x\n  ]', { list: ['x'] }],
    ['"a\nb"', 'a b'],
    ['{labels: {a: ~}, requests: {cpu: null}, other: }', { labels: { a: '' }, requests: { cpu: 0 }, other: undefined }],
  ])('%j', (text, value) => expect(read(`apiVersion: v1\nkind: A\nvalue: ${text}`).objects[0].value).toEqual(value))

  const json = JSON.stringify(deployment())
  test.each([
    ['empty documents', `---\n---\n# nothing\n--- # comment\n${good}---\nnull\n---`, 1],
    ['a directive and an end marker', `%YAML 1.1\n---\n${good}...\n`, 1],
    [
      'a List within a List',
      JSON.stringify({ kind: 'List', items: [{ kind: 'List', items: [deployment()] }, deployment()] }),
      2,
    ],
    [
      'a typed List',
      JSON.stringify({
        apiVersion: 'apps/v1',
        kind: 'DeploymentList',
        items: [{ ...deployment(), kind: undefined, apiVersion: undefined }],
      }),
      1,
    ],
    ['a JSON stream', `${json}\n${json}\n`, 2],
    ['JSON between separators', `${json}\n---\n${json}`, 2],
    ['a JSON array', `[${json}]`, 1],
    ['CRLF', `${good}---\n${good}`.replaceAll('\n', '\r\n'), 2],
    ['an anchor and a merge', podText('  x: &base {disk: ssd}\n  nodeSelector: {<<: *base}'), 1],
    ['null fields', podText('  nodeSelector:\n  tolerations:\n  affinity: {nodeAffinity: }'), 1],
    [
      'null in a selector and in limits',
      podText('  nodeSelector: {disk: }').replace('{name: app}', '{resources: {requests: {cpu: 1}, limits: {cpu: }}}'),
      1,
    ],
    ["a chart's values", 'kind: DaemonSet\nreplicas: 1', 0],
    ['a Job of another API group', 'apiVersion: batch.volcano.sh/v1alpha1\nkind: Job', 0],
  ])('%s', (_, text, fits) =>
    expect(lint(text, cluster)).toMatchObject({ errors: [], summary: { fits, stuck: 0, unknown: 0 } }),
  )
})

describe('what cannot be read is named, and the rest is still checked', () => {
  const bomb = `apiVersion: v1\nkind: Pod\na0: &a0 [x, x, x, x, x, x, x, x, x]\n${Array.from({ length: 12 }, (_, index) => `a${index + 1}: &a${index + 1} [${`*a${index}, `.repeat(9)}]`).join('\n')}`
  const mergeBomb = `apiVersion: v1\nkind: Pod\na0: &a0 {x: 1}\n${Array.from({ length: 60 }, (_, index) => `a${index + 1}: &a${index + 1} {<<: [*a${index}, *a${index}], y: [*a${index}, *a${index}]}`).join('\n')}`
  test.each([
    ['bad indentation', 'a: 1\n b: 2', 10, 'bad indentation'],
    ['a tab', 'a:\n\tb: 1', 10, 'tab'],
    ['text after a separator', 'a: 1\n--- {a: 1}', 10, 'only a comment may follow ---'],
    ['no-break spaces', podText('').replaceAll('  ', '\u00a0\u00a0'), 12, 'no-break spaces'],
    ['a Markdown fence', '```yaml\na: 1\n```', 9, 'Markdown code fence'],
    ['a Helm action', 'kind: Pod\n{{- if .Values.x }}\na: 1\n{{- end }}', 10, 'render it first'],
    ['a Helm value', 'kind: Pod\nmetadata:\n  name: {{ .Release.Name }}', 11, 'render it first'],
    ['a missing kind', 'apiVersion: apps/v1\nKind: Deployment', 9, 'has an apiVersion but no kind'],
    ['an alias bomb', bomb, 9, 'exceeds a limit'],
    ['a merge bomb', mergeBomb, 9, 'exceeds a limit'],
    ['an alias to itself', 'apiVersion: v1\nkind: Pod\nspec: &a {b: *a}', 9, 'nested more than 100 deep'],
    ['deep nesting', `kind: Pod\na: ${'['.repeat(5000)}`, 10, 'maxDepth'],
    [
      'a NodePool of the wrong shape',
      'apiVersion: karpenter.sh/v1\nkind: NodePool\nmetadata: {name: a}\nspec: {limits: {cpu: lots}}',
      9,
      '"lots" is not a quantity',
    ],
  ])('%s', (_, text, line, words) => {
    const { errors, summary } = lint({ name: 'a.yaml', text: `${good}---\n${text}\n---\n${good}` }, cluster)
    expect(errors).toEqual([{ file: 'a.yaml', line, message: expect.stringContaining(words) }])
    expect(summary.fits).toBe(2)
  })

  test.each([
    ['all of it', podText('  nodeSelector:\n    disk: hdd').replace(/^ +/gm, '')],
    ['a nodeSelector', podText('  nodeSelector:\n  disk: hdd')],
    [
      'requests',
      podText('').replace('[{name: app}]', '\n  - name: app\n    resources:\n      requests:\n      cpu: 100'),
    ],
  ])('lost indentation in %s is an error', (_, text) => {
    expect(lint(text, cluster).results).toMatchObject([
      { verdict: 'unknown', findings: [{ severity: 'error', help: [expect.stringContaining('indent')] }] },
    ])
  })

  test.each([
    ['extensions/v1beta1', 'Deployment'],
    ['apps/v1', 'deployment'],
    ['apps/v1', 'Deploymnet'],
    [undefined, 'Deployment'],
  ])('%s %s is an error, not another kind', (apiVersion, kind) => {
    expect(lint([{ ...deployment(), apiVersion, kind }], cluster).results).toMatchObject([
      { findings: [{ code: 'invalid-manifest' }] },
    ])
  })
})

describe('positions', () => {
  const at = (text) =>
    lint(text, cluster).results.map(({ line, findings: [finding] }) => [line, finding.line, finding.column])
  const stuck = podText('  nodeSelector:\n    # a comment\n    "disk": hdd')
  test.each([
    [
      'a later document',
      `# head\n${stuck}---\n\n${stuck}`,
      [
        [2, 10, 5],
        [13, 21, 5],
      ],
    ],
    ['flow style', podText('  nodeSelector: { a: b }'), [[1, 7, 19]]],
    ['the last of duplicate keys', podText('  nodeSelector:\n    disk: ssd\n    disk: hdd'), [[1, 9, 5]]],
    ['an alias', podText('  x: &a {disk: hdd}\n  nodeSelector: *a'), [[1, 8, 3]]],
    ["a List's item", `kind: List\nitems:\n- ${stuck.trim().replaceAll('\n', '\n  ')}`, [[3, 11, 7]]],
    ['JSON', JSON.stringify(deployment({ nodeSelector: { disk: 'hdd' } }), undefined, '\t'), [[1, 28, 6]]],
  ])('%s', (_, text, expected) => expect(at(text)).toEqual(expected))
})

describe('cluster files', () => {
  test.each([
    [
      'the table',
      'NAME     STATUS   ROLES\nworker   Ready    <none>\n',
      /table from kubectl get.*kubectl get nodes -o yaml/,
    ],
    [
      'kubectl describe',
      'Name:               worker\nRoles:              <none>\n',
      /kubectl describe.*kubectl get nodes -o yaml/,
    ],
    ['no node and no pool', good, /no node and no pool.*podfit snapshot/],
    [
      'an unquoted label',
      'apiVersion: v1\nkind: Node\nmetadata: {name: a, labels: {spot: yes}}',
      /Node a: metadata.labels.spot must be a string.*quotes/,
    ],
    ['a node with no size', 'apiVersion: v1\nkind: Node\nmetadata: {name: a}', /Node a: has no status.allocatable/],
    [
      'a newer snapshot',
      'apiVersion: podfit.dev/v1\nkind: Snapshot\nformatVersion: 3',
      /format version 3.*upgrade podfit/,
    ],
  ])('%s is refused with the cause', (_, text, message) => expect(() => lint(good, text)).toThrow(message))

  const renamed = (text) => text.replace('name: web', 'name: other')
  const withClaim = podText('  volumes: [{name: a, persistentVolumeClaim: {claimName: a}}]')
  test('a plain file with no storage skips volume rules, and says so once', () => {
    expect(lint(`${withClaim}---\n${renamed(withClaim)}`, cluster)).toMatchObject({
      summary: { fits: 2 },
      notices: [expect.stringContaining('volume rules were skipped')],
    })
  })

  test('a snapshot of format 1 opens, and says when it is plain or old', () => {
    const header =
      'apiVersion: podfit.dev/v1\nkind: Snapshot\nformatVersion: 1\ntime: "2020-01-01T00:00:00Z"\nserverVersion: v1.34.0\nfull: false\nkinds: [Node]\nforbidden: []\nautoscalerRunning: true'
    const report = lint(
      `${withClaim}---\n${renamed(podText('  nodeSelector: {a: b}'))}`,
      `${header}\n---\n${JSON.stringify({ items: cluster })}`,
    )
    expect(report.results.map(({ verdict }) => verdict)).toEqual(['waits', 'unknown'])
    expect(report.notices).toEqual([expect.stringContaining('judged as empty'), expect.stringMatching(/\d+ days old/)])
  })
})

test('any label value comes back from a snapshot as the same string', () => {
  const tricky = fc.oneof(
    fc.stringMatching(/^[-+.]?[0189][0-9a-fA-FxXoO_.-]{0,4}$/),
    fc.constantFrom('y', 'Off', 'null', '~', '', '0o10', '0X1F', '1:30', '---', 'a\n--- b'),
    fc.string(),
  )
  fc.assert(
    fc.property(tricky, (value) => {
      const object = { apiVersion: 'v1', kind: 'Node', metadata: { labels: { a: value } } }
      expect(read(toYaml(object)).objects).toEqual([object])
    }),
    { seed: 4, numRuns: 3000 },
  )
})

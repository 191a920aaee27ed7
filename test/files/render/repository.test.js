// What needs neither Helm nor Kustomize. test/control-plane/render.test.js runs the real programs.
import { readFileSync, symlinkSync } from 'node:fs'
import { join } from 'node:path'
import { describe, expect, test } from 'vitest'
import { object } from '../../support/objects.js'
import { podfitJson, scratch } from '../../support/processes.js'
import {
  application,
  fluxKustomization,
  helmRelease,
  lintFolder,
  lintRepository,
  onPool,
  placesOf,
  repository,
  verdictsOf,
  yaml,
} from '../../support/repositories.js'

const noPrograms = { PATH: scratch() }
const lint = (files, args) => lintRepository(files, args, noPrograms)
const chart = { apiVersion: 'v2', name: 'shop', version: '1.0.0' }

test('each missing program is one error, and the other results are still given', async () => {
  const report = await lint({
    'a/Chart.yaml': chart,
    'b/Chart.yaml': chart,
    'c/kustomization.yaml': { resources: [] },
    'web.yaml': onPool('web', 'general'),
  })
  expect([report.code, verdictsOf(report), report.errors]).toEqual([
    2,
    ['default/web fits'],
    [
      { file: 'a/Chart.yaml', message: expect.stringMatching(/^podfit needs helm on PATH/) },
      { file: 'c/kustomization.yaml', message: expect.stringMatching(/^podfit needs kustomize or kubectl on PATH/) },
    ],
  ])
})

test('without its kustomization, a folder is linted as it is written', async () => {
  const files = { 'kustomization.yaml': { resources: ['web.yaml'] }, 'web.yaml': onPool('web', 'general') }
  const report = await lint(files, ['.', '--exclude', 'kustomization.yaml'])
  expect([report.code, verdictsOf(report)]).toEqual([0, ['default/web fits']])
})

describe('a kustomization is refused before Kustomize runs', () => {
  const url = 'https://example.invalid/a.yaml'
  const outside = join(scratch({ 'secret.txt': 'secret' }), 'secret.txt')
  const builtin = { apiVersion: 'builtin', kind: 'PatchTransformer', metadata: { name: 'a' } }
  const remote = /^this is a remote file or base, and podfit fetches nothing/

  test.concurrent.each([
    ['a remote file', { resources: [url] }, {}, remote],
    ['a GitHub base', { resources: ['github.com/team/shop//base?ref=v1'] }, {}, remote],
    ['a base over SSH', { components: ['git@example.invalid:team/shop'] }, {}, remote],
    ['a key in capitals', { Resources: [url] }, {}, remote],
    ['a remote patch', { patches: [{ path: url }] }, {}, remote],
    ["a generator's remote file", { configMapGenerator: [{ name: 'a', files: [`a=${url}`] }] }, {}, remote],
    ['a remote file in a base', { resources: ['base'] }, { 'base/kustomization.yaml': { resources: [url] } }, remote],
    ["a transformer's remote file", { transformers: ['a.yaml'] }, { 'a.yaml': { ...builtin, path: url } }, remote],
    ['an inline transformer', { transformers: [JSON.stringify({ ...builtin, path: url })] }, {}, remote],
    ['helmCharts', { helmCharts: [{ name: 'a' }] }, {}, /^helmCharts makes Kustomize fetch charts/],
    ['a plugin', { generators: ['a.yaml'] }, { 'a.yaml': { ...builtin, apiVersion: 'viaduct.ai/v1' } }, /runs none/],
    ['a file elsewhere', { configMapGenerator: [{ name: 'a', files: [outside] }] }, {}, /outside the repository/],
    [
      'a file of git',
      { configMapGenerator: [{ name: 'a', files: ['.git/config'] }] },
      { '.git/config': '' },
      /outside the/,
    ],
    ['an encoded path', 'resources: [!!binary YS55YW1s]', {}, /uses !!binary/],
  ])('with %s', async (_, kustomization, more, message) =>
    expect((await lint({ 'kustomization.yaml': kustomization, ...more })).errors).toEqual([
      expect.objectContaining({ message: expect.stringMatching(message) }),
    ]),
  )

  test('at the line of the remote base', async () =>
    expect((await lint({ 'kustomization.yaml': `resources:\n  - a.yaml\n  - ${url}\n` })).errors).toMatchObject([
      { file: 'kustomization.yaml', line: 3 },
    ]))

  test('and so is a chart with a link out of the repository', async () => {
    const cwd = repository({ 'shop/Chart.yaml': chart })
    symlinkSync(outside, join(cwd, 'shop/notes.txt'))
    expect((await lintFolder(cwd, ['.'], noPrograms)).errors).toEqual([
      { file: 'shop/notes.txt', message: 'this link leads out of the repository, so its chart is not rendered' },
    ])
  })
})

describe("Flux's Kustomization", () => {
  const web = { 'apps/web.yaml': onPool('web', '${POOL:=gone}', { namespace: 'written' }) }
  const settings = object('v1', 'ConfigMap', 'settings', { namespace: 'flux-system', data: { POOL: 'general' } })
  const secret = (key) => object('v1', 'Secret', 'vault', { stringData: { [key]: 'ENC[...]' } })
  const [fromMap, fromSecret] = [
    { kind: 'ConfigMap', name: 'settings' },
    { kind: 'Secret', name: 'vault' },
  ]

  test.concurrent.each([
    ['substitute', { substitute: { POOL: 'general' } }, [], 'fits'],
    ['the default', { substitute: { OTHER: 'a' } }, [], 'stuck'],
    ['a ConfigMap of the repository', { substituteFrom: [fromMap] }, [settings], 'fits'],
    ['an unseen ConfigMap', { substituteFrom: [fromMap] }, [], 'unknown'],
    ['an unseen Secret after a ConfigMap', { substituteFrom: [fromMap, fromSecret] }, [settings], 'unknown'],
    ['a ConfigMap after an unseen Secret', { substituteFrom: [fromSecret, fromMap] }, [settings], 'fits'],
    ['a Secret that has the key', { substituteFrom: [fromSecret] }, [secret('POOL')], 'unknown'],
    ['a Secret that lacks the key', { substituteFrom: [fromSecret] }, [secret('OTHER')], 'stuck'],
    ['substitute over an unseen Secret', { substitute: { POOL: 'gone' }, substituteFrom: [fromSecret] }, [], 'stuck'],
  ])('takes a variable from %s', async (_, postBuild, others, verdict) => {
    const flux = [fluxKustomization('apps', './apps', { targetNamespace: 'shop', postBuild }), ...others]
    const report = await lint({ ...web, 'flux/apps.yaml': flux })
    expect([verdictsOf(report), report.skipped]).toEqual([[`shop/web ${verdict}`], []])
  })

  test('a finding points at the value that Flux substitutes', async () => {
    const flux = fluxKustomization('apps', './apps', { postBuild: { substitute: { POOL: 'genral' } } })
    const cwd = repository({ ...web, 'flux/apps.yaml': flux })
    const report = await lintFolder(cwd, ['flux'], noPrograms)
    expect(placesOf(report, (file) => readFileSync(join(cwd, file), 'utf8'))).toEqual(['flux/apps.yaml: POOL: genral'])
  })

  test('that applies its own folder is followed once', async () => {
    const report = await lint({
      'clusters/prod/sync.yaml': fluxKustomization('flux-system', './clusters/prod'),
      'clusters/prod/apps.yaml': fluxKustomization('apps', './apps'),
      'clusters/prod/tool.yaml': onPool('tool', 'general'),
      ...web,
    })
    expect([verdictsOf(report).sort(), report.skipped]).toEqual([['default/tool fits', 'written/web stuck'], []])
  })

  test('finds its path through an ArtifactGenerator', async () => {
    const copy = [{ from: '@repo/apps/**', to: '@artifact/shop/' }]
    const flux = [
      object('source.extensions.fluxcd.io/v1beta1', 'ArtifactGenerator', 'a', {
        spec: { artifacts: [{ name: 'a', copy }] },
      }),
      fluxKustomization('apps', './shop', {
        sourceRef: { kind: 'ExternalArtifact', name: 'a' },
        targetNamespace: 'shop',
      }),
    ]
    expect(verdictsOf(await lint({ ...web, 'flux.yaml': flux }))).toEqual(['shop/web stuck'])
  })

  test.each([
    ['another repository', './apps', 'https://example.com/team/other'],
    ['a folder outside', '../', 'https://example.com/team/shop'],
  ])('is skipped if it applies %s', async (_, path, url) => {
    const flux = [
      object('source.toolkit.fluxcd.io/v1', 'GitRepository', 'a', { spec: { url } }),
      fluxKustomization('apps', path, { sourceRef: { kind: 'GitRepository', name: 'a' }, targetNamespace: 'shop' }),
    ]
    const report = await lint({
      ...web,
      'flux.yaml': flux,
      '.git/config': '[remote "origin"]\n url = git@example.com:me/shop.git',
    })
    expect([verdictsOf(report), report.skipped.map(({ kind }) => kind)]).toEqual([
      ['written/web stuck'],
      ['GitRepository', 'Kustomization'],
    ])
  })
})

test.concurrent.each([
  [undefined, ['default/b fits', 'shop/a fits']],
  [{ recurse: true }, ['shop/a fits', 'shop/b fits']],
  [{ recurse: true, exclude: '{a.yaml,c.yaml}' }, ['default/a fits', 'shop/b fits']],
])('an Application with the directory settings %j', async (directory, expected) => {
  const files = {
    'argo.yaml': application('shop', { path: 'apps', directory }),
    'apps/a.yaml': onPool('a', 'general'),
    'apps/more/b.yaml': onPool('b', 'general'),
  }
  expect(verdictsOf(await lint(files))).toEqual(expected)
})

test.concurrent.each([
  ['the value', ['charts/a'], 'gone', { file: 'charts/a/values.yaml', line: 1 }],
  ['the template, if other values were given', ['charts/a'], 'other', { file: 'charts/a/templates/web.yaml' }],
  ['the rendered text, if two charts have its name', ['a', 'b'], 'gone', { file: 'shop/templates/web.yaml', line: 19 }],
])('a finding in piped Helm output points at %s', async (_, folders, pool, place) => {
  const files = folders.flatMap((folder) => [
    [`${folder}/Chart.yaml`, chart],
    [`${folder}/values.yaml`, { pool: 'gone' }],
    [`${folder}/templates/web.yaml`, yaml(onPool('web', 'POOL')).replace('POOL', '{{ .Values.pool }}')],
  ])
  const input = `---\n# Source: shop/templates/web.yaml\n${yaml(onPool('web', pool))}`
  const cwd = repository(Object.fromEntries(files))
  const [result] = (await podfitJson(['lint', '-', '--cluster', 'cluster.yaml'], { cwd, input })).results
  const { file = result.file, line } = result.findings[0]
  expect({ file, line }).toEqual(place)
})

test('charts from elsewhere are counted as skipped', async () => {
  const remote = { chart: { spec: { chart: 'apps', sourceRef: { kind: 'HelmRepository', name: 'a' } } } }
  const files = { 'a.yaml': [helmRelease('a', '', remote), application('b', { chart: 'redis' })] }
  const { code, skipped } = await lint(files)
  expect([code, skipped.map(({ kind, count }) => `${count} ${kind}`)]).toEqual([0, ['1 HelmRelease', '1 Application']])
})

test.concurrent.each([
  ['a spec that is text', { ...fluxKustomization('a', '.'), spec: 'apps' }],
  ['fields of the wrong type', fluxKustomization('a', 7, { sourceRef: [], postBuild: 'a', patches: {} })],
  ['sources of the wrong type', application('a', undefined, { sources: [1, null, { path: {} }] })],
])('an object with %s is skipped', async (_, broken) =>
  expect(await lint({ 'a.yaml': broken })).toMatchObject({ code: 0, skipped: [{ count: 1 }] }),
)

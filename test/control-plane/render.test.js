// Runs the real helm, kustomize and kubectl. It needs no control plane.
import { existsSync, readFileSync, symlinkSync } from 'node:fs'
import { createServer } from 'node:http'
import { once } from 'node:events'
import { delimiter, join } from 'node:path'
import { describe, expect, test } from 'vitest'
import { object, resident, workload } from '../support/objects.js'
import { program, scratch } from '../support/processes.js'
import {
  application,
  fluxKustomization,
  helmRelease,
  lintFolder,
  nodes,
  onPool,
  placesOf,
  repository,
  sourceRef,
  verdictsOf,
  yaml,
} from '../support/repositories.js'

/** An environment whose PATH has only these programs. */
function having(programs) {
  const PATH = scratch()
  for (const [name, path] of Object.entries(programs)) symlinkSync(path, join(PATH, name))
  return { PATH }
}

async function lintWith(env, files, args) {
  const cwd = repository(files)
  const report = await lintFolder(cwd, args, env)
  const places = placesOf(report, (file) => readFileSync(join(cwd, file), 'utf8'))
  return { ...report, cwd, places, verdicts: verdictsOf(report) }
}

const chartFile = (name, more) => ({ apiVersion: 'v2', name, version: '1.0.0', ...more })
const template = (podSpec, head = '') => `apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{ .Release.Name }}
  namespace: {{ .Release.Namespace }}
spec:
  ${head}
  selector: { matchLabels: { app: web } }
  template:
    metadata: { labels: { app: web } }
    spec:
      containers:
        - name: app
          image: app
          resources: {{ toJson (.Values.resources | default dict) }}
      ${podSpec}
`
const selecting = template('nodeSelector: {{- toYaml .Values.nodeSelector | nindent 8 }}')
const chart = (text = selecting, values = { nodeSelector: { pool: 'gone' } }, folder = 'shop') => ({
  [`${folder}/Chart.yaml`]: chartFile(folder.split('/').at(-1)),
  [`${folder}/templates/web.yaml`]: text,
  [`${folder}/values.yaml`]: values,
})
const pool = (name) => ({ nodeSelector: { pool: name } })

describe.each(process.env.E2E_HELMS?.split(delimiter) ?? [program('helm')])('with %s', (helm) => {
  const env = having({ helm, kustomize: program('kustomize') })
  const lint = (files, args) => lintWith(env, files, args)

  test.each([
    ['a map of values', chart(), 'shop/values.yaml: pool: gone'],
    [
      'a value with another name',
      chart(template('nodeSelector: { pool: {{ .Values.group }} }'), { group: 'gone' }),
      'shop/values.yaml: group: gone',
    ],
    [
      'the template',
      chart(template('nodeSelector: { pool: gone }'), { other: 1 }),
      'shop/templates/web.yaml: nodeSelector: { pool: gone }',
    ],
    [
      'the template, beside a value that it does not use',
      chart(template('nodeSelector: { pool: gone }')),
      'shop/templates/web.yaml: nodeSelector: { pool: gone }',
    ],
    [
      'a request',
      chart(template(''), { other: { cpu: 9 }, resources: { requests: { cpu: 9 } } }),
      'shop/values.yaml: cpu: 9',
    ],
    [
      'the value of the right component',
      chart(
        template('nodeSelector: {{ toJson .Values.web.nodeSelector }}'),
        'db: { nodeSelector: { pool: gone } }\nweb: { nodeSelector: { pool: gone } }',
      ),
      'shop/values.yaml: web: { nodeSelector: { pool: gone } }',
    ],
    [
      'a value that a helper reads',
      {
        ...chart(template('{{ include "place" . }}')),
        'shop/templates/_a.tpl': '{{ define "place" }}nodeSelector: {{ toJson .Values.nodeSelector }}{{ end }}',
      },
      'shop/values.yaml: pool: gone',
    ],
    [
      'no line for a computed value',
      chart(template('nodeSelector: { pool: {{ .Values.a }}-x }'), { a: 'gone' }),
      'shop/templates/web.yaml',
    ],
    [
      'no line if two values could be meant',
      chart(template('nodeSelector: { pool: {{ .Values.a | default .Values.b }} }'), { a: 'gone', b: 'gone' }),
      'shop/values.yaml',
    ],
    [
      "the parent's value for a subchart",
      {
        'app/Chart.yaml': chartFile('app'),
        'app/values.yaml': { shop: pool('genral') },
        ...chart(undefined, undefined, 'app/charts/shop'),
      },
      'app/values.yaml: pool: genral',
    ],
    [
      "a subchart's own value",
      { 'app/Chart.yaml': chartFile('app'), ...chart(undefined, undefined, 'app/charts/shop') },
      'app/charts/shop/values.yaml: pool: gone',
    ],
    [
      "a HelmRelease's value",
      { ...chart(), 'a.yaml': helmRelease('web', './shop', { values: pool('genral') }) },
      'a.yaml: pool: genral',
    ],
    [
      "an overlay's patch of a HelmRelease",
      {
        ...chart(),
        'base/kustomization.yaml': { resources: ['a.yaml'] },
        'base/a.yaml': helmRelease('web', './shop', { values: pool('general') }),
        'prod/kustomization.yaml': { resources: ['../base'], patches: [{ path: 'a.yaml' }] },
        'prod/a.yaml': helmRelease('web', './shop', { values: pool('genral') }),
      },
      'prod/a.yaml: pool: genral',
    ],
    [
      "a line of an Application's values",
      { ...chart(), 'a.yaml': application('web', { path: 'shop', helm: { values: `a: 1\n${yaml(pool('genral'))}` } }) },
      'a.yaml: pool: genral',
    ],
    [
      "an Application's parameter",
      {
        ...chart(),
        'a.yaml': application('web', {
          path: 'shop',
          helm: { parameters: [{ name: 'nodeSelector.pool', value: 'genral' }] },
        }),
      },
      'a.yaml: value: genral',
    ],
    [
      "an Application's values file",
      {
        ...chart(),
        'envs/prod.yaml': pool('genral'),
        'a.yaml': application('web', undefined, {
          sources: [{ ref: 'own' }, { path: 'shop', helm: { valueFiles: ['$own/envs/prod.yaml'] } }],
        }),
      },
      'envs/prod.yaml: pool: genral',
    ],
  ])('a finding points at %s', async (_, files, place) =>
    expect(await lint(files)).toMatchObject({ code: 1, errors: [], places: [place] }),
  )

  test('a later values file overrides an earlier one, whatever its name holds', async () => {
    const files = { ...chart(), 'a.yaml': pool('general'), 'b, "c".yaml': pool('genral') }
    const { places } = await lint(files, ['shop', '--values', 'a.yaml', '--values', 'b, "c".yaml'])
    expect(places).toEqual(['b, "c".yaml: pool: genral'])
  })

  test.each([
    [['shop/prod.yaml'], 'shop/web fits'],
    [['shop/values.yaml', 'shop/prod.yaml'], 'shop/web stuck'],
    [['shop/prod.yaml', 'shop/values.yaml'], 'shop/web stuck'],
    [[], 'shop/web stuck'],
  ])("a HelmRelease's valuesFiles %j take the place of the chart's defaults", async (valuesFiles, verdict) => {
    const release = helmRelease('web', './shop', { chart: { spec: { chart: './shop', sourceRef, valuesFiles } } })
    const files = { ...chart(selecting, { nodeSelector: { disk: 'gone' } }), 'shop/prod.yaml': pool('general') }
    expect(await lint({ ...files, 'a.yaml': release })).toMatchObject({ errors: [], verdicts: [verdict] })
  })

  test.each([
    [1, 500, []],
    [500, 1, ['app/kustomization.yaml: count: 500']],
  ])("a kustomization's count of %d wins over Flux's patch to %d", async (count, value, places) => {
    const patch = { target: { name: 'web' }, patch: yaml([{ op: 'replace', path: '/spec/replicas', value }]) }
    const report = await lint({
      'app/web.yaml': workload('Deployment', 'web', {}, { replicas: 2 }),
      'app/kustomization.yaml': { resources: ['web.yaml'], namePrefix: 'a-', replicas: [{ name: 'web', count }] },
      'a.yaml': fluxKustomization('a', './app', { patches: [patch] }),
    })
    expect(report).toMatchObject({ errors: [], results: [{ name: 'a-web', replicas: { wanted: count } }], places })
  })

  test("a count that a replacement sets is kept under Flux's additions", async () => {
    const source = { kind: 'Deployment', fieldPath: 'spec.minReadySeconds' }
    const targets = [{ select: { kind: 'Deployment' }, fieldPaths: ['spec.replicas'] }]
    const report = await lint({
      'app/web.yaml': workload('Deployment', 'web', {}, { replicas: 2, minReadySeconds: 3 }),
      'app/kustomization.yaml': {
        resources: ['web.yaml'],
        replicas: [{ name: 'web', count: 500 }],
        replacements: [{ source, targets }],
      },
      'a.yaml': fluxKustomization('a', './app', { namePrefix: 'a-' }),
    })
    expect(report).toMatchObject({ errors: [], results: [{ name: 'a-web', verdict: 'fits', replicas: { wanted: 3 } }] })
  })

  test("a chart gets the cluster's version", async () => {
    const header = {
      apiVersion: 'podfit.dev/v1',
      kind: 'Snapshot',
      formatVersion: 1,
      serverVersion: 'v1.31.2-eks-1',
      forbidden: [],
    }
    const files = {
      ...chart(selecting.replace('.Release.Name', 'print "on-" .Capabilities.KubeVersion.Minor')),
      'cluster.yaml': [header, ...nodes],
    }
    expect((await lint(files)).verdicts).toEqual(['default/on-31 stuck'])
  })

  test('a failed chart does not stop the others, and a library is not rendered', async () => {
    const { code, errors, verdicts } = await lint({
      ...chart(),
      ...chart('{{ required "set a host" .Values.host }}', {}, 'broken'),
      'common/Chart.yaml': chartFile('common', { type: 'library' }),
      'my app/Chart.yaml': chartFile('app', {
        dependencies: [{ name: 'redis', version: '1.0.0', repository: 'https://example.invalid' }],
      }),
    })
    expect([code, verdicts, errors]).toEqual([
      2,
      ['default/shop stuck'],
      [
        {
          file: 'broken/Chart.yaml',
          message: expect.stringMatching(/^helm could not render this chart: .*set a host$/),
        },
        {
          file: 'my app/Chart.yaml',
          message: "this chart needs redis, and podfit fetches nothing; first run: helm dependency build 'my app'",
        },
      ],
    ])
  })

  test("a chart's schema is not fetched", async () => {
    let requests = 0
    const server = createServer((_, response) => response.end(`{ "maxLength": ${++requests} }`)).listen(0, '127.0.0.1')
    await once(server, 'listening')
    const schema = JSON.stringify({ $ref: `http://127.0.0.1:${server.address().port}/schema.json` })
    const { verdicts } = await lint({ ...chart(), 'shop/values.schema.json': schema }).finally(() => server.close())
    expect([verdicts, requests]).toEqual([['default/shop stuck'], 0])
  })

  const fromMap = { kind: 'ConfigMap', name: 'values' }
  const map = object('v1', 'ConfigMap', 'values', { data: { 'values.yaml': yaml(pool('general')) } })

  test.each([
    ['its values', { values: pool('general') }, [], 'shop/web fits'],
    ['a null that removes a default', { values: pool(null) }, [], 'shop/web fits'],
    ['its release name and namespace', { releaseName: 'a', targetNamespace: 'b' }, [], 'b/a stuck'],
    ['a ConfigMap', { valuesFrom: [fromMap] }, [map], 'shop/web fits'],
    ['an unseen ConfigMap', { valuesFrom: [fromMap] }, [], 'shop/web unknown'],
    [
      'an unseen password',
      { valuesFrom: [{ kind: 'Secret', name: 'a', targetPath: 'db.password' }] },
      [],
      'shop/web stuck',
    ],
    ['post-renderers', { postRenderers: [{ kustomize: {} }] }, [], 'shop/web unknown'],
    ['a variable', { values: pool('${POOL}') }, [], 'shop/web unknown'],
    ['a variable that the templates consume', { values: { gpu: '${GPU}' } }, [], 'shop/web unknown'],
  ])('a HelmRelease with %s', async (_, spec, others, verdict) =>
    expect(await lint({ ...chart(), 'a.yaml': [helmRelease('web', './shop', spec), ...others] })).toMatchObject({
      verdicts: [verdict],
      errors: [],
      skipped: [],
    }),
  )

  test("a default in a ConfigMap's values is not taken if an unseen Secret may set the variable", async () => {
    const values = { ...map, data: { 'values.yaml': yaml(pool('${POOL:=gone}')) } }
    const { verdicts } = await lint({
      ...chart(),
      'apps/web.yaml': [helmRelease('web', './shop', { valuesFrom: [fromMap] }), values],
      'a.yaml': fluxKustomization('a', './apps', { postBuild: { substituteFrom: [{ kind: 'Secret', name: 'a' }] } }),
    })
    expect(verdicts).toEqual(['shop/web unknown'])
  })

  test('an app of apps gives each chart its values, and no chart is judged with its defaults', async () => {
    const child = yaml(application('web', { path: 'shop', helm: { valuesObject: pool('POOL') } }))
    const { verdicts, skipped } = await lint({
      ...chart(),
      ...chart(child.replace('POOL', '{{ .Values.pool }}'), { pool: 'gone' }, 'apps'),
      'root.yaml': application('root', { path: 'apps', helm: { valuesObject: { pool: 'general' } } }),
    })
    expect([verdicts, skipped]).toEqual([['shop/web fits'], []])
  })

  test('a chart that needs unseen values to render is skipped, with a notice', async () => {
    const release = helmRelease('web', './shop', { valuesFrom: [fromMap] })
    expect(await lint({ ...chart('{{ required "set a host" .Values.host }}'), 'a.yaml': release })).toMatchObject({
      code: 0,
      skipped: [{ kind: 'HelmRelease' }],
      notices: expect.arrayContaining([expect.stringMatching(/^HelmRelease shop.web .* ConfigMap values$/)]),
    })
  })

  test("a chart's defaults prove nothing if an ApplicationSet gives it values", async () => {
    const { spec } = application('a', { path: 'charts/{{ .name }}', helm: { valueFiles: ['{{ .cluster }}.yaml'] } })
    const set = object('argoproj.io/v1alpha1', 'ApplicationSet', 'all', { spec: { template: { spec } } })
    const { verdicts } = await lint({ ...chart(undefined, undefined, 'charts/web'), ...chart(), 'a.yaml': set })
    expect(verdicts).toEqual(['default/web unknown', 'default/shop stuck'])
  })

  test('a chart that makes ever new Applications of itself is stopped', async () => {
    const again = yaml(application('NAME', { path: 'apps' })).replace('NAME', '{{ .Release.Name }}x')
    const { errors } = await lint(chart(again, {}, 'apps'))
    expect(errors).toMatchObject([{ message: expect.stringContaining('followed only up to 10 levels') }])
  })

  test("a chart's DaemonSet does not collide with itself under its real release name", async () => {
    const daemonSet = yaml({ ...workload('DaemonSet', 'agent', { hostPort: 9100 }), metadata: { name: 'NAME' } })
    const running = resident('a', 'worker-1', { owner: 'DaemonSet/prod-agent', hostPort: 9100 })
    const files = {
      ...chart(daemonSet.replace('NAME', '{{ .Release.Name }}'), {}, 'agent'),
      'cluster.yaml': [...nodes, running],
    }
    expect(await lint(files)).toMatchObject({ code: 0, verdicts: ['default/agent waits'] })
  })
})

describe.each(['kustomize', 'kubectl'])('with %s', (name) => {
  const env = having({ [name]: program(name) })
  const lint = (files, args) => lintWith(env, files, args)
  const patch = (spec, target = 'web') => object('apps/v1', 'Deployment', target, { spec: { template: { spec } } })
  const overlay = (kustomization, more, base = 'general') => ({
    'base/kustomization.yaml': { resources: ['web.yaml'] },
    'base/web.yaml': [onPool('web-api', 'general'), onPool('web', base)],
    'prod/kustomization.yaml': { resources: ['../base'], ...kustomization },
    ...more,
  })
  const replacing = yaml([{ op: 'replace', path: '/spec/template/spec/nodeSelector/pool', value: 'gone' }])
  const target = { kind: 'Deployment', name: 'web' }

  test.each([
    ['the base', overlay({ namePrefix: 'prod-' }, {}, 'gone'), 'base/web.yaml: pool: gone'],
    [
      'a patch',
      overlay({ patches: [{ path: 'a.yaml' }] }, { 'prod/a.yaml': patch(pool('gone')) }, 'gone'),
      'prod/a.yaml: pool: gone',
    ],
    [
      'the base, if the patch is for another workload',
      overlay({ patches: [{ path: 'a.yaml' }] }, { 'prod/a.yaml': patch({ hostNetwork: true }, 'web-api') }, 'gone'),
      'base/web.yaml: pool: gone',
    ],
    [
      'an inline patch',
      overlay({ patches: [{ patch: yaml(patch(pool('gone'))) }] }),
      'prod/kustomization.yaml: pool: gone',
    ],
    [
      'a JSON patch',
      overlay({ nameSuffix: '-v2', patches: [{ target, patch: replacing }] }),
      'prod/kustomization.yaml: value: gone',
    ],
    [
      "a container's patch",
      overlay(
        { patchesStrategicMerge: ['a.yaml'] },
        { 'prod/a.yaml': patch({ containers: [{ name: 'app', resources: { requests: { cpu: 9 } } }] }) },
      ),
      'prod/a.yaml: cpu: 9',
    ],
    [
      'a component',
      overlay(
        { components: ['../part'] },
        {
          'part/kustomization.yaml': {
            apiVersion: 'kustomize.config.k8s.io/v1alpha1',
            kind: 'Component',
            patches: [{ path: 'a.yaml' }],
          },
          'part/a.yaml': patch(pool('gone')),
        },
      ),
      'part/a.yaml: pool: gone',
    ],
    ['replicas', overlay({ replicas: [{ name: 'web', count: 200 }] }), 'prod/kustomization.yaml: count: 200'],
    [
      'no line for a replacement',
      overlay({
        replacements: [
          {
            source: { name: 'web-api' },
            targets: [{ select: target, fieldPaths: ['spec.template.spec.nodeSelector.pool'] }],
          },
        ],
      }),
      'prod/kustomization.yaml',
    ],
    [
      'a patch in another folder',
      overlay({ patches: [{ path: '../a.yaml' }] }, { 'a.yaml': patch(pool('gone')) }),
      'a.yaml: pool: gone',
    ],
    [
      "Flux's patch",
      overlay({}, { 'a.yaml': fluxKustomization('a', './prod', { patches: [{ target, patch: replacing }] }) }),
      'a.yaml: value: gone',
    ],
    [
      "Flux's patch of a folder with no kustomization",
      {
        'apps/web.yaml': [onPool('web-api', 'general'), onPool('web', 'general')],
        'a.yaml': fluxKustomization('a', './apps', { patches: [{ target, patch: replacing }] }),
      },
      'a.yaml: value: gone',
    ],
    [
      "Argo CD's replicas",
      overlay(
        {},
        {
          'a.yaml': application('a', {
            path: 'prod',
            kustomize: { images: ['app=example.com:5000/app:2'], replicas: [{ name: 'web', count: 200 }] },
          }),
        },
      ),
      'a.yaml: count: 200',
    ],
  ])('a finding points at %s', async (_, files, place) => {
    const { errors, places, results } = await lint(files)
    expect([errors, places, results.length]).toEqual([[], [place], 2])
  })

  test('each overlay is a release, and a base or an unused patch is not judged', async () => {
    const { releases, notices, code } = await lint({
      ...overlay(
        { patches: [{ patch: yaml(patch(pool('general'))) }] },
        { 'prod/unused.yaml': patch(pool('gone')) },
        'set-me',
      ),
      'prod/spare.yaml': onPool('spare', 'gone'),
      'dev/kustomization.yaml': { resources: ['../base'], patches: [{ patch: yaml(patch(pool('general'))) }] },
    })
    expect([code, releases.map((each) => `${each.name} ${each.verdict}`), notices]).toEqual([
      0,
      ['dev fits', 'prod fits'],
      ['not judged, because the kustomization in the same folder does not list them: prod/spare.yaml'],
    ])
  })

  test.each([
    ['a missing file', overlay({ patches: [{ path: 'gone.yaml' }] }), /gone\.yaml/],
    [
      'a cycle',
      overlay({}, { 'base/kustomization.yaml': { resources: ['../prod'] }, 'base/web.yaml': '' }),
      /cycle detected/,
    ],
  ])('an overlay with %s fails', async (_, files, message) => {
    const { code, errors, results } = await lint(files)
    expect([code, results, errors.at(-1)]).toEqual([
      2,
      [],
      { file: 'prod/kustomization.yaml', message: expect.stringMatching(message) },
    ])
  })

  test('a base is known as one when its folder is walked through a link', async () => {
    const cwd = repository(overlay({ patches: [{ patch: yaml(patch(pool('general'))) }] }, {}, 'set-me'))
    const link = join(scratch(), 'link')
    symlinkSync(cwd, link)
    expect(await lintFolder(cwd, [link], env)).toMatchObject({ code: 0, releases: [{ name: 'prod' }] })
  })

  test("a function's program is not run", async () => {
    const annotations = { 'config.kubernetes.io/function': 'exec:\n  path: ./run.sh' }
    const { cwd, errors } = await lint({
      'kustomization.yaml': { generators: ['a.yaml'] },
      'a.yaml': object('builtin', 'Run', 'a', { annotations }),
      'run.sh': '#!/bin/sh\n: > ran',
    })
    expect([existsSync(join(cwd, 'ran')), errors[0].message]).toEqual([
      false,
      expect.stringMatching(/plugins disabled|unable to load builtin/),
    ])
  })

  test("Flux's patches reach the Kustomizations below it, and each folder is judged once", async () => {
    const substituting = yaml([{ op: 'add', path: '/spec/postBuild', value: { substitute: { POOL: 'general' } } }])
    const { verdicts, errors, skipped } = await lint({
      'flux/sync.yaml': fluxKustomization('all', './apps', {
        patches: [{ target: { kind: 'Kustomization' }, patch: substituting }],
      }),
      'apps/shop/kustomization.yaml': { resources: ['web/ks.yaml'] },
      'apps/shop/web/ks.yaml': fluxKustomization('web', './apps/shop/web/app', { targetNamespace: 'shop' }),
      'apps/shop/web/app/kustomization.yaml': { resources: ['web.yaml'] },
      'apps/shop/web/app/web.yaml': onPool('web', '${POOL:=gone}'),
    })
    expect([verdicts, errors, skipped]).toEqual([['shop/web fits'], [], []])
  })
})

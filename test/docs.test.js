// Holds the docs, the published schemas and the code in step.
import { existsSync, readdirSync, readFileSync } from 'node:fs'
import { dirname, join } from 'node:path'
import { describe, expect, test } from 'vitest'
import { parse, parseDocument } from 'yaml'
import { codes } from '../src/config/codes.ts'
import { configSchema } from '../src/config/schema.ts'
import { lint } from '../src/index.ts'
import { codesOf, webhookOf } from './support/engine.js'
import { deployment, workers, workload } from './support/objects.js'
import { podfit, podfitJson, root, scratch } from './support/processes.js'

const read = (path) => readFileSync(join(root, path), 'utf8')
const pages = ['README.md', ...readdirSync(join(root, 'docs')).map((name) => `docs/${name}`)]

describe('docs/findings.md', () => {
  const entries = read('docs/findings.md')
    .split(/^## /m)
    .slice(1)
    .flatMap((section) =>
      [...section.matchAll(/^### (.*)\n[^]*?```yaml\n([^]*?)```/gm)].map(([, code, text]) => ({
        code,
        severity: section.startsWith('Errors') ? 'error' : 'warning',
        ...parse(text),
      })),
    )
  const nodes = parse(read('examples/cluster.yaml')).items

  async function codesFor(code, example, cluster) {
    if (typeof example === 'string')
      return (
        await podfitJson([...example.split(' ').slice(1), '--cluster', 'all'], { cwd: scratch({ all: cluster }) })
      ).results.flatMap(codesOf)
    const manifestOf = ({ kind = 'Deployment', name = 'web', replicas, parallelism, strategy, scheduling, ...spec }) =>
      workload(kind, name, spec, { replicas, parallelism, strategy, scheduling })
    if (Array.isArray(example)) {
      const { results, releases } = lint(example.map(manifestOf), cluster)
      return [...results, ...releases].flatMap(codesOf)
    }
    const made = manifestOf(example)
    if (made.kind === 'Rollout') made.apiVersion = 'argoproj.io/v1alpha1'
    if (code !== 'rollout-deadlock') return codesOf(lint([made], cluster).results[0])
    const settled = deployment({}, { status: { replicas: 1, updatedReplicas: 1, availableReplicas: 1 } })
    return (await webhookOf(JSON.stringify(cluster)).review(made, settled)).auditAnnotations?.codes.split(',') ?? []
  }

  test('has each code once, under its severity', () => {
    expect(entries.map(({ code, severity }) => [code, severity]).sort()).toEqual(
      Object.entries(codes)
        .map(([code, { severity }]) => [code, severity])
        .sort(),
    )
  })

  test.each(entries)('$code', async ({ code, cluster = [], fails, passes }) => {
    expect(await codesFor(code, fails, [...cluster, ...nodes])).toContain(code)
    expect(await codesFor(code, passes, [...cluster, ...nodes])).toEqual([])
  })
})

test('the README shows what its example prints', async () => {
  const { stdout } = await podfit(['lint', 'examples/stuck.yaml', '--cluster', 'examples/cluster.yaml'], { cwd: root })
  expect(read('README.md')).toContain(stdout)
})

test.each(pages)('every link in %s leads somewhere', (page) => {
  const anchors = (path) =>
    [...read(path).matchAll(/^#+ (.*)/gm)].map(([, title]) =>
      title
        .toLowerCase()
        .replace(/[^\w -]/g, '')
        .replaceAll(' ', '-'),
    )
  const broken = [...read(page).matchAll(/\]\(([^)#]*)#?([^)]*)\)/g)].filter(([, file, anchor]) => {
    const path = file ? join(dirname(page), file) : page
    return !existsSync(join(root, path)) || (anchor && !anchors(path).includes(anchor))
  })
  expect(broken.map(([link]) => link)).toEqual([])
})

test('the docs name every setting and every metric', async () => {
  const settings = Object.keys(configSchema.properties).filter((key) => key !== '$schema')
  expect(settings.filter((key) => !read('docs/configuration.md').includes(`| \`${key}\` |`))).toEqual([])
  const metrics = [...(await webhookOf(workers(1)).metrics()).matchAll(/^# TYPE (podfit_\w+)/gm)].map(
    ([, name]) => name,
  )
  expect([...read('docs/operations.md').matchAll(/^\| `(podfit_\w+)`/gm)].map(([, name]) => name).sort()).toEqual(
    metrics.sort(),
  )
})

test('the published schemas are the one that podfit checks by (npm run schemas writes them)', () => {
  expect(JSON.parse(read('podfit.schema.json'))).toMatchObject(configSchema)
  expect(JSON.parse(read('charts/podfit/values.schema.json')).properties.config).toEqual(configSchema)
})

test('every chart value has a comment and a schema entry', () => {
  const text = read('charts/podfit/values.yaml')
  const faults = (map, schema) =>
    map.items.flatMap(({ key, value }) => {
      const own = schema.properties[key.value]
      if (own?.properties && value.items.length > 0) return faults(value, own)
      return own && /#[^\n]*\n *$/.test(text.slice(0, key.range[0])) ? [] : key.value
    })
  expect(faults(parseDocument(text).contents, JSON.parse(read('charts/podfit/values.schema.json')))).toEqual([])
})

test('the chart and the package have one version', () => {
  const { version } = JSON.parse(read('package.json'))
  expect(parse(read('charts/podfit/Chart.yaml'))).toMatchObject({ version, appVersion: version })
})

// The GitHub Action and the pre-commit hook, on a repository with a chart. This suite needs the npm registry.
import { readFileSync, symlinkSync, writeFileSync } from 'node:fs'
import { delimiter, dirname, join } from 'node:path'
import { beforeAll, describe, expect, test } from 'vitest'
import { parse, stringify } from 'yaml'
import { committed, copyOfCheckout, must } from '../support/checkout.js'
import { deployment, workers, workload } from '../support/objects.js'
import { program, root, run, scratch, succeed } from '../support/processes.js'

const env = { NODE_ENV: 'production', PATH: dirname(program('helm')) + delimiter + process.env.PATH }
const repository = (pool) =>
  committed(
    scratch({
      '.podfit.yaml': { targets: [{ name: 'prod', paths: ['apps'], cluster: 'cluster.json' }] },
      'cluster.json': workers(1, { labels: { pool: 'general' } }),
      'apps/job.json': workload('Job', 'report'),
      'apps/web/Chart.yaml': 'apiVersion: v2\nname: web\nversion: 1.0.0\n',
      'apps/web/values.yaml': `nodeSelector:\n  pool: ${pool}\n`,
      'apps/web/templates/web.yaml': stringify(deployment({ nodeSelector: 'HERE' })).replace(
        'HERE',
        '{{ toYaml .Values.nodeSelector | nindent 8 }}',
      ),
    }),
  )

let source
beforeAll(async () => {
  source = await copyOfCheckout()
})

describe('the GitHub Action', () => {
  const { inputs, runs } = parse(readFileSync(join(root, 'action.yml'), 'utf8'))
  const [build, lint] = runs.steps

  /** Runs a step as the runner does. */
  async function runStep(step, cwd, given = {}) {
    expect(Object.keys(inputs)).toEqual(expect.arrayContaining(Object.keys(given)))
    const fill = (text) => text.replace(/\$\{\{ inputs\.(\w+) \}\}/, (_, name) => given[name] ?? inputs[name].default)
    const summary = join(scratch({ summary: '' }), 'summary')
    const own = Object.fromEntries(Object.entries(step.env ?? {}).map(([name, text]) => [name, fill(text)]))
    const result = await run('bash', ['--noprofile', '--norc', '-eo', 'pipefail', '-c', step.run], {
      cwd,
      env: { ...env, ...own, GITHUB_ACTION_PATH: source, GITHUB_STEP_SUMMARY: summary },
    })
    return { ...result, summary: readFileSync(summary, 'utf8') }
  }

  beforeAll(() => succeed(runStep(build, source)))

  test('annotates the given paths against the given cluster', async () => {
    const paths = 'examples/fits.yaml\nexamples/stuck.yaml\n'
    expect(await runStep(lint, root, { paths, cluster: 'examples/cluster.yaml', strict: 'true' })).toMatchObject({
      code: 1,
      stdout: expect.stringMatching(/^::error file=examples\/stuck.yaml,line=16,[^]*2 workloads/),
    })
  })

  test('with no inputs runs the targets, annotates the values file and writes a summary', async () => {
    expect(await runStep(lint, await repository('gone'))).toMatchObject({
      code: 1,
      stdout: expect.stringMatching(/^::error file=apps\/web\/values.yaml,line=2,.*target prod/),
      summary: expect.stringMatching(/^## podfit: 1 error\n/),
    })
  })

  test('with no inputs and no targets reads the live cluster', async () => {
    expect(await runStep(lint, scratch({ 'web.json': deployment() }))).toMatchObject({
      code: 2,
      stderr: expect.stringContaining('kubeconfig'),
    })
  })

  test('needs no cluster if pools are declared', async () => {
    const cwd = scratch({ 'web.json': deployment(), 'pools.yaml': { nodePools: [{ name: 'general' }] } })
    expect(await runStep(lint, cwd, { config: 'pools.yaml', live: 'false' })).toMatchObject({
      code: 0,
      stdout: expect.stringContaining('1 fits'),
    })
  })

  test('takes a directory, a baseline and more reports', async () => {
    const cwd = await repository('gone')
    const given = { directory: 'apps', cluster: '../cluster.json', reports: 'sarif=my report.sarif', summary: 'false' }
    expect(await runStep(lint, cwd, given)).toMatchObject({
      code: 1,
      stdout: expect.stringContaining('file=apps/web/values.yaml'),
      summary: '',
    })
    expect(JSON.parse(readFileSync(join(cwd, 'apps/my report.sarif'), 'utf8')).runs[0].results).toHaveLength(1)
    const update = [join(source, 'dist/podfit.cjs'), 'lint', '--baseline', 'known.json', '--update-baseline']
    await succeed(run(process.execPath, update, { cwd, env }))
    expect((await runStep(lint, cwd, { targets: 'prod', baseline: 'known.json' })).code).toBe(0)
  })
})

describe('the pre-commit hook', () => {
  const home = scratch()
  // pre-commit prefers a program called nodejs, which may be an older one from the system's packages.
  const programs = scratch()
  symlinkSync(process.execPath, join(programs, 'nodejs'))

  async function check(cwd, args) {
    const rev = (await must(source, 'git', 'rev-parse', 'HEAD')).trim()
    const hooks = [{ id: 'podfit', args, language_version: 'system' }]
    writeFileSync(join(cwd, '.pre-commit-config.yaml'), stringify({ repos: [{ repo: source, rev, hooks }] }))
    await must(cwd, 'git', 'add', '.')
    return run(program('pre-commit'), ['run'], {
      cwd,
      env: { ...env, PATH: programs + delimiter + env.PATH, PRE_COMMIT_HOME: home },
    })
  }

  test.each([[[]], [['--cluster', 'cluster.json']]])(
    'with the args %j passes a staged template, and sees the chart that a staged cluster breaks',
    async (args) => {
      const cwd = await repository('general')
      writeFileSync(join(cwd, 'apps/web/templates/web.yaml'), '# {{ .Chart.Name }}\n', { flag: 'a' })
      expect(await check(cwd, args)).toMatchObject({ code: 0, stdout: expect.stringContaining('Passed') })
      await committed(cwd)
      writeFileSync(join(cwd, 'cluster.json'), JSON.stringify(workers(1, { labels: { pool: 'other' } })))
      expect(await check(cwd, args)).toMatchObject({
        code: 1,
        stdout: expect.stringMatching(/error\[unmatched-selector\][^]*apps\/web\/values.yaml:2/),
      })
    },
  )
})

import { mkdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs'
import { dirname, join } from 'node:path'
import { describe, expect, test } from 'vitest'
import { workers, workload } from '../support/objects.js'
import { podfit, podfitJson, scratch } from '../support/processes.js'

const app = (name, spec, more) => workload('Deployment', name, spec, more)
const stuck = (name, more) => app(name, { nodeSelector: { pool: 'gone' }, ...more })
const big = (name) => app(name, { requests: { cpu: '3' } }, { strategy: { type: 'Recreate' } })

/** A repository whose findings are in known.json. */
async function adopted(files, first = ['.']) {
  const cwd = scratch({ 'cluster.json': workers(1, { labels: { pool: 'general' } }), ...files })
  const flags = ['--cluster', join(cwd, 'cluster.json'), '--baseline', join(cwd, 'known.json')]
  const repository = {
    cwd,
    flags,
    text: () => readFileSync(join(cwd, 'known.json'), 'utf8'),
    names: () => JSON.parse(repository.text()).runs.flatMap(({ findings }) => findings.map(nameOf)),
    write(name, content) {
      mkdirSync(dirname(join(cwd, name)), { recursive: true })
      writeFileSync(join(cwd, name), typeof content === 'string' ? content : JSON.stringify(content, undefined, 1))
    },
    remove: (name) => rmSync(join(cwd, name)),
    async lint(args = ['.'], options = {}) {
      const { code, results, baseline } = await podfitJson(['lint', ...args, ...flags], { cwd, ...options })
      const failing = results.filter(({ findings }) => findings.length > 0).map(({ name }) => name)
      return { code, failing, unneeded: baseline.unneeded.map(nameOf) }
    },
    update: (args = ['.'], options = {}) => repository.lint([...args, '--update-baseline'], options),
  }
  expect(await repository.update(first)).toEqual(passes)
  return repository
}

const nameOf = ({ workloads }) => workloads.map((each) => each.split('/')[1]).join('+')
const passes = { code: 0, failing: [], unneeded: [] }

describe.concurrent('a baseline', () => {
  test('is sorted, says what each entry is, and does not change when lines move', async () => {
    const repository = await adopted({ 'a.json': [stuck('z'), stuck('b')] })
    const before = repository.text()
    expect(repository.names()).toEqual(['b', 'z'])
    expect(JSON.parse(before).runs[0].findings[0]).toEqual({
      workloads: ['Deployment default/b'],
      code: 'unmatched-selector',
      severity: 'error',
      source: 'a.json',
      fields: ['spec.template.spec.nodeSelector.pool: gone'],
    })
    repository.write('a.json', [app('fine'), stuck('b', { image: 'app:2' }), stuck('z')])
    expect(await repository.lint()).toEqual(passes)
    await repository.update()
    expect(repository.text()).toBe(before)
  })

  test.each([
    ['another workload', { 'b.json': stuck('new') }, ['new'], []],
    ['a copy in another file', { 'b.json': stuck('old') }, ['old'], []],
    ['another code', { 'a.json': stuck('old', { requests: { cpu: '9' } }) }, ['old'], []],
    ['another wrong value', { 'a.json': app('old', { nodeSelector: { pool: 'genral' } }) }, ['old'], ['old']],
  ])('lets %s fail', async (_, files, failing, unneeded) => {
    const repository = await adopted({ 'a.json': stuck('old') })
    for (const [name, content] of Object.entries(files)) repository.write(name, content)
    expect(await repository.lint()).toEqual({ code: 1, failing, unneeded })
  })

  test('follows a workload to another file, and works from another folder', async () => {
    const repository = await adopted({ 'a.json': stuck('old') })
    repository.remove('a.json')
    repository.write('apps/b.json', stuck('old'))
    expect(await repository.lint()).toEqual(passes)
    expect(await repository.lint(['..'], { cwd: join(repository.cwd, 'apps') })).toEqual(passes)
  })

  test('reports the entries of fixed and deleted workloads, and an update removes them', async () => {
    const repository = await adopted({ 'a.json': [stuck('fixed'), stuck('stays')], 'b.json': stuck('deleted') })
    repository.write('a.json', [app('fixed'), stuck('stays')])
    repository.remove('b.json')
    expect(await repository.lint(['.', '--strict'])).toEqual({ ...passes, unneeded: ['deleted', 'fixed'] })
    expect((await podfit(['lint', '.', ...repository.flags], { cwd: repository.cwd })).stdout).toContain(
      'no longer needed in the baseline: unmatched-selector for Deployment default/fixed in a.json',
    )
    await repository.update()
    expect(repository.names()).toEqual(['stays'])
  })

  test.each([[['a']], [['a/web.json']], [['.', '--exclude', 'b']], [['.', '-n', 'other']]])(
    'keeps every entry in a run of only %j',
    async (args) => {
      const repository = await adopted({
        'a/web.json': [stuck('web'), big('one')],
        'b/db.json': [stuck('db'), big('two')],
      })
      expect(repository.names()).toEqual(['db', 'one+two', 'web'])
      expect((await repository.lint(args)).unneeded).toEqual([])
      await repository.update(args)
      expect(await repository.lint()).toEqual(passes)
    },
  )

  test('takes new findings from a run of some paths, which a whole run then takes over', async () => {
    const repository = await adopted({ 'a/web.json': stuck('web') })
    repository.write('b/db.json', stuck('db'))
    await repository.update(['b'])
    expect(await repository.update()).toEqual(passes)
    expect(JSON.parse(repository.text()).runs).toMatchObject([{ paths: ['.'], findings: [{}, {}] }])
  })

  test('is neither changed nor reported on by a run with an error', async () => {
    const repository = await adopted({ 'a.json': stuck('web'), 'b.json': stuck('db') })
    const before = repository.text()
    repository.write('b.json', JSON.stringify(stuck('db')).slice(0, -1))
    expect(await repository.update()).toEqual({ ...passes, code: 2 })
    expect(repository.text()).toBe(before)
  })

  test('keeps the entries of another pipe', async () => {
    const repository = await adopted({ 'a.json': app('fine') })
    for (const name of ['one', 'two']) await repository.update(['-'], { input: stuck(name) })
    expect(repository.names()).toEqual(['one', 'two'])
    expect(await repository.lint(['-'], { input: app('one') })).toEqual({ ...passes, unneeded: ['one'] })
  })

  test("lets a release's shortage pass in any order, until another workload joins it", async () => {
    const repository = await adopted({ 'a.json': [big('one'), big('two')] })
    repository.write('a.json', [big('two'), big('one')])
    expect(await repository.lint()).toEqual(passes)
    repository.write('a.json', [big('one'), big('three')])
    expect((await repository.lint()).code).toBe(1)
  })

  test('does not accept as an error what it knows as a warning', async () => {
    const repository = await adopted({ 'a.json': app('web', { priorityClassName: 'later' }) })
    expect(await repository.lint(['.', '--strict'])).toEqual(passes)
    repository.write('podfit.yaml', 'rules: {missing-class: error}')
    expect((await repository.lint(['.', '--config', 'podfit.yaml'])).code).toBe(1)
  })

  test('may be saved with a byte order mark and CRLF', async () => {
    const repository = await adopted({ 'a.json': stuck('web') })
    repository.write('known.json', `\ufeff${repository.text().replaceAll('\n', '\r\n')}`)
    expect(await repository.lint()).toEqual(passes)
  })

  test.each([
    [['--baseline', 'none.json'], 'none.json: there is no such baseline'],
    [['--update-baseline'], 'needs --baseline FILE'],
    [['--baseline', 'a.json', '--update-baseline'], 'a.json:1: this is not a baseline'],
    [['--baseline', 'later.txt'], 'formatVersion must be at most 1'],
  ])('refuses %j', async (flags, words) => {
    const files = { 'cluster.json': workers(1), 'a.json': stuck('web'), 'later.txt': { formatVersion: 2, runs: [] } }
    expect(await podfit(['lint', '.', '--cluster', 'cluster.json', ...flags], { cwd: scratch(files) })).toMatchObject({
      code: 2,
      stderr: expect.stringContaining(words),
    })
  })
})

describe.concurrent('a baseline with targets', () => {
  const target = (name) => ({ name, paths: ['common', name], cluster: 'cluster.json' })

  async function withTargets() {
    const cwd = scratch({
      '.podfit.yaml': { targets: [target('dev'), target('prod')] },
      'cluster.json': workers(1),
      'common/web.json': stuck('web'),
      'dev/db.json': stuck('db'),
      'prod/db.json': app('db'),
    })
    const lint = (...flags) => podfitJson(['lint', '--baseline', 'known.json', ...flags], { cwd })
    expect((await lint('--update-baseline')).code).toBe(0)
    return { lint, cwd, write: (name, content) => writeFileSync(join(cwd, name), JSON.stringify(content)) }
  }
  const unneededIn = ({ baseline }) => baseline.unneeded.map((entry) => `${entry.target} ${nameOf(entry)}`)

  test("is left as it is by a run of one target, and does not accept another target's finding", async () => {
    const { lint, cwd, write } = await withTargets()
    const before = readFileSync(join(cwd, 'known.json'), 'utf8')
    expect(unneededIn(await lint('--target', 'prod'))).toEqual([])
    await lint('--target', 'prod', '--update-baseline')
    expect(readFileSync(join(cwd, 'known.json'), 'utf8')).toBe(before)
    write('prod/db.json', stuck('db'))
    expect((await lint()).code).toBe(1)
  })

  test('reports the entries of a target that was removed', async () => {
    const { lint, write } = await withTargets()
    write('.podfit.yaml', { targets: [target('prod')] })
    expect(unneededIn(await lint())).toEqual(['dev db', 'dev web'])
  })
})

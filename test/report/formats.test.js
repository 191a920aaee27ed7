import { readFileSync } from 'node:fs'
import { createRequire } from 'node:module'
import { join } from 'node:path'
import { SaxesParser } from 'saxes'
import { describe, expect, test } from 'vitest'
import { formatText } from '../../src/report/formats/text.ts'
import { lint } from '../../src/index.ts'
import { deployment, node, workload } from '../support/objects.js'
import { bin, podfit, root, run, scratch } from '../support/processes.js'

// The SARIF schema comes with this package, which also brings the ajv 6 that reads its draft.
const require = createRequire(createRequire(import.meta.url).resolve('@microsoft/jest-sarif'))
const sarifSchema = require('./schemas/sarif-2.1.0-rtm.5.json')

const nasty = '<&"\']]>\u001b[31m\u0000\u009b\u202e\n::error::x\r##[error]y %0A'
const file = 'odd, name: 100%.yaml'
const stuck = readFileSync(join(root, 'examples/stuck.yaml'), 'utf8')
const cwd = scratch({
  [file]: `${stuck}---\n${JSON.stringify(workload('Deployment', nasty, { nodeName: nasty }))}\n---\n${JSON.stringify(deployment({ priorityClassName: 'later' }))}\n---\n[`,
  'cluster.json': [
    node(nasty, { labels: { disktype: 'ssd' }, taints: [`k=${nasty.replaceAll(':', '')}`] }),
    node('b', { labels: { cpu: 'low' } }),
  ],
})
const output = async (format, ...flags) =>
  (await podfit(['lint', file, '--cluster', 'cluster.json', '-o', format, '--show-nodes', ...flags], { cwd })).stdout

describe.concurrent('text from manifests stays text', () => {
  test.each(['text', 'json', 'sarif', 'junit', 'github', 'gitlab', 'markdown'])('in %s', async (format) => {
    const text = await output(format)
    expect(text).toContain('31m')
    expect(text.replaceAll('\n', '')).not.toMatch(/[\p{Cc}\u202e]|##\[/u)
    expect(text).not.toMatch(/^\s*::error::x/m)
  })
})

test('JSON keeps names as they are', async () => expect(JSON.parse(await output('json')).results[1].name).toBe(nasty))

test('SARIF validates against its schema, with real positions', async () => {
  const Ajv = require('ajv')
  const ajv = new Ajv({ schemaId: 'auto', logger: false }).addMetaSchema(
    require('ajv/lib/refs/json-schema-draft-04.json'),
  )
  const log = JSON.parse(await output('sarif'))
  expect([ajv.validate(sarifSchema, log), ajv.errors]).toEqual([true, null])
  expect(ajv.validate(sarifSchema, { ...log, version: '2' })).toBe(false)
  const [{ results, invocations, tool }] = log.runs
  expect(results[0].locations[0].physicalLocation).toEqual({
    artifactLocation: { uri: 'odd%2C%20name%3A%20100%25.yaml' },
    region: { startLine: 16, startColumn: 9 },
  })
  expect(results.map(({ ruleIndex, level }) => [tool.driver.rules[ruleIndex].id, level]).at(-1)).toEqual([
    'missing-class',
    'warning',
  ])
  expect(invocations[0].executionSuccessful).toBe(false)
})

test.each([
  [[], '2'],
  [['--strict'], '3'],
])('JUnit parses, and counts its failures with %j', async (flags, failures) => {
  const tags = []
  const parser = new SaxesParser()
  parser.on('opentag', (tag) => tags.push(tag))
  parser.write(await output('junit', ...flags)).close()
  expect(tags[1]).toMatchObject({ name: 'testsuite', attributes: { tests: '4', failures, errors: '1' } })
  expect(tags.filter(({ name }) => name === 'failure')).toHaveLength(Number(failures))
})

test("GitHub's commands escape their properties and data", async () => {
  const commands = (await output('github')).split('\n').filter((line) => line.startsWith('::'))
  expect(commands[1]).toMatch(
    /^::error file=odd%2C name%3A 100%25.yaml,line=16,col=9,title=podfit selector-conflict::Deployment default\/web would stay Pending.*%0A0\/2 nodes/,
  )
  expect(commands.map((line) => line.split(' ')[0])).toEqual(['::error', '::error', '::error', '::warning'])
  expect(commands[2]).toContain('%250A')
})

test('colour is for a terminal, unless NO_COLOR is set', async () => {
  expect(formatText(lint(stuck, [node('a')]), true)).toContain('\u001b[31m')
  const onTerminal = scratch({ 'tty.cjs': 'process.stdout.isTTY = true' })
  const colored = async (preload, env) =>
    (
      await run(process.execPath, [...preload, bin, 'lint', '--cluster', join(root, 'examples/cluster.yaml')], {
        input: stuck,
        env: { TERM: 'xterm', NO_COLOR: '', ...env },
      })
    ).stdout.includes('\u001b')
  const tty = ['--require', join(onTerminal, 'tty.cjs')]
  expect([await colored([]), await colored(tty), await colored(tty, { NO_COLOR: '1' })]).toEqual([false, true, false])
})

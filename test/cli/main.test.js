import { readFileSync, truncateSync } from 'node:fs'
import { join } from 'node:path'
import { describe, expect, test } from 'vitest'
import { commands } from '../../src/cli/commands.js'
import { autoscalerStatus, deployment, workers } from '../support/objects.js'
import { podfit, podfitJson, root, scratch } from '../support/processes.js'

const example = (name) => readFileSync(join(root, 'examples', name), 'utf8')
const cluster = ['--cluster', join(root, 'examples/cluster.yaml')]
const [fits, stuck] = [example('fits.yaml'), example('stuck.yaml')]
const lintIn = (files, ...args) => podfitJson(['lint', ...args, ...cluster], { cwd: scratch(files) })

test('the text report', async () => {
  expect(await podfit(['lint', 'examples/stuck.yaml', ...cluster, '--verbose'], { cwd: root })).toEqual({
    code: 1,
    stderr: '',
    stdout: `error[selector-conflict]: Deployment default/web would stay Pending: no node has all the labels that it requires
  --> examples/stuck.yaml:16:9
   |
16 |         disktype: ssd
17 |         cpu: low
   |
   = 0/3 nodes are available: 1 node(s) had untolerated taint {node-role.kubernetes.io/control-plane: }, 2 node(s) didn't match Pod's node affinity/selector.
   = note: no node has both: disktype=ssd is on worker01, cpu=low is on worker02
   = help: set nodeSelector.disktype: hdd to fit worker02
   = help: set nodeSelector.cpu: high to fit worker01

Deployment default/web: stuck
  nodes left  after
           2  a node whose taints it tolerates
           1  disktype=ssd
           0  cpu=low
           0  500m of cpu
           0  256Mi of memory
           0  a place for a pod

1 workload: 0 fit, 0 wait, 1 stuck, 0 unknown
`,
  })
})

describe.concurrent('lint', () => {
  const waits = JSON.stringify(deployment({ priorityClassName: 'later' }))
  test.each([
    ['fits', fits, [], 0],
    ['waits', waits, [], 0],
    ['waits, under --strict', waits, ['--strict'], 1],
    ['stuck', stuck, [], 1],
    ['stuck and ignored', stuck.replace('name: web', 'name: web\n  annotations: {podfit.dev/ignore: later}'), [], 0],
    ['stuck beside a broken document', `${stuck}---\n[`, [], 2],
    ['an empty pipe', '\n', [], 2],
    ["a failed command's message", 'Error: chart not found\n', [], 2],
  ])('exit code when the input is %s', async (_, input, flags, code) =>
    expect((await podfit(['lint', '-', ...cluster, ...flags], { input })).code).toBe(code),
  )

  test('a folder is walked, and what is no manifest is passed over', async () => {
    const files = {
      'a/web.yaml': fits,
      'a/b/web.YML': stuck,
      'values.yaml': 'a: [',
      'lint-settings.yaml': 'apiVersion: v2\nname: a',
      'tsconfig.json': '{ /* a */ }',
      'notes.txt': stuck,
      '.git/a.yaml': stuck,
      'node_modules/a.yaml': stuck,
    }
    const { results, errors } = await lintIn(files, '.', 'a/web.yaml')
    expect([results.map(({ file, verdict }) => [file, verdict]), errors]).toEqual([
      [
        ['a/b/web.YML', 'stuck'],
        ['a/web.yaml', 'fits'],
      ],
      [],
    ])
  })

  test('a missing or broken file does not stop the others', async () => {
    expect(
      await lintIn({ 'bad.yaml': 'a: 1\n b: 2', 'web.yaml': fits }, 'gone.yaml', 'bad.yaml', 'web.yaml'),
    ).toMatchObject({
      code: 2,
      summary: { fits: 1 },
      errors: [
        { file: 'gone.yaml', message: 'no such file or folder' },
        { file: 'bad.yaml', line: 2 },
      ],
    })
  })

  test('no workload is said aloud, and an empty folder is an error', async () => {
    expect(await lintIn({ 'a.yaml': 'apiVersion: v1\nkind: Service' }, '.')).toMatchObject({
      code: 0,
      notices: [expect.stringContaining('no workload')],
    })
    expect(await lintIn({}, '.')).toMatchObject({ code: 2, errors: [{ message: 'the input is empty' }] })
  })

  test('a file past the limit is refused unread', async () => {
    const folder = scratch({ 'big.yaml': '' })
    truncateSync(join(folder, 'big.yaml'), 65 * 2 ** 20)
    expect((await podfitJson(['lint', folder, ...cluster])).errors).toMatchObject([
      { message: 'larger than the limit of 64 MiB' },
    ])
  })

  test.each([
    ['UTF-8 with a BOM', (text) => Buffer.from(`\ufeff${text}`)],
    [
      'UTF-16LE with CRLF, as PowerShell writes',
      (text) => Buffer.from(`\ufeff${text.replaceAll('\n', '\r\n')}`, 'utf16le'),
    ],
    ['UTF-16BE', (text) => Buffer.from(`\ufeff${text}`, 'utf16le').swap16()],
  ])('%s gives what plain UTF-8 gives', async (_, encode) => {
    const texts = {
      'web.yaml': stuck,
      'cluster.yaml': example('cluster.yaml'),
      'podfit.yaml': 'rules:\n  selector-conflict: warning\n',
    }
    const run = (each) =>
      podfit(['lint', 'web.yaml', '--cluster', 'cluster.yaml', '--config', 'podfit.yaml'], {
        cwd: scratch(Object.fromEntries(Object.entries(texts).map(([name, text]) => [name, each(text)]))),
      })
    const plain = await run(Buffer.from)
    expect(plain.stdout).toContain('warning[selector-conflict]')
    expect(await run(encode)).toEqual(plain)
  })

  test("piped Helm output goes by its template's name", async () => {
    const input = `---\n# Source: shop/templates/a.yaml\n${fits}---\n# Source: shop/templates/web.yaml\n${stuck}`
    expect((await podfitJson(['lint', ...cluster], { input })).results[1]).toMatchObject({
      file: 'shop/templates/web.yaml',
      line: 1,
      findings: [{ line: 16 }],
    })
  })

  test('-n gives a namespace only to objects that have none', async () => {
    const { results } = await podfitJson(['lint', '-n', 'shop', ...cluster], {
      input: [deployment(), deployment({}, { namespace: 'own' })],
    })
    expect(results.map(({ namespace }) => namespace)).toEqual(['shop', 'own'])
  })

  test('the summary names each doubt, with the setting that ends it', async () => {
    const cwd = scratch({ 'nodes.json': workers(1), 'status.json': autoscalerStatus(['gpu', 0, 2]) })
    const { stdout } = await podfit(['lint', '--cluster', 'nodes.json', '--cluster', 'status.json'], {
      cwd,
      input: stuck,
    })
    expect(stdout.split('1 unknown')[1]).toMatch(
      /these doubts turn denials into warnings:\n.*group gpu is empty.*nodePools/,
    )
  })
})

describe.concurrent('mistakes are named', () => {
  test.each([
    ['mod: warn', 'podfit.yaml:1: mod is not a known key; the nearest valid name is mode'],
    ['mode: enforced', 'podfit.yaml:1: mode must be one of enforce, warn, audit; the nearest valid name is enforce'],
    [
      'rules:\n  untolerated-taints: off',
      'podfit.yaml:2: rules.untolerated-taints is not a known key; the nearest valid name is untolerated-taint',
    ],
    [
      'nodePools:\n- name: a\n  lables: {}',
      'podfit.yaml:3: nodePools[0].lables is not a known key; the nearest valid name is labels',
    ],
    [
      'nodePools:\n- name: a\n  allocatable: {memory: 4GB}',
      'podfit.yaml:3: nodePools[0].allocatable.memory is not a quantity such as 500m or 30Gi',
    ],
  ])('in the configuration %j, which stops the server from starting', async (text, message) => {
    expect(
      await podfit(['serve', ...cluster, '--config', 'podfit.yaml'], { cwd: scratch({ 'podfit.yaml': text }) }),
    ).toEqual({ code: 2, stdout: '', stderr: `podfit: ${message}\n` })
  })

  test.each([
    [['lnit'], 'the nearest is lint'],
    [['lint', '--clustr', 'a'], 'the nearest is --cluster'],
    [['constructor'], 'there is no command constructor'],
    [['lint', '--constructor'], 'there is no option --constructor'],
    [['lint', '-vx'], 'there is no option -x'],
    [['audit', '--prot=1'], 'there is no option --prot;'],
    [['serve', '--prot=1'], 'the nearest is --port'],
    [['lint', '--cluster'], '--cluster needs a value'],
    [['lint', '-n', '--live'], '-n needs a value; if the value starts with a dash, write --namespace=VALUE'],
    [['lint', '--cluster=-a', 'a.yaml'], '-a: no such file'],
    [['lint', '--strict=false', ...cluster], '--strict does not take a value'],
    [['audit', 'shop', ...cluster], 'takes only options, and shop is not one'],
    [[], 'Usage: podfit COMMAND'],
    [['lint', 'a.yaml'], '--live, or --cluster FILE'],
    [['lint', '--live', ...cluster], 'not both'],
    [['lint', ...cluster, '-o', 'xml'], 'use text, json, sarif, junit, github'],
    [['snapshot'], 'kubeconfig: none found'],
    [['audit', ...cluster], 'podfit snapshot --full'],
    [['serve', '--tls-cert', 'a'], 'together'],
    [['serve', ...cluster, '--port', 'x'], '--port must be a whole number'],
  ])('on the command line %j', async (args, words) =>
    expect(await podfit(args)).toEqual({ code: 2, stdout: '', stderr: expect.stringContaining(words) }),
  )
})

test.concurrent.each([[[]], [['lint']], [['snapshot']], [['audit']], [['whatif']], [['serve']]])(
  '%j --help has an example',
  async (command) => {
    expect(await podfit([...command, '--help'])).toMatchObject({
      code: 0,
      stdout: expect.stringMatching(/Examples?:\n {2}podfit /),
    })
  },
)

test.concurrent.each(Object.entries(commands))('the help of %s lists every option', async (name, { options }) => {
  const { stdout } = await podfit(['help', name])
  expect(stdout.match(/(?<=^ {2}(-\w, )?--)\S+/gm) ?? []).toEqual(Object.keys(options))
})

test('the help gives the short name, the value and the default of an option', async () => {
  const { stdout } = await podfit(['serve', '-h'])
  expect(stdout).toMatch(/^ {2}-n, --namespace NAME +Name /m)
  expect(stdout).toMatch(/^ {2}--port PORT +Listen .* The default is 10250\.$/m)
})

test('what follows -- is a path, even if it looks like an option', async () => {
  const cwd = scratch({ '--live': fits })
  expect(await podfit(['lint', ...cluster, '--', '--live'], { cwd })).toMatchObject({ code: 0, stderr: '' })
})

test('the example configuration is valid, with its unquoted off', async () => {
  expect(
    (await podfit(['lint', ...cluster, '--config', join(root, 'examples/podfit.yaml')], { input: fits })).code,
  ).toBe(0)
})

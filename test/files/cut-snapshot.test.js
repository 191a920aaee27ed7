// Both fixtures were written by `podfit snapshot --full` from one test cluster. Version 0.1.0 wrote format 1.
import { readFileSync } from 'node:fs'
import { join } from 'node:path'
import { format } from 'prettier'
import { expect, test } from 'vitest'
import { parseAllDocuments, stringify } from 'yaml'
import { toConfig } from '../../src/config/config.ts'
import { clusterFrom } from '../../src/files/cluster-files.ts'
import { InputError } from '../../src/files/sources.ts'
import { toYaml } from '../../src/files/write-yaml.ts'
import { lint } from '../../src/index.ts'
import { node, pod } from '../support/objects.js'
import { podfit, podfitJson, root, scratch } from '../support/processes.js'

const [format1, whole] = [1, 2].map((version) =>
  readFileSync(join(root, `test/fixtures/snapshots/format-${version}.yaml`), 'utf8'),
)
const objects = parseAllDocuments(whole).map((document) => document.toJS())
const volumes = [{ name: 'data', awsElasticBlockStore: { volumeID: 'vol-0123' } }]
const probes = [
  pod('on-b', { nodeSelector: { disk: 'hdd' } }),
  pod('same-disk', { nodeSelector: { disk: 'ssd' }, volumes }),
  pod('on-added', { nodeSelector: { disk: 'nvme' } }),
]
const verdictsOf = ({ results }) => results.map(({ verdict }) => verdict)
const expected = ['fits', 'waits', 'stuck']
const added = toYaml(node('added', { labels: { disk: 'nvme' } }))
const load = (...texts) =>
  clusterFrom(
    texts.map((text) => ({ name: 'cluster', text })),
    toConfig(),
  )

/** Returns each length at which the cut text is accepted. */
const accepted = (text, open) =>
  Array.from({ length: text.length + 1 }, (_, length) => length).filter((length) => {
    try {
      return open(text.slice(0, length))
    } catch (error) {
      if (error instanceof InputError) return false
      throw error
    }
  })

// The last line break is not content. A cut inside the first `---` line leaves nothing that shows a snapshot.
const [all, allButLineBreak] = [whole.length, whole.length - 1]
test.each([
  ['alone, in the library', (cut) => lint(probes, cut), [allButLineBreak, all]],
  ['before another file', (cut) => load(cut, added), [allButLineBreak, all]],
  // A second snapshot is refused even if it is whole, because it is another cluster.
  ['joined before a snapshot', (cut) => load(cut + whole), [0, 4]],
  ['joined before a snapshot of format 1', (cut) => load(cut + format1), [0, 4]],
  ['joined after a snapshot', (cut) => load(whole + cut), [0, 3, 4]],
])('a snapshot that is cut at any byte is refused %s', (_, open, lengths) =>
  expect(accepted(whole, open)).toEqual(lengths),
)

test('the nodes of two snapshots are never merged', () =>
  expect(() => load(whole, format1)).toThrow('this is a second snapshot'))

test('a JSON stream that is cut at any byte is refused', () => {
  const text = objects.map((each) => JSON.stringify(each)).join('\n')
  expect(accepted(text, (cut) => load(cut, added))).toEqual([text.length])
})

test('the command names the cut as the cause, and gives no verdict', async () => {
  const cwd = scratch({ 'cut.yaml': whole.slice(0, whole.indexOf('name: b')) })
  expect(await podfit(['lint', '--cluster', 'cut.yaml'], { cwd, input: probes })).toEqual({
    code: 2,
    stdout: '',
    stderr: expect.stringMatching(/^podfit: cut.yaml:2: this snapshot is cut short.*podfit snapshot --file/),
  })
})

test('a snapshot that lost its start is refused', () =>
  expect(() => load(whole.slice(whole.indexOf('\n---') + 1))).toThrow('its header is missing'))

test('a quoted format version is named as the mistake', () =>
  expect(() => load(whole.replace('formatVersion: 2', 'formatVersion: "2"'))).toThrow('without quotes'))

test('an empty List or a file of comments may be given beside a snapshot', () =>
  expect(load(whole, 'apiVersion: v1\nkind: List\nitems: []\n', '# None yet.\n').cluster.nodes.size).toBe(2))

test('objects after the end marker count', () =>
  expect(verdictsOf(lint(probes, whole + added))).toEqual(['fits', 'waits', 'fits']))

test.concurrent.each([
  ['format 1', () => format1],
  ['format 2', () => whole],
  ['UTF-16 with CRLF', () => Buffer.from(`\ufeff${whole.replaceAll('\n', '\r\n')}`, 'utf16le')],
  ['a JSON array', () => JSON.stringify(objects)],
  ['a JSON stream', () => objects.map((each) => JSON.stringify(each, undefined, 2)).join('\n')],
  ['sorted keys', () => objects.map((each) => stringify(each, { indent: 4, sortMapEntries: true })).join('---\n')],
  ["Prettier's output", () => format(whole, { parser: 'yaml', tabWidth: 4 })],
])('a whole snapshot opens as %s', async (_, content) => {
  const cwd = scratch({ cluster: await content() })
  expect(verdictsOf(await podfitJson(['lint', '--cluster', 'cluster'], { cwd, input: probes }))).toEqual(expected)
})

import { expect, test } from 'vitest'
import { sharingReplicas, writingReplicas } from '../../src/files/replicas.ts'
import { toYaml } from '../../src/files/write-yaml.ts'
import { parseYaml } from '../../src/files/yaml.ts'
import { clusterOf, header } from '../support/engine.js'
import { resident, wire, workers } from '../support/objects.js'

/** As a snapshot writes it, with the node's name first. */
function replica(name, nodeName, more) {
  const { spec, status, ...made } = wire(
    resident(name, nodeName, { owner: 'Deployment/web', requests: { cpu: '1' }, ...more }),
  )
  return toYaml({ ...made, spec: { nodeName, ...spec }, status })
}
const bodyOf = (text) => text.slice('---\n'.length)

test('a replica is parsed once', () => {
  let calls = 0
  const parse = sharingReplicas((text) => (calls++, parseYaml(text)))
  for (const text of [replica('web-a', 'worker-1'), replica('web-b', 'worker-2')].map(bodyOf))
    expect(parse(text)).toEqual(parseYaml(text))
  expect(calls).toBe(1)
})

test.each([
  ['another request', (text) => text, (text) => text.replace('cpu: "1"', 'cpu: "2"')],
  ['another label', (text) => text, (text) => text.replace('app: web', 'app: api')],
  ['a repeated name', (text) => text.replace('\nspec:', '\n  name: web-a\nspec:')],
  ['a quoted, repeated name', (text) => text.replace('\nspec:', '\n  "name": web-a\nspec:')],
  ['a repeated spec', (text) => `${text}spec:\n    nodeName: worker-1\n`],
  ['a name that goes on in the next line', (text) => text.replace(/(name: web-.\n)/, '$1    more\n')],
])('with %s, each pod reads as it does alone', (_, first, second = first) => {
  const parse = sharingReplicas(parseYaml)
  for (const text of [first(bodyOf(replica('web-a', 'worker-1'))), second(bodyOf(replica('web-b', 'worker-2')))])
    expect(parse(text)).toEqual(parseYaml(text))
})

test('each replica takes room on its own node, and has its own ephemeral claim', () => {
  const volumes = [{ name: 'tmp', ephemeral: { volumeClaimTemplate: { spec: {} } } }]
  const start = [header(), ...wire(workers(2))].map(toYaml)
  const pods = [undefined, { volumes }].flatMap((more, index) =>
    ['worker-1', 'worker-2'].map((node) => replica(`web-${index}-${node}`, node, more)),
  )
  const cluster = clusterOf([...start, ...pods].join(''))
  expect([0, 1].map((slot) => cluster.nodes.free.now.of('cpu').at(slot))).toEqual([2000, 2000])
  expect([...cluster.pods.byClaim.keys()]).toEqual(['default/web-1-worker-1-tmp', 'default/web-1-worker-2-tmp'])
})

test('a replica is written once, and each pod gets the text that it has alone', () => {
  const pods = [
    replica('web-a', 'worker-1'),
    replica('web-b', 'worker-2'),
    replica('web-c', '1e3'),
    replica('no', 'worker-2'),
    replica('web-d', 'worker-2', { requests: { cpu: '2' } }),
    replica('web-e', 'worker-1', { requests: { cpu: '2' } }),
  ].map((text) => parseYaml(text)[0])
  const written = []
  const write = writingReplicas((pod) => (written.push(pod.metadata.name), toYaml(pod)))
  expect(pods.map(write)).toEqual(pods.map(toYaml))
  expect(written).toEqual(['web-a', 'web-c', 'no', 'web-d'])
})

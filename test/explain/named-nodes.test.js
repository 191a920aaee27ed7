// Every node that a note names has what the note says.
import * as fc from 'fast-check'
import { expect, test } from 'vitest'
import { toMilli } from '../../src/kube/quantity.ts'
import { lintOne } from '../support/engine.js'
import {
  apart,
  beside,
  bound,
  expression,
  claimSpec,
  deployment,
  HOSTNAME,
  node,
  nodePool,
  resident,
  workers,
  workload,
} from '../support/objects.js'
import { mistaken } from './mistakes.js'

const namesIn = (text) => text.match(/node-\d+/g) ?? []
const specOf = (made) => made.spec.jobTemplate?.spec.template.spec ?? made.spec.template?.spec ?? made.spec

/** One pod of the workload, without its need of the resource. */
function onePod(made, resource) {
  const one = structuredClone(made)
  const spec = specOf(one)
  if (one.spec.replicas) one.spec.replicas = 1
  // Each replica has claims of its own, and a note is about what they all need.
  delete one.spec.volumeClaimTemplates
  for (const { resources } of [spec, ...spec.containers, ...(spec.initContainers ?? [])])
    for (const side of [resources?.requests, resources?.limits]) if (side?.[resource]) side[resource] = '0'
  return one
}

function couldRunOn(name, { made, cluster, nodeNamed }, resource) {
  const one = onePod(made, resource)
  const spec = specOf(one)
  const hostname = nodeNamed(name).metadata.labels[HOSTNAME]
  if ((spec.nodeSelector?.[HOSTNAME] ?? hostname) !== hostname) return false
  spec.nodeSelector = { ...spec.nodeSelector, [HOSTNAME]: hostname }
  const { verdict, findings } = lintOne(one, cluster)
  // A LimitRange or an overhead may still ask for the resource.
  return verdict !== 'stuck' || findings.every(({ notes }) => notes.join().includes(` of ${resource}`))
}

const isAbout = (amount, actual) =>
  toMilli(amount) <= toMilli(actual) && toMilli(amount) >= (toMilli(actual) * 98n) / 100n

/** Each claim is a pattern, and the test of one node that the note names in the group `nodes`. */
const claims = [
  [
    /of (?<resource>\S+); the largest matching node has (about )?(?<amount>\S+) \((?<nodes>.*)\)/,
    (name, { resource, amount }, given) =>
      isAbout(amount, given.nodeNamed(name).status.allocatable[resource]) && couldRunOn(name, given, resource),
  ],
  [
    /of (?<resource>\S+); beside the pods that stay there, .* \((?<nodes>.*)\)/,
    (name, { resource }, given) => couldRunOn(name, given, resource),
  ],
  [
    /of (?<resource>\S+); the most that is free on a matching node is .* \((?<nodes>.*)\)/,
    (name, { resource }, { made, cluster }) => {
      const after = lintOne(onePod(made, resource), cluster)
      return after.nodes.includes(name) || after.message.includes(`Insufficient ${resource}`)
    },
  ],
  [
    /of (?<resource>\S+); (?<nodes>node-.*) (has|have at most) (about )?(?<amount>\d\S*)$/,
    (name, { resource, amount }, { nodeNamed }) =>
      (toMilli(nodeNamed(name).status.allocatable[resource] ?? 0) * 98n) / 100n <= toMilli(amount),
  ],
  [/, and the matching (node is|nodes are) (?<nodes>.*)/, (name, _, given) => couldRunOn(name, given)],
  [
    /^(?<nodes>node-.*) (has|have) the taints? (?<key>[^=:]+)/,
    (name, { key }, { nodeNamed }) =>
      nodeNamed(name).spec.taints?.some((each) => each.key === key) || nodeNamed(name).spec.unschedulable,
  ],
  [/^(?<nodes>.*) (is|are) cordoned/, (name, _, { nodeNamed }) => nodeNamed(name).spec.unschedulable],
  [
    /(^|[ ;])(?!metadata)(?<key>[\w./-]+)=(?<value>[\w.-]+) is on (?<nodes>node-\d+( and node-\d+)?)/,
    (name, { key, value }, { nodeNamed }) => nodeNamed(name).metadata.labels[key] === value,
  ],
  [
    /on (?<nodes>.*) (is|are) held by/,
    (_, { nodes }, { cluster }) => cluster.some(({ spec }) => namesIn(nodes).includes(spec?.nodeName)),
  ],
  [/^its pod affinity allows only (?<nodes>.*)/, (name, _, given) => couldRunOn(name, given)],
]

test('in generated findings', () => {
  const seen = new Set()
  fc.assert(
    fc.property(fc.nat(), (seed) => {
      const { made, cluster } = mistaken(seed)
      const nodeNamed = (name) => cluster.find(({ kind, metadata }) => kind === 'Node' && metadata.name === name)
      for (const note of lintOne(made, cluster).findings.flatMap(({ notes }) => notes))
        for (const claim of claims) {
          const said = claim[0].exec(note)?.groups
          for (const name of namesIn(said?.nodes ?? '')) {
            expect(claim[1](name, said, { made, cluster, nodeNamed }), `${name} in: ${note}`).toBe(true)
            seen.add(claim)
          }
        }
    }),
    { seed: 4, numRuns: 2500 },
  )
  expect(claims.filter((claim) => !seen.has(claim)).map(([pattern]) => pattern)).toEqual([])
})

const notesOf = (made, cluster) => lintOne(made, cluster).findings.flatMap(({ notes }) => notes)
const db = (nodeName, requests, more) =>
  resident(`db-${nodeName}`, nodeName, { owner: 'StatefulSet/db', requests, ...more })
const untilFreed = 'podfit sees no autoscaler that can add a node for it, so it stays Pending until room is freed'

test('a node with no partner is not a matching node', () => {
  const cluster = [node('full', { pods: '1' }), ...workers(2), db('full')]
  expect(notesOf(deployment(beside('db')), cluster)).toEqual([
    'its pod affinity allows only full',
    'every matching node already has its maximum number of pods',
    'the places for pods on full are held by StatefulSet default/db (1 pod)',
    untilFreed,
  ])
})

test('a pod whose volume is on a cordoned node waits for that node, not for room', () => {
  const disks = [...bound('data-db-0', expression(HOSTNAME, 'In', 'old')), ...bound('data-db-1')]
  const volumeClaimTemplates = [{ metadata: { name: 'data' }, spec: claimSpec('') }]
  const made = workload('StatefulSet', 'db', {}, { replicas: 2, volumeClaimTemplates })
  const { findings } = lintOne(made, [node('old', { unschedulable: true }), ...workers(2), ...disks])
  expect(findings).toMatchObject([
    { code: 'node-unavailable', notes: ['claim data-db-0 allows only old', 'old is cordoned'] },
  ])
})

test('a node that two constraints rule out is not called a matching node', () => {
  const made = deployment({ requests: { cpu: '2' }, ...apart('db') })
  expect(notesOf(made, [...workers(2), db('worker-1', { cpu: '3' }), db('worker-2', { cpu: '4' })])).toEqual(
    expect.arrayContaining(['each pod needs 2 of cpu; no node has more than 1 free (worker-1)']),
  )
})

test('the nodes that are too small for a DaemonSet are not called the matching ones', () => {
  const made = workload('DaemonSet', 'agent', { requests: { cpu: '2' } })
  expect(notesOf(made, [...workers(1), node('small', { cpu: '1' })])).toContain('each pod needs 2 of cpu; small has 1')
})

test('a full cluster that cannot grow names who holds the room, and a request that fits', () => {
  const cache = resident('cache', 'worker-1', { requests: { memory: '1Gi' } })
  const [finding] = lintOne(deployment({ requests: { memory: '4Gi' } }), [
    ...workers(1),
    db('worker-1', { memory: '5Gi' }),
    cache,
  ]).findings
  expect(finding.notes.slice(1)).toEqual([
    'the memory on worker-1 is held by StatefulSet default/db (5Gi) and Pod default/cache (1Gi)',
    untilFreed,
  ])
  expect(finding.help).toEqual(['set containers[0].resources.requests.memory: 2Gi to fit worker-1'])
})

test.each([
  ['a pool can add a node', [db('worker-1', { memory: '5Gi' }), nodePool('more')]],
  ['it can preempt', [db('worker-1', { memory: '5Gi' }, { priority: -10 })]],
])('it is not said to stay Pending where %s', (_, more) => {
  const notes = notesOf(deployment({ requests: { memory: '4Gi' } }), [...workers(1), ...more])
  expect(notes[0]).toContain('each pod needs 4Gi of memory')
  expect(notes).not.toContain(untilFreed)
})

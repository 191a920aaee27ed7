// The bitset index, after any run of changes, against a plain loop over the objects.
import * as fc from 'fast-check'
import { expect, test } from 'vitest'
import { Cluster } from '../../src/cluster/cluster.ts'
import { slotsOf } from '../../src/cluster/node-set.ts'
import { defaultConfig } from '../../src/config/schema.ts'
import { expression, node, resident, wire } from '../support/objects.js'
import { randomOf } from '../support/random.js'

function churn(random) {
  const cluster = new Cluster(defaultConfig)
  const [nodes, pods] = [new Map(), new Map()]
  const nodeName = () => `n${random.int(0, 80)}`
  const makers = {
    Node: () =>
      node(nodeName(), {
        labels: { size: random.maybe(0.8, () => random.pick('1', '2', '30', 'x')) },
        taints: random.times(0, 1, () => random.pick('a', 'b=c:NoExecute')),
        unschedulable: random.chance(0.2),
        cpu: random.int(1, 8),
      }),
    Pod: () =>
      resident(`p${random.int(0, 120)}`, nodeName(), {
        owner: random.pick('DaemonSet/agent', 'Deployment/web'),
        requests: { cpu: random.int(0, 2) },
        hostPort: random.maybe(0.2, () => 80),
      }),
  }
  for (let steps = random.int(1, 600); steps > 0; steps--) {
    const made = wire(makers[random.pick('Node', 'Pod')]())
    const [plain, key] =
      made.kind === 'Node' ? [nodes, `/${made.metadata.name}`] : [pods, `default/${made.metadata.name}`]
    if (random.chance(0.35)) {
      cluster.remove(made.kind, key)
      plain.delete(key)
    } else {
      cluster.apply(made.kind, made)
      plain.set(key, made)
    }
  }
  return { cluster, nodes: [...nodes.values()], pods: [...pods.values()] }
}

const questions = [
  [expression('size', 'In', '1', '30'), (value) => value === '1' || value === '30'],
  [expression('size', 'NotIn', '2'), (value) => value !== '2'],
  [expression('size', 'Exists'), (value) => value !== undefined],
  [expression('size', 'DoesNotExist'), (value) => value === undefined],
  [expression('size', 'Gt', '1'), (value) => Number(value) > 1],
  [expression('size', 'Lt', '30'), (value) => Number(value) < 30],
]

test('the index gives what a loop over the objects gives', () => {
  fc.assert(
    fc.property(fc.nat(), (seed) => {
      const { cluster, nodes, pods } = churn(randomOf(seed))
      const index = cluster.nodes
      const where = (keep) =>
        nodes
          .filter(keep)
          .map(({ metadata }) => metadata.name)
          .sort()
      const on = ({ metadata }) => pods.filter(({ spec }) => spec.nodeName === metadata.name)
      const left = (each, counted) =>
        each.status.allocatable.cpu -
        on(each)
          .filter(counted)
          .reduce((sum, { spec }) => sum + spec.containers[0].resources.requests.cpu, 0)

      expect([index.size, cluster.pods.size]).toEqual([nodes.length, pods.length])
      for (const [requirement, holds] of questions)
        expect(index.names(index.matching(requirement))).toEqual(where(({ metadata }) => holds(metadata.labels.size)))
      expect(index.countDomains('size', index.cordoned)).toBe(
        new Set(nodes.filter(({ spec }) => spec.unschedulable).flatMap(({ metadata }) => metadata.labels.size ?? []))
          .size,
      )
      expect(index.names(index.cordoned)).toEqual(where(({ spec }) => spec.unschedulable))
      expect([...index.taintGroups.values()].flatMap(({ members }) => index.names(members.nodes)).sort()).toEqual(
        where(({ spec }) => spec.taints.length > 0),
      )
      for (const [which, counted] of Object.entries({
        now: () => true,
        permanent: ({ metadata }) => metadata.labels.app === 'agent',
        empty: () => false,
      })) {
        for (const cores of [1, 3, 8])
          expect(index.names(index.free[which].of('cpu').atLeast(cores * 1000, index.all))).toEqual(
            where((each) => left(each, counted) >= cores),
          )
      }
      const holding = new Set([...cluster.pods.byPort.get(80)].flatMap(({ slots }) => slots))
      expect(
        slotsOf(index.all)
          .filter((slot) => holding.has(slot))
          .map((slot) => index.at(slot).name)
          .sort(),
      ).toEqual(where((each) => on(each).some(({ spec }) => spec.containers[0].ports)))
    }),
    { seed: 2, numRuns: 150 },
  )
})

test('removing everything leaves nothing behind', () => {
  const { cluster } = churn(randomOf(7))
  for (const kind of ['Node', 'Pod']) for (const key of cluster.keys(kind)) cluster.remove(kind, key)
  const { nodes, pods } = cluster
  expect([
    [...nodes.labelKeys()],
    nodes.taintGroups.size,
    pods.byOwner.size,
    pods.byPort.size,
    pods.permanent.size,
    [...pods.candidates([])],
  ]).toEqual([[], 0, 0, 0, 0, []])
  expect(nodes.hold('next')).toBeLessThanOrEqual(80)
})

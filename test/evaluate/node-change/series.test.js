// A series skips most workloads at most nodes. whatif skips none, so the two must agree.
import { expect, test } from 'vitest'
import { evaluateImpacts } from '../../../src/evaluate/impact.ts'
import { Series } from '../../../src/evaluate/node-change/series.ts'
import { Simulation } from '../../../src/evaluate/node-change/simulation.ts'
import { unlimited } from '../../../src/kube/budget.ts'
import { Inventory } from '../../../src/workload/inventory.ts'
import { clusterOf } from '../../support/engine.js'
import * as o from '../../support/objects.js'
import { randomOf } from '../../support/random.js'

/** Each workload has at most one pod in a zone, on a node that suits it. */
function objectsOf(random) {
  const nodes = Array.from({ length: random.int(3, 14) }, (_, at) =>
    o.node(`node-${at}`, {
      cpu: random.pick('50', '100'),
      labels: { [o.ZONE]: `zone-${at % 3}`, disk: random.pick('ssd', 'hdd') },
    }),
  )
  const workloads = Array.from({ length: 8 }, (_, at) => {
    const [name, disk] = [`app${at}`, random.pick('ssd', 'hdd', undefined)]
    const spec = {
      ...random.pick({}, o.apart(name), o.apart(name, o.ZONE), o.spread(name, o.ZONE)),
      nodeSelector: disk && { disk },
      tolerations: random.pick([], [], [o.taint('x')]),
    }
    const suitable = nodes.filter(({ metadata }) => (disk ?? metadata.labels.disk) === metadata.labels.disk)
    const hosts = [...new Map(suitable.map(({ metadata }) => [metadata.labels[o.ZONE], metadata.name])).values()]
    const pods = hosts
      .slice(0, random.int(1, 3))
      .map((host, index) => o.resident(`${name}-${index}`, host, { owner: `Deployment/${name}`, ...spec }))
    return [o.workload('Deployment', name, spec, { replicas: pods.length }), ...pods]
  })
  return [...nodes, ...workloads.flat()]
}

test('a series finds the workloads that whatif finds', () => {
  let total = 0
  for (let seed = 1; seed <= 300; seed++) {
    const [random, inventory] = [randomOf(seed), new Inventory()]
    const cluster = clusterOf(objectsOf(random), {}, inventory)
    const change = random.pick(
      { verb: 'cordon' },
      { verb: 'taint', add: [o.taint('x')], remove: [] },
      { verb: 'label', add: {}, remove: ['disk'] },
    )
    const nodes = cluster.nodes.list().filter(() => random.int(0, 2) > 0)

    const [series, found] = [new Series(cluster, [change]), []]
    for (const node of nodes) Array.from(series.change(node, found, () => false))
    const simulation = new Simulation(inventory.workloads(), { cluster, budget: unlimited })
    simulation.run({ change, nodes })
    const expected = evaluateImpacts(simulation).filter(({ summary }) => summary.impact.effect === 'cannot-restart')

    expect(found.map(({ workload }) => workload.name).sort(), `seed ${seed}`).toEqual(
      expected.map(({ summary }) => summary.workload.name),
    )
    total += found.length
  }
  expect(total).toBeGreaterThan(300)
})

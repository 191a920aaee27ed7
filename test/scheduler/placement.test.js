// A DaemonSet is placed on all its nodes at once. Placing it node by node must give the same.
import * as fc from 'fast-check'
import { expect, test } from 'vitest'
import { slotsOf } from '../../src/cluster/node-set.ts'
import { unlimited } from '../../src/kube/budget.ts'
import { schedulerMessage } from '../../src/scheduler/message.ts'
import { feasibleNodes, place } from '../../src/scheduler/placement.ts'
import { podSetOf } from '../../src/scheduler/pod-set.ts'
import { currentView } from '../../src/scheduler/view.ts'
import { podOf } from '../../src/workload/pod.ts'
import { toWorkload } from '../../src/workload/workload.ts'
import { clusterOf } from '../support/engine.js'
import { node, resident, wire, workload } from '../support/objects.js'

const rarely = fc.constantFrom(false, false, false, true)
const cases = fc.record({
  nodes: fc.array(fc.record({ cpu: fc.integer({ min: 1, max: 4 }), tainted: rarely, holdsPort: rarely }), {
    minLength: 1,
    maxLength: 70,
    size: 'max',
  }),
  cpu: fc.integer({ min: 1, max: 3 }),
  hostPort: fc.constantFrom(undefined, 80),
})

/** A check that keeps count makes the placement go node by node. */
const counting = (checks) => [...checks, { cause: { kind: 'cordon' }, narrow: (among) => among, assume: () => {} }]

test('a DaemonSet gets the same nodes and the same message at once as node by node', () => {
  const outcomes = new Set()
  fc.assert(
    fc.property(cases, ({ nodes, cpu, hostPort }) => {
      const cluster = clusterOf(
        nodes.flatMap((each, index) => [
          node(`n${99 - index}`, { cpu: each.cpu, taints: each.tainted ? ['t'] : [] }),
          ...(each.holdsPort ? [resident(`p${index}`, `n${99 - index}`, { hostPort: 80 })] : []),
        ]),
      )
      const context = { cluster, budget: unlimited }
      const made = wire(workload('DaemonSet', 'agent', { requests: { cpu }, hostPort }))
      const podSet = podSetOf(podOf(toWorkload('DaemonSet', made, false).templates[0], cluster), context)
      const view = () => currentView(podSet.pod, context)
      const factsOf = ({ placed, bySlot, diagnosis, hasSpare }) => ({
        placed,
        bySlot: [...bySlot()],
        message: diagnosis && schedulerMessage(diagnosis),
        hasSpare: hasSpare(),
      })
      const atOnce = place(podSet, view())
      expect(factsOf(atOnce)).toEqual(factsOf(place(podSet, view(), counting)))
      expect(slotsOf(atOnce.feasible() ?? [])).toEqual(slotsOf(feasibleNodes(podSet, view())))
      outcomes.add(atOnce.placed === podSet.wanted ? 'all' : atOnce.placed > 0 ? 'some' : 'none')
    }),
    { seed: 18, numRuns: 150 },
  )
  expect([...outcomes].sort()).toEqual(['all', 'none', 'some'])
})

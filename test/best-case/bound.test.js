// The upper bound against a search of every order of placement, on small clusters.
import * as fc from 'fast-check'
import { expect, test } from 'vitest'
import { bestCaseOf } from '../../src/best-case/best-case.ts'
import { unlimited } from '../../src/kube/budget.ts'
import { podSetOf } from '../../src/scheduler/pod-set.ts'
import { podOf } from '../../src/workload/pod.ts'
import { toWorkload } from '../../src/workload/workload.ts'
import { clusterOf } from '../support/engine.js'
import { apart, deployment, HOSTNAME, node, spread, taint, wire, ZONE } from '../support/objects.js'

const maybe = (arbitrary) => fc.option(arbitrary, { nil: undefined, freq: 2 })
const key = fc.constantFrom(HOSTNAME, ZONE)
const shape = {
  zone: fc.constantFrom('a', 'b', 'c'),
  cpu: fc.integer({ min: 1, max: 4 }),
  tainted: fc.constantFrom(false, false, false, true),
}
const cases = fc.record({
  nodes: fc.array(fc.record({ ...shape, zone: fc.constantFrom('a', 'a', 'b', 'c', undefined) }), {
    minLength: 1,
    maxLength: 4,
  }),
  pool: maybe(fc.record({ ...shape, maxNodes: fc.integer({ min: 1, max: 2 }) })),
  cpu: fc.constantFrom(1, 1, 2),
  hostPort: fc.constantFrom(undefined, undefined, undefined, 80),
  apartBy: maybe(key),
  spreads: fc.uniqueArray(
    fc.record({
      topologyKey: key,
      maxSkew: fc.integer({ min: 1, max: 2 }),
      minDomains: maybe(fc.integer({ min: 1, max: 4 })),
      nodeTaintsPolicy: fc.constantFrom('Honor', 'Ignore'),
    }),
    { selector: ({ topologyKey }) => topologyKey },
  ),
})

function boundOf({ nodes, pool, cpu, hostPort, apartBy, spreads }) {
  const live = nodes.map((each, index) =>
    node(`n${index}`, { labels: { [ZONE]: each.zone }, cpu: each.cpu, taints: each.tainted ? ['t'] : [] }),
  )
  const nodePools = pool && [
    {
      name: 'pool',
      labels: { [ZONE]: pool.zone },
      taints: pool.tainted ? [taint('t')] : [],
      allocatable: { cpu: pool.cpu },
      maxNodes: pool.maxNodes,
    },
  ]
  const context = { cluster: clusterOf(live, wire({ nodePools })), budget: unlimited }
  const topologySpreadConstraints = spreads.flatMap(
    (each) => spread('web', each.topologyKey, each).topologySpreadConstraints,
  )
  const spec = { requests: { cpu }, hostPort, ...(apartBy && apart('web', apartBy)), topologySpreadConstraints }
  const [template] = toWorkload('Deployment', wire(deployment(spec, { replicas: 100 })), true).templates
  return 100 - bestCaseOf(podSetOf(podOf(template, context.cluster), context), context).unschedulable
}

/** Written from the scheduler's rules, with none of podfit's code. `counts` has an entry for each node that exists. */
function mostPlaced({ nodes, pool, cpu, hostPort, apartBy, spreads }) {
  const all = [...nodes, ...Array(pool?.maxNodes ?? 0).fill(pool)].map((each, index) => ({
    ...each,
    [HOSTNAME]: index,
    [ZONE]: each.zone,
  }))
  const takesOneMore = (counts, index) => {
    const [own, existing] = [all[index], all.slice(0, counts.length)]
    const podsIn = (among, by, value) =>
      among.reduce((sum, each) => sum + (each[by] === value ? counts[each[HOSTNAME]] : 0), 0)
    if (own.tainted || (counts[index] + 1) * cpu > own.cpu || (hostPort && counts[index] > 0)) return false
    if (apartBy && own[apartBy] !== undefined && podsIn(existing, apartBy, own[apartBy]) > 0) return false
    const keyed = existing.filter((each) => spreads.every(({ topologyKey }) => each[topologyKey] !== undefined))
    return spreads.every(({ topologyKey: by, maxSkew, minDomains = 1, nodeTaintsPolicy }) => {
      const counted = keyed.filter(({ tainted }) => !tainted || nodeTaintsPolicy === 'Ignore')
      const domains = [...new Set(counted.map((each) => each[by]))]
      const least = domains.length < minDomains ? 0 : Math.min(...domains.map((value) => podsIn(counted, by, value)))
      return keyed.includes(own) && podsIn(counted, by, own[by]) + 1 - least <= maxSkew
    })
  }
  const seen = new Set()
  let most = 0
  const visit = (counts) => {
    if (seen.has(counts.join())) return
    seen.add(counts.join())
    most = Math.max(
      most,
      counts.reduce((sum, count) => sum + count),
    )
    if (counts.length < all.length) visit([...counts, 0])
    for (const index of counts.keys()) if (takesOneMore(counts, index)) visit(counts.with(index, counts[index] + 1))
  }
  visit(nodes.map(() => 0))
  return most
}

test('no order of placement and no growth of a pool beats the bound, and the bound is nearly always reached', () => {
  let exact = 0
  fc.assert(
    fc.property(cases, (each) => {
      const [bound, most] = [boundOf(each), mostPlaced(each)]
      expect(bound).toBeGreaterThanOrEqual(most)
      exact += Number(bound === most)
    }),
    { seed: 11, numRuns: 3000 },
  )
  expect(exact).toBeGreaterThan(2850)
})

test('on live nodes with one limit between replicas, the bound is exact', () => {
  const simple = cases.filter(({ apartBy, spreads }) => spreads.length + Number(Boolean(apartBy)) <= 1)
  fc.assert(
    fc.property(simple, (each) => {
      expect(boundOf({ ...each, pool: undefined })).toBe(mostPlaced({ ...each, pool: undefined }))
    }),
    { seed: 12, numRuns: 1000 },
  )
})

// What holds for every custom kind.
import { readFileSync } from 'node:fs'
import { join } from 'node:path'
import { describe, expect, test } from 'vitest'
import { evaluateImpacts } from '../../src/evaluate/impact.ts'
import { Simulation } from '../../src/evaluate/node-change/simulation.ts'
import { applyEdits, set } from '../../src/kube/edits.ts'
import { unlimited } from '../../src/kube/budget.ts'
import { customKindOf, customKinds } from '../../src/workload/custom-kinds.ts'
import { trimCustom } from '../../src/workload/custom/trim.ts'
import { Inventory } from '../../src/workload/inventory.ts'
import { custom, customs, declared, podOfCustom } from '../support/custom-objects.js'
import { clusterOf, codesOf, lintOne, webhookOf } from '../support/engine.js'
import { wire, workers } from '../support/objects.js'
import { root } from '../support/processes.js'

const nodes = workers(2, { cpu: '4', labels: { disk: 'ssd' } })
const [typo, large] = [{ nodeSelector: { disk: 'sdd' } }, { requests: { cpu: '3' } }]
const lint = (made, cluster = nodes) => lintOne(made, cluster, declared)
const isAllowed = async (made, old, cluster = nodes) => (await webhookOf(cluster, declared).review(made, old)).allowed

function* pathsIn(value, path = []) {
  if (path.length > 0 && path[0] !== 'kind') yield path
  if (typeof value !== 'object') return
  for (const [key, inner] of Object.entries(value)) yield* pathsIn(inner, [...path, Array.isArray(value) ? +key : key])
}

test('the chart and these tests have every kind of the table', () => {
  expect(JSON.parse(readFileSync(join(root, 'charts/podfit/workload-kinds.json'), 'utf8'))).toEqual(
    customKinds.map(({ group, versions, plural, refersTo }) => ({ group, versions, plural, refersTo })),
  )
  expect(Object.keys(customs)).toEqual([...customKinds.map(({ kind }) => kind), 'Worker'])
})

describe.each(Object.keys(customs))('%s', (kind) => {
  const takesTurns = kind === 'JobSet' || kind === 'ScaledJob'
  const running = [1, 2].map((each) => podOfCustom(kind, `app-${each}`, { ...large, nodeName: `worker-${each}` }))

  test('a wrong selector is denied at its own field, and the fix works', async () => {
    const made = wire(custom(kind, typo, 2))
    const { verdict, findings } = lint(made)
    expect([verdict, findings[0].fields[0]]).toEqual(['stuck', `${customs[kind].at}.nodeSelector.disk`])
    const fixed = applyEdits(made, findings[0].fixes[0].edits)
    expect(lint(fixed)).toMatchObject({ kind, verdict: 'fits', findings: [] })
    expect([await isAllowed(made), await isAllowed(fixed)]).toEqual([false, true])
  })

  test.each([
    ['insufficient-resource', { requests: { memory: '512Gi' } }, nodes],
    [
      'untolerated-taint',
      { nodeSelector: { a: 'b' } },
      [nodes[0], workers(2, { labels: { a: 'b' }, taints: ['x=y'] })[1]],
    ],
  ])('the fix for %s works', (code, spec, cluster) => {
    const made = wire(custom(kind, spec, 1))
    const [finding] = lint(made, cluster).findings
    expect(finding.code).toBe(code)
    expect(lint(applyEdits(made, finding.fixes[0].edits), cluster).verdict).toBe('fits')
  })

  test('its count is judged, and its own pods are not counted against it', () => {
    expect(lint(custom(kind, large, 3)).verdict).toBe(takesTurns ? 'waits' : 'stuck')
    expect(lint(custom(kind, large, 2), [...nodes, ...running]).verdict).toBe('fits')
  })

  test('an update is denied only if it makes new stuck pods', async () => {
    const allows = (after, before) => isAllowed(custom(kind, ...after), custom(kind, ...before))
    expect(await allows([typo, 2], [typo, 3])).toBe(true)
    expect(await allows([{}, 3], [typo, 3])).toBe(true)
    expect(await allows([large, 3], [large, 2])).toBe(takesTurns)
    expect(await allows([typo, 2], [{}, 2])).toBe(kind === 'RayCluster')
    const deleted = custom(kind, typo, 3)
    deleted.metadata.deletionTimestamp = '2027-01-01T00:00:00Z'
    expect(await isAllowed(deleted, custom(kind, {}, 2))).toBe(true)
  })

  test('a bad quantity or count is unknown', async () => {
    for (const made of [custom(kind, { ...typo, requests: { cpu: 'lots' } }, 1), custom(kind, typo, 'two')]) {
      const result = lint(made)
      expect([result.verdict, codesOf(result)]).toEqual(['unknown', ['unreadable-workload']])
      expect((await webhookOf(nodes, declared).review(made)).auditAnnotations.codes).toBe('unreadable-workload')
    }
  })

  test('no value of a wrong type is an error, and a snapshot of it gives the same verdict', () => {
    const tolerations = [{ key: 'a', operator: 'Exists' }]
    const made = wire(custom(kind, { ...typo, ...large, tolerations }, 2))
    const entry = customKindOf(made, declared)
    for (const path of pathsIn({ metadata: made.metadata, spec: made.spec })) {
      for (const value of [-1.5, 'text', [7], { a: [] }]) {
        const broken = applyEdits(made, [set(path, value)])
        const result = lint(broken)
        expect(codesOf(result), path.join('.')).not.toContain('invalid-manifest')
        expect(lint(trimCustom(entry, broken)).verdict, path.join('.')).toBe(result.verdict)
      }
    }
  })

  test('a snapshot holds no image, and nothing of an object that cannot be read', () => {
    const kept = (made) => JSON.stringify(trimCustom(customKindOf(made, declared), wire(made)))
    const more = { annotations: { note: 'secret' }, env: [{ value: 'secret' }] }
    expect(kept(custom(kind, typo, 2, more))).toContain('sdd')
    expect(kept(custom(kind, typo, 2, more))).not.toMatch(/app:1|secret/)
    expect(kept(custom(kind, { nodeSelector: 'secret' }, 2, more))).not.toMatch(/app:1|secret/)
  })

  test('in a cluster it stands for its pods, and a drain strands one', () => {
    const inventory = new Inventory()
    const cluster = clusterOf([...nodes, ...running, custom(kind, large, 2)], declared, inventory)
    const stored = inventory.workloads()
    expect(stored.map(({ workload, pods }) => [workload.kind, pods.length])).toEqual([[kind, 2]])
    const simulation = new Simulation(stored, { cluster, budget: unlimited })
    simulation.run({ change: { verb: 'drain' }, nodes: [cluster.nodes.get('worker-1')] })
    const [{ summary }] = evaluateImpacts(simulation)
    expect(summary.impact.effect).toBe('stranded')
  })
})

test('a version that podfit does not know is unknown', () => {
  const result = lint({ ...custom('Rollout', typo, 1), apiVersion: 'argoproj.io/v9' })
  expect(result).toMatchObject({ verdict: 'unknown', findings: [{ fields: ['apiVersion'] }] })
})

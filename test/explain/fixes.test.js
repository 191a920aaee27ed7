import * as fc from 'fast-check'
import { describe, expect, test } from 'vitest'
import { applyEdits } from '../../src/kube/edits.ts'
import { codesOf, header, lintOne, webhookOf } from '../support/engine.js'
import { apart, deployment, node, nodePool, resident, workers } from '../support/objects.js'
import { mistaken } from './mistakes.js'

/** What kubectl would do with the suggested command. */
function changed(each, change) {
  if (each.kind !== 'Node' || each.metadata.name !== change?.node) return each
  if (change.verb === 'label')
    return { ...each, metadata: { ...each.metadata, labels: { ...each.metadata.labels, [change.key]: change.value } } }
  return {
    ...each,
    spec: {
      ...each.spec,
      taints: each.spec.taints.filter(({ key }) => !change.remove.some((taint) => taint.key === key)),
    },
  }
}

const promises = [
  [/ to fit|^to fit/, ['fits']],
  [/it then (still )?waits/, ['waits']],
  [/one of several changes/, ['stuck']],
  [/may not be enough/, ['fits', 'waits', 'stuck', 'unknown']],
]

test('applying any help removes its finding, leaves a valid manifest, and gives what it promises', () => {
  const [codes, kept] = [new Set(), new Set()]
  // A list's later items move up when one is removed, so a finding is told by what it says as well as where.
  const identity = ({ code, fields, notes }) => JSON.stringify([code, fields, notes[0]])
  fc.assert(
    fc.property(fc.nat(), (seed) => {
      const { made, cluster } = mistaken(seed)
      for (const finding of lintOne(made, cluster).findings)
        for (const [index, { edits, nodeChange }] of finding.fixes.entries()) {
          const help = finding.help[index]
          const after = lintOne(
            applyEdits(made, edits),
            cluster.map((each) => changed(each, nodeChange)),
          )
          expect(after.findings.map(identity)).not.toContain(identity(finding))
          expect(codesOf(after)).not.toContain('invalid-manifest')
          const promise = promises.find(([words]) => words.test(help))
          // A workload that makes no pod fits whatever its template is.
          if (after.replicas.wanted === 0) continue
          expect(promise[1], help).toContain(after.verdict)
          const named = /to fit (.*?)(:|$)/.exec(help)?.[1].match(/node-\d+/g) ?? []
          expect(after.nodes, help).toEqual(expect.arrayContaining(named))
          codes.add(finding.code)
          kept.add(promise)
        }
    }),
    { seed: 3, numRuns: 2500 },
  )
  const expected = [
    'unmatched-selector',
    'selector-conflict',
    'untolerated-taint',
    'insufficient-resource',
    'too-many-replicas',
    'daemonset-does-not-fit',
    'next-rollout-deadlock',
    'wrong-unit',
    'misplaced-field',
    'missing-topology-key',
    'host-port-taken',
    'no-room-now',
  ]
  expect(expected.filter((code) => !codes.has(code))).toEqual([])
  expect(kept.size).toBe(promises.length)
})

const helpFor = (spec, cluster, more) => lintOne(deployment(spec, more), cluster).findings.flatMap(({ help }) => help)
const busy = (memory, nodeName = 'worker-1') => resident(`db-${nodeName}`, nodeName, { requests: { memory } })
const memoryField = 'set containers[0].resources.requests.memory'

describe('a lower request', () => {
  const large = { requests: { memory: '12Gi' } }

  test('fits beside the pods that run', () => {
    expect(helpFor(large, [...workers(1), busy('3Gi')])).toEqual([`${memoryField}: 5Gi to fit worker-1`])
  })

  test('fits every replica', () => {
    const cluster = [...workers(2), busy('6Gi', 'worker-2')]
    expect(helpFor(large, cluster, { replicas: 2 })).toEqual([`${memoryField}: 4000Mi to fit worker-1`])
  })

  test('says that it waits where nothing is free', () => {
    expect(helpFor(large, [...workers(1), busy('8Gi')])).toEqual([
      `${memoryField}: 8Gi; it then waits for room on worker-1`,
    ])
  })

  test('leaves room for the surge pod of the update that is denied', async () => {
    const status = { replicas: 1, updatedReplicas: 1, availableReplicas: 1 }
    const old = resident('web-1', 'worker-1', { owner: 'Deployment/web', requests: { memory: '2Gi' } })
    const { review } = webhookOf([...workers(1), old], { details: 'always' })
    const stored = deployment({ requests: { memory: '2Gi' } }, { status })
    expect((await review(deployment(large), stored)).status.message).toContain(`${memoryField}: 6Gi to fit worker-1`)
    expect((await review(deployment({ requests: { memory: '6Gi' } }), stored)).allowed).toBe(true)
  })
})

test('an edit that fits now comes before one that waits', () => {
  const cluster = [node('a', { taints: ['a'] }), node('b', { taints: ['b'] }), busy('8Gi', 'a')]
  expect(helpFor({ requests: { memory: '1Gi' } }, cluster)).toEqual([
    'add {key: b, operator: Exists, effect: NoSchedule} to tolerations to fit b',
    'add {key: a, operator: Exists, effect: NoSchedule} to tolerations; it then waits for room on a',
  ])
})

test('a fix that needs a new node says so', () => {
  const cluster = [...workers(1), nodePool('spot', { labels: { tier: 'spot' } })]
  expect(helpFor({ nodeSelector: { tier: 'spto' } }, cluster)[0]).toBe(
    'set nodeSelector.tier: spot; it then waits for a new node of NodePool spot',
  )
})

test('a fix promises no room where the pods could not be read', () => {
  const cluster = [header({ forbidden: ['Pod'] }), ...workers(1, { labels: { disk: 'ssd' } })]
  expect(helpFor({ nodeSelector: { disk: 'sdd' } }, cluster)[0]).toBe(
    'set nodeSelector.disk: ssd; it then needs room on worker-1, which was not checked',
  )
})

test('a fix for one of two causes says so', () => {
  const spec = { nodeSelector: { disk: 'sdd' }, limits: { 'example.com/fpga': 1 } }
  expect(helpFor(spec, workers(1, { labels: { disk: 'ssd' } }))[0]).toBe(
    'set nodeSelector.disk: ssd; this is one of several changes that are needed',
  )
})

test('the node to label is one that has room', () => {
  const spec = { nodeSelector: { tier: 'web' }, requests: { memory: '1Gi' } }
  expect(helpFor(spec, [...workers(2), busy('8Gi')])).toContain(
    'to fit worker-2, label it: kubectl label node worker-2 tier=web',
  )
})

test.each([
  [{ cpu: 500 }, '500m'],
  [{ cpu: 100, memory: '2Gi' }, '100m'],
  [{ cpu: 128, memory: '128Mi' }, '128m'],
  [{ cpu: '500m', memory: '512Gi' }, '512Mi'],
  [{ memory: '256Gi' }, '256Mi'],
  [{ cpu: 146 }, undefined],
  [{ cpu: 146, memory: '4Gi' }, undefined],
  [{ cpu: 100, memory: '400Gi' }, undefined],
  [{ cpu: 32, memory: '512Gi' }, undefined],
])('for %j the unit that is offered is %s', (requests, meant) => {
  const help = helpFor({ requests }, workers(1)).join('\n')
  expect(/: (\d+m|\d{3}Mi)\b/.exec(help)?.[1]).toBe(meant)
})

describe('a user who may not list nodes', () => {
  const cluster = workers(2, { labels: { disk: 'ssd' } })
  async function helpAtAdmission(spec, more, stored, objects = cluster) {
    const { status, warnings = [] } = await webhookOf(objects, { details: 'never' }).review(
      deployment(spec, more),
      stored,
    )
    const lines = [...(status?.message.split('\n') ?? []), ...warnings]
    expect(lines.join('\n')).not.toMatch(/worker-|ssd/)
    return lines.flatMap((line) => /help: (.*)/.exec(line)?.[1] ?? [])
  }

  test.each([
    ['a missing unit', { requests: { cpu: 500 } }, {}, 'set containers[0].resources.requests.cpu: 500m'],
    ['a wrong unit', { requests: { memory: '512m' } }, {}, `${memoryField}: 512Mi`],
    ['a count above what anti-affinity allows', apart('web'), { replicas: 3 }, 'set spec.replicas: 2'],
    ['a rollout strategy', apart('web'), { replicas: 2 }, 'set spec.strategy.rollingUpdate.maxUnavailable: 1'],
  ])('gets the fix for %s', async (_, spec, more, fix) => {
    expect(await helpAtAdmission(spec, more)).toContain(fix)
  })

  test.each([
    ['a label', { nodeSelector: { disk: 'sdd' } }, {}],
    ['the size of the nodes', { requests: { cpu: 6 } }, {}],
    ['the count that their room allows', { requests: { cpu: 3 } }, { replicas: 3 }],
  ])('is told whom to ask about %s', async (_, spec, more) => {
    const [general, ...rest] = await helpAtAdmission(spec, more)
    expect(general).not.toMatch(/\d/)
    expect(rest).toEqual([
      'for more, ask someone who may list nodes, such as a cluster administrator, to run: podfit lint --live -n default FILE',
    ])
  })

  test('is never told a name, a taint or a value that only the cluster holds', async () => {
    await fc.assert(
      fc.asyncProperty(fc.nat(), async (seed) => {
        const { made, cluster: objects } = mistaken(seed)
        const { status, warnings = [] } = await webhookOf(objects, { details: 'never' }).review(made)
        const help = [...(status?.message.split('\n') ?? []), ...warnings].filter((line) => line.includes('help: '))
        const secrets = objects
          .filter(({ kind }) => kind === 'Node')
          .flatMap(({ metadata, spec }) => [metadata.name, ...(spec?.taints ?? []).map(({ key }) => key)])
          .filter((word) => !JSON.stringify(made).includes(word))
        expect(secrets.filter((word) => help.join('\n').includes(word))).toEqual([])
      }),
      { seed: 5, numRuns: 200 },
    )
  })
})

import { describe, expect, test } from 'vitest'
import { lint } from '../../../src/index.ts'
import { standingDoubts } from '../../../src/best-case/doubts.ts'
import { clusterOf, codesOf, header, lintOne, webhookOf, wordsOf } from '../../support/engine.js'
import {
  apart,
  autoscalerStatus,
  claimTemplate,
  deployment,
  deviceClass,
  mutator,
  nodePool,
  object,
} from '../../support/objects.js'
import { resident, resourceClaim, usesClaim, usesTemplate, wire, workers, workload } from '../../support/objects.js'

const kinds = ['DeviceClass', 'ResourceClaim', 'ResourceClaimTemplate']
const complete = [deviceClass('gpu'), claimTemplate('one', 'gpu')]
const cluster = (...objects) => [header({ kinds }), ...workers(2), ...objects]
const claiming = (spec, more) => deployment({ ...usesTemplate('one'), ...spec }, more)
const outcomeOf = (result) => [result.verdict, ...codesOf(result)]

describe('the other filters', () => {
  const elsewhere = claiming({ nodeSelector: { pool: 'gpu' } })
  const busy = workers(2).map(({ metadata: { name } }) => resident(name, name, { requests: { cpu: 4 } }))

  test.each([
    ['leave it a node', claiming(), [], ['unknown', 'not-simulated']],
    ['leave it no room now', claiming({ requests: { cpu: 1 } }), busy, ['unknown', 'no-room-now', 'not-simulated']],
    ['leave it no node', elsewhere, [], ['stuck', 'unmatched-selector']],
    ['limit its replicas', claiming(apart('web'), { replicas: 3 }), [], ['stuck', 'too-many-replicas']],
    [
      'allow a pool',
      elsewhere,
      [nodePool('gpu', { labels: { pool: 'gpu' } })],
      ['unknown', 'needs-new-node', 'not-simulated'],
    ],
    ['allow an empty group', elsewhere, [autoscalerStatus(['all', 2, 2], ['gpu', 0, 4])], ['unknown', 'unseen-nodes']],
    ['do not decide', claiming({ requests: { cpu: 64 }, schedulerName: 'volcano' }), [], ['unknown', 'not-simulated']],
    [
      'need a label that the driver may add',
      claiming({ nodeSelector: { 'nvidia.com/gpu.clique': 'a' } }),
      [workload('DaemonSet', 'nvidia-dra-driver-gpu-kubelet-plugin')],
      ['unknown', 'unseen-capability'],
    ],
  ])('%s', (_, manifest, objects, outcome) =>
    expect(outcomeOf(lintOne(manifest, cluster(...complete, ...objects)))).toEqual(outcome),
  )

  test('a taint is certain, unless a mutator may add the toleration', () => {
    const tainted = [header(), ...workers(1, { taints: ['nvidia.com/gpu'] })]
    expect(lintOne(claiming(), tainted).verdict).toBe('stuck')
    expect(lintOne(claiming(), [...tainted, mutator('policy.example.com')]).verdict).toBe('unknown')
  })

  test('a release that has no room is stuck', () => {
    const both = ['a', 'b'].map((name) =>
      workload('Deployment', name, { ...usesTemplate('one'), requests: { cpu: 3 } }, { replicas: 2 }),
    )
    expect(lint(both, cluster(...complete)).releases[0].verdict).toBe('stuck')
  })

  test('a rollout that would hang is denied', async () => {
    const version = (image) =>
      claiming(
        { ...apart('web'), image },
        { replicas: 2, status: { replicas: 2, updatedReplicas: 2, availableReplicas: 2 } },
      )
    const running = [1, 2].map((n) => resident(`web-${n}`, `worker-${n}`, { owner: 'Deployment/web', ...apart('web') }))
    const { review } = webhookOf(cluster(...complete, ...running), { mode: 'enforce' })
    expect((await review(version('app:2'), wire(version('app:1')))).auditAnnotations.codes).toBe('rollout-deadlock')
  })
})

describe('a missing object', () => {
  const beta = object('resource.k8s.io/v1beta1', 'ResourceClaim', 'shared', {
    spec: { devices: { requests: [{ name: 'device', deviceClassName: 'tpu' }] } },
  })
  const sharing = deployment(usesClaim('shared'))

  test.each([
    ['ResourceClaimTemplate named one', claiming(), [], 'missing-resource-claim'],
    ['ResourceClaimTemplate named one', claiming({}, { namespace: 'shop' }), complete, 'missing-resource-claim'],
    ['ResourceClaim named shared', sharing, complete, 'missing-resource-claim'],
    ['DeviceClass named gpu', claiming(), [claimTemplate('one', 'gpu')], 'missing-class'],
    ['DeviceClass named tpu', sharing, [...complete, resourceClaim('shared', 'gpu', 'tpu')], 'missing-class'],
    ['DeviceClass named tpu', sharing, [beta], 'missing-class'],
  ])('there is no %s, case %#', (words, manifest, objects, code) => {
    const result = lintOne(manifest, cluster(...objects))
    expect([outcomeOf(result), result.findings[0].severity]).toEqual([['unknown', code], 'warning'])
    expect(wordsOf(result)).toContain(`there is no ${words}`)
  })

  test('a similar name is shown', () =>
    expect(wordsOf(lintOne(deployment(usesTemplate('one-gup')), cluster(claimTemplate('one-gpu', 'gpu'))))).toContain(
      'one-gup is similar to the ResourceClaimTemplate one-gpu',
    ))

  test.each([
    ['it comes with the manifests', [claiming(), ...complete], cluster()],
    ['an older snapshot lacks its kind', [claiming(), claimTemplate('other', 'gpu')], [header(), ...workers(1)]],
    ['its kind was forbidden', claiming(), [header({ forbidden: kinds }), ...workers(1)]],
    ['a plain file holds nothing of its kind', claiming(), JSON.stringify({ items: workers(1) })],
    ['the claim has its devices', sharing, cluster({ ...resourceClaim('shared', 'gone'), status: { allocation: {} } })],
  ])('is not named if %s', (_, manifests, objects) =>
    expect(outcomeOf(lintOne(manifests, objects))).toEqual(['unknown', 'not-simulated']),
  )
})

test('forbidden claims raise no doubt about other verdicts', () => {
  const objects = [header({ forbidden: ['ResourceClaim', 'ResourceClaimTemplate'] }), ...workers(1)]
  for (const manifest of [deployment, claiming])
    expect(lintOne(manifest({ requests: { cpu: 64 } }), objects)).toMatchObject({ verdict: 'stuck' })
  expect(standingDoubts(clusterOf(objects))).toEqual([])
})

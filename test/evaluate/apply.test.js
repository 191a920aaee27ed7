// lint gives admission's answer where it can tell that a manifest changes a running workload.
import { describe, expect, test } from 'vitest'
import { trim } from '../../src/cluster/trim.ts'
import { allKinds } from '../../src/kube/kinds.ts'
import { digestsOf } from '../../src/workload/applied.ts'
import { codesOf, header, lintOne, webhookOf } from '../support/engine.js'
import { apart, deployment, mutator, object, podRule, resident, wire, workers, workload } from '../support/objects.js'

const status = { observedGeneration: 1, replicas: 2, updatedReplicas: 2, availableReplicas: 2 }
const web = (container, more) =>
  deployment({ ...apart('web'), containers: [{ name: 'app', image: 'app:1', ...container }] }, { replicas: 2, ...more })
const env = (value) => ({ env: [{ name: 'LEVEL', value }] })
const pods = [1, 2].map((at) =>
  resident(`web-${at}`, `worker-${at}`, { owner: 'Deployment/web', labels: { app: 'web' }, ...apart('web') }),
)
const stored = wire(web({ ...env('info'), imagePullPolicy: 'IfNotPresent' }, { status }))
const inSnapshot = (made) => ({ ...trim(made.kind, made), ...digestsOf(made.kind, made) })
const withoutCount = (made) => ({ ...made, spec: { ...made.spec, replicas: undefined } })

describe.each([
  ['the stored object', stored],
  ['its form in a snapshot', inSnapshot(stored)],
])('with %s', (_, form) => {
  test.each([
    ['a new image', web({ ...env('info'), image: 'app:2' })],
    ['a new value of a variable', web(env('debug'))],
    ['a new argument', web({ ...env('info'), args: ['--fast'] })],
  ])('%s fails, as at admission', async (_, made) => {
    const result = lintOne(made, [...workers(2), ...pods, form])
    expect([result.verdict, codesOf(result)]).toEqual(['stuck', ['rollout-deadlock']])
    expect((await webhookOf([...workers(2), ...pods]).review(made, stored)).allowed).toBe(false)
  })

  test.each([
    ['the same template', web(env('info')), workers(2)],
    ['a new image with a spare node', web({ image: 'app:2' }), workers(3)],
    ['a new image with Recreate', web({ image: 'app:2' }, { strategy: { type: 'Recreate' } }), workers(2)],
  ])('%s passes', (_, made, nodes) => {
    const result = lintOne(made, [...nodes, ...pods, form])
    expect([result.verdict, result.findings.filter(({ severity }) => severity === 'error')]).toEqual(['fits', []])
  })
})

/** The stored workload after `kubectl apply` of the manifest. Admission may have left it different. */
const appliedFrom = (manifest, made = manifest, annotations = {}) =>
  wire({
    ...made,
    status,
    metadata: {
      ...made.metadata,
      annotations: { 'kubectl.kubernetes.io/last-applied-configuration': JSON.stringify(manifest), ...annotations },
    },
  })

describe.each([
  ['the stored object', (made) => made],
  ['its form in a snapshot', inSnapshot],
])('with %s', (_, formOf) => {
  const lintOn = (made, before, ...more) =>
    lintOne(made, [header({ kinds: allKinds }), ...workers(2), ...pods, formOf(wire(before)), ...more])

  test.each([
    ['kubectl applied none before, so it is kept', appliedFrom(withoutCount(web()), web()), 'stuck', 2],
    ['kubectl applied one before, so it is reset', appliedFrom(web()), 'fits', 1],
    ['nothing tells what was applied before', web({}, { status }), 'unknown', 2],
    [
      'Helm has taken over from kubectl',
      appliedFrom(withoutCount(web()), web(), { 'meta.helm.sh/release-name': 'shop' }),
      'unknown',
      2,
    ],
  ])('a manifest states no count, and %s', (_, before, verdict, wanted) => {
    expect(lintOn(withoutCount(web({ image: 'app:2' })), before)).toMatchObject({ verdict, replicas: { wanted } })
  })

  test('a manifest with no count fails if it is stuck at either count', () => {
    const large = withoutCount(web({ resources: { requests: { cpu: '5' } } }))
    expect(codesOf(lintOn(large, web({}, { status })))).toEqual(['insufficient-resource'])
  })

  const sized = (cpu, more) => web({ resources: { requests: { cpu } }, ...more })
  const overwritten = { ...sized('200m', env('quiet')), status }
  const on = (resources) => ({ rules: [{ ...podRule, apiGroups: ['*'], resources }] })
  const policy = (container) =>
    object('kyverno.io/v1', 'ClusterPolicy', 'tune', {
      spec: {
        rules: [
          {
            name: 'tune',
            match: { any: [{ resources: { kinds: ['Deployment'] } }] },
            mutate: {
              patchStrategicMerge: { spec: { template: { spec: { containers: [{ name: 'app', ...container }] } } } },
            },
          },
        ],
      },
    })
  const [webhook, resizes] = [
    mutator('tune.example.com', on(['deployments'])),
    { resources: { requests: { cpu: '200m' } } },
  ]
  const kyverno = mutator('mutate.kyverno.svc-fail', on(['deployments']))
  const [larger, louder] = [sized('1', env('quiet')), sized('200m', env('debug'))]

  test.each([
    ['is what kubectl applied last', larger, [appliedFrom(larger, overwritten)], 'fits'],
    ['differs from what kubectl applied last', louder, [appliedFrom(larger, overwritten)], 'stuck'],
    ['meets a webhook for Deployments', larger, [overwritten, webhook], 'fits'],
    ['has a new tag, and meets that webhook', sized('1', { image: 'app:2' }), [overwritten, webhook], 'stuck'],
    ['meets a webhook for other kinds', larger, [overwritten, mutator('a.example.com', on(['jobs']))], 'stuck'],
    ['meets a policy that sets its request', larger, [overwritten, policy(resizes)], 'fits'],
    ['meets a policy that sets its variable', louder, [overwritten, policy(env('quiet')), kyverno], 'fits'],
    ['meets a policy that leaves its request alone', larger, [overwritten, policy(env('quiet')), kyverno], 'stuck'],
  ])('a manifest that differs from the stored template and %s', (_, made, cluster, verdict) => {
    expect(lintOn(made, ...cluster).verdict).toBe(verdict)
  })

  test('a toleration that admission added to the workload is not one that the manifest removes', () => {
    const tolerant = web()
    tolerant.spec.template.spec.tolerations = [{ key: 'spot', operator: 'Exists' }]
    const verdicts = [appliedFrom(web(), tolerant), appliedFrom(tolerant)].map(
      (before) => lintOn(web(), before).verdict,
    )
    expect(verdicts).toEqual(['fits', 'stuck'])
  })

  test.each(['{', 'null', '[]', '{"spec":{"template":7}}'])('the last-applied annotation %s is left aside', (text) => {
    const before = appliedFrom(web(), web(), { 'kubectl.kubernetes.io/last-applied-configuration': text })
    expect(lintOn(web({ image: 'app:2' }), before).verdict).toBe('stuck')
  })
})

test('a snapshot with no digest cannot show a new image', () => {
  expect(lintOne(web({ image: 'app:2' }), [header(), ...workers(2), ...pods, trim('Deployment', stored)]).verdict).toBe(
    'fits',
  )
})

test('an update that makes no pod only warns, as at admission', () => {
  const set = (spec) =>
    workload('StatefulSet', 'db', spec, { replicas: 1, updateStrategy: { type: 'OnDelete' }, status })
  const cluster = [...workers(1), resident('db-0', 'worker-1', { owner: 'StatefulSet/db' }), inSnapshot(wire(set({})))]
  expect(lintOne(set({ nodeSelector: { disk: 'ssd' } }), cluster).findings).toMatchObject([{ severity: 'warning' }])
})

test("a snapshot's digest of a disk's id is no change", () => {
  const volumes = [{ name: 'data', gcePersistentDisk: { pdName: 'shared', readOnly: true } }]
  const made = (more) => deployment({ ...apart('web'), volumes }, { replicas: 2, ...more })
  expect(lintOne(made(), [...workers(2), ...pods, inSnapshot(wire(made({ status })))]).verdict).toBe('fits')
})

test.each(['mirror.example.com:5000/library/app:1', `app:1@sha256:${'a'.repeat(64)}`])(
  'an image that admission rewrote to %s is no change',
  (image) => {
    const rewritten = wire(web({ image }, { status }))
    for (const form of [rewritten, inSnapshot(rewritten)]) {
      const verdictOf = (made) => lintOne(made, [...workers(2), ...pods, form]).verdict
      expect([verdictOf(web()), verdictOf(web({ image: 'app:2' }))]).toEqual(['fits', 'stuck'])
    }
  },
)

test('a rollback is still one where a webhook gives the Deployment the toleration that its manifest lacks', () => {
  const gone = { nodeSelector: { pool: 'gone' } }
  const tolerant = { ...gone, tolerations: [{ key: 'spot', operator: 'Exists' }] }
  const cluster = [
    ...workers(1),
    resident('web-1', 'worker-1', { owner: 'Deployment/web', ...tolerant }),
    workload('ReplicaSet', 'web-old', tolerant),
    deployment({ ...tolerant, image: 'app:2' }, { status: { replicas: 2, updatedReplicas: 1, availableReplicas: 1 } }),
  ]
  const webhook = mutator('spot.example.com', {
    rules: [{ ...podRule, apiGroups: ['apps'], resources: ['deployments'] }],
  })
  const severityOn = (objects) => lintOne(deployment(gone), objects).findings[0].severity
  expect([severityOn(cluster), severityOn([...cluster, webhook])]).toEqual(['error', 'warning'])
})

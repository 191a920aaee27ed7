// test/differential compares the amounts and scopes with a real API server. These tests are about whose pods count.
import { describe, expect, test } from 'vitest'
import { dependenciesOf } from '../../../src/evaluate/dependencies.ts'
import { evaluateCreate } from '../../../src/evaluate/evaluation.ts'
import { lint } from '../../../src/index.ts'
import { unlimited } from '../../../src/kube/budget.ts'
import { toWorkload } from '../../../src/workload/workload.ts'
import { clusterOf, codesOf, header, lintOne, verdictIn, webhookOf, wordsOf } from '../../support/engine.js'
import {
  claim,
  claimSpec,
  deployment,
  mutator,
  object,
  pod,
  resident,
  storageClass,
  wire,
  workers,
  workload,
} from '../../support/objects.js'

const nodes = workers(3, { cpu: '64', memory: '256Gi' })
const quota = (hard, used, spec) =>
  object('v1', 'ResourceQuota', 'team', { spec: { hard, ...spec }, status: used && { used } })
const cores = (cpu) => ({ requests: { cpu: String(cpu) } })
const recreate = { strategy: { type: 'Recreate' } }
const web = (replicas, cpu = 1, more = recreate) => deployment(cores(cpu), { replicas, ...more })
const podsOf = (owner, count, spec, nodeName = 'worker-1') =>
  Array.from({ length: count }, (_, at) => resident(`${owner.split('/')[1]}-${at}`, nodeName, { owner, ...spec }))
const outcomeOf = (result) => [result.verdict, ...codesOf(result)]
const [fits, exceeded] = [['fits'], ['waits', 'quota-exceeded']]

describe('what is taken already', () => {
  const full = quota({ cpu: '4' }, { cpu: '4' })
  const pending = (each) => ({ ...each, spec: { ...each.spec, nodeName: undefined }, status: { phase: 'Pending' } })
  const ending = (each) => ({ ...each, metadata: { ...each.metadata, deletionTimestamp: '2027-01-01T00:00:00Z' } })
  const [own, others] = [podsOf('Deployment/web', 4, cores(1)), podsOf('Deployment/api', 4, cores(1))]

  test.each([
    ['its own pods', [full, ...own], fits],
    ['its own Pending pods', [full, ...own.map(pending)], fits],
    ['the pods of another workload', [full, ...others], exceeded],
    ['pods that are ending', [full, ...others.map(ending)], fits],
    ['pods that the quota has not counted yet', [quota({ cpu: '4' }), ...others.map(pending)], exceeded],
    ['a quota of another namespace', [{ ...full, metadata: { name: 'team', namespace: 'other' } }], fits],
  ])('%s', (_, objects, outcome) => expect(outcomeOf(lintOne(web(4), [...nodes, ...objects]))).toEqual(outcome))

  test('own pods outside the scope give nothing back', () => {
    const scoped = quota({ cpu: '4' }, { cpu: '4' }, { scopes: ['NotTerminating'] })
    const timed = podsOf('Deployment/web', 4, { ...cores(1), activeDeadlineSeconds: 60 })
    expect(outcomeOf(lintOne(web(4), [...nodes, scoped, ...timed, ...others]))).toEqual(exceeded)
  })

  test('the limits of its own pods are given back too', () => {
    const limited = { limits: { memory: '1Gi' } }
    const cluster = [...nodes, quota({ 'limits.memory': '2Gi' }, { 'limits.memory': '2Gi' })]
    const made = (replicas) => deployment(limited, { replicas, ...recreate })
    const running = podsOf('Deployment/web', 2, limited)
    expect([2, 3].map((count) => outcomeOf(lintOne(made(count), [...cluster, ...running])))).toEqual([fits, exceeded])
  })

  test("the pods of a CronJob's Job are its own", () => {
    const running = podsOf('Job/report-29984520', 1, cores(4))
    expect(outcomeOf(lintOne(workload('CronJob', 'report', cores(4)), [...nodes, full, ...running]))).toEqual(fits)
  })

  test('a count is not believed where pods may not be listed', () =>
    expect(outcomeOf(lintOne(web(4), [header({ forbidden: ['Pod'] }), ...nodes, full]))).toEqual(fits))

  test('a count without its pods says that it may hold the workload', () =>
    expect(wordsOf(lintOne(web(4), [...nodes, full]))).toContain('any that are replaced here count twice'))

  describe('where a file holds the workloads and not their pods', () => {
    const stored = (name, replicas) =>
      workload('Deployment', name, cores(1), { replicas, ...recreate, status: { replicas } })
    const cluster = [...nodes, full, stored('web', 3), stored('api', 1)]

    test.each([
      [3, fits],
      [4, exceeded],
    ])("a workload's status tells its share: %i replicas", (replicas, outcome) => {
      const result = lintOne(web(replicas), cluster)
      expect(outcomeOf(result)).toEqual(outcome)
      expect(wordsOf(result)).not.toContain('count twice')
    })

    test('so does that of each workload in a release', () => {
      const { results, releases } = lint([web(3), workload('Deployment', 'api', cores(1), recreate)], cluster)
      expect([...results, ...releases].map(outcomeOf)).toEqual([fits, fits, fits])
    })

    test('it gives back nothing that the pods of others hold', () =>
      expect(outcomeOf(lintOne(web(3), [...cluster, ...others]))).toEqual(exceeded))
  })

  test('fractions of a byte add up exactly', () => {
    const made = deployment({ requests: { memory: '1.1Gi' } }, { replicas: 2, ...recreate })
    expect(outcomeOf(lintOne(made, [...nodes, quota({ memory: '2.2Gi' })]))).toEqual(fits)
  })
})

test('the finding gives the quota, the amounts and the field', () => {
  const cluster = [...nodes, quota({ 'requests.cpu': '3' }, { 'requests.cpu': '1' }), ...podsOf('Job/a', 1, cores(1))]
  expect(lintOne(web(4), cluster).findings).toMatchObject([
    {
      severity: 'warning',
      fields: ['spec.replicas', 'spec.template.spec.containers[0].resources.requests.cpu'],
      notes: [
        'there is room for 2 of its 4 pods',
        'ResourceQuota team limits requests.cpu to 3, of which 1 is taken already; it needs 4',
      ],
    },
  ])
})

test.each([
  [web(4), 'set spec.replicas: 3 to fit', web(3), '4'],
  [
    web(3, 1, {}),
    'set spec.strategy.rollingUpdate.maxUnavailable: 1 to fit',
    web(3, 1, { strategy: { rollingUpdate: { maxUnavailable: 1 } } }),
    '4',
  ],
])('each piece of help ends the finding: %#', (made, fix, fixed, raised) => {
  const on = (each, cpu) => lintOne(each, [...nodes, quota({ cpu })])
  expect(wordsOf(on(made, '3'))).toContain(fix)
  expect(wordsOf(on(made, '3'))).toContain(`have cpu in ResourceQuota team raised to ${raised}`)
  expect([on(fixed, '3'), on(made, raised)].map(outcomeOf)).toEqual([fits, fits])
})

test('only the claims that a StatefulSet still has to make count', () => {
  const volumeClaimTemplates = [{ metadata: { name: 'data' }, spec: claimSpec('fast') }]
  const set = (replicas) => workload('StatefulSet', 'db', {}, { replicas, volumeClaimTemplates })
  const cluster = [...nodes, storageClass('fast'), claim('data-db-0', 'fast'), quota({ 'requests.storage': '10Gi' })]
  expect([set(2), set(3), [set(2), claim('logs', 'fast')]].map((each) => outcomeOf(lintOne(each, cluster)))).toEqual([
    fits,
    exceeded,
    exceeded,
  ])
})

describe('a missing request', () => {
  const needs = quota({ 'limits.memory': '8Gi' })
  const lacking = ['waits', 'quota-needs-resources']
  const defaults = object('v1', 'LimitRange', 'defaults', {
    spec: { limits: [{ type: 'Container', default: { memory: '1Gi' } }] },
  })
  const patch = { spec: { containers: [{ '(name)': '*', resources: { limits: { '+(memory)': '1Gi' } } }] } }
  const policy = object('kyverno.io/v1', 'ClusterPolicy', 'add-limits', {
    spec: { rules: [{ match: { resources: { kinds: ['Pod'] } }, mutate: { patchStrategicMerge: patch } }] },
  })
  const settled = deployment({}, { status: { replicas: 1, updatedReplicas: 1, availableReplicas: 1 } })
  const filled = [settled, ...podsOf('Deployment/web', 1, { limits: { memory: '1Gi' } })]

  test.each([
    ['is refused', [], lacking],
    ['may come from a LimitRange', [defaults], fits],
    ['may come from a policy', [policy], ['unknown', 'quota-needs-resources']],
    ['is filled in by a webhook, as the running pod shows', [mutator('fill.example.com'), ...filled], fits],
    ['came from a LimitRange that is gone', filled, lacking],
  ])('%s', (_, objects, outcome) =>
    expect(outcomeOf(lintOne(deployment(), [...nodes, needs, ...objects]))).toEqual(outcome),
  )
})

describe('a rolling update', () => {
  const status = { replicas: 3, updatedReplicas: 3, availableReplicas: 3 }

  test.each([
    ['has room at every step', { hard: '4', old: 1, next: 1 }, undefined],
    ['has no room for its first pod', { hard: '3', old: 1, next: 1 }, 'rollout-over-quota'],
    ['has no room for its first pod, which is smaller', { hard: '6', old: 2, next: 1 }, 'rollout-over-quota'],
    ['has no room for its last pod, which is larger', { hard: '6', old: 1, next: 2 }, 'rollout-over-quota'],
    ['has room only because the old pods are smaller', { hard: '7', old: 1, next: 2 }, 'next-rollout-over-quota'],
    [
      'may remove an old pod first',
      { hard: '3', old: 1, next: 1, strategy: { rollingUpdate: { maxUnavailable: 1 } } },
      undefined,
    ],
  ])('that %s', async (_, { hard, old, next, ...more }, code) => {
    const cluster = [...nodes, quota({ cpu: hard }, { cpu: 3 * old }), ...podsOf('Deployment/web', 3, cores(old))]
    const after = deployment({ ...cores(next), image: 'app:2' }, { replicas: 3, ...more })
    const response = await webhookOf(cluster).review(after, wire(web(3, old, { status })))
    expect([response.allowed, response.auditAnnotations?.codes]).toEqual([true, code])
  })
})

describe('in a release', () => {
  const api = (replicas) => workload('Deployment', 'api', cores(1), { replicas, ...recreate })
  const running = [header(), ...nodes, quota({ cpu: '4' }, { cpu: '4' }), ...podsOf('Deployment/api', 4, cores(1))]
  const verdictsOf = ({ results, releases }) => [...results, ...releases].map(outcomeOf)

  test.each([
    ['a raised quota counts', [web(2), quota({ cpu: '6' })], [fits, fits]],
    ['a raised quota keeps its count', [web(3), quota({ cpu: '6' })], [exceeded, ['waits']]],
    ['what another workload gives back is free', [web(2), api(2)], [fits, fits, fits]],
    ['a workload that exceeds the quota alone is the only one named', [web(3), api(2)], [exceeded, fits, ['waits']]],
  ])('%s', (_, manifests, outcomes) => expect(verdictsOf(lint(manifests, running))).toEqual(outcomes))

  test('workloads share a quota, and a Job takes its turn', () => {
    const cluster = [...nodes, quota({ cpu: '4' })]
    const report = lint([web(3), api(2)], cluster)
    expect(verdictsOf(report)).toEqual([fits, fits, ['waits', 'release-over-quota']])
    expect(report.releases[0].findings[0].notes).toEqual([
      'ResourceQuota team limits cpu to 4; the release needs 5',
      '3 for Deployment web and 2 for Deployment api',
    ])
    expect(verdictsOf(lint([web(3), workload('Job', 'migrate', cores(2))], cluster))).toEqual([fits, fits, fits])
  })
})

describe('at admission', () => {
  const cluster = [...nodes, quota({ cpu: '3' })]

  test('only those who may list nodes learn the name and the amounts', async () => {
    const told = async (details) => (await webhookOf(cluster, { details }).review(web(4))).warnings.join('\n')
    expect(await told('always')).toContain('ResourceQuota team limits cpu to 3')
    expect(await told('never')).toContain('kubectl describe resourcequota --namespace default')
    expect(await told('never')).not.toMatch(/team|3/)
  })

  test('everyone gets the fix for a rolling update', async () => {
    const { warnings } = await webhookOf(cluster, { details: 'never' }).review(web(3, 1, {}))
    expect(warnings.join()).toContain('set spec.strategy.rollingUpdate.maxUnavailable: 1')
    expect(warnings.join()).not.toMatch(/team|worker-/)
  })

  test('a bare Pod is left to the API server', async () =>
    expect(verdictIn(await webhookOf(cluster).review(pod('web', cores(4))))).toBe('fits'))

  test('a denial reads quotas again only if it is for a quota', () => {
    const kindsFor = (made, codes) => {
      const context = { cluster: clusterOf(cluster), budget: unlimited }
      const evaluation = evaluateCreate(toWorkload('Deployment', wire(made), true), context)
      return dependenciesOf({ evaluation, codes, isUpdate: false, holdsWithout: () => true }).needed.map(
        ({ kind }) => kind,
      )
    }
    expect(kindsFor(web(1, 99), ['insufficient-resource'])).not.toContain('ResourceQuota')
    expect(kindsFor(web(4), ['quota-exceeded'])).toContain('ResourceQuota')
  })
})

test('quotas that may not be listed leave every verdict as it is', () => {
  const { results, notices, doubts } = lint([web(1, 99)], [header({ forbidden: ['ResourceQuota'] }), ...nodes])
  expect([outcomeOf(results[0]), doubts]).toEqual([['stuck', 'insufficient-resource'], []])
  expect(notices).toEqual(['listing resourcequotas was forbidden, so quotas were not checked'])
})

test('a quota with a bad amount is an error in the input, and changes no verdict', () => {
  const { results, errors } = lint([web(1, 99), quota({ cpu: 'lots' })], nodes)
  expect([results[0].verdict, errors[0].message]).toEqual(['stuck', 'ResourceQuota: "lots" is not a quantity'])
})

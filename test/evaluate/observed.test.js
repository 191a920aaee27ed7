// test/control-plane/audit.test.js has the same with real controllers. These are the states that are hard to bring about.
import { describe, expect, test } from 'vitest'
import { evaluateObserved } from '../../src/evaluate/observed.ts'
import { unlimited } from '../../src/kube/budget.ts'
import { resultOf } from '../../src/lint.ts'
import { toReport } from '../../src/report/report.ts'
import { Inventory } from '../../src/workload/inventory.ts'
import { clusterOf, codesOf, wordsOf } from '../support/engine.js'
import { custom } from '../support/custom-objects.js'
import {
  apart,
  claim,
  deployment,
  mounts,
  mutator,
  object,
  resident,
  storageClass,
  workers,
  workload,
} from '../support/objects.js'

function audit(objects, nodes = workers(2)) {
  const inventory = new Inventory()
  const context = { cluster: clusterOf([...nodes, ...objects], {}, inventory), budget: unlimited }
  const results = inventory.workloads().map((each) => resultOf(evaluateObserved(each, context), {}))
  return toReport({ results, errors: [], notices: [] }).results[0]
}
const outcomeOf = (result) => [result.verdict, ...codesOf(result)]
const pending = (name, spec, status) => ({
  ...resident(name, undefined, spec),
  status: { phase: 'Pending', ...status },
})
const failed = (kind, name, message = 'no') =>
  object('v1', 'Event', `${name}.1`, { reason: 'FailedCreate', involvedObject: { kind, name }, message })
const seen = (more) => ({ observedGeneration: 1, ...more })
const ownedBy = (made, kind, name, apiVersion = 'batch/v1') => ({
  ...made,
  metadata: { ...made.metadata, ownerReferences: [{ apiVersion, kind, name, controller: true }] },
})

describe('a Pending pod', () => {
  const owner = 'Deployment/web'
  const moved = pending('web-1', { owner, nodeSelector: { pool: 'nope' } })

  test('that admission changed is stuck, and no edit of it is offered for the workload', () => {
    const result = audit([deployment(), moved])
    expect(result).toMatchObject({ verdict: 'stuck', findings: [{ code: 'unmatched-selector', fixes: [] }] })
    expect(wordsOf(result)).toContain('its pod web-1 is Pending')
  })

  test('settles the doubt about a mutator', () => {
    const tainted = workers(1, { taints: ['gpu'] })
    const objects = [deployment(), mutator('any.example.com')]
    expect(audit(objects, tainted).verdict).toBe('unknown')
    expect(outcomeOf(audit([...objects, pending('web-1', { owner })], tainted))).toEqual(['stuck', 'untolerated-taint'])
  })

  test('is judged beside its siblings', () => {
    const spec = { owner, ...apart('web') }
    const result = audit(
      [deployment({}, { replicas: 2 }), resident('web-1', 'worker-1', spec), pending('web-2', spec)],
      workers(1),
    )
    expect([result.verdict, result.message]).toEqual(['waits', expect.stringContaining('anti-affinity')])
  })

  test("that podfit can place gets the scheduler's own message", () => {
    const conditions = [{ type: 'PodScheduled', status: 'False', message: '0/2 nodes are available: 2 out of luck.' }]
    const result = audit([deployment(), pending('web-1', { owner }, { conditions })])
    expect(outcomeOf(result)).toEqual(['waits', 'pod-pending'])
    expect(wordsOf(result)).toContain('2 out of luck')
  })

  test('that waits for a provisioner names its claim', () => {
    const objects = [storageClass('disk'), claim('data', 'disk'), pending('web-1', { owner, ...mounts('data') })]
    expect(wordsOf(audit([deployment(), ...objects]))).toContain('claim data has no volume yet')
  })

  test('of a custom kind counts too', () => {
    const set = object('apps.kruise.io/v1alpha1', 'CloneSet', 'web', { spec: deployment().spec })
    expect(audit([set, ownedBy(moved, 'CloneSet', 'web', set.apiVersion)])).toMatchObject({
      kind: 'CloneSet',
      verdict: 'stuck',
    })
  })
})

describe('missing pods', () => {
  const set = (status) => workload('StatefulSet', 'db', {}, { replicas: 2, status: seen(status) })
  const job = (status) => workload('Job', 'job', {}, { status: { startTime: '2027-01-01T00:00:00Z', ...status } })
  const cloneSet = object('apps.kruise.io/v1alpha1', 'CloneSet', 'web', { spec: deployment().spec })
  const other = resident('zebra', 'worker-1', { owner: 'StatefulSet/zebra' })
  const surging = workload(
    'DaemonSet',
    'agent',
    {},
    {
      updateStrategy: { rollingUpdate: { maxSurge: 1, maxUnavailable: 0 } },
      status: seen({ desiredNumberScheduled: 2, currentNumberScheduled: 2 }),
    },
  )

  test.each([
    ['an Event whose cause is gone', [set({ replicas: 2 }), failed('StatefulSet', 'db')]],
    ['a workload that no controller has seen', [deployment()]],
    ['a Job that waits to try again', [job({ failed: 1 })]],
    ['a CronJob between its runs', [workload('CronJob', 'report')]],
    ['a paused Deployment', [deployment({}, { paused: true, status: seen() })]],
    [
      'an Event of another namespace',
      [workload('StatefulSet', 'db'), { ...failed('StatefulSet', 'db'), metadata: { name: 'a', namespace: 'b' } }],
    ],
    ['a Knative Service, which scales to zero', [custom('Service'), other]],
    ['a ScaledJob between its Jobs', [custom('ScaledJob', {}, 1), other]],
    ['a paused Rollout', [custom('Rollout', {}, 1, { paused: true }), other]],
    [
      'pods that hang on an unknown kind',
      [cloneSet, ownedBy(resident('x', 'worker-1'), 'Shard', 'web-0', 'example.com/v1')],
    ],
  ])('are not reported for %s', (_, objects) => expect(outcomeOf(audit(objects))).toEqual(['fits']))

  test.each([
    ['no reason', [set({})], 'kubectl describe statefulset/db --namespace default'],
    ['a pod that is not ready', [set({ replicas: 1 }), failed('StatefulSet', 'db')], 'only when those are ready'],
    [
      "a CronJob's Job",
      [workload('CronJob', 'report'), ownedBy(job(), 'CronJob', 'report'), failed('Job', 'job')],
      'Job job says: no',
    ],
    ['an Event, and no status', [workload('StatefulSet', 'db'), failed('StatefulSet', 'db')], 'db says: no'],
    ['an operator that made nothing', [cloneSet, other], 'kubectl describe cloneset.apps.kruise.io/web'],
    ["an operator's own Event", [cloneSet, failed('CloneSet', 'web')], 'CloneSet web says: no'],
    ['a DaemonSet whose extra pod is refused', [surging, failed('DaemonSet', 'agent')], 'DaemonSet agent says: no'],
  ])('are reported with %s', (_, objects, words) => {
    const result = audit(objects)
    expect(outcomeOf(result)).toEqual(['waits', 'pods-not-created'])
    expect(wordsOf(result)).toContain(words)
  })
})

test.each([
  ['before', '2027-01-01T00:00:00Z', ['waits', 'pods-not-created']],
  ['after', '2027-01-01T02:00:00Z', ['fits']],
])('a CronJob whose last Job was made %s one was refused', (_, lastScheduleTime, outcome) => {
  const made = { ...workload('CronJob', 'report'), status: { lastScheduleTime } }
  const event = { ...failed('CronJob', 'report'), lastTimestamp: '2027-01-01T01:00:00Z' }
  expect(outcomeOf(audit([made, event]))).toEqual(outcome)
})

test.each([
  ['waits for a pod that is not ready', {}, ['waits', 'rollout-stalled']],
  ['has reached its partition', { updateStrategy: { rollingUpdate: { partition: 1 } } }, ['fits']],
  ['is left to the user', { updateStrategy: { type: 'OnDelete' } }, ['fits']],
])("a StatefulSet's rollout that %s", (_, more, outcome) => {
  const status = seen({ replicas: 2, updatedReplicas: 1, availableReplicas: 1 })
  const [old, next] = [0, 1].map((at) => resident(`db-${at}`, 'worker-1', { owner: 'StatefulSet/db' }))
  next.status.conditions = [{ type: 'Ready', status: 'False' }]
  expect(outcomeOf(audit([workload('StatefulSet', 'db', {}, { replicas: 2, status, ...more }), old, next]))).toEqual(
    outcome,
  )
})

test('a condition whose message is no text still counts', () => {
  const status = { conditions: [null, 3, { type: 'ReplicaFailure', status: 'True', message: 5 }] }
  expect(outcomeOf(audit([deployment({}, { status })]))).toEqual(['waits', 'pods-not-created'])
})

import { expect, test } from 'vitest'
import { graceMs, PendingPods, samplesOf } from '../../../src/webhook/pending/pending-pods.ts'
import { fastClock } from '../../support/clock.js'
import { resident } from '../../support/objects.js'

function pending(name, { namespace, reason = 'Unschedulable', since = '1', status, uid = name, ...spec } = {}) {
  const pod = resident(name, undefined, { owner: 'Deployment/web', ...spec })
  const conditions = [{ type: 'PodScheduled', status: 'False', reason, lastTransitionTime: since }]
  return { ...pod, metadata: { ...pod.metadata, namespace, uid }, status: { phase: 'Pending', conditions, ...status } }
}

function indexOf(pods, most) {
  const clock = fastClock()
  const index = new PendingPods(clock.now, most)
  for (const pod of pods) index.apply(pod)
  return { clock, index }
}

test('it holds only pods that the scheduler has given up on for now', () => {
  const { index } = indexOf([
    pending('gated', { reason: 'SchedulingGated' }),
    pending('nominated', { status: { nominatedNodeName: 'a' } }),
    pending('placed'),
    resident('placed', 'a'),
    pending('kept'),
  ])
  expect(index.size).toBe(1)
})

test('a group is due after the grace, ever more rarely, and soon again after a change', () => {
  const { clock, index } = indexOf([pending('a')])
  const nextCheck = () => {
    let waited = 0
    for (; index.due().length === 0; waited++) clock.advance(1000)
    index.postpone(index.due()[0])
    return waited
  }
  expect(Array.from({ length: 8 }, nextCheck)).toEqual([5, 5, 10, 20, 40, 80, 120, 120])
  index.apply(pending('a', { uid: 'made-again' }))
  expect(nextCheck()).toBe(5)
})

test('the same pods are sampled in any order of arrival: the oldest of each shape', () => {
  const pods = [pending('z'), pending('y'), pending('a', { since: '2' }), pending('b', { since: '3', hostPort: 80 })]
  for (const order of [pods, pods.toReversed()]) {
    const { clock, index } = indexOf(order)
    clock.advance(graceMs)
    expect(samplesOf(index.due()[0]).map(({ name }) => name)).toEqual(['y', 'b'])
  }
})

test('thousands of pods in one namespace neither pass the limit nor hold up another namespace', () => {
  const many = Array.from({ length: 5000 }, (_, at) => pending(`p${at}`, { owner: undefined, namespace: 'busy' }))
  const { clock, index } = indexOf([pending('mine', { namespace: 'shop' }), ...many], 1000)
  clock.advance(graceMs)
  expect(index.size).toBe(1000)
  expect(index.due().map(({ namespace }) => namespace)).toEqual(['shop', 'busy'])
})

test('a relist forgets the pods that are gone, and the gauge counts a top workload once', () => {
  const pods = ['a', 'b'].map((name) => pending(name, { namespace: name }))
  const { clock, index } = indexOf(pods)
  clock.advance(graceMs)
  for (const group of index.due()) group.stuck = { top: 'one', codes: ['untolerated-taint'] }
  expect(index.stuckCodes()).toEqual(['untolerated-taint'])
  const end = index.startRelist()
  index.apply(pods[0])
  end()
  expect(index.size).toBe(1)
  index.startRelist()()
  expect([index.size, index.stuckCodes(), index.due()]).toEqual([0, [], []])
})

import { setImmediate } from 'node:timers/promises'
import { afterEach, expect, test, vi } from 'vitest'
import { batchRunner } from '../../src/webhook/batches.ts'

afterEach(() => vi.restoreAllMocks())

/** Queues one task for each duration, on a clock that only the tasks move. */
function queue(...durationsMs) {
  const steps = []
  let now = 0
  vi.spyOn(performance, 'now').mockImplementation(() => now)
  const run = batchRunner()
  for (const [index, ms] of durationsMs.entries())
    run(() => {
      now += ms
      steps.push(`judge ${index}`)
      return () => steps.push(`send ${index}`)
    })
  return steps
}

test('reviews of one turn are all judged before any answer is sent', async () => {
  const steps = queue(0, 0)
  await setImmediate()
  expect(steps).toEqual(['judge 0', 'judge 1', 'send 0', 'send 1'])
})

test('an answer waits for at most one slow review', async () => {
  const steps = queue(0, 100, 100, 0)
  await setImmediate()
  expect(steps).toEqual(['judge 0', 'judge 1', 'send 0', 'send 1', 'judge 2', 'send 2', 'judge 3', 'send 3'])
})

test('no more than 16 reviews are held, and each is answered once', async () => {
  const steps = queue(...Array(20).fill(0))
  expect(steps).toHaveLength(32)
  await setImmediate()
  expect(steps.filter((step) => step.startsWith('send'))).toEqual(Array.from({ length: 20 }, (_, at) => `send ${at}`))
})

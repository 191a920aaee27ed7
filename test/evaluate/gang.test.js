import { expect, test } from 'vitest'
import { lint } from '../../src/index.ts'
import { codesOf, header, lintOne, verdictIn, webhookOf, wordsOf } from '../support/engine.js'
import { autoscalerStatus, resident, workers, workload, ZONE } from '../support/objects.js'

/** There is room for four pods. */
const cluster = (minor, ...more) => [header({ serverVersion: minor && `v1.${minor}.0` }), ...workers(2), ...more]
const job = (parallelism, gang = {}, name = 'train') =>
  workload('Job', name, { requests: { cpu: 2 } }, { parallelism, scheduling: { schedulingPolicy: { gang } } })

test.each([
  ['fits', job(4), 'fits', 'fits'],
  ['can never fit', job(5), 'unknown', 'stuck'],
  ['has a minCount that fits', job(9, { minCount: 4 }), 'waits', 'waits'],
  ['has a minCount that can never fit', job(9, { minCount: 5 }), 'unknown', 'stuck'],
])('a gang that %s', async (_, manifest, linted, admitted) => {
  expect(lintOne(manifest, cluster(37)).verdict).toBe(linted)
  expect(verdictIn(await webhookOf(cluster(37)).review(manifest))).toBe(admitted)
})

test('the finding names the gate, and counts and fixes only the pods that start together', () => {
  const result = lintOne(job(9, { minCount: 5 }), cluster(37))
  expect(codesOf(result)).toEqual(['unseen-feature-gate'])
  expect(wordsOf(result)).toMatch(/no pod starts until 5 can[^]*WorkloadWithJob[^]*at most 4 of 5[^]*cpu: 1333m/)
})

test('a version without gangs lets the pods take turns', () => {
  for (const minor of [36, undefined]) expect(lintOne(job(5), cluster(minor)).verdict).toBe('waits')
})

test('a gang that has room only later waits as a whole', () => {
  const words = wordsOf(lintOne(job(4), cluster(37, resident('other', 'worker-1', { requests: { cpu: 2 } }))))
  expect(words).toContain('no pod starts until 4 can')
  expect(words).not.toContain('the other pods will start')
})

test('an autoscaler can make room for a gang', async () =>
  expect(verdictIn(await webhookOf(cluster(37, autoscalerStatus(['all', 2, 9]))).review(job(5)))).toBe('waits'))

test('two gangs of one release take turns', () =>
  expect(lint([job(4), job(4, {}, 'other')], cluster(37)).releases[0].verdict).toBe('fits'))

test('a topology constraint is not simulated, and hides no mistake', () => {
  const scheduling = { schedulingConstraints: { topology: [{ key: ZONE }] } }
  const verdictFor = (cpu) =>
    lintOne(workload('Job', 'train', { requests: { cpu } }, { scheduling }), cluster(37)).verdict
  expect([verdictFor(1), verdictFor(64)]).toEqual(['unknown', 'stuck'])
})

test('a gang that has started may grow beyond the room that there is', async () => {
  const running = [1, 2].map((n) => resident(`train-${n}`, `worker-${n}`, { owner: 'Job/train', requests: { cpu: 4 } }))
  expect(verdictIn(await webhookOf(cluster(37, ...running)).review(job(5), job(4)))).toBe('waits')
})

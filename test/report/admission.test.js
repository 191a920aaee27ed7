import { expect, test } from 'vitest'
import { webhookOf } from '../support/engine.js'
import { workers, workload } from '../support/objects.js'

test.each(['always', 'never'])('with details: %s, no two workloads share a warning line', async (details) => {
  const { review } = webhookOf(workers(2), { mode: 'warn', details })
  const warningsFor = async (name) =>
    (await review(workload('Deployment', name, { nodeSelector: { disk: 'ssd' } }))).warnings
  const [web, api] = [await warningsFor('web'), await warningsFor('api')]
  expect(web.length).toBeGreaterThan(3)
  expect(web.filter((line) => !line.includes('Deployment default/web'))).toEqual([])
  expect(api.filter((line) => web.includes(line))).toEqual([])
})

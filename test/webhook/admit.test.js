import { expect, test } from 'vitest'
import { webhookOf } from '../support/engine.js'
import { deployment, workers } from '../support/objects.js'

test('an ignored code reaches the audit log', async () => {
  const annotations = { 'podfit.dev/ignore.unmatched-selector': 'later' }
  expect(await webhookOf(workers(1)).review(deployment({ nodeSelector: { a: 'b' } }, { annotations }))).toMatchObject({
    allowed: true,
    auditAnnotations: { ignored: 'unmatched-selector: later' },
  })
})

test('a warning that there is no verdict names its workload', async () => {
  expect((await webhookOf(workers(1)).review(deployment({ nodeSelector: 'a' }))).warnings).toEqual([
    'podfit: Deployment default/web could not be read; the verdict is unknown',
  ])
})

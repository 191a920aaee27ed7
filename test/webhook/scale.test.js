// test/control-plane/warnings.test.js has the same requests from kubectl.
import { expect, test } from 'vitest'
import { custom } from '../support/custom-objects.js'
import { webhookOf } from '../support/engine.js'
import {
  apart,
  autoscalerStatus,
  deployment,
  namespace,
  object,
  resident,
  wire,
  workers,
  workload,
} from '../support/objects.js'

const scale = (replicas) => object('autoscaling/v1', 'Scale', 'web', { spec: replicas ? { replicas } : {} })
const web = (more) => deployment(apart('web'), { namespace: 'default', ...more })

async function scaled(stored, [from, to], { objects = [], config } = {}) {
  const readReference = async () => stored && wire(stored)
  const { review, metrics } = webhookOf([...workers(2), ...objects], config, { readReference })
  const resource = { group: 'apps', version: 'v1', resource: 'deployments' }
  const response = await review(scale(to), scale(from), { subResource: 'scale', resource })
  expect(response.allowed).toBe(true)
  expect(await metrics()).not.toMatch(/decision="(denied|would-deny)"/)
  return response.warnings?.join('\n').match(/(?<=\[)[a-z-]+(?=\]:)/g) ?? []
}

const onBoth = [1, 2].map((each) =>
  resident(`web-${each}`, `worker-${each}`, { owner: 'Deployment/web', ...apart('web') }),
)
const inMode = (mode) => ({ objects: [namespace('default', { labels: { 'podfit.dev/mode': mode } })] })
const gone = { nodeSelector: { disk: 'gone' } }

test.each([
  ['more replicas than anti-affinity allows', web(), [2, 3], { objects: onBoth }, ['too-many-replicas']],
  ['a StatefulSet', workload('StatefulSet', 'web', apart('web')), [1, 3], {}, ['too-many-replicas']],
  ['a Rollout', custom('Rollout', gone, 0), [0, 1], {}, ['unmatched-selector']],
  ['a start from zero', deployment(gone), [0, 1], {}, ['unmatched-selector']],
  ['a doubt', deployment(gone), [0, 1], { objects: [autoscalerStatus(['gpu', 0, 2])] }, ['unseen-nodes']],
  ['warn mode', web(), [2, 3], inMode('warn'), ['too-many-replicas']],
  ['replicas that fit', web(), [1, 2], {}, []],
  ['replicas that wait for an autoscaler', web(), [2, 3], { objects: [autoscalerStatus(['all', 2, 5])] }, []],
  ['scaling down', web(), [5, 4], {}, []],
  ['a workload that cannot be read', undefined, [2, 3], {}, []],
  ['audit mode', web(), [2, 3], inMode('audit'), []],
  ['a namespace that is off', web(), [2, 3], inMode('off'), []],
  ['a rule that is off', web(), [2, 3], { config: { rules: { 'too-many-replicas': 'off' } } }, []],
  ['the ignore annotation', web({ annotations: { 'podfit.dev/ignore': 'known' } }), [2, 3], {}, []],
])('%s', async (_, stored, counts, ...[cluster, expected]) =>
  expect(await scaled(stored, counts, cluster)).toEqual(expected),
)

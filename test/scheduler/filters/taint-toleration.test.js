// With many distinct taints, nodes are looked up by key. These clusters are large enough for that.
import * as fc from 'fast-check'
import { expect, test } from 'vitest'
import { lintOne } from '../../support/engine.js'
import { deployment, node, taint } from '../../support/objects.js'
import { randomOf } from '../../support/random.js'

const NOT_READY = 'node.kubernetes.io/not-ready'

const tolerates = (toleration, { key, value = '', effect }) =>
  (!toleration.key || toleration.key === key) &&
  (!toleration.effect || toleration.effect === effect) &&
  (toleration.operator === 'Exists' || (toleration.value ?? '') === value)

test('a pod fits on the nodes whose taints it tolerates, and waits for those with a temporary one', () => {
  const verdicts = new Set()
  fc.assert(
    fc.property(fc.nat(), (seed) => {
      const random = randomOf(seed)
      const text = () => `key-${random.int(0, 30)}=${random.pick('a', 'b')}:${random.pick('NoSchedule', 'NoExecute')}`
      const nodes = random.times(40, 40, (index) => {
        const others = [random.maybe(0.2, () => 'soft:PreferNoSchedule'), random.maybe(0.3, () => NOT_READY)]
        return node(`node-${index}`, { taints: [...others.filter(Boolean), ...random.times(1, 2, text)] })
      })
      const tolerations = random.times(0, 4, () => {
        const { key, value, effect } = taint(text())
        return random.pick({ key, value, effect }, { key, operator: 'Exists' }, { key, value })
      })
      if (random.chance(0.1)) tolerations.push({ operator: 'Exists', effect: 'NoExecute' })
      const passing = (ignored) =>
        nodes
          .filter(({ spec }) =>
            spec.taints.every((each) => ignored.includes(each.key) || tolerations.some((own) => tolerates(own, each))),
          )
          .map(({ metadata }) => metadata.name)
      const [now, later] = [passing(['soft']), passing(['soft', NOT_READY])]
      const result = lintOne(deployment({ tolerations }), nodes)
      expect(result.nodes).toEqual(now.sort())
      expect(result.verdict).toBe(now.length > 0 ? 'fits' : later.length > 0 ? 'waits' : 'stuck')
      verdicts.add(result.verdict)
    }),
    { seed: 2, numRuns: 200 },
  )
  expect(verdicts.size).toBe(3)
})

test('among hundreds of taints, the one that a misspelt toleration was meant for is found', () => {
  const names = ['alpha', 'bravo', 'delta', 'gamma'].flatMap((word) =>
    Array.from({ length: 99 }, (_, index) => word + index),
  )
  const nodes = [...names, 'payments'].map((key) => node(`for-${key}`, { taints: [key] }))
  const [finding] = lintOne(deployment({ tolerations: [{ key: 'paymnets', operator: 'Exists' }] }), nodes).findings
  expect(finding.help[0]).toBe(
    'set tolerations[0]: {key: payments, operator: Exists, effect: NoSchedule} to fit for-payments',
  )
})

import * as fc from 'fast-check'
import { expect, test } from 'vitest'
import { NameIndex } from '../../src/kube/name-index.ts'
import { randomOf } from '../support/random.js'

test('among 5,000 names it finds the one with a wrong letter anywhere', () => {
  const random = randomOf(1)
  const names = random.times(5000, 5000, () => `ip-10-${random.hex(12)}.eu-west-1.compute.internal`)
  const index = new NameIndex(names)
  fc.assert(
    fc.property(fc.nat(names.length - 1), fc.nat(names[0].length - 1), (which, at) => {
      const meant = names[which]
      expect(index.nearMiss(`${meant.slice(0, at)}_${meant.slice(at + 1)}`)).toBe(meant)
    }),
    { seed: 1, numRuns: 300 },
  )
})

test('it finds nothing for a name that is like none', () => {
  expect(new NameIndex(['ssd', 'hdd']).nearMiss('nvme')).toBeUndefined()
})

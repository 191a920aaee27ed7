import * as fc from 'fast-check'
import { expect, test } from 'vitest'
import { formatUnits, toMilli, toUnits, tryMilli } from '../../src/kube/quantity.ts'
import { lintOne } from '../support/engine.js'
import { node, pod } from '../support/objects.js'

const seeded = { seed: 1, numRuns: 2000 }

test.each([
  ['1', 1000n],
  ['.5', 500n],
  ['5.', 5000n],
  ['+1', 1000n],
  [' 2 ', 2000n],
  ['100m', 100n],
  ['1n', 1n],
  ['0.0001', 1n],
  ['1k', 10n ** 6n],
  ['1E', 10n ** 21n],
  ['1E3', 10n ** 6n],
  ['129e6', 129n * 10n ** 9n],
  ['1e-1', 100n],
  ['1.5Gi', 1500n * 2n ** 30n],
  [0.1, 100n],
  ['9Ei', (2n ** 63n - 1n) * 1000n],
  ['1e999999999', (2n ** 63n - 1n) * 1000n],
  ['1e-999999999', 1n],
])('%j is %s thousandths', (quantity, milli) => expect(toMilli(quantity)).toBe(milli))

test.each(['', '.', '1K', '1mi', '1MB', '1GiB', '1 Gi', 'Gi', '1e', '1e1.5', '0x10', '1..2', `0.${'9'.repeat(1000)}`])(
  '%j is no quantity',
  (text) => expect(tryMilli(text)).toBeUndefined(),
)

test('a quantity is its exact value, rounded up to a thousandth', () => {
  const scales = {
    n: [1n, 10n ** 9n],
    u: [1n, 10n ** 6n],
    m: [1n, 1000n],
    '': [1n, 1n],
    k: [1000n, 1n],
    G: [10n ** 9n, 1n],
    Ki: [1024n, 1n],
    Gi: [2n ** 30n, 1n],
    e2: [100n, 1n],
    'e-4': [1n, 10n ** 4n],
  }
  fc.assert(
    fc.property(
      fc.nat(999_999),
      fc.stringMatching(/^\d{0,12}$/),
      fc.constantFrom(...Object.keys(scales)),
      (whole, fraction, suffix) => {
        const [times, over] = scales[suffix]
        const [exact, unit] = [BigInt(whole + fraction) * times * 1000n, over * 10n ** BigInt(fraction.length)]
        const milli = toMilli(`${whole}.${fraction}${suffix}`)
        return milli * unit >= exact && (milli - 1n) * unit < exact
      },
    ),
    seeded,
  )
})

test('a formatted amount reads back as itself', () => {
  const amounts = fc
    .tuple(fc.nat(5000), fc.constantFrom(1, 1000, 1024, 2 ** 20, 10 ** 9, 2 ** 40))
    .map(([count, unit]) => count * unit)
  fc.assert(
    fc.property(
      fc.constantFrom('cpu', 'memory', 'example.com/gpu'),
      amounts,
      (resource, units) => toUnits(resource, toMilli(formatUnits(resource, units))) === units,
    ),
    seeded,
  )
})

test('containers are summed before the total is rounded, and an exact fit passes', () => {
  const containers = (memory) =>
    ['a', 'b', 'c'].map((name) => ({ name, resources: { requests: { memory, cpu: 0.1 } } }))
  const verdict = (memory) =>
    lintOne(pod('web', { containers: containers(memory) }), [node('n', { memory: '3000001', cpu: '300m' })]).verdict
  expect([verdict('1000000333m'), verdict('1000000334m')]).toEqual(['fits', 'stuck'])
})

import { expect, test } from 'vitest'
import { applyEdits, set } from '../../src/kube/edits.ts'

test.each([
  ['beside the edited key', '{"__proto__":{"a":1}}', 'pool', '{"__proto__":{"a":1},"pool":"x"}'],
  ['as the edited key', '{"pool":"a"}', '__proto__', '{"pool":"a","__proto__":"x"}'],
])('__proto__ stays a plain key %s', (_, before, key, after) => {
  const object = JSON.parse(before)
  expect(JSON.stringify(applyEdits(object, [set([key], 'x')]))).toBe(after)
  expect(JSON.stringify(object)).toBe(before)
})

import { expect, test } from 'vitest'
import { compacted, parseYaml } from '../../src/files/yaml.ts'

test.each([
  ['maps, lists and nulls', 'b: [{ c: 1, a: null }, [x]]\na: { "": on }'],
  ['numeric keys', 'data: { b: 1, 8080: web, 53: dns }'],
  ['a key called __proto__', 'labels: { a: b, __proto__: { c: d } }'],
])('a compact copy keeps %s', (_, text) => {
  const [value] = parseYaml(text)
  expect(compacted(value)).not.toBe(value)
  expect(JSON.stringify(compacted(value))).toBe(JSON.stringify(value))
})

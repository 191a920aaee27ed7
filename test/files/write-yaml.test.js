import * as fc from 'fast-check'
import { expect, test } from 'vitest'
import { parse } from 'yaml'
import { toYaml } from '../../src/files/write-yaml.ts'
import { parseYaml } from '../../src/files/yaml.ts'

const tricky = 'yes Off y N ~ null 0o10 0X1F 1_0 010 1e3 .5 1:30 2027-01-01 << - --- a:b #c *d'.split(' ')

test('every string reads back as itself, as a key and as a value, for podfit and for YAML 1.1', () => {
  fc.assert(
    fc.property(fc.oneof(fc.constantFrom(...tricky, '', ' a', 'a\nb', 'a\n---\nb\n'), fc.string()), (text) => {
      const value = { list: [text], map: { [text]: text } }
      expect(parseYaml(toYaml(value))).toEqual([value])
      expect(parse(toYaml(value), { version: '1.1' })).toEqual(value)
    }),
    { seed: 1, numRuns: 1000 },
  )
})

test('an absent field is left out', () => {
  expect(toYaml({ name: 'a', value: undefined })).toBe('---\nname: a\n')
})

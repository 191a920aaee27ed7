import { DEFAULT_SCHEMA, dump, Type } from 'js-yaml'
import { numeric } from './yaml.js'

/** This type quotes each string that kubectl might read as a number, such as `0o10`, `0X1F` and `1_0`. */
const numberLike = new Type('!number-like', { kind: 'scalar', resolve: (text: string) => numeric.test(text) })

const schema = DEFAULT_SCHEMA.extend({ implicit: [numberLike] })

/** Writes one document. The strings that YAML 1.1 reads as booleans, such as `yes` and `off`, are also quoted. */
export const toYaml = (value: unknown): string =>
  `---\n${dump(value, { schema, lineWidth: -1, noRefs: true, quotingType: '"' })}`

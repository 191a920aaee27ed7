import { Document, type ScalarTag } from 'yaml'
import { numeric } from './yaml.js'

/** Has every string quoted that kubectl might read as a number, which is more than YAML 1.1 would: `0o10`, `0X1F`. */
const numberLike: ScalarTag = { tag: '!number-like', default: true, test: numeric, resolve: (text) => text }

/** One document. In YAML 1.1, so that `yes` and `off` are quoted too. */
export const toYaml = (value: unknown): string =>
  `---\n${new Document(value, { version: '1.1', customTags: [numberLike], aliasDuplicateObjects: false }).toString({ lineWidth: 0, directives: false })}`

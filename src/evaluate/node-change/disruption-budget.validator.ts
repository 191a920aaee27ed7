import { compile } from '../../kube/compile.js'
import * as s from '../../kube/schema.js'

const amount = { type: ['integer', 'string'], minimum: 0, pattern: '^\\d+%$' }
const selector = s.object({
  matchLabels: s.labels,
  matchExpressions: s.requirements('In', 'NotIn', 'Exists', 'DoesNotExist'),
})

export const validate = compile(
  s.object({ spec: s.object({ selector, minAvailable: amount, maxUnavailable: amount }) }),
)

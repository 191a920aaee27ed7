import { expect, test } from 'vitest'
import { withoutSecrets } from '../../src/cluster/failures.ts'

const forbidden = 'Error creating: pods "web-1" is forbidden: '

test.each([
  `(combined from similar events): ${forbidden}no PriorityClass with name high was found`,
  `${forbidden}exceeded quota: team, requested: pods=1, used: pods=2, limited: pods=2`,
  'pods "web-1" is forbidden: violates PodSecurity "baseline:latest": host namespaces (hostNetwork=true)',
  `${forbidden}unable to validate against any security context constraint: [provider "anyuid": Forbidden]`,
  'create Claim data-db-0 for Pod db-0 in StatefulSet db failed error: persistentvolumeclaims "data-db-0" is forbidden: exceeded quota: team',
])('a snapshot keeps %s', (message) => expect(withoutSecrets(message)).toBe(message))

test.each([
  ['Error creating: admission webhook "check.example.com" denied the request', ': exceeded quota: hunter2'],
  [`${forbidden}ValidatingAdmissionPolicy 'env' with binding 'env' denied request`, ': hunter2 is too weak'],
  ['Error creating: Pod "web-1" is invalid: spec.containers[0].env[0].name: Invalid value', ': "hunter2"'],
  ['Internal error occurred: failed calling webhook "a.example.com"', ': Post "https://a.example.com/hunter2"'],
  [forbidden.trim(), ' hunter2'],
])('a snapshot keeps only %s', (start, rest) => {
  expect(withoutSecrets(start + rest)).toBe(`${start} [...]`)
  expect(withoutSecrets(`${start} [...]`)).toBe(`${start} [...]`)
})

test('a snapshot keeps nothing of a message in an unknown form', () => expect(withoutSecrets('hunter2')).toBe('[...]'))

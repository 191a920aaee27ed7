import { expect, test } from 'vitest'
import { resourceFor, resourceNamed } from '../../src/kube/api-resources.ts'

const all = [
  ['', 'v1', 'Service', 'svc'],
  ['apps', 'v1', 'StatefulSet', 'sts'],
  ['apps.kruise.io', 'v1beta1', 'StatefulSet', 'sts', 'asts'],
  ['apps.kruise.io', 'v1alpha1', 'StatefulSet', 'sts', 'asts'],
  ['serving.knative.dev', 'v1', 'Service', 'ksvc'],
  ['a.example.com', 'v1', 'Thief', 'worker'],
  ['b.example.com', 'v1', 'Worker'],
].map(([group, version, kind, ...shortNames]) => ({
  group,
  version,
  kind,
  plural: `${kind.toLowerCase()}s`,
  shortNames,
}))

test.each([
  ['sts', 1],
  ['StatefulSet', 1],
  ['statefulsets.apps', 1],
  ['statefulsets.v1.apps', 1],
  ['asts', 2],
  ['sts.apps.kruise.io', 2],
  ['statefulset.v1alpha1.apps.kruise.io', 3],
  ['service', 0],
  ['service.serving', 4],
  ['worker', 6],
  ['sts.batch', -1],
  ['', -1],
])('%j names entry %i', (spelling, index) => {
  expect(all.indexOf(resourceNamed(all, spelling))).toBe(index)
})

test('a reference keeps its version while that is served', () => {
  const of = (apiVersion) => all.indexOf(resourceFor(all, { apiVersion, kind: 'StatefulSet' }))
  expect(['apps.kruise.io/v1alpha1', 'apps.kruise.io/v0', 'other.io/v1'].map(of)).toEqual([3, 2, -1])
})

import * as fc from 'fast-check'
import { expect, test } from 'vitest'
import { PoolsError } from '../../src/pools/format.ts'
import { agentPools, autoScalingGroup, clusterConfig, convert, gkeCluster, listed, nodegroup } from './inputs.js'

test.each([
  ['an empty file', null],
  ['a table', 'Name OsType VmSize'],
  ['an empty list', []],
  ['a list of names', { nodegroups: ['web'] }],
  ['a podfit.yaml', { nodePools: [{ name: 'web' }] }],
  ['one GKE pool, which does not show auto-provisioning', { name: 'web', locations: [], config: {} }],
  ["another tool's ClusterConfig", { apiVersion: 'k0s.k0sproject.io/v1beta1', kind: 'ClusterConfig' }],
])('%s gets the list of known inputs', (_, value) => {
  expect(() => convert(nodegroup(), value)).toThrow(
    new PoolsError(`input-2 is not an input that podfit pools knows. It takes the whole JSON or YAML of:
  aws eks describe-nodegroup
  aws autoscaling describe-auto-scaling-groups
  aws eks list-fargate-profiles
  az aks nodepool list
  gcloud container clusters describe
  an eksctl ClusterConfig`),
  )
})

test.each([
  [{ nodegroup: {} }, 'nodegroup.nodegroupName is required'],
  [nodegroup({ scalingConfig: { maxSize: -1 } }), 'nodegroup.scalingConfig.maxSize must be at least 0'],
  [
    nodegroup({ taints: [{ key: 'a', effect: 'NoSchedule' }] }),
    'nodegroup.taints[0].effect must be one of NO_SCHEDULE',
  ],
  [{ AutoScalingGroups: {} }, 'AutoScalingGroups must be a list'],
  [{ fargateProfileNames: 'none' }, 'fargateProfileNames must be a list'],
  [agentPools({ nodeTaints: ['a=b'] }), '[0].nodeTaints[0] must be a taint with a key and one of the effects'],
  [
    gkeCluster({ maxPodsConstraint: { maxPodsPerNode: 'many' } }),
    'nodePools[0].maxPodsConstraint.maxPodsPerNode must be a whole number',
  ],
  [clusterConfig({ nodeGroups: [{ name: 'a', taints: { b: 'c' } }] }), 'nodeGroups[0].taints.b must be a taint'],
  [clusterConfig({ nodeGroups: [{ name: 'a', maxSize: '${MAX}' }] }), 'nodeGroups[0].maxSize must be a whole number'],
])('a malformed field is named: %#', (value, message) => {
  expect(() => convert(value)).toThrow(`input-1: ${message}`)
})

test('an input that contains itself is refused', () => {
  const value = nodegroup()
  value.nodegroup.self = value
  expect(() => convert(value)).toThrow('input-1 is too large')
})

test('the input is not changed', () => {
  const value = agentPools()
  convert(value)
  expect(value).toStrictEqual(agentPools())
})

test('any value in any field gives a valid configuration or a PoolsError', () => {
  const taints = [{ key: 'a', value: 'b', effect: 'NO_SCHEDULE' }]
  const samples = [
    nodegroup({ labels: { a: 'b' }, taints, tags: { a: 'b' }, instanceTypes: ['m5.large'] }),
    listed(autoScalingGroup('ml', {}, { MaxSize: 1, AvailabilityZones: ['a'] })),
    agentPools({ nodeLabels: { a: 'b' }, nodeTaints: ['a:NoSchedule'], count: 1, availabilityZones: ['1'] }),
    gkeCluster({
      config: { taints, accelerators: [{ acceleratorCount: '1' }] },
      autoscaling: { enabled: true, maxNodeCount: 1 },
    }),
    clusterConfig({ nodeGroups: [{ name: 'a', labels: { a: 1 }, taints: { a: 'NoSchedule' }, maxSize: 1 }] }),
  ]
  const fieldsOf = (value) =>
    value && typeof value === 'object'
      ? Object.keys(value).flatMap((key) => [[value, key], ...fieldsOf(value[key])])
      : []
  const replacements = fc.oneof(fc.jsonValue({ maxDepth: 2 }), fc.constantFrom(null, '', 2 ** 31 - 1))
  const property = fc.property(fc.constantFrom(...samples), fc.nat(), replacements, (sample, at, replacement) => {
    const value = structuredClone(sample)
    const fields = fieldsOf(value)
    const [parent, key] = fields[at % fields.length]
    parent[key] = replacement
    try {
      convert(value)
    } catch (error) {
      expect(error).toBeInstanceOf(PoolsError)
    }
  })
  fc.assert(property, { seed: 1, numRuns: 3000 })
})

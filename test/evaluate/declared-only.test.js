import { describe, expect, test } from 'vitest'
import { toConfig } from '../../src/config/config.ts'
import { declaredCluster } from '../../src/files/cluster-files.ts'
import { parseManifests } from '../../src/files/manifests.ts'
import { lintInput } from '../../src/lint.ts'
import { toReport } from '../../src/report/report.ts'
import { codesOf, wordsOf } from '../support/engine.js'
import {
  apart,
  beside,
  claim,
  claimSpec,
  deployment,
  expression,
  HOSTNAME,
  mounts,
  needs,
  object,
  spread,
  taint,
  volume,
  workload,
  ZONE,
} from '../support/objects.js'

function lintAll(items, nodePools, more) {
  const config = toConfig({ nodePools, ...more })
  const { documents, errors } = parseManifests({ name: 'input', text: JSON.stringify({ items }) }, false, config)
  return toReport(lintInput({ releases: [{ documents }], errors, notices: [] }, declaredCluster(config), {}))
}
const lintOn = (manifests, ...rest) => lintAll([manifests].flat(), ...rest).results[0]

const pool = (name, cpu, more) => ({
  name,
  labels: { pool: name },
  allocatable: { cpu, memory: '16Gi' },
  maxNodes: 3,
  ...more,
})
const pools = [pool('general', '4'), pool('small', '1'), pool('db', '8', { taints: [taint('db')] })]
const typed = (key, type, more) => [
  { name: 'general', labels: { [key]: 'general' }, instanceTypes: [type], maxNodes: 5, ...more },
]
const eks = typed('eks.amazonaws.com/nodegroup', 'm6i.xlarge')
const gke = typed('cloud.google.com/gke-nodepool', 'n2-standard-4', { zones: ['us-east4-a', 'us-east4-b'] })
const aks = typed('kubernetes.azure.com/agentpool', 'Standard_D4s_v5', { zones: ['1', '2', '3'] })
const noFargate = { harmlessMutators: ['0500-amazon-eks-fargate-mutation.amazonaws.com'] }
const agent = (spec, name = 'agent') => workload('DaemonSet', name, spec)
const app = (name, spec, replicas) => workload('Deployment', name, spec, { replicas })
const selecting = (nodeSelector, spec) => deployment({ nodeSelector, ...spec })
const cpu = (amount) => ({ requests: { cpu: amount } })

describe('a workload that a pool takes fits with no warning', () => {
  test.each([
    ['a selector', selecting({ pool: 'general' }), pools],
    ['a claim that the input does not hold', deployment(mounts('data')), pools],
    [
      'a claim template of an unknown class',
      workload(
        'StatefulSet',
        'db',
        {},
        { volumeClaimTemplates: [{ metadata: { name: 'data' }, spec: claimSpec('gp3') }] },
      ),
      pools,
    ],
    [
      'a local volume',
      [
        deployment(mounts('data')),
        claim('data', '', { volumeName: 'disk' }),
        volume('disk', expression('example.com/node', 'In', 'a')),
      ],
      pools,
    ],
    [
      'classes that the input does not hold',
      deployment({ priorityClassName: 'high', runtimeClassName: 'gvisor' }),
      pools,
    ],
    ['a partner that the input does not hold', deployment(beside('cache')), pools],
    ['a spread over zones', app('web', spread('web', ZONE), 6), pools],
    ['a Job whose pods take turns', workload('Job', 'batch', cpu('4'), { parallelism: 50 }), pools],
    ['a label that EKS adds', selecting({ 'eks.amazonaws.com/capacityType': 'SPOT' }), eks],
    ['a label that GKE adds', selecting({ 'iam.gke.io/gke-metadata-server-enabled': 'true' }), gke],
    ['a zone of AKS, whose region is not known', selecting({ [ZONE]: 'westeurope-2' }), aks],
    ['a resource that software offers', deployment({ limits: { 'smarter-devices/fuse': 1 } }), eks],
    [
      'a type whose size is not known',
      deployment({ requests: { memory: '512Gi' }, limits: { 'nvidia.com/gpu': 1 } }),
      typed('pool', 'cx99'),
    ],
    ['a DaemonSet that fits each pool', agent(cpu('1')), pools],
    ['a DaemonSet that selects the large pool', agent({ ...cpu('2'), nodeSelector: { pool: 'general' } }), pools],
    [
      'a DaemonSet for a label that only some pools may get',
      agent({ limits: { 'nvidia.com/gpu': 1 }, nodeSelector: { 'nvidia.com/gpu.present': 'true' } }),
      [...eks, { name: 'gpu', instanceTypes: ['g5.xlarge'] }],
    ],
    [
      'a DaemonSet for one architecture',
      agent({ ...cpu('2'), nodeSelector: { 'kubernetes.io/arch': 'arm64' } }),
      pools,
    ],
  ])('%s', (_, manifests, nodePools) => {
    const result = lintOn(manifests, nodePools)
    expect(result).toMatchObject({ verdict: 'fits', findings: [] })
    expect(result.message).toBeUndefined()
  })
})

describe('a mistake is stuck, and is explained by the pools', () => {
  const both = needs([
    expression('kubernetes.io/os', 'In', 'linux'),
    expression('kubernetes.io/arch', 'In', 'amd64', 'arm64'),
  ])
  test.each([
    [
      'unmatched-selector',
      selecting({ pool: 'genral' }),
      pools,
      [
        'no pool has pool=genral; the pools give pool the values general, small and db',
        'set nodeSelector.pool: general to fit new nodes of pool general',
      ],
    ],
    ['unmatched-selector', selecting({ [ZONE]: 'us-east-1a' }), aks, ['pool general cannot make a node with']],
    ['unmatched-selector', selecting({ disk: 'ssd' }), eks, ['no pool has the label disk']],
    ['unmatched-selector', selecting({ [ZONE]: 'us-east1-b' }), gke, ['us-east4-a and us-east4-b']],
    [
      'untolerated-taint',
      selecting({ pool: 'db' }),
      pools,
      ['pool db has the taint db:NoSchedule', 'to tolerations to fit new nodes of pool db'],
    ],
    [
      'insufficient-resource',
      deployment({ ...cpu('12'), tolerations: [{ key: 'db' }] }),
      pools,
      ['a node of pool db, the largest matching pool, has at most 8', 'cpu: "6"'],
    ],
    ['insufficient-resource', deployment({ limits: { 'nvidia.com/gpu': 1 } }), eks, ['no matching pool has any']],
    [
      'too-many-replicas',
      app('web', { ...cpu('3') }, 4),
      pools,
      ['pool general has at most 3 nodes, with room for 1 pod on each', 'replicas: 3'],
    ],
    ['too-many-replicas', app('web', apart('web', ZONE), 3), gke, ['at most 2 of 3']],
    [
      'too-many-replicas',
      [app('web', mounts('data'), 2), claim('data', 'gp3', { accessModes: ['ReadWriteOncePod'] })],
      pools,
      ['only one pod'],
    ],
    [
      'daemonset-does-not-fit',
      agent(cpu('2')),
      pools,
      [
        'it targets pool small, where',
        'a node of pool small has at most 1',
        '750m',
        '{key: pool, operator: NotIn, values: [small]}',
      ],
    ],
    ['daemonset-does-not-fit', agent({ ...cpu('2'), ...both }), pools, ['it targets pool small, where']],
  ])('%s, case %#', (code, manifests, nodePools, phrases) => {
    const result = lintOn(manifests, nodePools)
    expect([result.verdict, ...codesOf(result)]).toEqual(['stuck', code])
    for (const phrase of phrases) expect(wordsOf(result)).toContain(phrase)
    expect(result.findings[0].notes.join()).not.toMatch(/no (matching )?node/)
  })

  test('a missing cpu unit is an error even where the size is not known', () => {
    const result = lintOn(deployment({ requests: { cpu: '500', memory: '256Mi' } }), typed('pool', 'cx99'))
    expect(codesOf(result)).toEqual(['missing-cpu-unit'])
  })

  test('a DaemonSet that targets no pool gets a warning', () => {
    expect(codesOf(lintOn(agent({ nodeSelector: { pool: 'genral' } }), pools))).toEqual(['unplaceable-template'])
  })
})

describe('what pools cannot show is unknown', () => {
  const named = {
    affinity: {
      nodeAffinity: {
        requiredDuringSchedulingIgnoredDuringExecution: {
          nodeSelectorTerms: [{ matchFields: [expression('metadata.name', 'In', 'a')] }],
        },
      },
    },
  }
  const sandboxed = selecting({ pool: 'db' }, { runtimeClassName: 'gvisor' })
  test.each([
    ['a hostname', selecting({ [HOSTNAME]: 'a' }), pools, {}, 'node-names'],
    ['a node name in a term', deployment(named), pools, {}, 'node-names'],
    ['nodeName, on a tainted pool', selecting({ pool: 'db' }, { nodeName: 'a' }), pools, {}, 'node-names'],
    ['the tolerations of a RuntimeClass', sandboxed, pools, {}, 'unread-class'],
    [
      'the value of a PriorityClass',
      app('web', { ...cpu('3'), priorityClassName: 'filler' }, 9),
      pools,
      {},
      'unread-class',
    ],
    ["Karpenter's NodePools", selecting({ 'karpenter.sh/nodepool': 'gpu' }), eks, {}, 'unread-nodepools'],
    ['Fargate profiles', deployment(cpu('8')), eks, {}, 'fargate'],
    ['auto-provisioning', deployment(cpu('8')), gke, { autoProvisioning: true }, 'gke'],
  ])('%s', (_, manifest, ...[nodePools, config, source]) => {
    expect(lintAll([manifest], nodePools, config)).toMatchObject({
      results: [{ verdict: 'unknown' }],
      doubts: [{ source }],
    })
  })

  test.each([
    ['a hostname beside a typo', selecting({ [HOSTNAME]: 'a', pool: 'genral' }), pools, {}],
    ['a RuntimeClass that the input holds', [sandboxed, object('node.k8s.io/v1', 'RuntimeClass', 'gvisor')], pools, {}],
    ['EKS with no Fargate profile', deployment(cpu('8')), eks, noFargate],
    ['GKE with no auto-provisioning', deployment(cpu('8')), gke, {}],
  ])('but %s is stuck', (_, manifests, nodePools, config) => {
    expect(lintOn(manifests, nodePools, config).verdict).toBe('stuck')
  })
})

describe('a release', () => {
  const one = [pool('general', '4', { zones: ['a', 'b'] })]
  const inZone = (zone) => ({ ...cpu('3'), nodeSelector: { [ZONE]: zone } })
  test.each([
    ['of workloads that pools take', [app('a', cpu('2'), 2), app('b', beside('a'), 2), agent(cpu('1'))]],
    ['of DaemonSets in different zones', [agent(inZone('a'), 'a'), agent(inZone('b'), 'b')]],
    [
      'of a DaemonSet and a Job that take turns',
      [agent(cpu('1')), workload('Job', 'batch', cpu('3'), { parallelism: 9 })],
    ],
  ])('%s fits', (_, items) => {
    expect(lintAll(items, one).releases).toMatchObject([{ verdict: 'fits', findings: [] }])
  })

  test.each([
    ['more than the pool can add', [app('a', cpu('3'), 2), app('b', cpu('3'), 2)], 'all that the pools can add'],
    [
      'DaemonSets that are too large together',
      [agent(cpu('3'), 'a'), agent(cpu('2'), 'b')],
      '5 of cpu on each node of pool general, which has 4',
    ],
    [
      'DaemonSets with one host port',
      [agent({ hostPort: 9100 }, 'a'), agent({ hostPort: 9100 }, 'b')],
      'both need it on each node of pool general',
    ],
    [
      'a pod that is too large beside a DaemonSet',
      [agent(cpu('1')), app('web', cpu('4'), 1)],
      "beside the DaemonSets' pods",
    ],
  ])('with %s is stuck', (_, items, words) => {
    const [release] = lintAll(items, one).releases
    expect([release.verdict, ...codesOf(release)]).toEqual(['stuck', 'release-does-not-fit'])
    expect(wordsOf(release)).toContain(words)
  })
})

import { expect, test } from 'vitest'
import { codesOf, lintOne, webhookOf, wordsOf } from '../../support/engine.js'
import {
  apart,
  beside,
  bound,
  claim,
  claimSpec,
  deployment,
  expression,
  HOSTNAME,
  mounts,
  node,
  nodePool,
  object,
  REQUIRED,
  storageClass,
  workers,
  workload,
  ZONE,
} from '../../support/objects.js'

const two = workers(2)
const storage = (kind, spec, name = 'disk.example.com') => object('storage.k8s.io/v1', kind, name, { spec })
const driver = (spec) => storage('CSIDriver', { attachRequired: true, ...spec })
const wiki = (spec, more) => deployment({ ...mounts('data'), ...spec }, more)
const disk = [driver(), ...bound('data')]
const unmade = [storageClass('disk'), claim('data', 'disk')]
const zones = (...names) => names.map((zone, index) => node(`node-${index}`, { labels: { [ZONE]: zone } }))
const rolling = (rollingUpdate) => ({ strategy: { rollingUpdate } })
const perRevision = {
  labelSelector: { matchLabels: { app: 'web' } },
  topologyKey: HOSTNAME,
  matchLabelKeys: ['pod-template-hash'],
}

test.each([
  ['a bound disk', wiki(), [...two, ...disk]],
  ['a disk whose driver has no CSIDriver', wiki(), [...two, ...bound('data')]],
  [
    'an attached disk, in an older snapshot',
    wiki(),
    [...two, storage('CSIDriver', {}), storage('VolumeAttachment', { attacher: 'disk.example.com' }), ...bound('data')],
  ],
  ['a claim in the release', [wiki(), claim('data', 'disk')], [...two, driver(), storageClass('disk')]],
  [
    'a migrated provisioner',
    [wiki(), claim('data', 'gp2')],
    [...two, storageClass('gp2', { provisioner: 'kubernetes.io/aws-ebs' })],
  ],
  [
    'a new disk whose driver has no CSIDriver',
    [wiki(), claim('data', 'block')],
    [...two, storageClass('block', { provisioner: 'block.csi.example.com' })],
  ],
  ...['awsElasticBlockStore', 'gcePersistentDisk', 'azureDisk', 'iscsi'].map((source) => [
    `a volume that was written by hand with ${source}`,
    wiki(),
    [...two, ...bound('data', undefined, { csi: undefined, [source]: { fsType: 'ext4' } })],
  ]),
  ['two nodes in its zone', wiki(), [...zones('a', 'a', 'b'), driver(), ...bound('data', expression(ZONE, 'In', 'a'))]],
  ['one node, and a pool', wiki(), [...workers(1), nodePool('default'), ...disk]],
  ['affinity to the zone of its own pods', wiki(beside('web', ZONE)), [...zones('a', 'a'), ...disk]],
  [
    'affinity within one revision',
    wiki({ affinity: { podAffinity: { [REQUIRED]: [perRevision] } } }),
    [...two, ...disk],
  ],
])('it warns of %s', (_, manifests, cluster) => {
  const result = lintOne(manifests, cluster)
  expect([result.verdict, ...codesOf(result)]).toEqual(['fits', 'multi-attach'])
  expect(wordsOf(result)).toContain('set spec.strategy: {type: Recreate}')
})

test.each([
  ['Recreate', wiki({}, { strategy: { type: 'Recreate' } }), [...two, ...disk]],
  ['maxUnavailable 1', wiki({}, rolling({ maxUnavailable: 1 })), [...two, ...disk]],
  ['maxSurge 0', wiki({}, rolling({ maxSurge: 0 })), [...two, ...disk]],
  ['no replicas', wiki({}, { replicas: 0 }), [...two, ...disk]],
  ['a StatefulSet', workload('StatefulSet', 'db', mounts('data')), [...two, ...disk]],
  ['one node', wiki(), [...workers(1), ...disk]],
  ['one node that it tolerates', wiki(), [...workers(1), node('other', { taints: ['a'] }), ...disk]],
  [
    'a selector for one node, beside a pool',
    wiki({ nodeSelector: { [HOSTNAME]: 'worker-1' } }),
    [...two, nodePool('default'), ...disk],
  ],
  ['nodeName', wiki({ nodeName: 'worker-1' }), [...two, ...disk]],
  [
    'a volume on one node',
    wiki(),
    [...two, nodePool('default'), driver(), ...bound('data', expression(HOSTNAME, 'In', 'worker-1'))],
  ],
  ['one node in its zone', wiki(), [...zones('a', 'b'), driver(), ...bound('data', expression(ZONE, 'In', 'a'))]],
  ['a new disk, with one node in each zone', wiki(), [...zones('a', 'b'), driver(), ...unmade]],
  [
    'a new disk that may be local',
    wiki(),
    [
      ...two,
      storageClass('disk', { provisioner: 'hostpath.csi.k8s.io' }),
      storage('CSIDriver', { attachRequired: true }, 'hostpath.csi.k8s.io'),
      claim('data', 'disk'),
    ],
  ],
  ['a driver that does not attach', wiki(), [...two, driver({ attachRequired: false }), ...bound('data')]],
  ['a driver of which an older snapshot does not say', wiki(), [...two, storage('CSIDriver', {}), ...bound('data')]],
  [
    'a new file share whose driver has no CSIDriver',
    [wiki(), claim('data', 'share')],
    [...two, storageClass('share', { provisioner: 'efs.csi.aws.com' })],
  ],
  ['an NFS volume', wiki(), [...two, ...bound('data', undefined, { csi: undefined, nfs: { path: '/' } })]],
  ['a provisioner that is no CSI driver', wiki(), [...two, ...unmade]],
  [
    'a volume of another type, with the class of a disk',
    wiki(),
    [...two, driver(), storageClass('disk'), ...bound('data', undefined, { csi: undefined, storageClassName: 'disk' })],
  ],
  [
    'a volume that many nodes can attach',
    wiki(),
    [...two, driver(), ...bound('data', undefined, { accessModes: ['ReadWriteOnce', 'ReadWriteMany'] })],
  ],
  [
    'a disk for each pod',
    deployment({ volumes: [{ name: 'data', ephemeral: { volumeClaimTemplate: { spec: claimSpec('disk') } } }] }),
    [...two, driver(), storageClass('disk')],
  ],
  ['affinity to its own pods', wiki(beside('web')), [...two, nodePool('default'), ...disk]],
])('it is silent for %s', (_, manifests, cluster) => {
  expect(lintOne(manifests, cluster)).toMatchObject({ verdict: 'fits', findings: [] })
})

test('ReadWriteOncePod has only its own finding', () => {
  const cluster = [...two, driver(), ...bound('data', undefined, { accessModes: ['ReadWriteOncePod'] })]
  expect(codesOf(lintOne(wiki(), cluster))).toEqual(['next-rollout-deadlock'])
})

test('several replicas are told to stay on one node, which ends the warning', () => {
  const [{ help }] = lintOne(wiki({}, { replicas: 2 }), [...two, ...disk]).findings
  expect(help[0]).toContain(
    'add {labelSelector: {matchLabels: {app: web}}, topologyKey: kubernetes.io/hostname} to affinity.podAffinity',
  )
  expect(lintOne(wiki(beside('web'), { replicas: 2 }), [...two, ...disk]).findings).toEqual([])
})

test.each([apart('web'), { hostPort: 80 }])('replicas that must be apart are not told to share a node: %j', (spec) => {
  const result = lintOne(wiki(spec, { replicas: 2 }), [...workers(3), ...disk])
  expect(result.findings).toMatchObject([{ code: 'multi-attach', fixes: [] }])
  expect(wordsOf(result)).toContain('ReadWriteMany')
})

test.each([
  [1, 'type: Recreate'],
  [2, 'to affinity.podAffinity'],
])('a user who may not list nodes gets the fix for %i replicas', async (replicas, fix) => {
  const { warnings } = await webhookOf([...two, ...disk], { details: 'never' }).review(wiki({}, { replicas }))
  expect(warnings.join()).toContain(fix)
  expect(warnings.join()).not.toMatch(/worker-|disk\.example/)
})

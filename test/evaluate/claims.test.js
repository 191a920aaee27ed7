import { describe, expect, test } from 'vitest'
import { codesOf, header, lintOne, verdictIn, webhookOf, wordsOf } from '../support/engine.js'
import {
  bound,
  claim,
  claimSpec,
  deployment,
  expression,
  mounts,
  node,
  object,
  storageClass,
  volume,
  workers,
  workload,
  ZONE,
} from '../support/objects.js'

const two = workers(2)
const eager = (more) => storageClass('eager', { volumeBindingMode: 'Immediate', ...more })
const web = (spec) => deployment({ ...mounts('data'), ...spec }, { strategy: { type: 'Recreate' } })
const db = (className, spec, replicas = 2) =>
  workload('StatefulSet', 'db', spec, {
    replicas,
    volumeClaimTemplates: [{ metadata: { name: 'data' }, spec: claimSpec(className) }],
  })
const csiNodes = (...names) =>
  two.map(({ metadata }) =>
    object('storage.k8s.io/v1', 'CSINode', metadata.name, { spec: { drivers: names.map((name) => ({ name })) } }),
  )
const csiDriver = object('storage.k8s.io/v1', 'CSIDriver', 'disk.example.com', { spec: {} })
const pending = (made, creationTimestamp) => ({
  ...made,
  metadata: { ...made.metadata, creationTimestamp },
  status: { phase: 'Pending' },
})
const zones = ['a', 'b'].map((zone) => node(zone, { labels: { [ZONE]: zone } }))
const inZoneA = { allowedTopologies: [{ matchLabelExpressions: [{ key: ZONE, values: ['a'] }] }] }

describe('a new claim that will be bound gives no warning', () => {
  test.each([
    ['from a claim template', [db('eager')], [eager()]],
    ['from the release', [web(), claim('data', 'eager')], [eager()]],
    ['with its class in the release', [web(), claim('data', 'eager'), eager()], []],
    [
      'of a provisioner that is no CSI driver',
      [db('eager')],
      [eager({ provisioner: 'rancher.io/local-path' }), ...csiNodes()],
    ],
    ['of a driver that the nodes have', [db('eager')], [eager(), csiDriver, ...csiNodes('disk.example.com')]],
    [
      'of a driver, where no CSINode was read',
      [db('gp2')],
      [storageClass('gp2', { provisioner: 'kubernetes.io/aws-ebs' })],
    ],
    [
      'of a driver that the release installs',
      [db('lazy'), workload('DaemonSet', 'disk-csi-node')],
      [storageClass('lazy'), csiDriver, ...csiNodes()],
    ],
    ['with a volume in the release', [web(), claim('data', ''), volume('disk')], []],
    ['that names its volume', [web(), claim('data', '', { volumeName: 'disk' }), volume('disk')], []],
  ])('%s', (_, manifests, cluster) => {
    expect(lintOne(manifests, [...two, ...cluster])).toMatchObject({
      verdict: 'fits',
      findings: [],
      nodes: ['worker-1', 'worker-2'],
    })
  })

  test('its pod is still judged on its other constraints', () => {
    const cluster = [...two, eager()]
    expect(codesOf(lintOne(db('eager', { nodeSelector: { pool: 'none' } }), cluster))).toEqual(['unmatched-selector'])
    expect(codesOf(lintOne(db('eager', { requests: { cpu: '3' } }, 3), cluster))).toEqual(['too-many-replicas'])
    expect(codesOf(lintOne(db('eager'), [...workers(2, { unschedulable: true }), eager()]))).toEqual([
      'node-unavailable',
    ])
  })

  test('its pod keeps to the nodes that its volume will reach', () => {
    expect(lintOne(db('eager'), [...zones, eager(inZoneA)]).nodes).toEqual(['a'])
    expect(lintOne([web(), claim('data', ''), volume('disk', expression(ZONE, 'In', 'b'))], zones).nodes).toEqual(['b'])
  })

  test.each([
    ['a second before the workload', '2027-01-01T11:59:59Z', 'fits'],
    ['an hour before the workload', '2027-01-01T11:00:00Z', 'waits'],
  ])('at admission, a claim that was created %s', async (_, created, verdict) => {
    const { review } = webhookOf([...two, eager(), pending(claim('data', 'eager'), created)])
    const made = web()
    made.metadata.creationTimestamp = '2027-01-01T12:00:00Z'
    expect(verdictIn(await review(made))).toBe(verdict)
  })
})

describe('a claim that nothing will bind waits', () => {
  const isDefault = { annotations: { 'storageclass.kubernetes.io/is-default-class': 'true' } }
  test.each([
    [
      'no class',
      [db()],
      [storageClass('gp2'), storageClass('gp3')],
      'none is the default\nthe cluster has the StorageClasses gp2 and gp3',
    ],
    ['no class at all', [db()], [], 'the cluster has no StorageClass'],
    ['the empty class', [db('')], [storageClass('gp2', isDefault)], 'has storageClassName: ""'],
    [
      'an unknown class',
      [db('standard')],
      [storageClass('gp2', isDefault)],
      'there is no StorageClass named standard\nthe cluster has the StorageClass gp2; the default is gp2',
    ],
    [
      'a driver with a CSIDriver',
      [db('lazy')],
      [storageClass('lazy'), csiDriver, ...csiNodes('other')],
      'needs the CSI driver disk.example.com, and no node',
    ],
    [
      'a driver by its name',
      [db('eager')],
      [eager({ provisioner: 'ebs.csi.aws.com' }), ...csiNodes()],
      'needs the CSI driver ebs.csi.aws.com, and no node',
    ],
    [
      'a migrated provisioner',
      [db('gp2')],
      [storageClass('gp2', { provisioner: 'kubernetes.io/aws-ebs' }), ...csiNodes()],
      'ebs.csi.aws.com, which has replaced kubernetes.io/aws-ebs',
    ],
    ['no provisioner', [db('eager')], [eager({ provisioner: 'kubernetes.io/no-provisioner' })], 'is not bound yet'],
    [
      'a selector',
      [web(), claim('data', 'eager', { selector: { matchLabels: { a: 'b' } } })],
      [eager()],
      'is not bound yet',
    ],
    [
      'left Pending by the cluster',
      [web(), claim('data', 'eager')],
      [eager(), pending(claim('data', 'eager'))],
      'is not bound yet',
    ],
    [
      'one volume for two claims',
      [web(), claim('data', ''), claim('other', ''), volume('disk')],
      [],
      'is not bound yet',
    ],
    [
      'a named volume that is too small',
      [web(), claim('data', '', { volumeName: 'disk' }), volume('disk', undefined, { capacity: { storage: '1Gi' } })],
      [],
      'is not bound yet',
    ],
  ])('%s', (_, manifests, cluster, words) => {
    const result = lintOne(manifests, [...two, ...cluster])
    expect([result.verdict, ...codesOf(result)]).toEqual(['waits', 'volume-pending'])
    expect(wordsOf(result)).toContain(words)
  })

  test('a bound claim needs no provisioner', () => {
    const cluster = [...two, storageClass('lazy'), csiDriver, ...csiNodes(), ...bound('data-db-0')]
    expect(lintOne(db('lazy', {}, 1), cluster).findings).toEqual([])
    expect(codesOf(lintOne(db('lazy', {}, 2), cluster))).toEqual(['volume-pending'])
  })

  test('nothing is said of classes that could not be read', () => {
    expect(wordsOf(lintOne(db('gp2'), [header({ forbidden: ['StorageClass'] }), ...two]))).not.toContain('StorageClass')
  })

  test('a user who may not see the cluster is not told its classes', async () => {
    const { warnings } = await webhookOf([...two, storageClass('secret')], { details: 'never' }).review(db())
    expect(warnings.join()).toContain('volume-pending')
    expect(warnings.join()).not.toContain('secret')
  })
})

// What the real controllers do with claims, disks and Fargate nodes, beside what podfit says of them.
import { afterAll, beforeAll, expect, test } from 'vitest'
import { install } from '../support/chart.js'
import { pathOf, startControlPlane, tendPods, unschedulable, workloadControllers } from '../support/control-plane.js'
import { codesOf, wordsOf } from '../support/engine.js'
import {
  claim,
  mounts,
  needs,
  expression,
  node,
  object,
  pod,
  storageClass,
  volume,
  workers,
  workload,
} from '../support/objects.js'
import { podfitJson, until } from '../support/processes.js'

const DRIVER = 'disk.example.com'
const COMPUTE_TYPE = 'eks.amazonaws.com/compute-type'
const storage = (kind, name, rest) => object('storage.k8s.io/v1', kind, name, rest)
const app = (name, spec, more) => workload('Deployment', name, spec, more)
const recreate = { strategy: { type: 'Recreate' } }

let plane
const lintLive = async (...items) =>
  (await podfitJson(['lint', '--live'], { input: { apiVersion: 'v1', kind: 'List', items }, env: plane.env }))
    .results[0]
const podsOf = (name) => tendPods(plane, `labelSelector=app%3D${name}`)
const placed = (name, count = 1) =>
  until(`the pods of ${name} to have nodes`, async () => {
    const pods = (await podsOf(name)).filter(({ spec }) => spec.nodeName)
    return pods.length >= count && pods
  })
const eventOf = (reason, name) =>
  until(`the event ${reason}`, async () =>
    (await plane.api('GET', `/api/v1/events?fieldSelector=reason%3D${reason}`)).items.find(({ involvedObject }) =>
      involvedObject.name.startsWith(name),
    ),
  )

/** A claim that comes before its volume is available is looked at again only after 15 seconds. */
async function createVolumeFirst(first, rest) {
  await plane.create(first)
  await until(
    'the volume to be available',
    async () => (await plane.api('GET', pathOf(first))).status.phase === 'Available',
  )
  await plane.createAll(rest)
}

beforeAll(async () => {
  plane = await startControlPlane({
    controllers: [...workloadControllers, 'persistentvolume-binder', 'attachdetach'],
    scheduler: { podMaxBackoffSeconds: 1 },
  })
  const nodes = workers(2)
  for (const { metadata } of nodes)
    metadata.annotations = { 'volumes.kubernetes.io/controller-managed-attach-detach': 'true' }
  const drivers = nodes.map(({ metadata: { name } }) =>
    storage('CSINode', name, { spec: { drivers: [{ name: DRIVER, nodeID: name }] } }),
  )
  await plane.createAll([
    ...nodes,
    ...drivers,
    storage('CSIDriver', DRIVER, { spec: {} }),
    storageClass('eager', { volumeBindingMode: 'Immediate' }),
  ])
})
afterAll(() => plane?.stop())

test('a new claim that binds immediately fits, and its pod gets a node once the provisioner has answered', async () => {
  const release = [app('eager', mounts('eager'), recreate), claim('eager', 'eager')]
  expect(await lintLive(...release)).toMatchObject({ verdict: 'fits', findings: [] })
  await plane.createAll(release)
  await eventOf('ExternalProvisioning', 'eager')
  expect(codesOf(await lintLive(...release))).toEqual(['volume-pending'])
  await plane.create(
    volume('pvc-1', undefined, { storageClassName: 'eager', claimRef: { namespace: 'default', name: 'eager' } }),
  )
  await placed('eager')
})

test('a claim that comes with its own volume fits, and is bound', async () => {
  const release = [app('static', mounts('static'), recreate), claim('static', ''), volume('static')]
  expect(await lintLive(...release)).toMatchObject({ verdict: 'fits', findings: [] })
  await createVolumeFirst(release.at(-1), release.slice(0, -1))
  await placed('static')
})

test('a claim with no class is never bound', async () => {
  const release = [app('classless', mounts('classless'), recreate), claim('classless')]
  expect(wordsOf(await lintLive(...release))).toMatch(/none is the default\n.*eager/)
  await plane.createAll(release)
  expect((await eventOf('FailedBinding', 'classless')).message).toContain('no storage class is set')
})

test.each(['aws-ebs', 'azure-disk', 'azure-file', 'cinder', 'gce-pd', 'portworx-volume', 'vsphere-volume'])(
  'podfit names the driver that the controller waits for in place of %s',
  async (name) => {
    const release = [app(name, mounts(name), recreate), claim(name, name)]
    await plane.create(storageClass(name, { provisioner: `kubernetes.io/${name}` }))
    const result = await lintLive(...release)
    await plane.createAll(release)
    await eventOf('ExternalProvisioning', name)
    const { annotations } = (await plane.api('GET', pathOf(release[1]))).metadata
    expect(result.verdict).toBe('waits')
    expect(wordsOf(result)).toContain(`the CSI driver ${annotations['volume.kubernetes.io/storage-provisioner']},`)
    expect((await podsOf(name)).map(({ spec }) => spec.nodeName)).toEqual([undefined])
  },
)

test('the surge pod lands on the other node, where the disk cannot be attached', async () => {
  const wiki = (image) => app('wiki', { ...mounts('wiki'), image, requests: { cpu: '3' } })
  const disk = [
    volume('wiki', undefined, { storageClassName: 'eager' }),
    claim('wiki', 'eager', { volumeName: 'wiki' }),
  ]
  expect(codesOf(await lintLive(wiki('app:1'), ...disk))).toEqual(['multi-attach'])
  await createVolumeFirst(disk[0], [disk[1], wiki('app:1')])
  const [old] = await placed('wiki')
  // No driver runs here, so the test reports the disk as attached.
  const attachment = await until('the VolumeAttachment', async () =>
    (await plane.api('GET', '/apis/storage.k8s.io/v1/volumeattachments')).items.find(
      ({ spec }) => spec.source.persistentVolumeName === 'wiki',
    ),
  )
  await plane.api('PATCH', `${pathOf(storage('VolumeAttachment', attachment.metadata.name))}/status`, {
    status: { attached: true },
  })
  await until('the rollout to end', async () => (await plane.api('GET', pathOf(wiki()))).status.availableReplicas === 1)
  expect(codesOf(await lintLive(wiki('app:2')))).toEqual(['multi-attach'])
  await plane.api('PUT', pathOf(wiki()), wiki('app:2'))
  const { message } = await eventOf('FailedAttachVolume', 'wiki')
  expect(message).toContain('Multi-Attach error')
  expect(message).toContain(old.metadata.name)
})

test('a DaemonSet leaves a pod Pending on a Fargate node, and none with the suggested affinity', async () => {
  await plane.createAll([
    node('fargate-1', { labels: { [COMPUTE_TYPE]: 'fargate' }, taints: [`${COMPUTE_TYPE}=fargate`], pods: '1' }),
    pod('task', { nodeName: 'fargate-1', priorityClassName: 'system-node-critical' }),
  ])
  const agent = (more) =>
    workload('DaemonSet', 'agent', {
      tolerations: [{ operator: 'Exists' }],
      priorityClassName: 'system-node-critical',
      ...more,
    })
  const result = await lintLive(agent())
  await plane.create(agent())
  const message = await until('a Pending pod', async () => (await podsOf('agent')).map(unschedulable).find(Boolean))
  expect(result.verdict).toBe('stuck')
  expect(message).toContain(result.message)
  const fixed = agent(needs(expression(COMPUTE_TYPE, 'NotIn', 'fargate')))
  expect(await lintLive(fixed)).toMatchObject({ verdict: 'fits', findings: [] })
  await plane.api('PUT', pathOf(fixed), fixed)
  await until('only the pods with nodes to be left', async () => {
    const pods = await podsOf('agent')
    return pods.length === 2 && pods.every(({ spec }) => spec.nodeName)
  })
})

test('admission does not warn of a claim that was created just before its workload', async () => {
  const podfit = await install(plane, { webhook: { failurePolicy: 'Fail' } })
  const warningsOn = async (name) =>
    (await plane.kubectl(['create', '--dry-run=server', '-f', '-'], app('fresh', mounts(name), recreate))).stderr
  try {
    await podfit.addReplica()
    await plane.create(claim('fresh', 'eager'))
    await until('the warning for a claim with no class', async () =>
      (await warningsOn('classless')).includes('volume-pending'),
    )
    await until('no warning for the new claim', async () => (await warningsOn('fresh')) === '')
    expect((await plane.api('GET', pathOf(claim('fresh')))).status.phase).toBe('Pending')
  } finally {
    await podfit.stopReplicas()
    podfit.service.stop()
  }
})

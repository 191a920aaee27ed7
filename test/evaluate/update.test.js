import { describe, expect, test } from 'vitest'
import { webhookOf } from '../support/engine.js'
import { apart, deployment, node, pod, resident, workers, workload } from '../support/objects.js'

const two = workers(2)
const typo = { nodeSelector: { pool: 'nope' } }
const settled = (replicas) => ({
  replicas,
  status: { replicas, updatedReplicas: replicas, availableReplicas: replicas },
})
const running = (spec, names = ['worker-1', 'worker-2']) =>
  names.map((name, index) => resident(`web-${index}`, name, { owner: 'Deployment/web', ...spec }))
const withMeta = (made, metadata) => ({ ...made, metadata: { ...made.metadata, ...metadata } })
const hosts = apart('web')
const hostsV2 = { ...hosts, image: 'app:2' }
const full = [...two, ...running(hosts)]
const agent = (spec, more) => workload('DaemonSet', 'agent', spec, more)
const surging = {
  updateStrategy: { rollingUpdate: { maxSurge: 1, maxUnavailable: 0 } },
  status: { desiredNumberScheduled: 2, updatedNumberScheduled: 2, numberAvailable: 2 },
}
const agents = two.map(({ metadata: { name } }) =>
  resident(`agent-${name}`, name, { owner: 'DaemonSet/agent', hostPort: 80 }),
)
const rolling = { replicas: 2, status: { replicas: 3, updatedReplicas: 1, availableReplicas: 2 } }
const uneven = [...two, node('tiny', { cpu: '1' })]

// name, before, after, cluster, the code of the denial
const rows = {
  allowed: [
    ['scaling a stuck Deployment down', deployment(typo, { replicas: 3 }), deployment(typo, { replicas: 1 }), two],
    ['relabelling it', deployment(typo), deployment(typo, { labels: { team: 'a' } }), two],
    [
      'removing its finalizer while it is deleted',
      deployment(typo),
      withMeta(deployment({ ...typo, image: 'app:2' }), { deletionTimestamp: '2027-01-01T00:00:00Z' }),
      two,
    ],
    ['any update to a Pod', pod('web', typo), pod('web', { ...typo, image: 'app:2' }), two],
    [
      "a controller's object",
      undefined,
      withMeta(workload('ReplicaSet', 'web', typo), {
        ownerReferences: [{ kind: 'Deployment', name: 'web', controller: true }],
      }),
      two,
    ],
    ['a mirror pod', undefined, pod('web', typo, { annotations: { 'kubernetes.io/config.mirror': 'x' } }), two],
    [
      'a new image, with as many pods stuck as before',
      deployment(hosts, { replicas: 3 }),
      deployment(hostsV2, { replicas: 3 }),
      two,
    ],
    [
      "a DaemonSet's hotfix beside one small node",
      agent({ requests: { cpu: '2' } }),
      agent({ requests: { cpu: '2' }, image: 'app:2' }),
      uneven,
    ],
    ['a template that mends it', deployment(typo), deployment(), two],
    ['a bad template while paused', deployment({}, { paused: true }), deployment(typo, { paused: true }), two],
    [
      'resuming a Deployment whose pods all run',
      deployment(typo, { ...settled(2), paused: true }),
      deployment(typo, settled(2)),
      [...two, ...running()],
    ],
    [
      'scaling up where the pods that run could not be placed again',
      deployment({ hostPort: 80 }, settled(2)),
      deployment({ hostPort: 80 }, { replicas: 3 }),
      [...workers(2, { taints: ['old'] }), node('new'), ...running({ hostPort: 80 })],
    ],
    [
      'rolling back a rollout that hangs',
      deployment(hostsV2, { replicas: 2, status: { replicas: 3, updatedReplicas: 1, availableReplicas: 2 } }),
      deployment(hosts, { replicas: 2 }),
      full,
    ],
    [
      'rolling back to pods that run, and could not be placed again',
      deployment({ image: 'bad' }, rolling),
      deployment(typo, { replicas: 2 }),
      [...two, ...running(typo)],
    ],
    [
      'a rollout that may take a pod away',
      deployment(hosts, settled(2)),
      deployment(hostsV2, { replicas: 2, strategy: { rollingUpdate: { maxUnavailable: 1 } } }),
      full,
    ],
    ['a rollout that also scales down', deployment(hosts, settled(2)), deployment(hostsV2, { replicas: 1 }), full],
    [
      'a rollout with a spare host',
      deployment(hosts, settled(2)),
      deployment(hostsV2, { replicas: 2 }),
      [...full, node('spare')],
    ],
    [
      'a rollout whose spare host is only cordoned',
      deployment(hosts, settled(2)),
      deployment(hostsV2, { replicas: 2 }),
      [...full, node('spare', { unschedulable: true })],
    ],
    [
      'a rollout whose new pods outrank the old',
      deployment(hosts, settled(2)),
      deployment({ ...hostsV2, priorityClassName: 'system-cluster-critical' }, { replicas: 2 }),
      full,
    ],
  ],
  denied: [
    ['a template of which no pod fits', deployment(), deployment(typo), two, 'unmatched-selector'],
    [
      'the same, though it was stuck before',
      deployment(typo),
      deployment({ ...typo, image: 'app:2' }),
      two,
      'unmatched-selector',
    ],
    [
      'the same in the middle of a rollout, where it is no rollback',
      deployment({ image: 'bad' }, rolling),
      deployment(typo, { replicas: 2 }),
      [...two, ...running()],
      'unmatched-selector',
    ],
    ['scaling a stuck Deployment up', deployment(typo), deployment(typo, { replicas: 2 }), two, 'unmatched-selector'],
    [
      'scaling past the hosts',
      deployment(hosts, settled(2)),
      deployment(hosts, { replicas: 3 }),
      full,
      'too-many-replicas',
    ],
    ['scaling up from zero', deployment(typo, { replicas: 0 }), deployment(typo), two, 'unmatched-selector'],
    ['clearing paused', deployment(typo, { paused: true }), deployment(typo), two, 'unmatched-selector'],
    [
      'clearing suspend',
      workload('Job', 'job', typo, { suspend: true }),
      workload('Job', 'job', typo),
      two,
      'unmatched-selector',
    ],
    [
      'a DaemonSet that no longer fits a node',
      agent(),
      agent({ requests: { cpu: '2' } }),
      uneven,
      'daemonset-does-not-fit',
    ],
    [
      'a rollout that would hang on anti-affinity',
      deployment(hosts, settled(2)),
      deployment(hostsV2, { replicas: 2 }),
      full,
      'rollout-deadlock',
    ],
    [
      'a rollout that would hang on room',
      deployment({ requests: { cpu: '3' } }, settled(2)),
      deployment({ requests: { cpu: '2' } }, { replicas: 2 }),
      [...two, ...running({ requests: { cpu: '3' } })],
      'rollout-deadlock',
    ],
    [
      "a rollout that the old pods' own anti-affinity stops",
      deployment(hosts, settled(2)),
      deployment({}, { replicas: 2 }),
      full,
      'rollout-deadlock',
    ],
    [
      "a DaemonSet's surge onto its own port",
      agent({ hostPort: 80 }, surging),
      agent({ hostPort: 80, image: 'app:2' }, surging),
      [...two, ...agents],
      'rollout-deadlock',
    ],
  ],
}

describe.each(Object.entries(rows))('%s', (outcome, cases) => {
  test.each(cases.map(([name, ...rest]) => [name, rest]))('%s', async (_, [before, after, cluster, code]) => {
    const { allowed, status } = await webhookOf(cluster, { details: 'always' }).review(after, before)
    expect({ allowed, code: /^error\[(.*?)\]/.exec(status?.message)?.[1] }).toEqual({
      allowed: outcome === 'allowed',
      code,
    })
  })
})

test('a hanging rollout is denied with the strategy that lets it through', async () => {
  const { status } = await webhookOf(full, { details: 'always' }).review(
    deployment(hostsV2, { replicas: 2 }),
    deployment(hosts, settled(2)),
  )
  expect(status.message).toContain('help: set spec.strategy.rollingUpdate.maxUnavailable: 1')
})

test('an update that is no worse still warns', async () => {
  const { warnings } = await webhookOf(two).review(
    deployment(hostsV2, { replicas: 3 }),
    deployment(hosts, { replicas: 3 }),
  )
  expect(warnings.join('\n')).toMatch(/warning\[too-many-replicas\][^]*does not increase the number of stuck pods/)
})

test('the scale subresource is not judged', async () => {
  expect(await webhookOf(two).review(deployment(typo), deployment(), { subResource: 'scale' })).toEqual({
    uid: 'uid-1',
    allowed: true,
  })
})

describe('an update strategy that keeps the new template from some pods', () => {
  const counts = (replicas, updatedReplicas) => ({ replicas, updatedReplicas, availableReplicas: replicas })
  const strategyOf = (partition) => (partition === 'OnDelete' ? { type: 'OnDelete' } : { rollingUpdate: { partition } })
  const db = (spec, partition, { replicas = 3, updated = 3 } = {}) =>
    workload('StatefulSet', 'db', spec, { replicas, updateStrategy: strategyOf(partition), status: counts(3, updated) })
  const [large, held] = [{ requests: { cpu: 3 } }, { updated: 0 }]
  const onDelete = { updateStrategy: { type: 'OnDelete' } }
  const onWorker = (number) => ({ nodeSelector: { 'kubernetes.io/hostname': `worker-${number}` } })
  const tooLarge = { requests: { cpu: 5 } }
  const behind = { status: { desiredNumberScheduled: 2, updatedNumberScheduled: 0, numberAvailable: 2 } }
  const replicaSet = (spec, replicas) => workload('ReplicaSet', 'web', spec, { replicas })

  test.each([
    ['a partition of all replicas', db({}, 3), db(typo, 3), 'warned'],
    ['a partition that leaves one replica', db({}, 2), db(typo, 2), 'denied'],
    ['a canary that fits, though not all replicas would', db({}, 2), db(large, 2), 'warned'],
    ['lowering the partition', db(typo, 3, held), db(typo, 2, held), 'denied'],
    ['lowering it as far as the pods fit', db(large, 2, held), db(large, 1, held), 'warned'],
    ['lowering it further than that', db(large, 2, held), db(large, 0, held), 'denied'],
    ['lowering it once every pod is updated', db(typo, 3), db(typo, 0), 'silent'],
    ['raising the partition', db(typo, 0, held), db(typo, 3, held), 'silent'],
    ['adding a replica below the partition', db(typo, 9, held), db(typo, 9, { ...held, replicas: 4 }), 'warned'],
    ['adding one there once every pod is updated', db(typo, 9), db(typo, 9, { replicas: 4 }), 'denied'],
    ['adding a replica above it', db(typo, 3, held), db(typo, 3, { ...held, replicas: 4 }), 'denied'],
    ['OnDelete', db({}, 'OnDelete'), db(typo, 'OnDelete'), 'warned'],
    ['OnDelete with one more replica', db({}, 'OnDelete'), db(typo, 'OnDelete', { replicas: 4 }), 'denied'],
    ['leaving OnDelete', db(typo, 'OnDelete', held), db(typo, 0, held), 'denied'],
    ['a DaemonSet with OnDelete', agent({}, onDelete), agent(tooLarge, onDelete), 'warned'],
    [
      'one that targets another node',
      agent(onWorker(1), onDelete),
      agent({ ...onWorker(2), ...tooLarge }, onDelete),
      'denied',
    ],
    ['one that leaves OnDelete', agent(tooLarge, { ...onDelete, ...behind }), agent(tooLarge, behind), 'denied'],
    ['a ReplicaSet, which never replaces its pods', replicaSet({}, 2), replicaSet(typo, 2), 'warned'],
    ['a ReplicaSet that also grows', replicaSet({}, 2), replicaSet(typo, 3), 'denied'],
  ])('%s', async (_, before, after, expected) => {
    const { allowed, warnings } = await webhookOf(two).review(after, before)
    expect(allowed ? (warnings ? 'warned' : 'silent') : 'denied').toBe(expected)
  })
})

describe('in the middle of a rollout, an update without the toleration that the running pods have', () => {
  const tolerant = { tolerations: [{ key: 'dedicated', operator: 'Exists' }] }
  const revision = (spec) => workload('ReplicaSet', 'web-old', spec, { replicas: 2 })
  const answer = (...revisions) =>
    webhookOf([...workers(2, { taints: ['dedicated'] }), ...running(tolerant), ...revisions]).review(
      deployment({}, { replicas: 2 }),
      deployment({ ...tolerant, image: 'bad' }, rolling),
    )

  test('is denied if their own template has it', async () =>
    expect(await answer(revision(tolerant))).toMatchObject({
      allowed: false,
      auditAnnotations: { codes: 'untolerated-taint' },
    }))
  test('is allowed if admission gave it to them', async () => expect((await answer(revision({}))).allowed).toBe(true))
  test('is allowed if their template is not known', async () => expect((await answer()).allowed).toBe(true))
})

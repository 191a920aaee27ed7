// audit and whatif, on files.
import { describe, expect, test } from 'vitest'
import { codesOf, header, wordsOf } from '../support/engine.js'
import {
  apart,
  autoscalerStatus,
  beside,
  bound,
  expression,
  HOSTNAME,
  nodePool,
  object,
  controlPlane,
  mounts,
  mutator,
  namespace,
  node,
  resident,
  taint,
  workers,
  workload,
} from '../support/objects.js'
import { podfit, podfitJson, scratch } from '../support/processes.js'

/** A Deployment with a pod on each of these nodes. Undefined is a Pending pod. */
const running = (name, nodeNames, spec = {}) => [
  workload('Deployment', name, spec, { replicas: nodeNames.length, strategy: { type: 'Recreate' } }),
  ...nodeNames.map((nodeName, index) =>
    resident(`${name}-${index}`, nodeName, { owner: `Deployment/${name}`, ...spec }),
  ),
]
const on = (objects) => ({ cwd: scratch({ 'cluster.json': [header(), ...objects] }) })
const ask = (objects, ...args) => podfitJson([...args, '--cluster', 'cluster.json'], on(objects))
const ssd = { nodeSelector: { disk: 'ssd' } }
const nodes = [controlPlane, node('a', { labels: { disk: 'ssd', pool: 'spot' } }), node('b')]
const owned = (made, kind, name) => ({
  ...made,
  metadata: { ...made.metadata, ownerReferences: [{ kind, name, controller: true }] },
})

describe.concurrent('audit', () => {
  const objects = [
    ...nodes,
    ...running('fine', ['a']),
    ...running('stuck', [undefined], { nodeSelector: { disk: 'nvme' } }),
    ...running('at-risk', ['b'], { nodeSelector: { gone: 'yes' } }),
    ...running('waiting', [undefined], { priorityClassName: 'later' }),
    workload('CronJob', 'nightly'),
    owned(workload('Job', 'nightly-1'), 'CronJob', 'nightly'),
    resident('nightly-1-a', 'a', { owner: 'Job/nightly-1' }),
    resident('broker-0', 'b', {
      owner: 'KafkaCluster/broker',
      hostPort: 9092,
      ...{ nodeSelector: { 'kubernetes.io/hostname': 'b' } },
    }),
    resident('static', 'control', { owner: 'Node/control' }),
    workload('Deployment', 'system', ssd, { namespace: 'kube-system', replicas: 200 }),
    workload('Deployment', 'trial', ssd, { namespace: 'trial', replicas: 200 }),
    namespace('trial', { labels: { 'podfit.dev/mode': 'warn' } }),
    mutator('spot.example.com', { objectSelector: { matchLabels: { spot: 'yes' } } }),
  ]

  test('each workload is judged once, by its top owner', async () => {
    const { code, results } = await ask(objects, 'audit', '-n', 'default')
    expect(code).toBe(1)
    expect(
      results.map(({ kind, name, verdict, findings }) => [
        kind,
        name,
        verdict,
        findings[0]?.message.split(/ (.*?):/)[1].replace(/^\S+ /, ''),
      ]),
    ).toEqual([
      ['CronJob', 'nightly', 'fits', undefined],
      ['Deployment', 'at-risk', 'stuck', 'runs, but could not be placed again'],
      ['Deployment', 'fine', 'fits', undefined],
      ['Deployment', 'stuck', 'stuck', 'would stay Pending'],
      ['Deployment', 'waiting', 'waits', 'would wait for a node'],
      ['Pod', 'broker-0', 'fits', undefined],
    ])
  })

  test('it ends with what enforce mode would deny, and with the doubts', async () => {
    const { stdout } = await podfit(['audit', '--cluster', 'cluster.json'], on(objects))
    expect(stdout).toMatch(
      /enforce mode would deny:\n {2}in default: Deployment at-risk, Deployment stuck\nthese doubts turn denials into warnings:\n.*spot\.example\.com.*\n$/,
    )
  })

  test('a rollout that hangs is stuck now', async () => {
    const spec = apart('web')
    const pods = [
      ...running('web', ['a', 'b'], spec).slice(1),
      resident('web-new', undefined, {
        owner: 'Deployment/web',
        ...spec,
        labels: { 'controller-revision-hash': 'next' },
      }),
    ]
    expect(
      codesOf(
        (await ask([...nodes, workload('Deployment', 'web', spec, { replicas: 2 }), ...pods], 'audit')).results[0],
      ),
    ).toEqual(['rollout-deadlock'])
  })
})

describe.concurrent('whatif', () => {
  const effects = ({ code, results }) => [
    code,
    Object.fromEntries(results.map(({ name, verdict, whatif }) => [name, `${whatif.effect} ${verdict}`])),
  ]
  const big = { requests: { cpu: '3' } }
  const agent = [workload('DaemonSet', 'agent', ssd), resident('agent-a', 'a', { owner: 'DaemonSet/agent', ...ssd })]
  const three = [...workers(3), ...running('one', ['worker-1'], big), ...running('two', ['worker-2'], big)]
  const patient = { tolerations: [{ ...taint('x:NoExecute'), tolerationSeconds: 60 }] }

  test.each([
    [
      'taint a x:NoExecute',
      [...nodes, ...running('web', ['a']), ...running('db', ['a'], ssd), ...running('far', ['b'])],
      [1, { web: 'evicted fits', db: 'stranded stuck' }],
    ],
    [
      'taint nodes a x=y:NoSchedule',
      [...nodes, ...running('web', ['a']), ...running('db', ['a'], ssd)],
      [1, { db: 'cannot-restart stuck' }],
    ],
    [
      'taint a node.kubernetes.io/not-ready:NoSchedule',
      [...nodes, ...running('db', ['a'], ssd)],
      [1, { db: 'cannot-restart stuck' }],
    ],
    [
      'taint --all node-role.kubernetes.io/control-plane-',
      [controlPlane, ...running('web', [undefined])],
      [0, { web: 'freed fits' }],
    ],
    [
      'label a disk-',
      [...nodes, ...running('db', ['a'], ssd), ...agent],
      [1, { db: 'cannot-restart stuck', agent: 'evicted fits' }],
    ],
    [
      'label b disk=nvme',
      [...nodes, ...running('db', [undefined], { nodeSelector: { disk: 'nvme' } })],
      [0, { db: 'freed fits' }],
    ],
    ['cordon -l pool=spot', [...nodes, ...running('db', ['a'], ssd), ...agent], [1, { db: 'cannot-restart stuck' }]],
    [
      'drain a --ignore-daemonsets',
      [...nodes, ...running('web', ['a']), ...agent, resident('static', 'a', { owner: 'Node/a' })],
      [0, { web: 'evicted fits' }],
    ],
    ['drain node/a', [...nodes, resident('bare', 'a')], [1, { bare: 'lost fits' }]],
    ['drain worker-1', three, [0, { one: 'evicted fits' }]],
    ['drain worker-1 worker-2', three, [1, { one: 'evicted fits', two: 'stranded waits' }]],
    [
      'drain a',
      [...nodes, ...running('db', ['a'], ssd), autoscalerStatus(['spot', 1, 2])],
      [0, { db: 'stranded waits' }],
    ],
    ['drain b', [...nodes, ...running('old', [undefined], { nodeSelector: { gone: 'yes' } })], [0, {}]],
    [
      'delete -l disk',
      [...nodes, ...running('db', ['a'], ssd), ...agent],
      [1, { db: 'stranded stuck', agent: 'evicted fits' }],
    ],
  ])('%s, case %#', async (words, objects, expected) =>
    expect(effects(await ask(objects, 'whatif', ...words.split(' ')))).toEqual(expected),
  )

  test('it says when a pod would leave, and where it could go', async () => {
    const [result] = (await ask([...nodes, ...running('web', ['a'], patient)], 'whatif', 'taint', 'a', 'x:NoExecute'))
      .results
    expect(result.whatif).toMatchObject({
      evicted: [{ name: 'web-0', node: 'a', afterSeconds: 60 }],
      rehoused: { placed: 1, nodes: ['a', 'b'] },
    })
    expect(wordsOf(result)).toContain('web-0 would leave a after 60 s')
    expect(codesOf(result)).toEqual(['eviction-loop'])
  })

  const whatif = (words, objects, ...more) => ask(objects, 'whatif', ...words.split(' '), ...more)
  const codes = ({ code, results }) => [
    code,
    Object.fromEntries(results.map((each) => [each.name, codesOf(each).join()])),
  ]
  const db = [...nodes, ...running('db', ['a'], ssd)]

  test.each([
    ['drain a', db, [1, { db: 'evicted-without-room' }]],
    ['taint a x:NoExecute', db, [1, { db: 'evicted-without-room' }]],
    ['drain a', [...db, autoscalerStatus(['spot', 1, 2])], [0, { db: 'needs-new-node' }]],
    ['drain a', [...db, mutator('unfamiliar.example.com')], [1, { db: 'evicted-without-room' }]],
    ['drain a', [...db, autoscalerStatus(['gpu', 0, 2])], [0, { db: 'unseen-nodes' }]],
    ['drain a', [...nodes, resident('bare', 'a', ssd)], [1, { bare: 'pod-lost' }]],
    ['cordon a', [...db, mutator('unfamiliar.example.com')], [1, { db: 'nodes-cordoned' }]],
    ['taint a x:NoSchedule', [...db, mutator('unfamiliar.example.com')], [1, { db: 'untolerated-taint' }]],
    [
      'taint a x:NoSchedule',
      [
        ...db,
        mutator('unfamiliar.example.com'),
        resident('db-0', 'a', { owner: 'Deployment/db', ...ssd, tolerations: [taint('x')] }),
      ].filter((each) => each !== db.at(-1)),
      [0, { db: 'unseen-toleration' }],
    ],
    ['cordon a', db, [1, { db: 'nodes-cordoned' }]],
    ['cordon --all', [...nodes, ...running('web', ['a'])], [1, { web: 'nodes-cordoned' }]],
    ['taint a x:NoSchedule then cordon b', db, [1, { db: 'untolerated-taint' }]],
  ])('%s gives one finding, case %#', async (words, objects, expected) =>
    expect(codes(await whatif(words, objects))).toEqual(expected),
  )

  test.each([
    ['cordon a', []],
    ['drain a', []],
    ['cordon a', [autoscalerStatus(['gpu', 0, 2])]],
  ])('%s does not speak of a taint, case %#', async (words, more) => {
    const { stdout } = await podfit(
      ['whatif', ...words.split(' '), '--cluster', 'cluster.json'],
      on([...db.slice(1), ...more]),
    )
    expect(stdout).toContain('a would be cordoned')
    expect(stdout).not.toMatch(/taint(?!s: \.\.\.)|tolerat/)
  })

  test('a replacement is as large as the pod that admission made, and has its tolerations', async () => {
    const [web] = running('web', ['a'])
    const made = (spec) => resident('web-0', 'a', { owner: 'Deployment/web', ...spec })
    const small = [node('a'), node('b', { cpu: '2' }), web, made(big)]
    expect(effects(await whatif('drain a', small))).toEqual([1, { web: 'stranded waits' }])
    const tainted = [node('a'), node('b', { taints: ['spot'] }), web, made({ tolerations: [taint('spot')] })]
    expect((await whatif('drain a', [...tainted, mutator('spot.example.com')])).results[0].whatif.rehoused.placed).toBe(
      1,
    )
  })

  test('a replacement may follow a partner that is placed after it', async () => {
    const pair = [...running('cache', ['a']), ...running('web', ['a'], { ...big, ...beside('cache') })]
    expect(effects(await whatif('drain a', [...nodes, ...pair]))).toEqual([
      0,
      { cache: 'evicted fits', web: 'evicted fits' },
    ])
  })

  test("an autoscaler's last node is promised only once", async () => {
    const full = [
      ...workers(3),
      ...running('stays', ['worker-3'], big),
      ...running('one', ['worker-1'], big),
      ...running('two', ['worker-2'], big),
    ]
    const withMaximum = async (most) =>
      codes(await whatif('drain worker-1 worker-2', [...full, autoscalerStatus(['all', 3, most])]))
    expect(await withMaximum(5)).toEqual([0, { one: 'needs-new-node', two: 'needs-new-node' }])
    expect(await withMaximum(4)).toEqual([1, { one: 'needs-new-node', two: 'evicted-without-room' }])
  })

  describe('budgets', () => {
    const budget = (spec, name = 'guard') =>
      object('policy/v1', 'PodDisruptionBudget', name, { spec: { selector: { matchLabels: { app: 'web' } }, ...spec } })
    const web = (nodeNames, spec) => [...nodes, ...running('web', nodeNames, spec)]
    const withStatus = (objects, status, ...names) =>
      objects.map((each) => (names.includes(each.metadata.name) ? { ...each, status } : each))
    const unready = (objects, ...names) =>
      withStatus(objects, { phase: 'Running', conditions: [{ type: 'Ready', status: 'False' }] }, ...names)
    const job = [...nodes, workload('Job', 'web'), resident('web-0', 'a', { owner: 'Job/web' })]
    const operated = [...nodes, ...['a', 'b'].map((name) => resident(`web-${name}`, name, { owner: 'Broker/web' }))]
    const pinned = web(['a', 'a', 'a'], ssd)

    test.each([
      ['one replica that must stay', web(['a']), { minAvailable: 1 }, 0, 1],
      ['no pod may be unavailable', web(['a', 'b']), { maxUnavailable: 0 }, 0, 1],
      ['pods leave in turn', web(['a', 'a', 'a']), { maxUnavailable: 1 }, 3, 0],
      ['minAvailable rounds up', web(['a', 'a', 'a']), { minAvailable: '67%' }, 0, 3],
      ['minAvailable leaves one', web(['a', 'a', 'a']), { minAvailable: '66%' }, 3, 0],
      ['maxUnavailable rounds up', web(['a']), { maxUnavailable: '1%' }, 1, 0],
      ['replacements find no room', pinned, { maxUnavailable: 1 }, 1, 2],
      ['an autoscaler makes room', [...pinned, autoscalerStatus(['spot', 1, 2])], { maxUnavailable: 1 }, 3, 0],
      ['a Pending pod uses the budget up', web(['a', undefined]), { maxUnavailable: 1 }, 0, 1],
      ['an unready pod elsewhere uses it up', unready(web(['a', 'b']), 'web-1'), { maxUnavailable: 1 }, 0, 1],
      ['an unready pod goes while it is met', unready(web(['a', 'b']), 'web-0'), { minAvailable: 1 }, 1, 0],
      ['an unready pod stays while it is not', unready(web(['a']), 'web-0'), { minAvailable: 1 }, 0, 1],
      [
        'AlwaysAllow',
        unready(web(['a']), 'web-0'),
        { minAvailable: 1, unhealthyPodEvictionPolicy: 'AlwaysAllow' },
        1,
        0,
      ],
      ['a pod that has not started', withStatus(web(['a']), { phase: 'Pending' }, 'web-0'), { minAvailable: 1 }, 1, 0],
      ['two budgets', [...web(['a', 'b']), budget({ maxUnavailable: 2 }, 'other')], { maxUnavailable: 2 }, 0, 1],
      ['an empty selector', web(['a']), { minAvailable: 1, selector: {} }, 0, 1],
      ['no selector', web(['a']), { minAvailable: 1, selector: undefined }, 1, 0],
      ['a Job has no scale', job, { maxUnavailable: 1 }, 0, 1],
      ['a Job under a plain number', job, { minAvailable: 0 }, 1, 0],
      ["an operator's pods", operated, { maxUnavailable: 1 }, 1, 0],
    ])('%s', async (_, objects, spec, ...[evicted, blocked]) => {
      const { code, results } = await whatif('drain a', [...objects, budget(spec)])
      expect(results).toMatchObject([{ whatif: { evicted: { length: evicted }, blocked: { length: blocked } } }])
      expect([code, codesOf(results[0]).join() === 'eviction-blocked']).toEqual([Number(blocked > 0), blocked > 0])
    })

    const guarded = [...web(['a']), budget({ minAvailable: 1 })]

    test('the finding names the budget', async () => {
      const [result] = (await whatif('drain a', guarded)).results
      expect(result.whatif).toMatchObject({
        effect: 'blocked',
        blocked: [{ name: 'web-0', node: 'a', budgets: ['guard'] }],
      })
      expect(wordsOf(result)).toContain('PodDisruptionBudget guard would keep web-0 on a: it needs 1 ready pod')
    })

    test("only a drain asks the budget, as Karpenter's does for a deleted node", async () => {
      for (const words of ['taint a x:NoExecute', 'delete a', 'delete-pool spot'])
        expect(effects(await whatif(words, guarded))).toEqual([0, { web: 'evicted fits' }])
      const karpenter = [...guarded, node('a', { labels: { 'karpenter.sh/nodepool': 'spot' } }), nodePool('spot')]
      for (const words of ['delete a', 'delete-pool spot'])
        expect(effects(await whatif(words, karpenter))).toEqual([1, { web: 'blocked fits' }])
    })

    test('it says when a snapshot has no budgets to check', async () => {
      const noticesWith = async (kinds, words) => {
        const cwd = scratch({ all: [{ ...header(), kinds }, ...web(['a'])] })
        return (await podfitJson(['whatif', words, 'a', '--cluster', 'all'], { cwd })).notices.join()
      }
      expect(await noticesWith(['Node', 'Pod'], 'drain')).toContain('PodDisruptionBudgets were not checked')
      expect(await noticesWith(['Node', 'Pod'], 'cordon')).not.toContain('PodDisruptionBudgets')
      expect(await noticesWith(['Node', 'Pod', 'PodDisruptionBudget'], 'drain')).not.toContain('PodDisruptionBudgets')
    })

    test('a malformed budget is an error', async () => {
      const args = ['whatif', 'drain', 'a', '--cluster', 'cluster.json']
      expect(await podfit(args, on([...web(['a']), budget({ minAvailable: 'half' })]))).toMatchObject({
        code: 2,
        stderr: expect.stringContaining('PodDisruptionBudget guard: spec.minAvailable'),
      })
    })
  })

  describe('pools, new nodes and several changes', () => {
    const inPool = (key, ...more) => [
      node('a', { labels: { [key]: 'old', disk: 'ssd' } }),
      node('b'),
      ...running('db', ['a'], ssd),
      ...more,
    ]
    const karpenter = inPool('karpenter.sh/nodepool', nodePool('old', { labels: { disk: 'ssd' } }))
    const eks = inPool(
      'eks.amazonaws.com/nodegroup',
      autoscalerStatus(['eks-old-12345678-1234-1234-1234-123456789abc', 1, 5]),
    )
    const plain = inPool('pool', autoscalerStatus(['old', 1, 5]))

    test.each([
      ['a NodePool', karpenter],
      ['an EKS node group', eks],
      ['a group with a label of its own', plain],
    ])('%s replaces deleted nodes, unless it is deleted too', async (_, objects) => {
      const deleted = await whatif('delete a', objects)
      expect(codes(deleted)).toEqual([0, { db: 'needs-new-node' }])
      expect(deleted.notices.join()).toContain('use: delete-pool old')
      for (const words of ['delete-pool old', 'delete-pool -l disk=ssd', 'drain a then delete-pool old'])
        expect(codes(await whatif(words, objects)), words).toEqual([1, { db: 'evicted-without-room' }])
      expect(codes(await whatif('add-node --like a then delete-pool old', objects))).toEqual([
        0,
        { db: 'pods-evicted' },
      ])
    })

    test('a declared pool is deleted, and another takes its pods', async () => {
      const pools = (...names) => ({ nodePools: names.map((name) => ({ name, labels: { disk: 'ssd', team: name } })) })
      const run = async (config) => {
        const cwd = scratch({ all: [header(), ...inPool('team')], config })
        return codes(
          await podfitJson(['whatif', 'delete-pool', 'old', '--cluster', 'all', '--config', 'config'], { cwd }),
        )
      }
      expect(await run(pools('old'))).toEqual([1, { db: 'evicted-without-room' }])
      expect(await run(pools('old', 'new'))).toEqual([0, { db: 'needs-new-node' }])
    })

    const daemon = (cpu) => workload('DaemonSet', 'agent', { requests: { cpu }, nodeSelector: { pool: 'new' } })
    const one = [node('a', { labels: { pool: 'old' } }), ...running('web', ['a'], big)]
    const byPool = [one[0], ...running('web', ['a'], { nodeSelector: { pool: 'old' } })]
    const local = [one[0], ...bound('data', expression(HOSTNAME, 'In', 'a')), ...running('web', ['a'], mounts('data'))]

    test.each([
      ['add-node --like a then drain a', one, [0, { web: 'evicted fits' }]],
      ['drain a then add-node --like a', one, [0, { web: 'evicted fits' }]],
      ['add-node --like a then drain -l pool=old', one, [0, { web: 'evicted fits' }]],
      ['add-node --like a team=x:NoSchedule then drain a', one, [1, { web: 'stranded stuck' }]],
      ['add-node --like a pool=new then drain a', [...one, daemon('1')], [0, { web: 'evicted fits' }]],
      ['add-node --like a pool=new then drain a', [...one, daemon('2')], [1, { web: 'stranded stuck' }]],
      ['add-node --like a then drain a', local, [1, { web: 'stranded stuck' }]],
      ['add-node --like a then delete-pool old', byPool, [1, { web: 'stranded stuck' }]],
      ['add-node --like a pool=new then drain a', byPool, [1, { web: 'stranded stuck' }]],
      [
        'add-node --like a --count 2',
        [one[0], ...running('web', ['a', undefined, undefined], big)],
        [0, { web: 'freed fits' }],
      ],
      [
        'add-node --like a then drain a',
        [...one, ...running('first', [undefined], big)],
        [1, { web: 'stranded waits', first: 'freed fits' }],
      ],
      ['drain worker-1 then drain worker-3', three, [1, { one: 'stranded waits' }]],
      ['drain worker-1 then uncordon worker-1 then drain worker-3', three, [0, { one: 'evicted fits' }]],
      ['cordon -l pool=spot then uncordon --all', db, [0, {}]],
    ])('%s, case %#', async (words, objects, expected) =>
      expect(effects(await whatif(words, objects))).toEqual(expected),
    )

    test('a group whose nodes cannot be told is an error', async () => {
      const args = ['whatif', 'delete-pool', 'asg-1', '--cluster', 'cluster.json']
      const cwd = on([...db, autoscalerStatus(['asg-1', 1, 3])])
      expect(await podfit(args, cwd)).toMatchObject({ code: 2, stderr: expect.stringContaining('add -l SELECTOR') })
      expect(codes(await podfitJson([...args, '-l', 'disk'], cwd))).toEqual([1, { db: 'evicted-without-room' }])
    })
  })

  test.each([
    [['drain', 'worker1'], 'there is no node named worker1; the nearest is worker-1'],
    [['drain', '-l', 'pool in (a, b),!c'], 'no node matches'],
    [['drain', '-l', 'a=b c'], 'is not a label selector'],
    [['drain'], 'choose the nodes in one way'],
    [['taint', 'worker-1', 'a=b'], 'needs an effect'],
    [['label', 'worker-1'], 'give a label'],
    [['drain', 'worker-1', 'then'], 'name one of these changes'],
    [['delete', 'worker-1', 'then', 'drain', 'worker-1'], 'there is no node named worker-1'],
    [['delete-pool', 'spot'], 'there is no pool named spot'],
    [['delete-pool'], 'needs the name of a pool'],
    [['add-node', 'worker-1'], 'name it with --like NODE'],
    [['add-node', '--like', 'worker-1', '--count', '5001'], 'from 1 to 5000'],
    [['drain', 'worker-1', '--count', '2'], 'are for add-node'],
    [['drian', 'worker-1'], 'the nearest is drain'],
  ])('%j is an error', async (args, words) => {
    expect(await podfit(['whatif', ...args, '--cluster', 'cluster.json'], on(three))).toEqual({
      code: 2,
      stdout: '',
      stderr: expect.stringContaining(words),
    })
  })
})

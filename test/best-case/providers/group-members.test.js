import { expect, test } from 'vitest'
import { supplyOf } from '../../../src/best-case/providers.ts'
import { applyStep } from '../../../src/evaluate/node-change.ts'
import { clusterOf, codesOf, lintOne, wordsOf } from '../../support/engine.js'
import { apart, autoscalerStatus, deployment, node, object, ZONE } from '../../support/objects.js'
import { aks, eks, general, gke, machine, onHosts, openShift, ownedBy, selecting, UUID, verdicts } from './clusters.js'

const full = { name: 'full', nodes: 1, most: 1, taints: [] }
const pools = [general, full]
const twoOnFull = onHosts(2, { role: 'full' })
const settled = { autoProvisioning: false }
const eksWith = (...groups) => [...eks.nodes(pools), autoscalerStatus([eks.id(general), 3, 6], ...groups)]

const eksctlId = ({ name }) => `eksctl-shop-nodegroup-${name}-NodeGroup-1A2B3C`
const eksctl = [
  ...eks.nodes(pools, ({ name }) => ({ 'alpha.eksctl.io/nodegroup-name': name })),
  autoscalerStatus(...pools.map((pool) => [eksctlId(pool), pool.nodes, pool.most])),
]

const clusterApi = (fullSet) => [
  ...[0, 1, 2].map((index) =>
    machine(`general-${index}`, { labels: { role: 'general' }, annotations: ownedBy('general-x1') }),
  ),
  machine('full-0', { labels: { role: 'full' }, annotations: ownedBy(fullSet) }),
  autoscalerStatus(['MachineDeployment/capi/general', 3, 6], ['MachineDeployment/capi/full', 1, 1]),
]
const oddSet = object('cluster.x-k8s.io/v1beta1', 'MachineSet', 'general-odd', { namespace: 'capi' })
oddSet.metadata.ownerReferences = [{ kind: 'MachineDeployment', name: 'full', controller: true }]

const ofTenant = (...groups) => ({
  ...autoscalerStatus(...groups),
  metadata: { name: 'cluster-autoscaler-status', namespace: 'tenant' },
})
const clusters = {
  eks: eks.cluster(pools),
  eksctl,
  aks: aks.cluster(pools),
  gke: gke.cluster(pools),
  openShift: openShift.cluster(pools),
  clusterApi: clusterApi('full-x1'),
}

verdicts([
  ...Object.entries(clusters).flatMap(([on, cluster]) => [
    [`${on}: a group at its maximum`, 'stuck', twoOnFull, cluster, settled],
    [`${on}: all of a group's headroom`, 'waits', onHosts(6, { role: 'general' }), cluster, settled],
    [`${on}: more than a group's headroom`, 'stuck', onHosts(7, { role: 'general' }), cluster, settled],
  ]),
  ["a MachineSet's owner counts before its name", 'stuck', twoOnFull, [...clusterApi('general-odd'), oddSet]],
  ['a GKE zone with headroom', 'waits', onHosts(2, { [ZONE]: 'europe-west1-c' }), gke.cluster(pools), settled],
  ["another GKE zone's headroom", 'stuck', onHosts(3, { [ZONE]: 'europe-west1-c' }), gke.cluster(pools), settled],
  [
    'a node that names no pool may be in any group',
    'waits',
    onHosts(4, { role: 'own' }),
    [...eks.cluster(pools), node('own', { labels: { role: 'own' } })],
  ],
  ['a group with no name in its id', 'waits', twoOnFull, eksWith([`eks-${UUID}`, 1, 2])],
  ['a pool that the autoscaler does not manage', 'stuck', twoOnFull, eksWith()],
  [
    'a pool that may be in a group with nodes not found',
    'waits',
    twoOnFull,
    [...eks.nodes(pools), autoscalerStatus([eks.id(general), 4, 6])],
  ],
  [
    'more nodes of a name than its group reports',
    'waits',
    onHosts(4, { role: 'general' }),
    [...eks.nodes([general]), autoscalerStatus([eks.id(general), 2, 2], ['spare', 1, 2])],
  ],
  [
    'headroom that several pools may claim counts once',
    'stuck',
    onHosts(7),
    [...eks.nodes(pools), autoscalerStatus(['a', 3, 4], ['b', 1, 2])],
  ],
  [
    'headroom that several pools may claim',
    'waits',
    onHosts(6),
    [...eks.nodes(pools), autoscalerStatus(['a', 3, 4], ['b', 1, 2])],
  ],
  [
    "a tenant's status takes no node out of its group",
    'waits',
    twoOnFull,
    [...eksWith([`eks-${UUID}`, 1, 2]), ofTenant([eks.id(full), 1, 1])],
  ],
])

test("a rollout hangs on a group at its maximum, whatever another group's headroom is", () => {
  const codes = (role, replicas) => codesOf(lintOne(selecting({ role }, apart('web'), { replicas }), clusters.eks))
  expect([codes('full', 1), codes('general', 3)]).toEqual([['next-rollout-deadlock'], []])
})

test("the note gives the headroom of the pod's own groups", () => {
  const cluster = eks.cluster([general, { ...full, most: 2 }])
  expect(wordsOf(lintOne(twoOnFull, cluster))).toContain('can add 1 node like')
  expect(wordsOf(lintOne(deployment(apart('web'), { replicas: 5 }), cluster))).toContain('can add 4 nodes like')
})

test.each([{ verb: 'delete' }, { verb: 'cordon' }, { verb: 'label', add: { [eks.poolLabel]: 'other' }, remove: [] }])(
  'after $verb, only its own group can replace a node',
  (change) => {
    const replacements = (name) => {
      const cluster = clusterOf(clusters.eks)
      applyStep(cluster, { change, nodes: [cluster.nodes.get(name)] })
      return supplyOf(cluster).pools.map(({ maxNodes }) => maxNodes)
    }
    expect([replacements('full-0'), replacements('general-0')]).toEqual([[], [3]])
  },
)

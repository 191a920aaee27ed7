import { expect, test } from 'vitest'
import { podInfoOf } from '../../src/cluster/pod-info.ts'
import { featuresOf } from '../../src/kube/features.ts'
import { clusterOf } from '../support/engine.js'
import { namespace, node, resident, wire, workers } from '../support/objects.js'

const stateOf = (cluster) => ({
  free: Object.fromEntries(
    cluster.nodes.names().map((name) => [name, cluster.nodes.free.now.of('cpu').at(cluster.nodes.slotOf(name))]),
  ),
  pods: [...cluster.pods.keys()],
  namespaces: cluster.keys('Namespace'),
})

test('an overlay takes changes, and its base stays as it was', () => {
  const busy = (name, nodeName) => resident(name, nodeName, { owner: 'Deployment/web', requests: { cpu: 1 } })
  const base = clusterOf([
    ...workers(2),
    namespace('a'),
    busy('p', 'worker-1'),
    busy('q', 'worker-2'),
    busy('r', 'late'),
  ])
  const before = stateOf(base)
  const overlay = base.overlay()
  overlay.remove('Namespace', '/a')
  overlay.apply('Namespace', wire(namespace('b')))
  expect(overlay.nodes).toBe(base.nodes)

  overlay.remove('Pod', 'default/q')
  overlay.remove('Node', '/worker-1')
  overlay.apply('Node', wire(node('late')))
  expect(stateOf(overlay)).toEqual({
    free: { late: 3000, 'worker-2': 4000 },
    pods: ['default/p', 'default/r'],
    namespaces: ['/b'],
  })
  expect(stateOf(base)).toEqual(before)
})

test("no more than 32 of an existing pod's anti-affinity terms are kept", () => {
  const terms = Array.from({ length: 100 }, (_, index) => ({ topologyKey: `key-${index}`, labelSelector: {} }))
  const affinity = { podAntiAffinity: { requiredDuringSchedulingIgnoredDuringExecution: terms } }
  expect(podInfoOf(resident('p', 'worker-1', { affinity }), featuresOf()).antiAffinity).toHaveLength(32)
})

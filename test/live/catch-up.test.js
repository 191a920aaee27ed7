// The cases that a real API server does not produce on demand. test/control-plane/races.test.js has the rest.
import { expect, test } from 'vitest'
import { Cluster } from '../../src/cluster/cluster.ts'
import { defaultConfig } from '../../src/config/schema.ts'
import { watchCluster } from '../../src/live/watch-cluster.ts'
import { failure, startApiServer } from '../support/api-server.js'
import { eventually } from '../support/clock.js'
import { node, wire } from '../support/objects.js'

const NODES = '/api/v1/nodes'

async function follow() {
  const { server, api, signal } = await startApiServer()
  const discovery = ({ path }) => (path === '/apis' ? { body: { groups: [] } } : undefined)
  server.intercept = discovery
  for (const name of ['a', 'b']) server.put(NODES, wire(node(name)))
  const cluster = new Cluster(defaultConfig)
  const watched = watchCluster(api, cluster, { log: { info() {}, warn() {} }, signal })
  await eventually(() => [...server.watches.values()].some(({ path }) => path === NODES))
  return { server, cluster, discovery, confirm: () => watched.confirm('Node', {}) }
}

test('a store that is current costs one list, and keeps its watch', async () => {
  const { server, cluster, confirm } = await follow()
  server.put('/api/v1/namespaces', { metadata: { name: 'moves-the-version' } })
  server.requests.length = 0
  await confirm()
  expect(server.requests.filter(({ path }) => path === NODES)).toHaveLength(1)
  expect(cluster.incompleteKinds.get('Node')).toBeUndefined()
})

test('a deletion that the watch missed is found, and the kind is then stale', async () => {
  const { server, cluster, confirm } = await follow()
  server.watches.clear()
  server.delete(NODES, 'a')
  await confirm()
  expect([cluster.nodes.names(), cluster.incompleteKinds.get('Node')]).toEqual([['b'], 'stale'])
})

test('after etcd is restored to an older version, the store is listed again', async () => {
  const { server, cluster, confirm } = await follow()
  server.events.length = 1
  await confirm()
  expect(cluster.nodes.names()).toEqual(['a'])
})

test('a list that is refused fails the call, and marks the kind', async () => {
  const { server, cluster, discovery, confirm } = await follow()
  server.intercept = (request) => (request.path === NODES ? failure(403, 'forbidden') : discovery(request))
  await expect(confirm()).rejects.toThrow('403')
  await eventually(() => cluster.incompleteKinds.get('Node') === 'forbidden')
})

test('a kind that has outgrown the store is not listed to its end', async () => {
  const { server, cluster, confirm } = await follow()
  server.watches.clear()
  for (let index = 0; index < 2200; index++)
    server.events.push({
      type: 'ADDED',
      path: NODES,
      object: { metadata: { name: `n${index}`, resourceVersion: String(index + 3) } },
    })
  server.requests.length = 0
  await confirm()
  const lists = server.requests.filter(({ path, query }) => path === NODES && query.limit)
  // Of its five pages, three are read and one more is asked for ahead.
  expect(lists.findIndex(({ query }) => query.fieldSelector === 'metadata.name=-')).toBe(4)
  expect(cluster.nodes.size).toBe(2202)
})

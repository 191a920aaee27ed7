import { pathOf, startControlPlane } from '../test/support/control-plane.js'
import { namespace } from '../test/support/objects.js'
import { until } from '../test/support/processes.js'
import { teams } from './generate.js'

const base64 = (text) => Buffer.from(text).toString('base64')

/** Writes objects straight to etcd, where the API server reads JSON as it does protobuf. Through the API, 150,000 pods take twenty minutes. */
export async function seed(plane, objects) {
  await plane.children['kube-apiserver'].stop()
  let success = []
  const flush = async () => {
    const response = await fetch(`http://127.0.0.1:${plane.etcdPort}/v3/kv/txn`, {
      method: 'POST',
      body: JSON.stringify({ success }),
    })
    if (!response.ok) throw new Error(await response.text())
    await response.arrayBuffer()
    success = []
  }
  for (const each of objects) {
    const { namespace: space, name } = each.metadata
    const key =
      each.kind === 'Node'
        ? `/registry/minions/${name}`
        : `/registry/${pathOf(each, false).split('/').at(-1)}/${space}/${name}`
    const value = JSON.stringify({ ...each, metadata: { uid: name, ...each.metadata } })
    if (success.push({ requestPut: { key: base64(key), value: base64(value) } }) === 64) await flush()
  }
  await flush()
  await plane.startApiServer()
}

export async function withCluster(objects, work) {
  const plane = await startControlPlane({ controllers: [], scheduler: false })
  try {
    await plane.createAll(teams.map((name) => namespace(name)))
    await seed(plane, objects)
    const cached = '/api/v1/pods?resourceVersion=0&labelSelector=none'
    await until('the watch cache', () => plane.api('GET', cached), 600_000, 1000)
    await work(plane)
  } finally {
    await plane.stop()
  }
}

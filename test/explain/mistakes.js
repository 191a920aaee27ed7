// Generated workloads with the mistakes that people make, on generated clusters.
import { fixtures, generateCluster } from '../differential/generate-cluster.js'
import { generatePod } from '../differential/generate-pods.js'
import { generateSite, generateWorkload } from '../differential/generate-workloads.js'
import { nodePool, wire } from '../support/objects.js'
import { randomOf } from '../support/random.js'

const typos = [
  ['"general"', '"genral"'],
  ['"disk"', '"dsk"'],
  ['"500m"', '"500"'],
  ['"3Gi"', '"3000m"'],
  ['"dedicated"', '"dedicatd"'],
  ['"tolerations"', '"toleration"'],
  ['example.com/gpu', 'example.com/gpus'],
  ['"rack"', '"racks"'],
]

function generate(random) {
  const pools =
    random.maybe(0.15, () => [
      nodePool('extra', { labels: { pool: 'extra' }, taints: ['spot=yes'], limits: { cpu: '6' } }),
    ]) ?? []
  if (random.chance(0.5)) {
    const { objects, residents, setting } = generateCluster(random)
    return { made: generatePod(random, 'probe', setting), cluster: [...objects, ...residents, ...pools] }
  }
  const site = generateSite(random)
  const { object, storage } = generateWorkload(random, 'web', site)
  return { made: object, cluster: [...site.nodes, ...site.agents, ...site.tenants, ...storage, ...pools] }
}

export function mistaken(seed) {
  const random = randomOf(seed)
  const { made, cluster } = wire(generate(random))
  const text = typos.reduce(
    (all, [right, wrong]) => (random.chance(0.25) ? all.replaceAll(right, wrong) : all),
    JSON.stringify(made),
  )
  return { made: JSON.parse(text), cluster: [...fixtures, ...cluster] }
}

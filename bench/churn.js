// Nodes and pods come and go under ever new names, while reviews arrive. Memory must stay flat.
import { reviewOf, wire } from '../test/support/objects.js'
import { sleep } from '../test/support/processes.js'
import { generateDeployment, generateNodes, runningPod } from './generate.js'
import { serveInWarnMode } from './live.js'
import { figure, memoryOf, row } from './measure.js'
import { withCluster } from './seed.js'

const minutes = 10

export async function benchChurn(random) {
  await withCluster(generateNodes(random, 100), async (plane) => {
    const server = await serveInWarnMode(plane)
    const [alive, samples] = [[], []]
    let turn = 0
    for (const started = Date.now(); samples.length < minutes; turn++, await sleep(50)) {
      const [[node], owner] = [generateNodes(random, 1), generateDeployment(random, turn)]
      const pods = random
        .times(5, 5, () => runningPod(random, owner, node.metadata.name))
        .map(({ metadata, ...rest }) => ({ ...rest, metadata: { ...metadata, uid: undefined }, status: undefined }))
      alive.push(wire([node, ...pods]))
      await plane.createAll(alive.at(-1))
      if (alive.length > 100) await Promise.all(alive.shift().map(plane.remove))
      await server.review(reviewOf(owner))
      if (Date.now() - started >= (samples.length + 1) * 60_000) samples.push(memoryOf(server.pid, 'VmRSS'))
    }
    row(
      `resident memory, each minute of churn (${figure(turn)} nodes, ${figure(turn * 5)} pods)`,
      `${samples.map(figure).join(', ')} MiB`,
    )
    await server.stop()
  })
}

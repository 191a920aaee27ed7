import { join } from 'node:path'
import { dump } from 'js-yaml'
import { wire } from '../test/support/objects.js'
import { program, scratch } from '../test/support/processes.js'
import { generateDeployment, generateNodes, serviceOf } from './generate.js'
import { atLeast, atMost, both, duration, figure, podfitCommand, readCommand, row, timeCommands } from './measure.js'

export const policy = new URL('placement.rego', import.meta.url).pathname

function repository(random, workloads, nodes, images) {
  const files = Array.from({ length: workloads }, (_, index) => {
    const made = wire(generateDeployment(random, index))
    return [`apps/${made.metadata.name}.yaml`, `${dump(made)}---\n${dump(wire(serviceOf(made)))}`]
  })
  const folder = scratch({
    ...Object.fromEntries(files),
    'nodes.json': { apiVersion: 'v1', kind: 'List', items: generateNodes(random, nodes, images) },
  })
  const [apps, cluster] = [join(folder, workloads === 1 ? files[0][0] : 'apps'), join(folder, 'nodes.json')]
  return {
    podfit: (...flags) => podfitCommand('lint', apps, '--cluster', cluster, ...flags),
    conftest: [program('conftest'), 'test', '--policy', policy, '--data', cluster, apps],
    floor: readCommand(apps, cluster),
  }
}

export function benchLint(random) {
  const one = repository(random, 1, 5)
  const [own, peer, bare] = timeCommands([one.podfit(), one.conftest, [process.execPath, '-e', '0']], 31)
  row(
    'lint, one Deployment',
    duration(own),
    `conftest ${duration(peer)}; \`node -e 0\` ${duration(bare)}`,
    atMost(own / bare, 1.6, 'the floor'),
  )

  // conftest goes through the node file for each manifest, so its time depends on what else that file holds.
  for (const [workloads, nodes, images, peerRuns] of [
    [1000, 100, 0, 1],
    [1000, 500, 0, 1],
    [1000, 500, 50, 1],
    [10_000, 5000, 50, 0],
  ]) {
    const { podfit, conftest, floor } = repository(random, workloads, nodes, images)
    const [time, read] = timeCommands([podfit(), floor], 7)
    const [theirs] = timeCommands([conftest], peerRuns)
    const near = atMost(time / read, 1.8, 'the floor')
    row(
      `lint, ${figure(workloads)} Deployments and Services, ${figure(nodes)} nodes with ${images || 'no'} images`,
      duration(time),
      `${theirs ? `conftest ${duration(theirs)}; ` : ''}reading the files ${duration(read)}`,
      theirs ? both(near, atLeast(theirs / time, 20, "conftest's speed")) : near,
    )
    if (nodes !== 500 || images === 0) continue
    const formats = ['json', 'sarif', 'junit', 'github', 'gitlab', 'markdown']
    const times = timeCommands(
      formats.map((format) => podfit('-o', format)),
      5,
    )
    row(`the same, as ${formats.join(', ')}`, times.map(duration).join(', '))
  }
}

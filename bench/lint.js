import { join } from 'node:path'
import { dump } from 'js-yaml'
import { wire } from '../test/support/objects.js'
import { program, scratch } from '../test/support/processes.js'
import { generateDeployment, generateNodes, serviceOf } from './generate.js'
import { atLeast, atMost, both, duration, figure, podfitCommand, readCommand, row, timeCommands } from './measure.js'

export const policy = new URL('placement.rego', import.meta.url).pathname

function repository(random, workloads, nodes) {
  const files = Array.from({ length: workloads }, (_, index) => {
    const made = wire(generateDeployment(random, index))
    return [`apps/${made.metadata.name}.yaml`, `${dump(made)}---\n${dump(wire(serviceOf(made)))}`]
  })
  const folder = scratch({
    ...Object.fromEntries(files),
    'nodes.json': { apiVersion: 'v1', kind: 'List', items: generateNodes(random, nodes) },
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

  for (const [workloads, nodes, peerRuns] of [
    [1000, 100, 1],
    [1000, 500, 1],
    [100, 5000, 1],
    [10_000, 5000, 0],
  ]) {
    const { podfit, conftest, floor } = repository(random, workloads, nodes)
    const [time, read] = timeCommands([podfit(), floor], 7)
    const [theirs] = timeCommands([conftest], peerRuns)
    const near = atMost(time / read, 2, 'the floor')
    const work = `lint, ${figure(workloads)} Deployments and Services, ${figure(nodes)} nodes`
    const target =
      nodes === 500 ? both(atLeast(theirs / time, 20, "conftest's speed"), near) : workloads > 1000 ? near : undefined
    row(
      work,
      duration(time),
      `${theirs ? `conftest ${duration(theirs)}; ` : ''}reading the files ${duration(read)}`,
      target,
    )
    if (nodes !== 500) continue
    const formats = ['json', 'sarif', 'junit', 'github']
    const times = timeCommands(
      formats.map((format) => podfit('-o', format)),
      5,
    )
    row(`the same, as ${formats.join(', ')}`, times.map(duration).join(', '))
  }
}

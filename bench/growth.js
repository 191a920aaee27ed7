// Each shape at one and at ten times its size. Start-up is taken off both, since it would hide the growth.
import { dump } from 'js-yaml'
import { evaluate } from '../scripts/evaluate.js'
import { wire } from '../test/support/objects.js'
import { scratch } from '../test/support/processes.js'
import { atMost, duration, figure, podfitCommand, row, timeCommands } from './measure.js'
import { shapes } from './shapes.js'

const size = 500

export function commandFor(shape, count, kinds) {
  const { manifests, cluster, command = ['lint', 'apps.yaml'], flags = [] } = shape(count)
  const header = {
    apiVersion: 'podfit.dev/v1',
    kind: 'Snapshot',
    formatVersion: 1,
    time: new Date().toISOString(),
    full: true,
    kinds,
    forbidden: [],
  }
  const cwd = scratch({
    'apps.yaml': wire(manifests ?? [])
      .map((each) => dump(each))
      .join('---\n'),
    'cluster.json': { items: [header, ...cluster] },
  })
  return Object.assign(podfitCommand(...command, '--cluster', 'cluster.json', ...flags), { cwd })
}

export async function benchGrowth() {
  const { allKinds } = await evaluate("export { allKinds } from './src/kube/kinds.ts'")
  for (const [name, shape] of Object.entries(shapes)) {
    const commands = [10, size, 10 * size].map((count) => commandFor(shape, count, allKinds))
    const [start, one, ten] = timeCommands(commands, 3)
    row(
      `${name}, ${figure(10 * size)} workloads`,
      duration(ten - start),
      `a tenth of it ${duration(one - start)}`,
      atMost((ten - start) / (one - start), 12, 'the time'),
    )
  }
}

// A denial as its sender meets it: through the API server, with the reads that confirm it.
import { install } from '../test/support/chart.js'
import { pathOf } from '../test/support/control-plane.js'
import { deployment, namespace } from '../test/support/objects.js'
import { sleep, until } from '../test/support/processes.js'
import { atMost, both, duration, figure, percentile, row } from './measure.js'

const fits = deployment()
const typo = deployment({ nodeSelector: { no: 'such-label' } })

export async function benchDenial(plane, nodes, targetMs) {
  const podfit = await install(plane, { webhook: { failurePolicy: 'Fail' } })
  const replica = await podfit.addReplica()
  const deny = () =>
    plane.api('POST', `${pathOf(typo, false)}?dryRun=All`, typo).then(
      async () => {
        await sleep(200)
        throw new Error(`the workload was allowed:\n${replica.log().replace(/^.*"denied".*\n/gm, '')}`)
      },
      (error) => error.message.includes('error[unmatched-selector]') || Promise.reject(error),
    )
  await until('a denial', deny)
  const allow = () => plane.api('POST', `${pathOf(fits, false)}?dryRun=All`, fits)
  const times = { 1: [], 100: [], allowed: [] }
  for (let turn = 0; turn < 9; turn++) {
    for (const count of [1, 100]) {
      // On a real cluster some object has always changed since the last denial.
      await plane.create(namespace(`turn-${turn}-${count}`))
      await sleep(200)
      const started = performance.now()
      await Promise.all(Array.from({ length: count }, deny))
      times[count].push(performance.now() - started)
    }
    const started = performance.now()
    await Promise.all(Array.from({ length: 100 }, allow))
    times.allowed.push(performance.now() - started)
  }
  const [one, hundred] = [percentile(times[1], 0.5), percentile(times[100], 0.5)]
  const alone = { text: `< ${duration(targetMs)}`, met: one < targetMs }
  row(
    `a confirmed denial, ${figure(nodes)} nodes`,
    duration(one),
    `100 at once ${duration(hundred)}; 100 that fit, and need no confirmation, ${duration(percentile(times.allowed, 0.5))}`,
    both(alone, atMost(hundred / one, 2, 'as long for 100')),
  )
  await podfit.stopReplicas()
  podfit.service.stop()
  await plane.remove(podfit.registration)
}

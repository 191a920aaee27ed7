// npm run bench -- [lint] [repository] [growth] [webhook] [live] [pods] [large] [churn] [--seed N]
// With no name it runs all but churn. The peers and the control plane come from K8S_BIN or PATH.
import { cpus, totalmem } from 'node:os'
import { parseArgs } from 'node:util'
import { randomOf } from '../test/support/random.js'
import { benchChurn } from './churn.js'
import { benchGrowth } from './growth.js'
import { benchLarge } from './large.js'
import { benchLint } from './lint.js'
import { benchLive } from './live.js'
import { benchPods } from './pods.js'
import { benchRepository } from './repository.js'
import { benchWebhook } from './webhook.js'

const suites = {
  lint: benchLint,
  repository: benchRepository,
  growth: benchGrowth,
  webhook: benchWebhook,
  live: benchLive,
  pods: benchPods,
  large: benchLarge,
  churn: benchChurn,
}
const { values, positionals } = parseArgs({
  options: { seed: { type: 'string', default: String(Date.now() % 1e6) } },
  allowPositionals: true,
})
const unknown = positionals.find((name) => !Object.hasOwn(suites, name))
if (unknown) throw new Error(`no suite is named ${unknown}; there are ${Object.keys(suites).join(', ')}`)

console.log(
  `${cpus().length} cores (${cpus()[0].model}), ${Math.round(totalmem() / 2 ** 30)} GiB, Node.js ${process.version}, seed ${values.seed}\n`,
)
console.log('| work | podfit | peer and floor | target |\n| --- | --- | --- | --- |')
for (const name of positionals.length > 0 ? positionals : Object.keys(suites).filter((each) => each !== 'churn'))
  await suites[name](randomOf(Number(values.seed)))

// npm run differential -- [--pods N] [--workloads N] [--releases N] [--quotas N] [--seed N] [--only-stuck] [--record FILE]
// Compares podfit with the Kubernetes in K8S_BIN. --only-stuck counts nothing but a wrong `stuck`, for versions whose
// wording differs. A round with a disagreement is saved, and its path printed.
import { writeFileSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { parseArgs } from 'node:util'
import { gzipSync } from 'node:zlib'
import { evaluate } from '../../scripts/evaluate.js'
import { program, run } from '../support/processes.js'
import { comparePods, compareQuotas, compareReleases, compareWorkloads, engineSource } from './compare.js'
import { probePods } from './probe-pods.js'
import { probeQuotas } from './probe-quotas.js'
import { probeReleases } from './probe-releases.js'
import { probeWorkloads } from './probe-workloads.js'

const number = (fallback) => ({ type: 'string', default: String(fallback) })
const { values } = parseArgs({
  options: {
    pods: number(2000),
    workloads: number(40),
    releases: number(0),
    quotas: number(0),
    seed: number(Date.now() % 1e9),
    'only-stuck': { type: 'boolean' },
    record: { type: 'string' },
  },
})
const engine = await evaluate(engineSource)
const version = (await run(program('kube-scheduler'), ['--version'])).stdout.trim()
console.log(`${version}, seed ${values.seed}`)

const counts = {}
const recorded = { version, pods: [], workloads: [], releases: [], quotas: [] }
let disagreements = 0

function* seedsUntil(tag) {
  for (let seed = Number(values.seed); (counts[tag] ?? 0) < Number(values[tag]); seed++) yield seed
}

const suites = [
  ['pods', probePods, comparePods, values.record ? 50 : 200],
  ['workloads', probeWorkloads, compareWorkloads, 10],
  ['releases', probeReleases, compareReleases, 10],
  ['quotas', probeQuotas, compareQuotas, 50],
]
for (const [tag, probe, compare, perRound] of suites.filter(([name]) => Number(values[name]) > 0)) {
  for await (const round of probe(seedsUntil(tag), perRound)) {
    if (values.record) recorded[tag].push(round)
    const cases = compare(round, engine)
    for (const each of cases.flatMap(({ tags }) => tags)) counts[each] = (counts[each] ?? 0) + 1
    const faults = cases
      .flatMap(({ name, faults: all }) => all.map((fault) => `${name}: ${fault}`))
      .filter((fault) => !values['only-stuck'] || fault.includes('wrong stuck'))
    if (faults.length === 0) continue
    disagreements += faults.length
    const file = join(tmpdir(), `podfit-${tag}-${round.seed}.json`)
    writeFileSync(file, JSON.stringify(round))
    console.log(`${faults.slice(0, 10).join('\n')}\n  saved in ${file}`)
  }
}
if (values.record) writeFileSync(values.record, gzipSync(JSON.stringify(recorded)))
for (const [tag, count] of Object.entries(counts).sort()) console.log(`${String(count).padStart(7)}  ${tag}`)
console.log(`${String(disagreements).padStart(7)}  disagreements`)
process.exitCode = disagreements > 0 ? 1 : 0

import { spawnSync } from 'node:child_process'
import { closeSync, openSync, readFileSync } from 'node:fs'
import { bin } from '../test/support/processes.js'

export const percentile = (values, share) =>
  values.toSorted((a, b) => a - b)[Math.min(values.length - 1, Math.floor(values.length * share))]

/** The median wall time of each command in ms. They take turns, so that a busy moment slows them all alike. */
export function timeCommands(commands, runs, { env, output = '/dev/null' } = {}) {
  const times = commands.map(() => [])
  for (let run = 0; run < runs; run++) {
    for (const [index, command] of commands.entries()) {
      const [file, ...args] = command
      const [stdout, started] = [openSync(output, 'w'), performance.now()]
      const { status, stderr } = spawnSync(file, args, {
        cwd: command.cwd,
        stdio: ['ignore', stdout, 'pipe'],
        env: { ...process.env, KUBECONFIG: '/nonexistent', ...env },
      })
      times[index].push(performance.now() - started)
      closeSync(stdout)
      // 1 is a finding. Anything on stderr is a command that did not do the work.
      if ((status !== 0 && status !== 1) || stderr.length > 0)
        throw new Error(`${file} ${args.join(' ')}: exit ${status}: ${stderr}`)
    }
  }
  return times.map((each) => percentile(each, 0.5))
}

/** What the chart gives the server, with its default memory limit. */
export const chartEnv = { NODE_OPTIONS: '--max-old-space-size=512 --max-semi-space-size=8' }

export const podfitCommand = (...args) => [process.execPath, bin, ...args]

export const readCommand = (...paths) => [
  process.execPath,
  new URL('floor-read.cjs', import.meta.url).pathname,
  ...paths,
]

/** In MiB. `VmHWM` is the peak. */
export const memoryOf = (pid, field = 'VmHWM') =>
  Number(new RegExp(`${field}:\\s+(\\d+)`).exec(readFileSync(`/proc/${pid}/status`, 'utf8'))[1]) / 1024

export const figure = (value) => Number(value.toPrecision(3)).toLocaleString('en')
export const duration = (ms) =>
  ms < 1 ? `${figure(ms * 1000)} µs` : ms < 1000 ? `${figure(ms)} ms` : `${figure(ms / 1000)} s`

/** A line of the Markdown table in docs/performance.md. */
export function row(work, own, others = '', target) {
  console.log(
    `| ${work} | ${own} | ${others} | ${target ? `${target.text}: ${target.met ? 'met' : '**missed**'}` : ''} |`,
  )
}

export const atLeast = (ratio, wanted, what) => ({
  text: `${figure(ratio)}× ${what} (≥ ${wanted})`,
  met: ratio >= wanted,
})
export const atMost = (ratio, wanted, what) => ({
  text: `${figure(ratio)}× ${what} (≤ ${wanted})`,
  met: ratio <= wanted,
})
export const both = (a, b) => ({ text: `${a.text}, ${b.text}`, met: a.met && b.met })

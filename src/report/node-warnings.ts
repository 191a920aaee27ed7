// kubectl prints a warning only once in a run, so each line names its node and can be read by itself.
import type { Summary } from '../evaluate/evaluation.js'
import type { NodeChange } from '../evaluate/node-change.js'
import { formatTaint } from '../kube/taints.js'
import type { Decision } from '../policy/decide.js'
import { longestWarning } from './admission.js'
import { clip, plain } from './plain.js'
import { wordFinding } from './wording/finding.js'
import { plural, shellWord } from './wording/phrases.js'

export interface NodeReport {
  node: string
  /** How many nodes had the same change just before. */
  earlier: number
  changes: readonly NodeChange[]
  /** The workloads whose names the user may learn. */
  named: { finding: Decision['findings'][number]; summary: Summary }[]
  /** How many more there are. */
  others: number
  isIncomplete: boolean
}

function wordsOf(change: NodeChange): string[] {
  if (change.verb === 'label')
    return [...Object.entries(change.add).map((pair) => pair.join('=')), ...change.remove.map((key) => `${key}-`)]
  if (change.verb !== 'taint') return []
  return [...change.add.map(formatTaint), ...change.remove.map(({ key, effect }) => `${key}:${effect}-`)]
}

export function nodeWarningLines({ node, earlier, changes, named, others, isIncomplete }: NodeReport): string[] {
  const where = `this change to node ${clip(node, 63)}${earlier > 0 ? ` and ${earlier} before it` : ''}`
  const lines = named.map(({ finding, summary }) => {
    const { severity, code, message } = wordFinding({ ...finding, notes: [], fixes: [] }, summary, false)
    return `${severity}[${code}]: after ${where}, ${message}`
  })
  if (others > 0)
    lines.push(`${where} may leave ${plural(others, `${named.length > 0 ? 'more ' : ''}workload`)} without a node`)
  if (isIncomplete) lines.push(`${where} was not checked against every workload`)
  const commands = changes.map((change) => [change.verb, node, ...wordsOf(change)].map(shellWord).join(' '))
  const help = `podfit: help: for the causes and fixes, run: podfit whatif ${commands.join(' then ')} --live`
  // Half a command is worse than none, and a command for one node would not show what a whole series does.
  const helps = lines.length > 0 && earlier === 0 && help.length <= longestWarning
  return [...lines.map((line) => clip(`podfit: ${line}`, longestWarning)), ...(helps ? [help] : [])].map(plain)
}

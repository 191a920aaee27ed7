import type { LeftOut, LeftOutReason } from '../../explain/left-out.js'
import { formatTaint } from '../../kube/taints.js'
import { clip, plain } from '../plain.js'
import { causeText, named, plural } from './phrases.js'

/** The nodes that a DaemonSet leaves out. `reasons` has the five with the most nodes, and names up to three nodes for each. */
export interface ReportedLeftOut {
  count: number
  total: number
  reasons: { reason: string; count: number; nodes: string[] }[]
}

const reasonText = (reason: LeftOutReason): string =>
  'taint' in reason
    ? `it does not tolerate the taint ${formatTaint(reason.taint)}`
    : `it requires ${causeText(reason.cause)}`

export const reportLeftOut = ({ count, total, groups }: LeftOut): ReportedLeftOut => ({
  count,
  total,
  reasons: groups.map((group) => ({
    reason: plain(clip(reasonText(group), 600)),
    count: group.nodes.count,
    nodes: group.nodes.names,
  })),
})

export function leftOutLines({ count, total, reasons }: ReportedLeftOut): string[] {
  const rest = reasons.reduce((left, each) => left - each.count, count)
  return [
    `it leaves out ${count} of ${plural(total, 'node')}:`,
    ...reasons.map(({ reason, nodes, count }) => plain(`  ${named({ names: nodes, count })}: ${reason}`)),
    ...(rest > 0 ? [`  ${rest} more, for other reasons`] : []),
  ]
}

// Notes on pod sets that compete.
import type { Contested } from '../../best-case/joint/contender.js'
import type { Note } from '../../evaluate/notes.js'
import { amountOf, listed, named, plural } from './phrases.js'

function contestedText(over: Contested): string {
  if (over.kind === 'port') return `host port ${over.port.port}/${over.port.protocol}`
  if (over.kind === 'antiAffinity') return `values of ${over.key}, since anti-affinity keeps them apart`
  if (over.kind === 'room' || over.kind === 'arrangement') return 'the same nodes'
  return over.name === 'pods' ? 'places for pods' : over.name
}

export function rivalsText({ over, rivals, count }: Note & { type: 'rivals' }): string {
  const resource = over.kind === 'resource' && over.name !== 'pods' ? over.name : undefined
  const texts = rivals.map(({ title, podSet, count: pods, each }) => {
    const amount = resource && each ? ` of ${amountOf(resource, each)}` : ''
    return `${podSet ? `the pod set ${podSet} of ` : ''}${title} (${plural(pods, 'pod')}${amount})`
  })
  return `${listed(count > texts.length ? [...texts, `${count - texts.length} more`] : texts)} compete for ${contestedText(over)}`
}

function quantityText(over: Contested, amount: number): string {
  if (over.kind === 'antiAffinity') return plural(amount, 'value')
  if (over.kind === 'port') return plural(amount, 'node')
  if (over.kind !== 'resource' || over.name === 'pods') return `room for ${plural(amount, 'pod')}`
  return over.size
    ? `${plural(amount, 'piece')} of ${amountOf(over.name, over.size)} of ${over.name}`
    : `${amountOf(over.name, amount)} of ${over.name}`
}

export function shortfallText({
  over,
  wanted,
  available,
  nodes,
  pool,
  canGrow,
  afterDaemons,
}: Note & { type: 'shortfall' }): string {
  if (over.kind === 'arrangement')
    return `in every arrangement of their ${wanted} pods on the matching nodes (${named(nodes)}), at least 1 has no node`
  const figure = (amount: number): string =>
    over.kind === 'resource' && !over.size ? amountOf(over.name, amount) : String(amount)
  if (pool && over.kind === 'port') return `both need it on each node of ${pool}`
  if (pool)
    return `together they need ${quantityText(over, wanted)} on each node of ${pool}, which has ${figure(available)}`
  const where =
    canGrow && nodes.count === 0
      ? 'all that the pools can add'
      : `${named(nodes)}${canGrow ? ', with every node that can be added' : ''}`
  const lead = afterDaemons ? "beside the DaemonSets' pods, the others" : 'together they'
  return `${lead} need ${quantityText(over, wanted)}; the matching nodes (${where}) offer ${figure(available)}, which is ${figure(wanted - available)} short`
}

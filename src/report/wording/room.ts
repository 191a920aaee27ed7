// Notes on the room that nodes have.
import type { Note, Sample } from '../../evaluate/notes.js'
import { amountOf, named, plural } from './phrases.js'

type Largest = Note & { type: 'largest' }

function onMatchingNodes({ resource, most, node, scope }: Largest): string {
  if (node === undefined || most <= 0) return `no matching node has any${scope === 'empty' ? '' : ' left'}`
  const where = {
    empty: 'the largest matching node has',
    permanent: 'beside the pods that stay there, the most that a matching node has left is',
    now: 'the most that is free on a matching node is',
  }
  return `${where[scope]} ${amountOf(resource, most)} (${node})`
}

function onOtherNodes({ resource, most, node, scope }: Largest, nodes: Sample | 'all'): string {
  const left = { empty: '', permanent: ' left beside the pods that stay there', now: ' free' }[scope]
  const amount = node === undefined || most <= 0 ? undefined : amountOf(resource, most)
  if (nodes === 'all' || nodes.count === 0)
    return `no ${nodes === 'all' ? '' : 'matching '}node has ${amount ? `more than ${amount}${left} (${node ?? ''})` : `any${left}`}`
  if (nodes.count === 1) return `${named(nodes)} has ${amount ?? 'none'}${left}`
  return `${named(nodes)} have ${amount ? `at most ${amount}` : 'none'}${left}`
}

export function largestText(note: Largest): string {
  const { resource, amount, of } = note
  if (resource !== 'pods')
    return `each pod needs ${amountOf(resource, amount)} of ${resource}; ${of ? onOtherNodes(note, of) : onMatchingNodes(note)}`
  if (of && of !== 'all') return `there is no place for another pod on ${named(of)}`
  return `every ${of ? '' : 'matching '}node already has its maximum number of pods`
}

export function holdersText({ resource, holders, count, nodes }: Note & { type: 'holders' }): string {
  const amountText = (amount: number): string =>
    resource === 'pods' ? plural(amount, 'pod') : amountOf(resource, amount)
  const names = holders.map(({ title, amount }) => `${title} (${amountText(amount)})`)
  return `${resource === 'pods' ? 'the places for pods' : `the ${resource}`} on ${named(nodes)} ${resource === 'pods' ? 'are' : 'is'} held by ${named({ names, count })}`
}

import type { PoolNote } from '../../evaluate/notes.js'
import type { Wordings } from './own-notes.js'
import { amountOf, named, plural, requirementText } from './phrases.js'

export const poolWordings: Wordings<PoolNote> = {
  'pool-values': ({ requirement, values }) =>
    values.count === 0
      ? `no pool has the label ${requirement.key}`
      : `no pool has ${requirementText(requirement)}; the pools give ${requirement.key} the value${values.count > 1 ? 's' : ''} ${named(values)}`,
  'pool-size': ({ resource, amount, most, pool, isLargest }) => {
    const needs = `each pod needs ${amountOf(resource, amount)} of ${resource}`
    if (most <= 0) return `${needs}; ${isLargest ? 'no matching pool has any' : `${pool} has none`}`
    return `${needs}; a node of ${pool}${isLargest ? ', the largest matching pool,' : ''} has at most ${amountOf(resource, most)}`
  },
  'pool-room': ({ pool, maxNodes, room }) =>
    `${pool} has at most ${plural(maxNodes, 'node')}${Number.isFinite(room) ? `, with room for ${plural(room, 'pod')} on each` : ''}`,
  'pools-too-small': ({ pools }) => `it targets ${named(pools)}, where its pod does not fit`,
}

// Looks up the nodes and pools that a change names, on the cluster as the changes before it have left it.
import { supplyOf } from '../best-case/providers.js'
import type { Cluster } from '../cluster/cluster.js'
import type { NodeInfo } from '../cluster/node-info.js'
import { edited, type Step } from '../evaluate/node-change.js'
import { nodesLike } from '../evaluate/node-change/add-node.js'
import { findPools, poolNamesIn, poolsOf } from '../evaluate/node-change/delete-pool.js'
import { sampleNames } from '../evaluate/notes.js'
import { InputError } from '../files/sources.js'
import { label, matches } from '../kube/labels.js'
import { nearMiss } from '../kube/near-miss.js'
import { named, shellWord } from '../report/wording/phrases.js'
import type { Request, Selection } from './change.js'

function unknown(what: string, name: string, known: Iterable<string>): InputError {
  const near = nearMiss(name, known)
  return new InputError(`there is no ${what} named ${name}${near === undefined ? '' : `; the nearest is ${near}`}`)
}

function nodeNamed(name: string, { nodes }: Cluster): NodeInfo {
  const node = nodes.get(name)
  if (!node) throw unknown('node', name, nodes.names())
  return node
}

/** A copy has the labels of the old nodes, and nobody adds a node to drain it. So only its name chooses an added node. */
function selected({ selector = [], text }: Selection, { nodes }: Cluster): NodeInfo[] {
  const found = nodes.list().filter(({ labels, added }) => !added && matches(selector, labels))
  if (found.length === 0)
    throw new InputError(text === undefined ? 'the cluster has no nodes' : `no node matches ${text}`)
  return found
}

function deletePoolStep(request: Selection, cluster: Cluster): Step {
  const known = poolNamesIn(cluster)
  for (const name of request.names) if (!known.has(name)) throw unknown('pool', name, known)
  const { pools, nodes, unmatched } = findPools(
    request.names,
    request.selector ? selected(request, cluster) : [],
    cluster,
  )
  if (unmatched !== undefined)
    throw new InputError(`the nodes do not show which of them are in ${unmatched}; add -l SELECTOR to choose them`)
  return { change: { verb: 'delete-pool', pools }, nodes }
}

export function stepOf(request: Request, cluster: Cluster): Step {
  if ('like' in request) {
    const like = nodeNamed(request.like, cluster)
    const nodes = nodesLike(like, request.count, cluster).map((node) => request.edits.reduce(edited, node))
    return { change: { verb: 'add-node', like }, nodes }
  }
  const { change, names } = request
  if (change.verb === 'delete-pool') return deletePoolStep(request, cluster)
  const named = [...new Set(names)].map((name) => nodeNamed(name, cluster))
  return { change, nodes: named.length > 0 ? named : selected(request, cluster) }
}

/** A removal with a misspelt key changes nothing, and the user must not take that for a safe change. */
function absentKeys({ change, nodes }: Step): string[] {
  if (change.verb === 'label')
    return change.remove.filter((key) => nodes.every(({ labels }) => label(labels, key) === undefined))
  if (change.verb !== 'taint') return []
  return change.remove
    .map(({ key }) => key)
    .filter((key) => nodes.every(({ taints }) => taints.every((taint) => taint.key !== key)))
}

/** How the step was understood, where the user may have meant something else. `cluster` is as before the step. */
export function noticesOnStep(step: Step, cluster: Cluster): string[] {
  const { change, nodes } = step
  const names = named(sampleNames(nodes.map(({ name }) => name)))
  if (change.verb === 'add-node') return [`add-node adds ${names}`]
  if (change.verb === 'delete-pool') {
    // A group's id can be a long URL, and only repeats the pool's name if that is known.
    const pools = change.pools.names.length > 0 ? change.pools.names : change.pools.groups
    if (pools.length === 0) return [`delete-pool found no pool that has only ${names}, and deletes just the nodes`]
    return [`delete-pool removes ${named(sampleNames(pools))}, with ${names}`]
  }
  const { pools, headroom } = supplyOf(cluster)
  const [pool] = change.verb === 'delete' && pools.length + headroom > 0 ? poolsOf(nodes, cluster).names : []
  if (pool !== undefined)
    return [
      `pool ${pool} loses every node, but stays and may replace them; if it goes too, use: delete-pool ${shellWord(pool)}`,
    ]
  return absentKeys(step).map((key) => `none of these nodes has ${key}, so removing it changes nothing`)
}

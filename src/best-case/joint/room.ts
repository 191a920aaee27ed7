// Room on the nodes that contenders are confined to, after the share of the DaemonSets among them.
import type { FreeAmounts } from '../../cluster/free-resources.js'
import { and, filter, find, intersects, isEmpty, or, size, slotsOf, type NodeSet } from '../../cluster/node-set.js'
import type { Budget } from '../../kube/budget.js'
import { isExtended } from '../../kube/requests.js'
import { freeAfter, type View } from '../../scheduler/view.js'
import { upperBound } from '../bound.js'
import { NodeCandidate, roomAt, type Candidate } from '../candidates.js'
import type { NewNodes } from '../new-nodes.js'
import type { Contender, Contention } from './contender.js'
import { besideDaemon } from './exclusion.js'
import { Places } from './places.js'
import { findShortage } from './shortage.js'

/** A resource that a doubt may supply in any amount limits nothing. */
export const requestOf = ({ pod, view }: Contender, name: string): number =>
  isEmpty(view.unlimitedOn(name)) ? (pod.requests.get(name) ?? 0) : 0

/** For a pod with `nodeName`, the kubelet ignores an extended resource that its node does not list. */
export const isCounted = ({ pod }: Contender): boolean =>
  pod.nodeName === undefined || ![...pod.requests.keys()].some(isExtended)

function resourcesOf(all: readonly Contender[]): Set<string> {
  const names = new Set<string>()
  for (const { pod } of all) for (const name of pod.requests.keys()) names.add(name)
  return names
}

const sumAt = (amounts: FreeAmounts, nodes: NodeSet): number =>
  slotsOf(nodes).reduce((sum, slot) => sum + amounts.at(slot), 0)

/** What is free before and after the DaemonSets' share. A permanent pod stays only if it stays for every contender. */
export function freeFor(
  all: readonly Contender[],
  daemons: readonly Contender[],
  { cluster }: View,
): [View['free'], View['free']] {
  const gone = [...cluster.pods.permanent].filter((group) => all.some(({ view }) => !view.includes(group)))
  const shares = daemons.map(({ pod, nodes }) => ({ requests: pod.requests, slots: slotsOf(nodes) }))
  const { permanent } = cluster.nodes.free
  return [freeAfter(permanent, gone, []), freeAfter(permanent, gone, shares)]
}

function amongDaemons(daemons: Contender[], before: View['free'], after: View['free']): Contention | undefined {
  for (const name of resourcesOf(daemons)) {
    const asking = daemons.filter((each) => requestOf(each, name) > 0)
    const targeted = asking.reduce<NodeSet>((set, each) => or(set, each.nodes), [])
    const nodes = filter(targeted, (slot) => after(name).at(slot) < 0)
    const contenders = asking.filter((each) => intersects(each.nodes, nodes))
    const wanted = contenders.reduce((sum, each) => sum + size(each.nodes, nodes) * requestOf(each, name), 0)
    const available = sumAt(before(name), nodes)
    if (wanted > available)
      return { over: { kind: 'resource', name }, contenders, daemons: [], wanted, available, nodes }
  }
  return undefined
}

/** The contender's own bound again, on what the DaemonSets leave. Returns it with the nodes that still have room. */
function besideDaemons(
  contender: Contender,
  daemons: Contender[],
  free: View['free'],
): [count: number, nodes: NodeSet] {
  const { pod, view, checks, wanted } = contender
  const requests = [...pod.requests.keys()].map((name) => [free(name), requestOf(contender, name)] as const)
  const asked = requests.filter(([, amount]) => amount > 0)
  const open = daemons.reduce((left, daemon) => besideDaemon(left, contender, daemon), contender.nodes)
  const nodes = asked.reduce((left, [amounts, amount]) => amounts.atLeast(amount, left), open)
  const limited = checks.filter(({ limit }) => limit)
  const candidates: Candidate[] = [...contender.newNodes]
  let total = 0
  find(nodes, (slot) => {
    const room = Math.min(roomAt(checks, slot), ...asked.map(([each, amount]) => Math.floor(each.at(slot) / amount)))
    candidates.push(new NodeCandidate(view.cluster.nodes, slot, room))
    return limited.length === 0 && (total += room) >= wanted
  })
  return [upperBound(candidates, limited, view.cluster.nodes).count, nodes]
}

/** Each size costs a pass over all contenders, so a large release is counted in plain amounts only. */
const mostCounted = 4096

/**
 * Counting in whole pieces shows the room that is lost in small remainders. Two nodes of 4 cores have 8 cores, but only
 * two pieces of 2.5 cores.
 */
function pieceSizes(all: readonly Contender[], name: string): number[] {
  const sizes = new Set(all.map((each) => requestOf(each, name)).filter((amount) => amount > 1))
  return sizes.size * all.length > mostCounted ? [] : [...sizes].sort((a, b) => b - a)
}

export function roomContention(everyone: readonly Contender[], budget: Budget): Contention | undefined {
  const all = everyone.filter(isCounted)
  if (!all[0]) return undefined
  const { view } = all[0]
  const daemons = all.filter(({ pod }) => pod.targets)
  const others = all.filter(({ pod }) => !pod.targets)
  const [before, free] = freeFor(all, daemons, view)
  const overfull = amongDaemons(daemons, before, free)
  if (overfull) return overfull
  const near = (some: Contender[]): Contender[] =>
    daemons.filter((daemon) =>
      some.some(
        (each) => intersects(each.nodes, daemon.nodes) || besideDaemon(each.nodes, each, daemon) !== each.nodes,
      ),
    )
  const places = new Places(view.cluster.nodes)
  const demands = []
  for (const contender of others) {
    const { wanted } = contender
    budget(daemons.length)
    const [available, nodes] = daemons.length > 0 ? besideDaemons(contender, daemons, free) : [wanted, contender.nodes]
    if (available < wanted)
      return {
        over: { kind: 'room' },
        contenders: [contender],
        daemons: near([contender]),
        wanted,
        available,
        nodes: contender.nodes,
      }
    demands.push({ contender, amount: 0, places: places.including(nodes, contender.newNodes) })
  }
  const names = [...resourcesOf(others)]
  const measures = [
    ...names.map((name) => ({ name, size: undefined })),
    ...names.flatMap((name) => pieceSizes(others, name).map((size) => ({ name, size }))),
  ]
  for (const { name, size: piece } of measures) {
    const pieces = (amount: number): number => Math.max(0, Math.floor(amount / (piece ?? 1)))
    const onNewNodes = (each: NewNodes): number =>
      Math.min(each.nodes * pieces(each.offers(name)) || 0, pieces(each.limits?.get(name) ?? Infinity))
    budget(demands.length)
    for (const each of demands) each.amount = each.contender.wanted * pieces(requestOf(each.contender, name))
    const capacityOf = (place: number): number => places.mostAt(place, onNewNodes) ?? pieces(free(name).at(place))
    const shortage = findShortage(demands, capacityOf, budget)
    if (!shortage) continue
    const contenders = shortage.demands.map(({ contender }) => contender)
    const { wanted, available } = shortage
    const nodes = and(shortage.places, view.cluster.nodes.all)
    return {
      over: { kind: 'resource', name, size: piece },
      contenders,
      daemons: near(contenders),
      wanted,
      available,
      nodes,
    }
  }
  return undefined
}

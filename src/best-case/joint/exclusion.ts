// Pods that can never share a node or a domain: by a host port, or by required anti-affinity.
import { or, setOf, size, slotsOf, without, type NodeSet } from '../../cluster/node-set.js'
import type { Budget } from '../../kube/budget.js'
import { anyAddress, clash, type HostPort } from '../../kube/host-ports.js'
import { MultiMap } from '../../kube/multimap.js'
import type { PodTerm } from '../../kube/pod-terms.js'
import { domainsOf } from '../../scheduler/existing-pods.js'
import { repels } from '../../scheduler/filters/inter-pod-affinity.js'
import { LabelIndex } from '../../scheduler/label-index.js'
import { reachesSiblings } from '../../workload/pod.js'
import { revisionKeys } from '../../workload/pod-labels.js'
import type { Contender, Contention } from './contender.js'
import { Places } from './places.js'
import { findShortage, type Demand } from './shortage.js'

const portsOf = ({ checks }: Contender): HostPort[] =>
  checks.flatMap(({ cause }) => (cause.kind === 'port' ? cause.port : []))

export const portsClash = (a: Contender, b: Contender): boolean =>
  a.pod.hostPorts.length > 0 && portsOf(b).some((theirs) => portsOf(a).some((own) => clash(own, theirs)))

const termsOf = ({ checks }: Contender): PodTerm[] =>
  checks.flatMap(({ cause }) => (cause.kind === 'antiAffinity' ? cause.term : []))

/** The labels of a revision are not known before it exists, and a pod with `nodeName` skips the scheduler. */
const surelyRepels = (term: PodTerm, owner: Contender, { pod }: Contender): boolean =>
  pod.nodeName === undefined &&
  repels(term, pod, owner.view) &&
  reachesSiblings({ ...pod, varying: [...pod.varying, ...owner.pod.varying, ...revisionKeys] }, term.selector)

/** The topology keys over which the two must stay apart. One side's term is enough. */
export const keysBetween = (a: Contender, b: Contender): string[] =>
  [
    ...termsOf(a).filter((term) => surelyRepels(term, a, b)),
    ...termsOf(b).filter((term) => surelyRepels(term, b, a)),
  ].map(({ topologyKey }) => topologyKey)

/** Those of the nodes that the DaemonSet's pods do not close to the contender. */
export function besideDaemon(nodes: NodeSet, contender: Contender, daemon: Contender): NodeSet {
  return keysBetween(contender, daemon).reduce(
    (left, key) =>
      without(left, domainsOf(daemon.view, [{ slots: slotsOf(daemon.nodes), nominated: false }], key).nodes),
    portsClash(contender, daemon) ? without(nodes, daemon.nodes) : nodes,
  )
}

type Claim = Demand & { contender: Contender }

function contentionOver(
  over: Contention['over'],
  claims: Claim[],
  places: Places,
  budget: Budget,
): Contention | undefined {
  const shortage = claims.length > 1 ? findShortage(claims, places.oneEach, budget) : undefined
  if (!shortage) return undefined
  const contenders = shortage.demands.map(({ contender }) => contender)
  const nodes = contenders.reduce<NodeSet>((set, each) => or(set, each.nodes), [])
  return { over, contenders, daemons: [], wanted: shortage.wanted, available: shortage.available, nodes }
}

export function portContention(all: readonly Contender[], budget: Budget): Contention | undefined {
  const users = new MultiMap<number, Contender>()
  const distinct = new Map<string, HostPort>()
  for (const contender of all)
    for (const port of portsOf(contender)) {
      users.set(port.port, contender, true)
      distinct.set(`${port.ip} ${port.port} ${port.protocol}`, port)
    }
  for (const port of distinct.values()) {
    // Ports on two different addresses both clash with one on every address, but not with each other.
    const covers = (own: HostPort): boolean => clash(own, port) && (own.ip === port.ip || own.ip === anyAddress)
    const rivals = [...users.get(port.port)].filter((each) => portsOf(each).some(covers))
    budget(users.count(port.port))
    if (!rivals[0]) continue
    const places = new Places(rivals[0].view.cluster.nodes)
    const claims = rivals.map((contender) => ({
      contender,
      amount: contender.wanted,
      places: places.including(contender.nodes, contender.newNodes),
    }))
    const found = contentionOver({ kind: 'port', port }, claims, places, budget)
    if (found) return found
  }
  return undefined
}

/** How many domains the pods need, and which they can use. Nothing limits pods that can go to a node without the key. */
function domainClaim(contender: Contender, key: string, places: Places, budget: Budget): Claim | [] {
  const { pod, nodes, newNodes, checks, wanted, view } = contender
  const index = view.cluster.nodes
  budget(size(nodes) >> 3)
  const listed = newNodes.map((each) => each.domains(key)).filter((each) => typeof each !== 'string')
  const values = slotsOf(nodes)
    .map((slot) => index.labelAt(slot, key))
    .concat(listed.flat())
  if (!pod.targets && values.includes(undefined)) return []
  const domains = setOf(values.flatMap((value) => (value === undefined ? [] : places.numberOf(value))))
  const isExclusive = checks.some(({ limit }) => limit?.kind === 'exclusive' && limit.key === key)
  const unlisted = newNodes.filter((each) => typeof each.domains(key) === 'string')
  const amount = pod.targets ? size(domains) : isExclusive ? wanted : Math.min(1, wanted)
  return { contender, amount, places: places.including(domains, unlisted) }
}

type Rivals = Map<Contender, Set<Contender>>

/** For each topology key, the contenders that each one must stay apart from. */
function rivalsByKey(all: readonly Contender[], budget: Budget): Map<string, Rivals> {
  const index = new LabelIndex(all, ({ pod }) => pod.labels)
  const byKey = new Map<string, Rivals>()
  for (const { owner, term } of all.flatMap((each) => termsOf(each).map((one) => ({ owner: each, term: one })))) {
    const rivals = byKey.getOrInsert(term.topologyKey, new Map())
    for (const other of index.candidates(term.selector)) {
      budget()
      if (other === owner || !surelyRepels(term, owner, other)) continue
      rivals.getOrInsertComputed(owner, () => new Set()).add(other)
      rivals.getOrInsertComputed(other, () => new Set()).add(owner)
    }
  }
  return byKey
}

/** Yields groups in which every two contenders are rivals, until each pair of rivals has been in one. */
function* groupsOf(rivals: Rivals, budget: Budget): Generator<[Contender, ...Contender[]]> {
  const tried = new MultiMap<Contender, Contender[]>()
  const shareGroup = (a: Contender, b: Contender): boolean => {
    const groups = new Set(tried.get(a))
    budget(1 + groups.size + tried.count(b))
    return [...tried.get(b)].some((group) => groups.has(group))
  }
  const extend = (group: Contender[], others: Iterable<Contender>): void => {
    for (const next of others) {
      budget(group.length)
      if (group.every((each) => rivals.get(each)?.has(next))) group.push(next)
    }
  }
  for (const [first, others] of rivals)
    for (const second of others) {
      if (shareGroup(first, second)) continue
      const group: [Contender, ...Contender[]] = [first, second]
      extend(group, others)
      for (const each of group) tried.set(each, group, true)
      yield group
    }
}

export function antiAffinityContention(all: readonly Contender[], budget: Budget): Contention | undefined {
  for (const [key, rivals] of rivalsByKey(all, budget))
    for (const group of groupsOf(rivals, budget)) {
      const places = new Places(group[0].view.cluster.nodes)
      const claims = group.flatMap((each) => domainClaim(each, key, places, budget))
      const found = contentionOver({ kind: 'antiAffinity', key }, claims, places, budget)
      if (found) return found
    }
  return undefined
}

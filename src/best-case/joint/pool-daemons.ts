// Where declared pools stand for the cluster: what a release's DaemonSets take of each node of a pool.
import { isEmpty } from '../../cluster/node-set.js'
import { requirementsByKey, type Pool } from '../../cluster/pool.js'
import type { Budget } from '../../kube/budget.js'
import { clash } from '../../kube/host-ports.js'
import type { PoolFit } from '../../scheduler/pools.js'
import { statedRequirements } from '../../workload/pod.js'
import type { Contender, Contention } from './contender.js'
import { portsClash } from './exclusion.js'
import { requestOf } from './room.js'

/** A DaemonSet that selects one of the pool's zones runs on only some of its nodes. */
function isOnEveryNode({ pod }: Contender, pool: Pool): boolean {
  const varying = pool.declared.filter(({ values = [] }) => values.length > 1).map(({ key }) => key)
  return !statedRequirements(pod).some(({ key }) => varying.includes(key))
}

/** The DaemonSets that run on every node of a pool. */
interface Residents {
  pool: Pool
  daemons: Contender[]
  /** What their pods request together. */
  share: Map<string, number>
}

/** By the pool's title, since each best case has its own copy of the pool. */
function residentsOf(all: readonly Contender[]): Map<string, Residents> {
  const byTitle = new Map<string, Residents>()
  for (const daemon of all)
    for (const pool of daemon.targetedPools?.filter((each) => isOnEveryNode(daemon, each)) ?? []) {
      const residents = byTitle.get(pool.title) ?? { pool, daemons: [], share: new Map<string, number>() }
      byTitle.set(pool.title, residents)
      residents.daemons.push(daemon)
      for (const name of daemon.pod.requests.keys())
        residents.share.set(name, (residents.share.get(name) ?? 0) + requestOf(daemon, name))
    }
  return byTitle
}

function amongDaemons({ pool, daemons, share }: Residents, budget: Budget): Contention | undefined {
  const where = { daemons: [], nodes: [], pool: pool.title }
  for (const [name, wanted] of share) {
    const available = pool.allocatable(name, requirementsByKey(pool, []))
    const contenders = wanted > available ? daemons.filter((each) => requestOf(each, name) > 0) : []
    if (contenders.length > 1) return { ...where, over: { kind: 'resource', name }, contenders, wanted, available }
  }
  const listening = daemons.filter(({ pod }) => pod.hostPorts.length > 0)
  for (const [index, second] of listening.entries()) {
    budget(index)
    const first = listening.slice(0, index).find((other) => portsClash(other, second))
    const port = first?.pod.hostPorts.find((own) => second.pod.hostPorts.some((theirs) => clash(own, theirs)))
    if (first && port)
      return { ...where, over: { kind: 'port', port }, contenders: [first, second], wanted: 2, available: 1 }
  }
  return undefined
}

/** How many of the contender's pods one node of this kind takes beside the DaemonSets' pods. */
function roomBeside(contender: Contender, { pool, asked, room }: PoolFit, residents: Residents | undefined): number {
  if (!residents) return room
  if (contender.pod.hostPorts.length > 0 && residents.daemons.some((each) => portsClash(contender, each))) return 0
  const rooms = [...residents.share].map(([name, taken]) => {
    const request = requestOf(contender, name)
    return request > 0 ? Math.floor((pool.allocatable(name, asked) - taken) / request) : Infinity
  })
  return Math.max(0, Math.min(room, ...rooms))
}

export function poolDaemonContention(all: readonly Contender[], budget: Budget): Contention | undefined {
  const byTitle = residentsOf(all)
  if (byTitle.size === 0) return undefined
  for (const residents of byTitle.values()) {
    const found = amongDaemons(residents, budget)
    if (found) return found
  }
  // A DaemonSet that surely targets no pool makes no pods, and so is no contender.
  for (const contender of all.filter(({ targetedPools }) => !targetedPools)) {
    const { fits, wanted, nodes, canGrow } = contender
    if (!isEmpty(nodes) || canGrow) continue
    budget(fits.length)
    const rooms = fits.map((fit) => roomBeside(contender, fit, byTitle.get(fit.pool.title)) * fit.pool.maxNodes || 0)
    const available = rooms.reduce((sum, room) => sum + room, 0)
    if (available >= wanted) continue
    const daemons = [...new Set(fits.flatMap(({ pool }) => byTitle.get(pool.title)?.daemons ?? []))]
    return { over: { kind: 'room' }, contenders: [contender], daemons, wanted, available, nodes }
  }
  return undefined
}

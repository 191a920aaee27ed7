// For a pod that waits for room: who holds that room, and whether anything will free it.
import type { BestCase } from '../best-case/best-case.js'
import { supplyOf } from '../best-case/providers.js'
import { has, setOf, size, slotsOf, type NodeSet } from '../cluster/node-set.js'
import type { ExistingPods } from '../cluster/pod-info.js'
import { sampleOf, type Note } from '../evaluate/notes.js'
import type { Cause } from '../scheduler/check.js'
import type { View } from '../scheduler/view.js'

type Resource = Extract<Cause, { kind: 'resource' }>

const few = 3

export const holderTitle = ({ owners }: ExistingPods): string => owners.at(-1)?.replace('/', ' ') ?? 'a static pod'

/** The workloads that request most of the resource on these nodes or, if they are many, on the one with the most free. */
export function holdersNote({ name }: Resource, among: NodeSet, view: View): Note[] {
  const { nodes, pods } = view.cluster
  const free = view.free(name)
  const slots = size(among) <= few ? slotsOf(among) : [free.roomiest(among)].filter((slot) => slot >= 0)
  const amounts = new Map<string, number>()
  for (const group of slots.flatMap((slot) => pods.onNode(slot)).filter(view.includes)) {
    const title = holderTitle(group)
    const amount = group.requests.get(name) ?? 0
    if (amount > 0) amounts.set(title, (amounts.get(title) ?? 0) + amount)
  }
  const holders = [...amounts].map(([title, amount]) => ({ title, amount }))
  holders.sort((a, b) => b.amount - a.amount || (a.title < b.title ? -1 : 1))
  const sample = sampleOf(nodes, setOf(slots))
  return holders.length > 0
    ? [{ type: 'holders', resource: name, holders: holders.slice(0, few), count: holders.length, nodes: sample }]
    : []
}

/** Whether only someone's action can end the wait. Preemption, or an autoscaler that podfit cannot see, could too. */
export function waitsForRoom({ pod, nodes, fits, canGrow, view: { cluster, budget } }: BestCase): boolean {
  // A pod with a nodeName does not wait. The kubelet fails it.
  if (fits.length > 0 || canGrow || pod.nodeName !== undefined) return false
  if (!pod.targets && supplyOf(cluster).doubts.length > 0) return false
  if (!pod.preempts) return true
  const lower = [...cluster.pods.byPriority.keys()].filter((priority) => priority < pod.priority)
  return !lower.some((priority) =>
    [...cluster.pods.byPriority.get(priority)].some(({ slots }) => {
      budget()
      return slots.some((slot) => has(nodes, slot))
    }),
  )
}

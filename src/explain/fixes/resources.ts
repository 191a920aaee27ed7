import type { Cluster } from '../../cluster/cluster.js'
import { containerRequestsOf, type ContainerRequest } from '../../evaluate/causes.js'
import { remove, set, type Edit } from '../../kube/edits.js'
import { nearMiss } from '../../kube/near-miss.js'
import { formatUnits, isBytes, toMilli, toUnits } from '../../kube/quantity.js'
import { isExtended } from '../../kube/requests.js'
import { narrowAll, type Cause } from '../../scheduler/check.js'
import { firstPodChecks, place } from '../../scheduler/placement.js'
import type { PodSet } from '../../scheduler/pod-set.js'
import { currentView, type View } from '../../scheduler/view.js'
import { fieldOf } from '../../workload/field-paths.js'
import { podOf, type Pod } from '../../workload/pod.js'
import { surgeOf } from '../../workload/rollout.js'
import { somePodsOf, type Trial } from './trial.js'

type Resource = Extract<Cause, { kind: 'resource' }>

const sides = ['requests', 'limits'] as const

export function nameTypos(pod: Pod, { name }: Resource, { nodes: { free } }: Cluster): Edit[] {
  const meant =
    isExtended(name) && free.empty.of(name).extremes.most === 0 ? nearMiss(name, free.empty.resources) : undefined
  if (meant === undefined) return []
  return containerRequestsOf(pod, name).flatMap(({ container: { resources }, at }) =>
    sides.flatMap((side) => {
      const quantity = resources?.[side]?.[name]
      return quantity === undefined
        ? []
        : [set(fieldOf(pod.template, ...at, side, meant), quantity), remove(fieldOf(pod.template, ...at, side, name))]
    }),
  )
}

function request(pod: Pod, { container: { resources }, at }: ContainerRequest, name: string, units: number): Edit[] {
  const rounded = isBytes(name) && units >= 2 ** 20 ? units - (units % 2 ** 20) : Math.floor(units)
  if (rounded < 0 || name.startsWith('hugepages-')) return []
  // An extended resource's request must equal its limit.
  const written = isExtended(name) ? sides.filter((side) => resources?.[side]?.[name] !== undefined) : ['requests']
  return written.map((side) => set(fieldOf(pod.template, ...at, side, name), formatUnits(name, rounded)))
}

/** With less than an eighth of its request, it would no longer be the same workload. */
export const leastOf = (amount: number): number => amount / 8

/** Brings the pod's total down to `most`: by lowering its largest container, or else all of them in proportion. */
function loweredTo(pod: Pod, { name, amount }: Resource, most: number): Edit[][] {
  const asking = containerRequestsOf(pod, name)
  const [first] = asking
  if (!first || most >= amount || most < leastOf(amount)) return []
  const units = ({ milli }: ContainerRequest): number => toUnits(name, milli)
  const overhead = toUnits(name, toMilli(pod.runtimeClass?.overhead?.podFixed?.[name] ?? 0))
  const left = units(first) - (amount - most)
  return [
    left >= leastOf(units(first)) || isExtended(name) ? request(pod, first, name, left) : [],
    asking.flatMap((share) => request(pod, share, name, (units(share) * (most - overhead)) / (amount - overhead))),
  ]
}

/** Rounds down to two digits, in millicores or in Mi. */
function roundDown(name: string, amount: number): number {
  const unit = isBytes(name) && amount >= 2 ** 20 ? 2 ** 20 : 1
  const step = unit * 10 ** Math.max(0, Math.floor(Math.log10(Math.max(1, amount / unit))) - 1)
  return amount - (amount % step)
}

/** About the largest request, up to `most`, with which all the pods get a node now. It is 0 if there is none. */
function amountThatFitsNow(podSet: PodSet, { name, amount }: Resource, most: number, view: View): number {
  const fits = (request: number): boolean => {
    const pod = { ...podSet.pod, requests: new Map(podSet.pod.requests).set(name, request) }
    return place({ ...podSet, pod }, view).placed === podSet.wanted
  }
  let low = Math.ceil(leastOf(amount))
  let high = most
  if (high < low) return 0
  // A DaemonSet has one pod on each node, so a smaller request than the fullest node allows changes nothing.
  if (podSet.pod.targets || fits(high)) return high
  if (!fits(low)) return 0
  for (let step = 0; step < 6; step++) {
    const middle = Math.floor((low + high) / 2)
    if (fits(middle)) low = middle
    else high = middle
  }
  return Math.max(Math.ceil(leastOf(amount)), roundDown(name, low))
}

/**
 * Lower requests: one that fits beside the pods that run now, one that also leaves room for the surge pod of an
 * update, and `most`, which is what the best case allows.
 */
export function* lowerings(pod: Pod, cause: Resource, most: number, trial: Trial): Iterable<Edit[]> {
  const { context, stored } = trial
  if (most < leastOf(cause.amount)) return
  const podSet = somePodsOf(pod.targets ? podOf(pod.template, context.cluster) : pod, context)
  const view = currentView(pod, context)
  const now = amountThatFitsNow(podSet, cause, Math.min(most, mostFree(podSet, cause, view)), view)
  yield* loweredTo(pod, cause, now)
  const withSurge = stored && surgeOf(pod.workload) ? mostFree(podSet, cause, currentView(pod, context, true)) : now
  if (withSurge < now) yield* loweredTo(pod, cause, withSurge)
  if (most !== now) yield* loweredTo(pod, cause, most)
}

/** The largest request that a node which meets the pod's other constraints has free. A DaemonSet needs it on each. */
function mostFree(podSet: PodSet, { name }: Resource, view: View): number {
  const others = firstPodChecks(podSet, view).filter(({ cause }) => cause.kind !== 'resource' || cause.name !== name)
  const { least, most } = view.free(name).rangeOf(narrowAll(others, view.cluster.nodes.all))
  return podSet.pod.targets ? Math.min(least, most) : most
}

/** The next host port that might be free. With hostNetwork the program itself would have to listen elsewhere. */
export function otherPorts({ template }: Pod, cause: Cause): Edit[][] {
  if (cause.kind !== 'port' || template.spec.hostNetwork) return []
  const { port, path } = cause.port
  return [1, 2, 3].filter((step) => port + step <= 65535).map((step) => [set(fieldOf(template, ...path), port + step)])
}

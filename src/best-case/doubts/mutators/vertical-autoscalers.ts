// VerticalPodAutoscalers and DatadogPodAutoscalers set the requests of the workloads that they target.
import type { Resizing } from '../../../cluster/policies/autoscalers.js'
import { flatMap } from '../../../kube/flat-map.js'
import { label } from '../../../kube/labels.js'
import { controllerOf, nameOf } from '../../../kube/objects.js'
import { ownerKey, ownersOf } from '../../../kube/owners.js'
import { toMilli } from '../../../kube/quantity.js'
import type { Pod } from '../../../workload/pod.js'
import { lowerRequests } from './lower-requests.js'
import { mutatorKind, tenants, whyUnread, type Mutator } from './mutator.js'
import type { Reach } from './reach.js'
import { engineWebhooks } from './webhooks.js'

const kinds = [
  ['VerticalPodAutoscaler', 'vpa'],
  ['DatadogPodAutoscaler', 'datadog'],
] as const

/** With this label on a workload or its namespace, Datadog's agent creates the autoscaler later. */
const PROFILE = 'autoscaling.datadoghq.com/profile'

/** A target is the pod's topmost controller, which may be the workload's own owner. */
function isTarget({ target }: Resizing, { workload, namespace }: Pod): boolean {
  if (!target) return true
  // An operator names the objects that it makes after the custom object.
  if (workload.definition.childKinds?.includes(target.kind ?? '') && target.name?.includes(workload.name)) return true
  const key = ownerKey(target.kind ?? '', namespace, target.name ?? '')
  return key === ownerKey(workload.kind, namespace, workload.name) || ownersOf(workload.object).includes(key)
}

/** Neither changes init containers. A container's own entry replaces that for `*`. */
const resizing = ({ containers = [] }: Resizing, { context }: Reach): Pick<Mutator, 'rewrite' | 'dryRunShows'> => ({
  // Each looks the pod's owners up, and finds none for a workload that does not exist yet.
  dryRunShows: false,
  rewrite: (pod) =>
    lowerRequests(pod, context, (list, container, resource) => {
      const entry =
        containers.find(({ name }) => name === container.name) ?? containers.find(({ name }) => name === '*')
      const least = (entry?.least ?? { cpu: 0, memory: 0 })[resource]
      return list === 'containers' && (resource === 'cpu' || resource === 'memory') && least !== undefined
        ? toMilli(least)
        : undefined
    }),
})

const targets = (kind: string): Mutator['kind'] =>
  mutatorKind((name) => [`the ${kind} ${name} targets the workload, and may lower its requests`], tenants)

const byProfile = mutatorKind((name) => [
  `the label ${name} has Datadog resize the workload, which may lower its requests`,
])

/** The object counts by itself, since a managed service may keep its webhook out of sight. */
export function verticalAutoscalers(reach: Reach): Mutator[] {
  const { pod, context } = reach
  const { cluster, budget } = context
  const hasController = !pod.workload.definition.isPod || controllerOf(pod.workload.object) !== undefined
  if (!hasController || !reach.canChange) return []
  return flatMap(kinds, ([kind, engine]): Mutator[] => {
    const { reaches, rulesOut } = engineWebhooks(engine, reach)
    if (rulesOut) return []
    const why = whyUnread(kind, cluster, reaches)
    // Datadog's operator installs the kind whether or not autoscaling is on.
    const isUnread = why && (reaches || engine === 'vpa')
    const hasProfile =
      engine === 'datadog' &&
      reaches &&
      (reach.mayHaveLabel(PROFILE) || label(cluster.namespaceLabels(pod.namespace), PROFILE) !== undefined)
    return [
      ...(isUnread ? [{ kind: why, name: kind, ...resizing({}, reach) }] : []),
      ...(hasProfile ? [{ kind: byProfile, name: PROFILE, ...resizing({}, reach) }] : []),
      ...flatMap(cluster.list(kind, pod.namespace), ({ resizes = [], ...object }) => {
        budget()
        return resizes
          .filter((each) => isTarget(each, pod))
          .map((each) => ({ kind: targets(kind), name: nameOf(object), ...resizing(each, reach) }))
      }),
    ]
  })
}

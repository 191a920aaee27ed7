// What admission may change in a pod. mutators/ has a file for each kind of mutator.
import type { Cluster } from '../../cluster/cluster.js'
import type { Fields } from '../../cluster/policies/fields.js'
import { flatMap } from '../../kube/flat-map.js'
import type { EvaluationContext } from '../../scheduler/view.js'
import type { Pod } from '../../workload/pod.js'
import type { Doubt } from '../doubt.js'
import { mutatorsFromFiles } from './mutators/from-files.js'
import { kueueMutators } from './mutators/kueue.js'
import type { Mutator } from './mutators/mutator.js'
import { podLevelDefaultMutators } from './mutators/pod-level-defaults.js'
import { policyMutators, standingPolicies } from './mutators/policies.js'
import { Reach } from './mutators/reach.js'
import { helpFrom, type Help } from './mutators/relaxations.js'
import { ownPodMutators } from './mutators/running-pods.js'
import { union, weightOf } from './mutators/touches.js'
import { verticalAutoscalers } from './mutators/vertical-autoscalers.js'
import { engineWebhooks, standingWebhooks, webhookMutators } from './mutators/webhooks.js'

const sources = [
  webhookMutators,
  policyMutators,
  verticalAutoscalers,
  kueueMutators,
  ownPodMutators,
  mutatorsFromFiles,
  podLevelDefaultMutators,
]

const inMetadata = (pointer: string): boolean => /^\/(metadata|\*)/.test(pointer)

/** A label that one mutator sets can bring the pod to another, so this asks again until no more labels are set. */
export function mutatorsOf(
  pod: Pod,
  context: EvaluationContext,
  known: Required<Fields> = { writes: [], adds: [] },
): Mutator[] {
  const reach = new Reach(pod, context, known)
  const mutators: Mutator[] = []
  for (const source of sources) for (const mutator of source(reach)) mutators.push(mutator)
  if (mutators.length === 0) return mutators
  for (const mutator of mutators) context.budget(weightOf(mutator))
  const { writes, adds } = union([known, ...mutators])
  const metadata = { writes: writes.filter(inMetadata), adds: adds.filter(inMetadata) }
  const hasGrown = metadata.writes.length + metadata.adds.length > known.writes.length + known.adds.length
  return hasGrown ? mutatorsOf(pod, context, metadata) : mutators
}

/** About how many fields of the pod are looked up among those that a mutator touches. */
const sizeOf = ({ labels, nodeSelector, antiAffinity, spread, template: { spec } }: Pod): number =>
  [Object.keys(labels), Object.keys(nodeSelector), spec.containers, spec.initContainers, spec.volumes]
    .concat([...antiAffinity, ...spread].map(({ selector = [] }) => selector.map(({ key }) => key)))
    .reduce((sum, list) => sum + (list?.length ?? 0), 1)

function doubtOf(mutator: Mutator, pod: Pod, base: EvaluationContext): Doubt[] {
  const { kind, name, dryRunShows, tolerates, rewrite } = mutator
  const weight = weightOf(mutator)
  const size = sizeOf(pod)
  const context = {
    ...base,
    budget: (steps = 1): void => {
      base.budget(steps * weight)
    },
  }
  context.budget(size)
  const all: Help[] = [...helpFrom(mutator, pod, context), ...((tolerates ?? rewrite) ? [{ tolerates, rewrite }] : [])]
  if (all.length === 0) return []
  return [
    {
      kind,
      name,
      mutator: { dryRunShows },
      curesAll: all.some((each) => each.curesAll),
      onePodIsEnough: all.some((each) => each.onePodIsEnough),
      mayHurt: all.some((each) => each.mayHurt),
      distrusts: all.find((each) => each.distrusts)?.distrusts,
      pools: all.find((each) => each.pools)?.pools,
      tolerates: (taint, current) => all.some((each) => each.tolerates?.(taint, current)),
      rewrite(before) {
        context.budget(size)
        return all.reduce((current, each) => each.rewrite?.(current) ?? current, before)
      },
    },
  ]
}

export const mutatorDoubts = (pod: Pod, context: EvaluationContext): Doubt[] =>
  flatMap(mutatorsOf(pod, context), (mutator) => doubtOf(mutator, pod, context))

const kyvernoEngines = ['kyverno', 'kyverno-cel', 'kyverno-namespaced-cel'] as const

/**
 * Whether admission does to a dry-run Pod what it does to the real one. One webhook or policy that may not is enough to
 * spoil the whole answer: it may narrow only the dry run's pod, or set a label that switches another mutator on.
 * Autoscalers and Kueue do not spoil it, because their doubts apply to the returned pod as well.
 */
export function dryRunShowsRealPod(pod: Pod, context: EvaluationContext): boolean {
  const { writes, adds } = union(mutatorsOf(pod, context))
  const reach = new Reach(pod, context, { writes: writes.filter(inMetadata), adds: adds.filter(inMetadata) })
  const policies = policyMutators(reach)
  const above = reach.abovePod()
  // Kyverno copies a Pod's rule to the controllers, where it can do more: a template has no default tolerations yet.
  const mayBeCopied =
    !pod.workload.admitted && policies.length > 0 && kyvernoEngines.some((each) => engineWebhooks(each, above).reaches)
  return (
    !mayBeCopied &&
    [...webhookMutators(reach), ...policies].every(({ dryRunShows }) => dryRunShows) &&
    webhookMutators(above).length + policyMutators(above).length === 0
  )
}

/** The mutators that can turn denials into warnings, whatever the pod. */
export const standingMutatorDoubts = (cluster: Cluster): Doubt[] =>
  [...standingWebhooks(cluster), ...standingPolicies(cluster)].map(({ kind, name }) => ({ kind, name }))

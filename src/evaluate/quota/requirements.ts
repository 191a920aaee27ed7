// A quota on cpu or memory refuses every pod in which some container does not state that resource.
import { mutatorsOf } from '../../best-case/doubts/mutators.js'
import { touches } from '../../best-case/doubts/mutators/touches.js'
import { ANY, containerLists } from '../../cluster/policies/fields.js'
import type { Quota } from '../../cluster/quotas.js'
import { ownPods, type EvaluationContext } from '../../scheduler/view.js'
import { fieldOf } from '../../workload/field-paths.js'
import { podOf, type Pod } from '../../workload/pod.js'
import {
  appliesTo,
  existingQuotaPod,
  lacksOf,
  newQuotaPod,
  podCharge,
  type Lack,
  type QuotaPod,
} from '../../workload/quota-charge.js'
import { rolloutState } from '../../workload/rollout.js'
import type { Workload } from '../../workload/workload.js'
import { finding, type Finding } from '../finding.js'
import type { Note } from '../notes.js'

/** The first mutator that may set the pod's requests or limits. With `lowers`, one that only fills in absent ones is left out. */
export const resizerOf = (pod: Pod, context: EvaluationContext, lowers = false): string | undefined =>
  mutatorsOf(pod, context).find((mutator) =>
    containerLists.some((list) => {
      const effect = touches(mutator, ['spec', list, ANY, 'resources'])
      return lowers ? effect === 'writes' : effect !== undefined
    }),
  )?.name

/** If the stored template lacks as much, and its pods lack nothing, then a mutator fills it in. */
function isFilledIn(pod: Pod, quota: Quota, context: EvaluationContext, stored: Workload | undefined): boolean {
  const { cluster } = context
  const before = stored?.templates.find(({ name }) => name === pod.template.name)
  if (!before || ['under-way', 'not-started'].includes(rolloutState(before.workload))) return false
  const namesIn = (each: QuotaPod): string[] => lacksOf(each, quota).flatMap(({ names }) => names)
  const earlier = namesIn(newQuotaPod(podOf(before, cluster), cluster))
  const running = ownPods(pod, cluster)
  return (
    namesIn(newQuotaPod(pod, cluster)).every((name) => earlier.includes(name)) &&
    running.length > 0 &&
    running.every((each) => namesIn(existingQuotaPod(each)).length === 0) &&
    mutatorsOf(pod, context).length > 0
  )
}

export function requirementFinding(
  pod: Pod,
  quotas: readonly Quota[],
  context: EvaluationContext,
  stored: Workload | undefined,
): Finding | undefined {
  const { template } = pod
  // Where an operator builds the containers, podfit knows only the resources that placement needs.
  if (template.origins?.some(({ field: [first] }) => first === 'containers') === true) return undefined
  const made = newQuotaPod(pod, context.cluster)
  const unmet = quotas.flatMap((quota) => {
    context.budget(made.spec.containers?.length)
    const lacks = lacksOf(made, quota)
    const isUnmet = lacks.length > 0 && appliesTo(quota, podCharge(made)) && !isFilledIn(pod, quota, context, stored)
    return isUnmet ? { quota, lacks } : []
  })
  if (unmet.length === 0) return undefined
  const byContainer = new Map<string, Lack>()
  for (const lack of unmet.flatMap(({ lacks }) => lacks)) {
    const earlier = byContainer.get(lack.at.join())?.names ?? []
    byContainer.set(lack.at.join(), { ...lack, names: [...new Set([...earlier, ...lack.names])] })
  }
  const lacks = [...byContainer.values()].slice(0, 4)
  const notes: Note[] = [
    { type: 'quota-lacks', lacks, count: byContainer.size },
    ...unmet.slice(0, 3).map(({ quota, lacks }): Note => {
      return { type: 'quota-requires', quota: quota.name, names: [...new Set(lacks.flatMap(({ names }) => names))] }
    }),
  ]
  const mutator = resizerOf(pod, context)
  if (mutator !== undefined) notes.push({ type: 'quota-mutator', name: mutator })
  return finding(
    'quota-needs-resources',
    lacks.map(({ at }) => fieldOf(template, ...at)),
    notes,
  )
}

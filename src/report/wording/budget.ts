import { sampleNames, type ClusterNote } from '../../evaluate/notes.js'
import type { Words } from './own-notes.js'
import { named, plural } from './phrases.js'

export function budgetWords({ refusal, pods, nodes }: ClusterNote & { type: 'budget' }): Words {
  const { budgets, problem, healthy, desired } = refusal
  const needs = `it needs ${plural(desired, 'ready pod')}, and would have ${healthy}`
  const [why, help] = {
    several: [
      'the eviction API refuses a pod that is under more than one budget',
      'narrow the selector of one of them',
    ],
    'no-scale': [
      'its controller cannot tell how many pods to expect, so it allows no eviction',
      'give minAvailable as a whole number, which works for pods of any owner',
    ],
    'no-slack': [
      `${needs}, so it never lets a ready pod go`,
      'add a replica, or let the budget allow one unavailable pod',
    ],
    unavailable: [
      `${needs}, since the others are not ready or have no node`,
      'make room for the Pending pods, or repair those that are not ready; unhealthyPodEvictionPolicy: AlwaysAllow lets a pod go that is not ready',
    ],
  }[problem]
  const subject = `PodDisruptionBudget${budgets.length > 1 ? 's' : ''} ${named(sampleNames(budgets))}`
  return { note: `${subject} would keep ${named(pods)} on ${named(nodes)}: ${why ?? ''}`, help }
}

import type { BestCase } from '../best-case/best-case.js'
import { isEmpty } from '../cluster/node-set.js'
import { pathOf } from '../evaluate/causes.js'
import type { Note } from '../evaluate/notes.js'
import { surgeEdits } from '../evaluate/surge-edits.js'
import type { Cause } from '../scheduler/check.js'
import { surgeOf, type Surge } from '../workload/rollout.js'
import { editedWorkload } from '../workload/workload.js'
import { areMatching, heldNote, largestNote } from './conflict-notes.js'
import type { Explanation } from './explain.js'
import { completeFix, tryEdits, type Trial } from './fixes/trial.js'
import { limitNotes, limitOf } from './too-many.js'

/** What the old pods hold on the nodes that the new ones could take once the old ones are gone. */
function heldByOldPods(bestCase: BestCase): { cause?: Cause; notes: Note[] } {
  const { pod, view, checks } = bestCase
  let left = tryEdits(pod.template, [], view)?.nodes ?? []
  const check = checks.find(({ narrow }) => isEmpty(narrow(left)) || isEmpty((left = narrow(left))))
  const cause = check?.cause
  if (cause && 'holders' in cause) return { cause, notes: [heldNote(cause, false)] }
  if (check && cause?.kind === 'resource')
    return { cause, notes: [largestNote(cause, view, left, areMatching(left, checks, check, view))] }
  const limit = limitOf(bestCase)
  return { cause: limit?.cause, notes: limit ? limitNotes(bestCase, limit) : [] }
}

export function explainDeadlock(bestCase: BestCase, surge: Surge, trial: Trial): Explanation {
  const { pod } = bestCase
  const { path } = surge
  const edits = surgeEdits(surge)
  const { cause, notes } = heldByOldPods(bestCase)
  const fix = surgeOf(editedWorkload(pod.workload, edits)) ? undefined : completeFix(pod.template, edits, trial)
  const fixes = fix ? [{ ...fix, isOwn: true }] : []
  return { paths: [[...path, 'maxUnavailable'], ...(cause ? [pathOf(pod, cause)] : [])], notes, fixes }
}

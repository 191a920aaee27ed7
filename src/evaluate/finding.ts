import type { BestCase } from '../best-case/best-case.js'
import type { Code } from '../config/codes.js'
import type { Edit } from '../kube/edits.js'
import type { Path } from '../kube/objects.js'
import type { Diagnosis } from '../scheduler/message.js'
import type { EvaluationContext } from '../scheduler/view.js'
import type { Surge } from '../workload/rollout.js'
import type { PodSetTemplate } from '../workload/workload.js'
import type { Conflict } from './conflicts.js'
import type { Note } from './notes.js'
import type { PodSetEvaluation } from './outcome.js'

/** What the explanation of a finding starts from. */
export type Evidence =
  | { type: 'conflict'; conflict: Conflict }
  | { type: 'too-many-replicas' | 'doubt'; bestCase: BestCase; wanted: number }
  | { type: 'daemonset'; bestCase: BestCase }
  | { type: 'deadlock'; bestCase: BestCase; surge: Surge }
  | { type: 'waiting'; bestCase: BestCase; diagnosis?: Diagnosis; placed: number }
  | { type: 'missing-class'; kind: 'RuntimeClass' | 'PriorityClass'; name: string }
  // A fix that is offered only if the edited manifest is valid. With `isOwn`, anyone who sent the manifest may read it.
  | { type: 'edits'; template: PodSetTemplate; edits: Edit[]; isOwn?: boolean }

export interface Finding {
  code: Code
  /** The fields at fault, the main one first. */
  paths: Path[]
  notes: Note[]
  evidence?: Evidence
  /** Set on the finding that the scheduler's message belongs with. */
  diagnosis?: Diagnosis
  /** The problem was there before the change in question, and is no worse. */
  noWorse?: boolean
  /** It is about one of the workload's pods, so no edit of its fields applies to the workload. */
  isAboutPod?: boolean
  /** The findings that this one makes needless. They come back if its code is turned off or ignored. */
  replaces?: Finding[]
}

export type Rule = (evaluation: PodSetEvaluation, context: EvaluationContext) => Finding[]

export const finding = (code: Code, paths: Path[], notes: Note[], evidence?: Evidence): Finding => ({
  code,
  paths,
  notes,
  evidence,
})

import { set, type Edit } from '../kube/edits.js'
import type { Surge } from '../workload/rollout.js'

/** The edits that let a rolling update remove an old pod first. */
export const surgeEdits = ({ path, remedy }: Surge): Edit[] =>
  Object.entries(remedy).map(([key, value]) => set([...path, key], value))

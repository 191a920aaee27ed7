import { schedulerMessage, type Diagnosis } from '../scheduler/message.js'
import { clip, plain } from './plain.js'

const longest = 1024
/** More than fit in that length. */
const mostTaints = 24

/**
 * The scheduler's message as a finding quotes it. The exact one names every distinct taint, so it grows with the
 * cluster. If it is too long, the taints are counted together, as kube-scheduler does from 1.34.2. Cutting it instead
 * could drop the reason that matters, because the reasons are sorted as text.
 */
export function briefSchedulerMessage(diagnosis: Diagnosis, namesTaints = true): string {
  const exact = schedulerMessage(diagnosis, namesTaints ? mostTaints : 0)
  return plain(exact.length <= longest ? exact : clip(schedulerMessage(diagnosis, 0), longest))
}

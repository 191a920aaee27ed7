import type { PodObject } from './objects.js'

/**
 * The phase of a pod that is not ready, or undefined for one that is. A snapshot keeps the Ready condition only where
 * it is not true, so a running pod without one counts as ready.
 */
export function unreadyPhaseOf({ spec, status }: PodObject): 'Pending' | 'Running' | undefined {
  if (!spec?.nodeName || status?.phase === 'Pending') return 'Pending'
  return status?.conditions?.some(({ type, status: value }) => type === 'Ready' && value !== 'True')
    ? 'Running'
    : undefined
}

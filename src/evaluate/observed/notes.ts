import type { Sample } from '../notes.js'

/** What the cluster shows of a stored workload. */
export type ObservedNote =
  | { type: 'pending-pods'; pods: Sample; mayDiffer: boolean }
  | { type: 'scheduler-says'; message: string | undefined }
  | { type: 'unbound-claim'; claim: string; className: string }
  | { type: 'missing-pods'; controller: string; made: number; wanted: number; waitsForReady: boolean }
  | { type: 'controller-says'; controller: string; message: string }
  | { type: 'stalled'; pastDeadline: boolean; unready: Sample }
  | { type: 'no-reason'; kind: string; name: string; namespace: string }

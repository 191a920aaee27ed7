import type { Kind } from '../kube/kinds.js'
import type { KubeObject } from '../kube/objects.js'

export const SNAPSHOT_API = 'podfit.dev/v1'
export const SNAPSHOT_FORMAT = 1

/** The first document of a snapshot. */
export interface SnapshotHeader extends KubeObject {
  formatVersion: number
  time: string
  serverVersion: string
  full: boolean
  kinds: Kind[]
  forbidden: Kind[]
  /** A plain snapshot has no pods to tell this from. */
  autoscalerRunning: boolean
}

export const isSnapshotHeader = (object: KubeObject): object is SnapshotHeader =>
  object.kind === 'Snapshot' && String(object.apiVersion).startsWith('podfit.dev/')

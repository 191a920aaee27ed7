import { Evidence, evidenceKinds } from '../best-case/doubts/mutators/evidence.js'
import { isAutoscaler } from '../cluster/autoscaler-status.js'
import { keyOf } from '../cluster/cluster.js'
import { PermanentPodCollector } from '../cluster/permanent-pods.js'
import { SNAPSHOT_API, SNAPSHOT_FORMAT, snapshotEnd, type SnapshotHeader } from '../cluster/snapshot.js'
import { trim } from '../cluster/trim.js'
import { writingReplicas } from '../files/replicas.js'
import { toYaml } from '../files/write-yaml.js'
import { allKinds, isWorkloadKind, type Kind } from '../kube/kinds.js'
import { controllerOf, nameOf, namespaceOf, type KubeObject } from '../kube/objects.js'
import { digestsOf } from '../workload/applied.js'
import type { KindsConfig } from '../workload/custom-kinds.js'
import { trimCustom } from '../workload/custom/trim.js'
import type { Api } from './api.js'
import { serverVersion } from './discovery.js'
import { metadataOnly } from './list.js'
import { readCustomKinds, readKind } from './read.js'

export interface Snapshot {
  header: SnapshotHeader
  /** These are YAML documents. The header is the first, and the end marker is the last. */
  documents: string[]
}

/** A workload has up to ten old revisions. A snapshot holds only those whose pods differ from them. */
const isRevision = (kind: Kind, object: KubeObject): boolean =>
  kind === 'ControllerRevision' || (kind === 'ReplicaSet' && controllerOf(object)?.kind === 'Deployment')

/** Attachments and Events come and go with pods, and budgets say nothing without pods. */
const isOnlyInFull = (kind: Kind): boolean =>
  isWorkloadKind(kind) || ['ControllerRevision', 'VolumeAttachment', 'PodDisruptionBudget', 'Event'].includes(kind)

/** So do the claims that are made from a template. */
const isOfOnePod = (kind: Kind, object: KubeObject): boolean =>
  kind === 'ResourceClaim' && controllerOf(object)?.kind === 'Pod'

/** A revision stays an object until it is known to be needed. */
type Entry = [key: string, document: string | KubeObject]

function documentsOf(byKind: ReadonlyMap<Kind, Entry[]>, revisions: ReadonlySet<string>): string[] {
  return [...byKind].flatMap(([kind, entries]) =>
    entries
      .filter(([key, document]) => typeof document === 'string' || revisions.has(`${kind}/${key}`))
      .sort(([a], [b]) => (a < b ? -1 : 1))
      .map(([, document]) => (typeof document === 'string' ? document : toYaml(document))),
  )
}

/** A plain snapshot holds only the pods that never leave their nodes. Its header says what the others show. */
async function describePods(api: Api, header: SnapshotHeader, evidence: Evidence): Promise<string[]> {
  await readKind(api, 'Deployment', (object) => (header.autoscalerRunning ||= isAutoscaler(object)), {
    headers: metadataOnly,
  })
  const permanent = new PermanentPodCollector()
  const asEvidence: readonly Kind[] = evidence.hasUnfamiliarWebhook ? evidenceKinds : []
  for (const kind of new Set<Kind>([...asEvidence, 'DaemonSet', 'Pod'])) {
    const outcome = await readKind(api, kind, (object) => {
      if (asEvidence.includes(kind)) evidence.add(kind, object)
      if (kind === 'Pod') permanent.addPod(object)
      if (kind === 'DaemonSet') permanent.addDaemonSet(object)
    })
    // To lack the permanent pods can only let a workload pass, so it raises no doubt.
    if (outcome === 'forbidden' && asEvidence.includes(kind)) header.forbidden.push(kind)
  }
  if (evidence.hasUnfamiliarWebhook) header.mutatedFields = evidence.mutatedFields()
  return permanent.documents().map((each) => toYaml(each))
}

async function customDocuments(api: Api, header: SnapshotHeader, config: KindsConfig): Promise<string[]> {
  const entries: [key: string, document: string][] = []
  const unlisted = await readCustomKinds(api, config, (kind, object) => {
    entries.push([
      `${kind.group}/${kind.kind}/${namespaceOf(object)}/${nameOf(object)}`,
      toYaml({ ...trimCustom(kind, object), ...digestsOf(kind, object) }),
    ])
  })
  if (unlisted.length > 0) header.unlisted = unlisted
  return entries.sort(([a], [b]) => (a < b ? -1 : 1)).map(([, document]) => document)
}

export async function takeSnapshot(api: Api, full: boolean, config: KindsConfig = {}): Promise<Snapshot> {
  const header: SnapshotHeader = {
    apiVersion: SNAPSHOT_API,
    kind: 'Snapshot',
    formatVersion: SNAPSHOT_FORMAT,
    time: new Date().toISOString().replace(/\.\d+/, ''),
    serverVersion: '',
    full,
    kinds: [],
    forbidden: [],
    autoscalerRunning: false,
  }
  const byKind = new Map<Kind, Entry[]>()
  const evidence = new Evidence()
  for (const kind of allKinds.filter((each) => full || !isOnlyInFull(each))) {
    const entries: Entry[] = []
    const write = kind === 'Pod' ? writingReplicas(toYaml) : toYaml
    const outcome = await readKind(api, kind, (object) => {
      if (!full && isOfOnePod(kind, object)) return
      evidence.add(kind, object)
      // Without the pods, nothing would tell how much of a quota's count is a workload's own.
      if (kind === 'ResourceQuota' && !full) Object.assign(object, { status: undefined })
      const key = keyOf(kind, object)
      const digests = isWorkloadKind(kind) && digestsOf(kind, object)
      if (!isRevision(kind, object)) entries.push([key, write({ ...trim(kind, object), ...digests })])
      else if (evidence.mayShow(kind, object)) entries.push([key, trim(kind, object)])
    })
    if (outcome === 'read') header.kinds.push(kind)
    // No verdict depends on budgets, and `whatif` says when a snapshot has none.
    else if (outcome === 'forbidden' && kind !== 'PodDisruptionBudget') header.forbidden.push(kind)
    byKind.set(kind, entries)
  }
  const rest = await (full ? customDocuments(api, header, config) : describePods(api, header, evidence))
  header.serverVersion = await serverVersion(api)
  return {
    header,
    documents: [toYaml(header), ...documentsOf(byKind, evidence.revisions()), ...rest, toYaml(snapshotEnd)],
  }
}

import { normalize, resolve } from 'node:path'
import { supplyOf } from '../best-case/providers.js'
import { Cluster } from '../cluster/cluster.js'
import { applyPermanentPods } from '../cluster/permanent-pods.js'
import {
  isPermanentPods,
  isSnapshotHeader,
  SNAPSHOT_FORMAT,
  snapshotEnd,
  type SnapshotHeader,
} from '../cluster/snapshot.js'
import type { Config } from '../config/schema.js'
import { isWorkloadKind } from '../kube/kinds.js'
import { nameOf, type KubeObject } from '../kube/objects.js'
import { valueAt } from '../kube/schema-errors.js'
import { AppliedWorkloads, rollingKinds } from '../workload/applied.js'
import { customKindOf } from '../workload/custom-kinds.js'
import type { Inventory } from '../workload/inventory.js'
import type { AnyWorkloadKind } from '../workload/kinds.js'
import { cutInText, SnapshotBounds } from './cut-snapshot.js'
import { documentsOf, type Document, type FileError, type Source } from './documents.js'
import { readKind } from './manifests.js'
import { sharingReplicas } from './replicas.js'
import { causeOf, InputError, limits, readSource } from './sources.js'
import { parseYaml } from './yaml.js'

export interface Loaded {
  cluster: Cluster
  header?: SnapshotHeader
  /** The version of the API server, or else that of a node. */
  version?: string
  applied?: AppliedWorkloads
}

const rightCommand = 'write one with: podfit snapshot --file cluster.yaml, or: kubectl get nodes -o yaml > cluster.yaml'

export const formatError = ({ file, line, message }: FileError): string =>
  `${[file, line].filter(Boolean).join(':')}${file ? ': ' : ''}${message}`

function checkForm({ name, text }: Source): void {
  const form = /^\s*(\$ .*\n)?NAME {2,}[A-Z]/.test(text)
    ? 'the table from kubectl get'
    : /^Name: {2,}\S.*\nRoles: /m.test(text.slice(0, 2000))
      ? 'the output of kubectl describe'
      : undefined
  if (form) throw new InputError(`${name}: this is ${form}, which lacks what placement needs; ${rightCommand}`)
}

function readHeader(header: SnapshotHeader, loaded: Loaded): void {
  if (typeof header.formatVersion !== 'number') throw new Error('formatVersion must be a number, without quotes')
  if (![1, SNAPSHOT_FORMAT].includes(header.formatVersion)) {
    throw new Error(
      `has format version ${String(header.formatVersion)}, and this podfit reads up to ${SNAPSHOT_FORMAT}; upgrade podfit`,
    )
  }
  if (loaded.header)
    throw new Error('this is a second snapshot, and their nodes are not one cluster; give each one to its own run')
  loaded.header = header
  loaded.version = header.serverVersion
  loaded.cluster.serverVersion = header.serverVersion
  loaded.cluster.snapshotKinds = header.kinds
  for (const kind of header.forbidden) loaded.cluster.incompleteKinds.set(kind, 'forbidden')
  for (const [namespace, fields] of Object.entries(header.mutatedFields ?? {})) {
    if (!Array.isArray(fields) || !fields.every((each) => typeof each === 'string'))
      throw new Error('mutatedFields must give a list of fields for each namespace')
    loaded.cluster.mutatedFields.set(namespace, fields)
  }
  if (header.autoscalerRunning) loaded.cluster.markAutoscaler('snapshot', '')
}

function add({ object }: Document, loaded: Loaded, inventory?: Inventory): void {
  if (isSnapshotHeader(object)) readHeader(object, loaded)
  if (isPermanentPods(object)) applyPermanentPods(loaded.cluster, object)
  const workloads = inventory ?? loaded.applied
  const custom = customKindOf(object, loaded.cluster.config)
  if (custom) workloads?.add(custom, object)
  const kind = readKind(object)
  if (!kind) return
  if (!nameOf(object)) throw new Error('has no metadata.name; its indentation may have been lost')
  loaded.cluster.apply(kind, object)
  if (kind === 'Node')
    loaded.version ??= /^v\d+\.\d+\.\d+/.exec(String(valueAt(object, ['status', 'nodeInfo', 'kubeletVersion'])))?.[0]
  if (
    kind === 'Node' &&
    loaded.cluster.nodes.get(nameOf(object))?.allocatable.size === 0 &&
    !loaded.header &&
    !('resourceVersion' in (object.metadata ?? {}))
  ) {
    throw new Error(`has no status.allocatable, so nothing would fit on it; ${rightCommand}`)
  }
  if (isWorkloadKind(kind)) workloads?.add(kind, object)
}

/** Adds the objects of one file, and returns the first error in it. */
function addSource(source: Source, loaded: Loaded, inventory?: Inventory): FileError | undefined {
  const errors: FileError[] = []
  const bounds = new SnapshotBounds()
  let isEmpty = true
  const workloadKindOf = (object: KubeObject): AnyWorkloadKind | undefined =>
    customKindOf(object, loaded.cluster.config) ?? rollingKinds.find((kind) => kind === object.kind)
  const isRead = (object: KubeObject): boolean =>
    (readKind(object) ?? workloadKindOf(object)) !== undefined || isPermanentPods(object)
  const keepsAll = (object: KubeObject): boolean => !inventory && workloadKindOf(object) !== undefined
  for (const document of documentsOf({ ...source, keepsAll, parse: sharingReplicas(parseYaml) }, isRead, errors)) {
    isEmpty = false
    const cut = bounds.see(document)
    if (cut) return errors[0] ?? cut
    try {
      add(document, loaded, inventory)
    } catch (error) {
      const { object, locate } = document
      const message = `${`${object.kind ?? ''} ${nameOf(object)}`.trim()}: ${(error as Error).message}`
      const failure = { file: source.name, line: locate([]).line, message }
      // A newer format may end in another way, so its version is the error to report.
      if (isSnapshotHeader(object) && object.formatVersion > SNAPSHOT_FORMAT) return failure
      errors.push(failure)
    }
    if (errors.length > 0) break
  }
  // A cut often breaks the last object too, and then the cut is the cause to report.
  if (errors[0]) return (source.text.includes(snapshotEnd.kind) ? undefined : bounds.missingEnd()) ?? errors[0]
  // A failed command leaves an empty file. An empty List, or a file with comments, is empty on purpose.
  if (isEmpty && !/#|\bitems\b|\[\s*\]/.test(source.text))
    return { file: source.name, message: `this cluster file is empty, or holds no Kubernetes object; ${rightCommand}` }
  return bounds.missingEnd()
}

/** A verdict on a part of a cluster could be a wrong denial, so any error in these files stops the run. */
export function clusterFrom(sources: readonly Source[], config: Config, inventory?: Inventory): Loaded {
  const loaded: Loaded = { cluster: new Cluster(config), applied: new AppliedWorkloads() }
  const { cluster } = loaded
  for (const source of sources) {
    checkForm(source)
    const error = cutInText(source) ?? addSource(source, loaded, inventory)
    if (error) throw new InputError(formatError(error))
  }
  const { pools, doubts } = supplyOf(cluster)
  if (!loaded.header && cluster.nodes.size + pools.length + doubts.length === 0) {
    throw new InputError(
      `${sources.map(({ name }) => name).join(', ')}: no node and no pool in this cluster file; ${rightCommand}`,
    )
  }
  cluster.knowsVolumes =
    loaded.header !== undefined || cluster.revision(['PersistentVolumeClaim', 'PersistentVolume', 'StorageClass']) > 0
  return loaded
}

const readClusterFile = (path: string): Promise<Source> =>
  readSource(path, limits.cluster).catch((error: unknown) => {
    throw new InputError(`${path}: ${causeOf(error)}`)
  })

export const readClusterFiles = async (
  paths: readonly string[],
  config: Config,
  inventory?: Inventory,
): Promise<Loaded> => clusterFrom(await Promise.all(paths.map(readClusterFile)), config, inventory)

const isSnapshot = ({ text }: Source): boolean => text.includes('podfit.dev/v1') && /\bformatVersion"?\s*:/.test(text)

/** The files of each cluster. Several snapshots are several clusters, named after them, and the other files add to each. */
export async function clustersIn(paths: readonly string[]): Promise<{ name?: string; sources: Source[] }[]> {
  const distinct = [...new Map(paths.map((path) => [resolve(path), path])).values()]
  const sources = await Promise.all(distinct.map(readClusterFile))
  const snapshots = sources.length > 1 ? sources.filter(isSnapshot) : []
  if (snapshots.length < 2) return [{ sources }]
  return snapshots.map((snapshot) => ({
    name: normalize(snapshot.name),
    sources: sources.filter((each) => each === snapshot || !snapshots.includes(each)),
  }))
}

/** The configuration's `nodePools` stand for the cluster. */
export const declaredCluster = (config: Config): Loaded => ({
  cluster: Object.assign(new Cluster(config), { isDeclaredOnly: true, knowsVolumes: false }),
})

import type { Cluster } from '../cluster/cluster.js'
import { trim } from '../cluster/trim.js'
import { InputError } from '../files/sources.js'
import { isWorkloadKind, resourceOf, type Kind } from '../kube/kinds.js'
import { normalize } from '../kube/normalize.js'
import type { KubeObject } from '../kube/objects.js'
import { customKindsOf, type KindsConfig } from '../workload/custom-kinds.js'
import type { CustomKind } from '../workload/custom/custom-kind.js'
import type { Inventory } from '../workload/inventory.js'
import { statusOf, type Api, type Call } from './api.js'
import { discover, serverVersion } from './discovery.js'
import { list, narrow } from './list.js'

export type Outcome = 'read' | 'absent' | 'forbidden'

/** Reads a kind once. Nodes are the one kind that nothing can be said without. */
export async function readKind(
  api: Api,
  kind: Kind,
  each: (object: KubeObject) => void,
  { namespace, ...call }: Call & { namespace?: string } = {},
): Promise<Outcome> {
  try {
    const collection = await discover(api, resourceOf(kind))
    const pageSize = kind === 'Pod' ? 2000 : undefined
    if (collection) await list(api, narrow(collection, { namespace }), each, { ...call, pageSize })
    return collection ? 'read' : 'absent'
  } catch (error) {
    if (statusOf(error) === 403 && kind !== 'Node') return 'forbidden'
    throw new InputError(`cannot list ${resourceOf(kind).plural}: ${(error as Error).message}`)
  }
}

/**
 * Reads the custom workloads of each kind that the cluster serves, and returns the kinds that it could not list. Those
 * stop nothing, because the objects that their controllers make are judged in their place.
 */
export async function readCustomKinds(
  api: Api,
  config: KindsConfig,
  each: (kind: CustomKind, object: KubeObject) => void,
): Promise<string[]> {
  const unlisted: string[] = []
  const read = async (kind: CustomKind): Promise<void> => {
    try {
      const collection = await discover(api, kind)
      if (collection)
        await list(api, collection, (object) => {
          // Where a CRD has no schema, the API server keeps nulls.
          normalize(object, Infinity)
          each(kind, object)
        })
    } catch {
      unlisted.push(`${kind.plural}.${kind.group}`)
    }
  }
  await Promise.all([...customKindsOf(config).values()].map(read))
  return unlisted.sort()
}

async function readKindInto(
  api: Api,
  cluster: Cluster,
  kind: Kind,
  { inventory, namespace }: { inventory?: Inventory; namespace?: string },
): Promise<void> {
  const add = (object: KubeObject): void => {
    try {
      cluster.apply(kind, object)
      if (isWorkloadKind(kind)) inventory?.add(kind, trim(kind, object))
    } catch {
      cluster.incompleteKinds.set(kind, 'malformed')
    }
  }
  const outcome = await readKind(api, kind, add, { namespace })
  cluster.markServed(kind, outcome !== 'absent')
  if (outcome === 'forbidden') cluster.incompleteKinds.set(kind, outcome)
}

/** For kinds whose objects in other namespaces do not matter. */
export async function readNamespaceInto(
  api: Api,
  cluster: Cluster,
  kinds: readonly Kind[],
  namespace: string,
): Promise<void> {
  await Promise.all(kinds.map((kind) => readKindInto(api, cluster, kind, { namespace })))
}

export async function readInto(
  api: Api,
  cluster: Cluster,
  kinds: readonly Kind[],
  inventory?: Inventory,
): Promise<void> {
  const read = (kind: Kind): Promise<void> => readKindInto(api, cluster, kind, { inventory })
  // Nodes go in first, as from a snapshot, so that both name the same few nodes in a finding.
  if (kinds.includes('Node')) {
    await read('Node')
    cluster.serverVersion = await serverVersion(api)
  }
  await Promise.all(kinds.filter((kind) => kind !== 'Node').map(read))
}

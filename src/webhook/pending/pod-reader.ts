// Reads a Pending pod and its owners for the server.
import type { ApiResource } from '../../kube/api-resources.js'
import { normalize } from '../../kube/normalize.js'
import { namespaceOf, type KubeObject, type PodObject } from '../../kube/objects.js'
import { ownerKey, ownersOf } from '../../kube/owners.js'
import type { Call } from '../../live/api.js'
import {
  collectionIn,
  getObject,
  ownerReader,
  podResource,
  servedResources,
  type OwnerSource,
} from '../../live/objects.js'
import { customKindOf, type KindsConfig } from '../../workload/custom-kinds.js'
import { workloadKindOf } from '../../workload/kinds.js'
import { ownerChain } from '../../workload/owner-chain.js'
import { mostValues } from '../evaluate-review.js'

/** A kind that discovery did not list may have been installed since. It is looked for no more often than this. */
const rediscoverMs = 5000

export class PodReader {
  private known: { resources: ApiResource[]; at: number } = { resources: [], at: -Infinity }
  private readonly source: OwnerSource

  constructor(
    source: Pick<OwnerSource, 'api' | 'onForbidden'> & { call: Call },
    private readonly config: KindsConfig,
    now: () => number,
  ) {
    this.source = {
      ...source,
      // The chart lets podfit read only the kinds that it sees in admission anyway.
      reads: (owner) => workloadKindOf(owner, config) !== undefined,
      resources: async (isEnough) => {
        if (!isEnough(this.known.resources) && now() - this.known.at >= rediscoverMs)
          this.known = { resources: await servedResources(source.api, source.call), at: now() }
        return this.known.resources
      },
    }
  }

  async pod(namespace: string, name: string): Promise<PodObject | undefined> {
    const pod = await getObject(this.source.api, collectionIn(podResource, namespace), name, this.source.call)
    if (pod) normalize(pod, mostValues)
    return pod
  }

  /** The pod's controller comes first, and its top workload last. */
  async owners(pod: PodObject): Promise<KubeObject[]> {
    const chain = await ownerChain(pod, ownerReader(this.source))
    const last = chain.at(-1)
    const labelled = last && !('spec' in last) ? await this.ownerByLabel(pod, chain) : undefined
    if (labelled) chain.push(labelled)
    for (const owner of chain) normalize(owner, mostValues)
    return chain
  }

  /** A Knative Service is behind kinds that podfit does not read. Its pods name it in a label. */
  private async ownerByLabel(pod: PodObject, chain: readonly KubeObject[]): Promise<KubeObject | undefined> {
    const { api, call } = this.source
    const namespace = namespaceOf(pod)
    const keys = ownersOf(pod)
    for (const resource of this.known.resources) {
      const { group, kind } = resource
      const start = ownerKey(kind, namespace, '')
      const name = keys.find((key) => key.startsWith(start))?.slice(start.length)
      // An operator keeps its kinds in one group.
      const leadsThere = chain.at(-1)?.apiVersion?.startsWith(`${group}/`) && !chain.some((each) => each.kind === kind)
      if (name && leadsThere && customKindOf({ apiVersion: `${group}/`, kind }, this.config))
        return getObject(api, collectionIn(resource, namespace), name, call)
    }
    return undefined
  }
}

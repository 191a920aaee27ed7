// What a node warning asks of the API server about a workload that it is going to report.
import { isWorkloadKind, resourceOf } from '../kube/kinds.js'
import type { KubeObject } from '../kube/objects.js'
import { mayAccess, type UserInfo } from '../live/access.js'
import type { Api } from '../live/api.js'
import { callBy, readObject } from './read-reference.js'

/** Neither function rejects. */
export interface StrandedReader {
  /** podfit reads this in its own right, and shows nothing of it. Undefined for a kind that is not built in. */
  read: (owner: string, deadline: number) => Promise<KubeObject | undefined>
  /** A list of the pods would show the user the name of every workload that runs in the namespace. */
  mayListPods: (user: UserInfo, namespace: string, deadline: number) => Promise<boolean>
}

export const strandedReader = (api: Api): StrandedReader => ({
  async read(owner, deadline) {
    const [kind, namespace = '', name = ''] = owner.split('/')
    if (!isWorkloadKind(kind)) return undefined
    return readObject(api, { version: '', ...resourceOf(kind), name }, namespace, deadline).catch(() => undefined)
  },
  mayListPods: (user, namespace, deadline) =>
    mayAccess(api, user, { verb: 'list', resource: 'pods', namespace }, callBy(deadline)).catch(() => false),
})

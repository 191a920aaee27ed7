// Reads the object that holds a workload's pod template, such as the Deployment that a Rollout refers to.
import { normalize } from '../kube/normalize.js'
import type { KubeObject } from '../kube/objects.js'
import { mayAccess } from '../live/access.js'
import type { Api, Call } from '../live/api.js'
import { collectionIn, getObject } from '../live/objects.js'
import type { TemplateReference } from '../workload/custom/custom-kind.js'
import { templateHeldBy } from '../workload/custom/references.js'
import { untilDeadline } from './confirm.js'
import { mostValues } from './evaluate-review.js'
import type { AdmissionRequest } from './review.js'

type Address = Omit<TemplateReference, 'kind'>

/** Never rejects. Every failure gives the same answer, so a user cannot tell whether an object exists. */
export type ReferenceReader = (
  reference: Address,
  request: AdmissionRequest,
  deadline: number,
) => Promise<KubeObject | undefined>

/** A review that comes while this many are reading makes no call. */
const mostAtOnce = 8

/** Any other text could lead the request's path to another namespace or kind. */
const isName = (text: string): boolean => /^[a-z\d][a-z\d.-]{0,252}$/.test(text)

export const callBy = (deadline: number): Call => ({
  timeoutMs: Math.max(1, Math.round(deadline - performance.now())),
  keepAlive: true,
})

export async function readObject(
  api: Api,
  { group, version, plural, name }: Address,
  namespace: string,
  deadline: number,
): Promise<KubeObject | undefined> {
  if (![group || 'core', version, plural, name, namespace].every(isName)) return undefined
  const collection = collectionIn({ group, version, plural, kind: '', namespaced: true }, namespace)
  return getObject(api, collection, name, callBy(deadline))
}

export function referenceReader(api: Api): ReferenceReader {
  let running = 0

  const read: ReferenceReader = async (reference, { namespace = '', userInfo = {} }, deadline) => {
    const { group, plural: resource, name } = reference
    if (!isName(name) || !isName(namespace)) return undefined
    // A finding quotes the template, so podfit reads only what the user may read.
    if (!(await mayAccess(api, userInfo, { verb: 'get', group, resource, namespace, name }, callBy(deadline))))
      return undefined
    const object = await readObject(api, reference, namespace, deadline)
    if (object) normalize(templateHeldBy(object) as KubeObject, mostValues)
    return object
  }

  return async (reference, request, deadline) => {
    if (running >= mostAtOnce) return undefined
    running++
    const found = read(reference, request, deadline)
      .catch(() => undefined)
      .finally(() => running--)
    return untilDeadline(found, deadline, undefined)
  }
}

// podfit's Events in the cluster.
import { createHash } from 'node:crypto'
import { nameOf, namespaceOf, type KubeObject } from '../kube/objects.js'
import { statusOf, type Api, type Call } from './api.js'
import { list, type Collection } from './list.js'
import { collectionIn } from './objects.js'

const REASON = 'StaysPending'

interface ObjectReference {
  apiVersion?: string
  kind?: string
  namespace?: string
  name?: string
  uid?: string
}

export interface PodfitEvent extends KubeObject {
  involvedObject?: ObjectReference
  /** The pod that was judged. */
  related?: ObjectReference
  message?: string
}

const eventsIn = (namespace: string): Collection =>
  collectionIn({ group: '', version: 'v1', kind: 'Event', plural: 'events', namespaced: true }, namespace)

/** `kubectl describe` finds an object's Events by its uid. */
const referenceTo = (object: KubeObject): ObjectReference => ({
  apiVersion: object.apiVersion,
  kind: object.kind,
  namespace: namespaceOf(object),
  name: nameOf(object),
  uid: object.metadata?.uid,
})

export interface Warning {
  pod: KubeObject
  /** Warnings about one object with the same cause are one Event. */
  cause: string
  message: string
}

/**
 * The name follows from the object and the cause. So the API server refuses a second copy, whichever replica sends it,
 * until the first has expired.
 */
export async function recordEvent(
  api: Api,
  object: KubeObject,
  { pod, cause, message }: Warning,
  call?: Call,
): Promise<'recorded' | 'exists'> {
  const involvedObject = referenceTo(object)
  const digest = createHash('sha256').update(`${involvedObject.uid ?? ''} ${cause}`)
  const time = new Date().toISOString().replace(/\.\d+/, '')
  const body = {
    apiVersion: 'v1',
    kind: 'Event',
    metadata: { name: `podfit.${digest.digest('hex').slice(0, 24)}` },
    involvedObject,
    related: object === pod ? undefined : referenceTo(pod),
    type: 'Warning',
    reason: REASON,
    message,
    source: { component: 'podfit' },
    reportingComponent: 'podfit',
    firstTimestamp: time,
    lastTimestamp: time,
    count: 1,
  }
  try {
    await api.json(eventsIn(namespaceOf(pod)).path, { ...call, method: 'POST', body })
    return 'recorded'
  } catch (error) {
    if (statusOf(error) === 409) return 'exists'
    throw error
  }
}

/** The newest comes first. Anyone who may create Events in the namespace can make one that looks like podfit's. */
export async function listEvents(api: Api, namespace: string): Promise<PodfitEvent[]> {
  const events: PodfitEvent[] = []
  await list(api, { ...eventsIn(namespace), fieldSelector: `reason=${REASON}` }, (each) => events.push(each))
  const timeOf = ({ metadata }: PodfitEvent): string => metadata?.creationTimestamp ?? ''
  return events.sort((a, b) => timeOf(b).localeCompare(timeOf(a)))
}

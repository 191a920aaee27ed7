// What controllers and the scheduler report when they cannot make or place a pod.
import type { Condition, KubeObject } from '../kube/objects.js'
import { fields, nameFields, pick, type Mask } from './mask.js'

/** A controller could not create a pod. StatefulSets, DaemonSets and Jobs report that nowhere else. */
export interface FailureEvent extends KubeObject {
  involvedObject?: { kind?: string; name?: string }
  reason?: string
  message?: string
  lastTimestamp?: string
}

const eventFields = { ...fields('reason lastTimestamp'), involvedObject: fields('kind name') }

export const isFailureEvent = ({ reason }: FailureEvent): boolean => reason === 'FailedCreate'

/** The model keeps the whole message. Only a snapshot, which gets shared, holds less of it. */
export const failureEventOf = (object: KubeObject): FailureEvent =>
  pick(object, { ...eventFields, metadata: nameFields, message: true }) as FailureEvent

/** The refusals of Kubernetes' and OpenShift's own admission plugins. They quote only names, amounts and security settings. */
const harmless = new RegExp(
  `^(${[
    '(exceeded|failed|insufficient|status unknown for) quota',
    'violates PodSecurity "',
    'unable to validate against any security context constraint',
    'error looking up service account',
    'no PriorityClass with name',
    'pod rejected: RuntimeClass',
    '\\[?(minimum|maximum) \\S+ usage per',
    '\\[?\\S+ max limit to request ratio per',
    'unable to create new content in namespace',
  ].join('|')})`,
)

/** The start of a message that may go on with any text, up to where that text begins. */
const heads = [
  /^admission webhook "[\w.-]+" denied the request/,
  /^(Internal error occurred: )?failed calling webhook "[\w.-]+"/,
  /^ValidatingAdmissionPolicy '[\w.-]+'( with binding '[\w.-]+')? denied request/,
  /^\[?[\w.[\]]+: (Invalid value|Required value|Forbidden|Not found|Duplicate value|Unsupported value|Too long)/,
]

/** How a controller starts its message. */
const controllers = [
  'Error creating( job)?: ',
  'create (Pod|Claim) [\\w.-]+( for Pod [\\w.-]+)? in StatefulSet [\\w.-]+ failed error: ',
  'Failed to create new replica set "[\\w.-]+": ',
  'failed to create pod: ',
]

/** The last part is how the API server names the object that it refused. */
const opening = new RegExp(
  `^(\\(combined from similar events\\): )?(${controllers.join('|')})?([\\w.]+ "[\\w.-]*" is (forbidden|invalid): )?`,
  'i',
)

/** A webhook, a policy or a validation error may quote any field of the pod, such as a password in a variable. */
export function withoutSecrets(message: unknown): string | undefined {
  if (typeof message !== 'string') return undefined
  const start = opening.exec(message)?.[0] ?? ''
  const rest = message.slice(start.length)
  if (harmless.test(rest)) return message.slice(0, 2000)
  return `${start}${heads.map((head) => head.exec(rest)?.[0]).find(Boolean) ?? ''} [...]`.replace('  ', ' ').trim()
}

export const eventMask = { ...eventFields, message: withoutSecrets } satisfies Mask

/** The scheduler's own plugins count nodes and name their taints. Another scheduler may write anything. */
const schedulerText = (message: unknown): string | undefined =>
  typeof message === 'string' && /^(0\/\d+ nodes are available|no nodes available)/.test(message)
    ? message.slice(0, 2000)
    : undefined

/** Keeps these types of condition, and those that report a failure together with their messages. */
export const failuresMask =
  (...types: string[]): Mask =>
  (all: Condition[]) =>
    all.flatMap(({ type, status, reason, message }): Condition | [] => {
      if (types.includes(type)) return { type, status, reason }
      if (type === 'PodScheduled' && status === 'False')
        return { type, status, reason, message: schedulerText(message) }
      if (type === 'Progressing' && reason === 'ProgressDeadlineExceeded') return { type, status, reason }
      const isRefusal = type === 'ReplicaFailure' ? status === 'True' : type === 'Progressing' && status === 'False'
      return isRefusal ? { type, status, reason, message: withoutSecrets(message) } : []
    })

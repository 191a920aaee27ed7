// The object that `why` was asked about, with the objects below and above it.
import { InputError } from '../../files/sources.js'
import { resourceNamed, type ApiResource } from '../../kube/api-resources.js'
import { nearest } from '../../kube/near-miss.js'
import { groupOf, nameOf, type KubeObject, type PodObject } from '../../kube/objects.js'
import { isPending } from '../../kube/unschedulable.js'
import { objectNamedBy, ownerChain, type OwnerReader } from '../../workload/owner-chain.js'

export interface Question {
  /** As the user spelt it. */
  kind: string
  name: string
}

export interface Subject {
  target: KubeObject
  /** The target, and everything that it controls, directly or not. */
  family: KubeObject[]
  /** The pods among those that have no node, each with its controller, that controller's controller, and so on. */
  pending: { pod: PodObject; owners: KubeObject[] }[]
  /** Other objects of the namespace that were read. */
  others: readonly KubeObject[]
}

export function questionOf(operands: readonly string[]): Question {
  const parts = operands.flatMap((each) => each.split('/'))
  const [name, kind = 'pod', ...rest] = parts.toReversed()
  if (!name || !kind || rest.length > 0)
    throw new InputError('name one object, as POD or KIND/NAME; give its namespace with -n')
  return { kind, name }
}

export function resourceAsked(all: readonly ApiResource[], { kind }: Question): ApiResource {
  const resource = resourceNamed(all, kind)
  if (resource?.namespaced) return resource
  if (resource) throw new InputError(`a ${resource.kind} is not a workload`)
  const names = all.flatMap((each) => (each.namespaced ? [each.plural, each.kind.toLowerCase()] : []))
  throw new InputError(`there is no kind ${kind}; the nearest is ${nearest(kind.toLowerCase(), names) ?? ''}`)
}

export const noSuchObject = ({ kind }: ApiResource, name: string, namespace: string): InputError =>
  new InputError(`there is no ${kind} ${name} in namespace ${namespace}; name another namespace with -n`)

export const isCorePod = ({ apiVersion, kind }: KubeObject): boolean => kind === 'Pod' && groupOf(apiVersion) === ''

/** Tells the objects of one namespace apart. A snapshot has no uids. */
export const identityOf = (object: KubeObject): string =>
  `${groupOf(object.apiVersion)}/${object.kind ?? ''}/${nameOf(object)}`

/** `objects` are of the target's namespace. `read` is asked once for each owner that is not among them. */
export async function subjectOf(
  target: KubeObject,
  objects: readonly KubeObject[],
  read: OwnerReader,
): Promise<Subject> {
  const known = new Map<string, KubeObject | undefined>([...objects, target].map((each) => [identityOf(each), each]))
  const cached: OwnerReader = async (reference, child) => {
    const key = identityOf(objectNamedBy(reference, child))
    if (!known.has(key)) known.set(key, await read(reference, child))
    return known.get(key)
  }
  const family = new Set([target])
  const pending: Subject['pending'] = []
  for (const object of isCorePod(target) ? [target] : objects) {
    const owners = await ownerChain(object, cached)
    const depth = owners.indexOf(target)
    if (depth < 0 && object !== target) continue
    for (const each of [object, ...owners.slice(0, Math.max(0, depth))]) family.add(each)
    if (isCorePod(object) && isPending(object)) pending.push({ pod: object, owners })
  }
  return { target, family: [...family], pending, others: objects.filter((each) => !family.has(each)) }
}

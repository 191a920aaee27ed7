// Reads what `why` was asked about from a live cluster. It needs no permission outside the object's namespace.
import { InputError } from '../../files/sources.js'
import { resourceFor, type ApiResource } from '../../kube/api-resources.js'
import { isWorkloadKind, kindOf, resourceOf, workloadKinds, type WorkloadKind } from '../../kube/kinds.js'
import { isRecord, type KubeObject } from '../../kube/objects.js'
import { normalize } from '../../kube/normalize.js'
import { valueAt } from '../../kube/schema-errors.js'
import { statusOf, type Api } from '../../live/api.js'
import { list } from '../../live/list.js'
import { collectionIn, getObject, ownerReader, servedResources } from '../../live/objects.js'
import { noSuchObject, resourceAsked, subjectOf, type Question, type Subject } from './subject.js'

const call = { keepAlive: true }

export const cannot =
  (what: string) =>
  (error: unknown): never => {
    throw new InputError(`cannot ${what}: ${(error as Error).message}`)
  }

/** A custom kind's controller may make any of them. */
function childKindsOf(target: KubeObject): readonly WorkloadKind[] {
  const kind = kindOf(target)
  if (!isWorkloadKind(kind)) return workloadKinds
  if (kind === 'Pod') return []
  return kind === 'Deployment' ? ['ReplicaSet', 'Pod'] : kind === 'CronJob' ? ['Job', 'Pod'] : ['Pod']
}

/** Labels that all of a built-in controller's children have. They keep the lists short in a large namespace. */
function labelSelectorOf(target: KubeObject): string | undefined {
  const kind = kindOf(target)
  const labels = valueAt(target, ['spec', 'selector', ...(kind === 'ReplicationController' ? [] : ['matchLabels'])])
  if (!isWorkloadKind(kind) || !isRecord(labels)) return undefined
  return Object.entries(labels)
    .map((pair) => pair.join('='))
    .join()
}

async function readChildren(
  api: Api,
  target: KubeObject,
  namespace: string,
  resources: readonly ApiResource[],
): Promise<KubeObject[]> {
  const read = async (kind: WorkloadKind): Promise<KubeObject[]> => {
    const { group, plural, fieldSelector } = resourceOf(kind)
    const resource = resourceFor(resources, { apiVersion: `${group}/v1`, kind })
    const objects: KubeObject[] = []
    if (!resource) return objects
    const collection = { ...collectionIn(resource, namespace), fieldSelector, labelSelector: labelSelectorOf(target) }
    await list(api, collection, (each) => objects.push(Object.assign(each, { kind })), call).catch((error: unknown) => {
      // The owners of a pod are read one by one if they cannot be listed.
      if (statusOf(error) !== 403 || kind === 'Pod') cannot(`list ${plural}`)(error)
    })
    return objects
  }
  return (await Promise.all(childKindsOf(target).map(read))).flat()
}

export async function readSubject(api: Api, question: Question, namespace: string): Promise<Subject> {
  const resources = await servedResources(api, call).catch(cannot("read the cluster's kinds"))
  const resource = resourceAsked(resources, question)
  const target = await getObject(api, collectionIn(resource, namespace), question.name, call).catch(
    cannot(`read ${resource.kind} ${question.name}`),
  )
  if (!target) throw noSuchObject(resource, question.name, namespace)
  // Where a CRD has no schema, the API server keeps nulls.
  normalize(target, Infinity)
  const read = ownerReader({ api, resources: () => Promise.resolve(resources), reads: () => true, call })
  const children = await readChildren(api, target, namespace, resources)
  return subjectOf(target, children, read).catch(cannot('read its owners'))
}

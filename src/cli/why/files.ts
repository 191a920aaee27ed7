// `why` on a full snapshot.
import type { Config } from '../../config/schema.js'
import { readClusterFiles, type Loaded } from '../../files/cluster-files.js'
import { InputError } from '../../files/sources.js'
import { apiVersionOf, type ApiResource } from '../../kube/api-resources.js'
import { resourceOf, workloadKinds } from '../../kube/kinds.js'
import { controllerOf, groupOf, namespaceOf, type KubeObject } from '../../kube/objects.js'
import { customKindsOf } from '../../workload/custom-kinds.js'
import { Inventory } from '../../workload/inventory.js'
import type { AnyWorkloadKind } from '../../workload/kinds.js'
import { objectNamedBy } from '../../workload/owner-chain.js'
import { identityOf, noSuchObject, resourceAsked, subjectOf, type Question, type Subject } from './subject.js'

/** A snapshot holds no discovery, which is where a custom kind's short names are. */
const shortNames: Record<string, string[] | undefined> = {
  Pod: ['po'],
  Deployment: ['deploy'],
  ReplicaSet: ['rs'],
  ReplicationController: ['rc'],
  StatefulSet: ['sts'],
  DaemonSet: ['ds'],
  CronJob: ['cj'],
}

/** Keeps the objects of one namespace as they are. */
class Collector extends Inventory {
  readonly objects: KubeObject[] = []

  constructor(private readonly namespace: string) {
    super()
  }

  override add(_: AnyWorkloadKind, object: KubeObject): void {
    if (namespaceOf(object) === this.namespace) this.objects.push(object)
  }
}

/** The workload kinds, and the kinds of their owners. The plural of the latter is a guess. */
function resourcesOf(owners: readonly KubeObject[], config: Config): ApiResource[] {
  const builtIn = workloadKinds.map((kind) => ({
    version: 'v1',
    ...resourceOf(kind),
    kind,
    shortNames: shortNames[kind],
  }))
  const custom = [...customKindsOf(config).values()].flatMap(({ group, kind, plural, versions = ['v1'] }) =>
    versions.map((version) => ({ group, version, kind, plural })),
  )
  const others = owners.map(({ apiVersion = '', kind = '' }) => {
    const version = apiVersion.slice(apiVersion.indexOf('/') + 1)
    return { group: groupOf(apiVersion), version, kind, plural: `${kind.toLowerCase()}s` }
  })
  return [...builtIn, ...custom, ...others].map((each) => ({ ...each, namespaced: true }))
}

export async function readFromFiles(
  question: Question,
  paths: readonly string[],
  namespace: string,
  config: Config,
): Promise<{ loaded: Loaded; subject: Subject }> {
  const collector = new Collector(namespace)
  const loaded = await readClusterFiles(paths, config, collector)
  const { objects } = collector
  if (loaded.header && !loaded.header.full)
    throw new InputError(`${paths.join(', ')}: this holds no workloads; leave out --cluster, or use snapshot --full`)
  const owners = objects.flatMap((each) => {
    const reference = controllerOf(each)
    return reference ? objectNamedBy(reference, each) : []
  })
  const resource = resourceAsked(resourcesOf(owners, config), question)
  const wanted = identityOf({ apiVersion: apiVersionOf(resource), kind: resource.kind, metadata: question })
  const target = [...objects, ...owners].find((each) => identityOf(each) === wanted)
  if (!target) throw noSuchObject(resource, question.name, namespace)
  const subject = await subjectOf(target, objects, (reference, child) =>
    Promise.resolve(objectNamedBy(reference, child)),
  )
  return { loaded, subject }
}

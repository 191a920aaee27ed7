// The server holds no Deployments or StatefulSets, so these workloads are made from their running pods. Admission has
// changed those already, so no mutator is in doubt.
import type { Cluster } from '../../cluster/cluster.js'
import type { ExistingPods } from '../../cluster/pod-info.js'
import type { KubeObject, PodObject, PodSpec, ResourceList } from '../../kube/objects.js'
import { formatUnits } from '../../kube/quantity.js'
import { templateHeldBy } from '../../workload/custom/references.js'
import { whyNotSimulated } from '../../workload/not-simulated.js'
import { toWorkload, type PodTemplate, type Workload } from '../../workload/workload.js'

/** The pods of one controller, as the pod index holds them. */
export interface Running {
  /** The owner key of the controller. */
  controller: string
  /** That of the top owner that the pods show, such as their Deployment. */
  owner: string
  groups: readonly ExistingPods[]
}

/** Undefined unless the key is that of a controller whose pods the scheduler would have to place again. */
export function runningUnder(controller: string, { pods }: Cluster): Running | undefined {
  const groups = [...pods.byOwner.get(controller)].filter(
    (group) =>
      group.owners[0] === controller && group.daemonSet === undefined && !group.terminating && !group.nominated,
  )
  const owner = groups[0]?.owners.at(-1)
  return owner === undefined ? undefined : { controller, owner, groups }
}

/** An ephemeral volume's claim is named after its pod and goes with it. A generated name keeps 58 characters. */
function isEphemeral(claim: string, controller: string): boolean {
  const name = `${controller.split('/')[2] ?? ''}-`
  const prefix = [name, name.slice(0, 58)].find((each) => claim.startsWith(each))
  return prefix !== undefined && /^([a-z\d]{5}|\d+)-./.test(claim.slice(prefix.length))
}

function specOf({ specText = '{}', requests, hostPorts, priority }: ExistingPods, claims: readonly string[]): PodSpec {
  const amounts = [...requests]
    .filter(([name]) => name !== 'pods')
    .map(([name, units]) => [name, formatUnits(name, units)])
  const ports = hostPorts.map(({ port, protocol, ip }) => ({
    containerPort: port,
    hostPort: port,
    protocol,
    hostIP: ip,
  }))
  return {
    ...(JSON.parse(specText) as PodSpec),
    // One container stands for the whole pod, with its sidecars and overhead.
    containers: [{ name: 'pod', resources: { requests: Object.fromEntries(amounts) as ResourceList }, ports }],
    initContainers: undefined,
    resources: undefined,
    priority,
    volumes: claims.map((claimName) => ({ name: claimName, persistentVolumeClaim: { claimName } })),
  }
}

function workloadOf(
  { controller, owner }: Running,
  group: ExistingPods,
  count: number,
  claims: readonly string[],
): Workload {
  const [kind = '', namespace, name] = owner.split('/')
  const spec = specOf(
    group,
    claims.filter((claim) => !isEphemeral(claim, controller)),
  )
  const object: PodObject = { metadata: { name, namespace, labels: group.labels }, spec }
  const runsToCompletion = controller.startsWith('Job/')
  return toWorkload(kind, object, true, { isPod: true, runsToCompletion, podSets: () => [{ templatePath: [], count }] })
}

export const podCount = (groups: readonly ExistingPods[]): number =>
  groups.reduce((sum, { slots }) => sum + slots.length, 0)

/** All pods that are alike together, and each of `own` alone if it has claims that the others do not have. */
export function workloadsOf(running: Running, own: ReadonlySet<ExistingPods>): Workload[] {
  return [...Map.groupBy(running.groups, ({ specText }) => specText).values()].flatMap((alike) => {
    const [first] = alike
    if (!first?.specText) return []
    const shared = first.claims.filter((claim) => alike.every(({ claims }) => claims.includes(claim)))
    const apart = alike.filter((group) => own.has(group) && group.claims.length > shared.length)
    return [
      workloadOf(running, first, podCount(alike), shared),
      ...apart.map((group) => workloadOf(running, group, 1, group.claims)),
    ].filter(({ templates }) => !templates.some(whyNotSimulated))
  })
}

/** Adds what the pod index does not hold: annotations, and tolerations of node conditions and of a cordon. */
export function withStored(workload: Workload, stored: KubeObject): Workload {
  const template = (stored.kind === 'Pod' ? stored : templateHeldBy(stored)) as PodTemplate | undefined
  const { metadata, spec } = workload.object as PodObject
  const annotations = { ...template?.metadata?.annotations, ...stored.metadata?.annotations }
  const tolerations = [...(spec?.tolerations ?? []), ...(template?.spec?.tolerations ?? [])]
  const object: PodObject = { metadata: { ...metadata, annotations }, spec: { ...spec, tolerations } }
  return toWorkload(workload.kind, object, true, workload.definition)
}

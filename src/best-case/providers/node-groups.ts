// Cluster Autoscaler's node groups, as its status ConfigMaps and the objects of Cluster API and OpenShift report them.
import { parseStatus, type NodeGroup } from '../../cluster/autoscaler-status.js'
import { derived, systemNamespaces, type Cluster } from '../../cluster/cluster.js'
import type { DeclaredPool } from '../../config/schema.js'
import { MultiMap } from '../../kube/multimap.js'
import { namespaceOf } from '../../kube/objects.js'
import { clusterApiGroups, machineKinds } from './cluster-api.js'
import { comparableId, readGroupId, type GroupId } from './group-ids.js'
import { openShiftGroups } from './openshift.js'

export interface Group {
  id: string
  pool: GroupId
  /** How many more nodes like its live ones it can have. */
  headroom: number
  maxSize: number
  isEmpty: boolean
  /** The pools in the configuration that stand for it. */
  declaredBy: DeclaredPool[]
}

export interface NodeGroups {
  groups: ReadonlyMap<string, Group>
  /** What each status says, and what the machine objects say together. */
  reports: NodeGroup[][]
  /** An autoscaler runs, and its groups are not known. */
  lacksStatus: boolean
  /** A status that only an administrator can write has been read. */
  hasSystemStatus: boolean
}

export const groupKinds = ['ConfigMap', ...machineKinds, 'OpenShiftMachineSet'] as const

/** An empty group has no live node to copy. Nodes that are still joining or leaving count as room to grow. */
const headroomOf = ({ registered, target, maxSize }: NodeGroup): number =>
  registered && maxSize && Math.max(maxSize, target) - Math.min(registered, target, maxSize)

/** Several objects can report on one group. None overrides another: the report that allows the most counts. */
function merged(reports: readonly NodeGroup[], cluster: Cluster): Map<string, Group> {
  const declared = new MultiMap<string, DeclaredPool>()
  for (const pool of cluster.config.nodePools ?? [])
    for (const id of [pool.name, ...(pool.groups ?? [])]) declared.set(comparableId(id), pool, true)
  const newGroup = (id: string): Group => {
    const pool = readGroupId(id, cluster)
    const declaredBy = [...new Set([...declared.get(comparableId(id)), ...declared.get(pool.name ?? comparableId(id))])]
    return { id, pool, headroom: 0, maxSize: 0, isEmpty: false, declaredBy }
  }
  const groups = new Map<string, Group>()
  for (const report of reports) {
    const group = groups.get(report.name) ?? newGroup(report.name)
    group.headroom = Math.max(group.headroom, headroomOf(report))
    group.maxSize = Math.max(group.maxSize, report.maxSize && Math.max(report.maxSize, report.target))
    group.isEmpty ||= report.registered === 0 && report.maxSize > 0
    groups.set(report.name, group)
  }
  return groups
}

/** Nodes come and go far more often than the statuses change, and parsing is the costly part. */
const statusesOf = derived(['ConfigMap', 'Pod'], (cluster) =>
  cluster
    .list('ConfigMap')
    .filter((each) => cluster.believesAutoscalerIn(namespaceOf(each)))
    .map((each) => ({ namespace: namespaceOf(each), groups: parseStatus(each.data?.status ?? '') })),
)

/**
 * A tenant who may write a MachineDeployment has not shown that anything acts on it. A node from its namespace shows
 * that, and so does an autoscaler that runs there or lists the group.
 */
function believedMachineGroups(cluster: Cluster, reported: readonly NodeGroup[]): NodeGroup[] {
  const groups = clusterApiGroups(cluster)
  if (groups.length === 0) return []
  const withNodes = new Set(cluster.nodes.list().map(({ machineOwner }) => machineOwner?.split('/')[1]))
  const listed = new Set(reported.map(({ name }) => name))
  return groups.filter(
    ({ name, object }) =>
      cluster.believesAutoscalerIn(namespaceOf(object)) || withNodes.has(namespaceOf(object)) || listed.has(name),
  )
}

export const nodeGroupsOf = derived(['Node', 'Pod', ...groupKinds], (cluster): NodeGroups => {
  const statuses = statusesOf(cluster)
  const reported = statuses.flatMap(({ groups = [] }) => groups)
  const machines = [...believedMachineGroups(cluster, reported), ...openShiftGroups(cluster)]
  const reports = [machines, ...statuses.map(({ groups = [] }) => groups)]
    .map((report) => report.filter(({ name }) => !cluster.deletedGroups.includes(name)))
    .filter((each) => each.length > 0)
  // An autoscaler writes its status in its own namespace, or in kube-system. A status elsewhere is not its own.
  const reporting = [...cluster.list('ConfigMap').map(namespaceOf), ...(machines.length > 0 ? systemNamespaces : [])]
  const isSilent = (namespace: string): boolean =>
    cluster.believesAutoscalerIn(namespace) &&
    !reporting.some((each) => each === namespace || namespace === '' || systemNamespaces.includes(each))
  // Gardener runs the autoscaler outside the cluster, so only the nodes show that there is one.
  const autoscalers = [...cluster.autoscalers.values(), ...(isGardener(cluster) ? ['kube-system'] : [])]
  return {
    groups: merged(reports.flat(), cluster),
    reports,
    lacksStatus: statuses.some(({ groups }) => !groups) || autoscalers.some(isSilent),
    hasSystemStatus: statuses.some(({ namespace, groups }) => groups && systemNamespaces.includes(namespace)),
  }
})

export const isGardener = ({ nodes }: Cluster): boolean => nodes.values('worker.gardener.cloud/pool').size > 0

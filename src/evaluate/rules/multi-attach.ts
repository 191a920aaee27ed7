// The scheduler does not keep a pod on the node to which its ReadWriteOnce disk is attached. A surge pod that lands
// elsewhere cannot attach the disk while the old pod runs, and the old pod may not go until the new one is ready.
import { bestCaseOf } from '../../best-case/best-case.js'
import { nodesOf } from '../../best-case/new-nodes.js'
import type { Cluster } from '../../cluster/cluster.js'
import { attacherOf } from '../../cluster/csi-drivers.js'
import { matchingVolumes } from '../../cluster/matching-volumes.js'
import { isEmpty, noNodes, setOf, size, slotsOf, type NodeSet } from '../../cluster/node-set.js'
import { ZONE } from '../../cluster/pool.js'
import { add, set, type Edit } from '../../kube/edits.js'
import { HOSTNAME } from '../../kube/labels.js'
import { MultiMap } from '../../kube/multimap.js'
import { valueAt } from '../../kube/schema-errors.js'
import { REQUIRED } from '../../scheduler/filters/inter-pod-affinity.js'
import { replicasOf } from '../../scheduler/pod-set.js'
import type { ClaimUse } from '../../workload/claims.js'
import { fieldOf } from '../../workload/field-paths.js'
import type { Pod } from '../../workload/pod.js'
import { revisionKeys } from '../../workload/pod-labels.js'
import { surgeOf, type Surge } from '../../workload/rollout.js'
import type { PodSetTemplate } from '../../workload/workload.js'
import { finding, type Rule } from '../finding.js'
import { sampleOf, type Note } from '../notes.js'
import { surgeEdits } from '../surge-edits.js'

interface Disk {
  use: ClaimUse
  driver: string
  /** If false, its volume does not exist yet, so its node affinity is not known. */
  isMade: boolean
}

/** A driver that reports its capacity, or that has such a name, may keep each volume on one node. */
const mayBeLocal = (driver: string, cluster: Cluster): boolean =>
  cluster.get('CSIDriver', driver)?.spec?.storageCapacity === true || /hostpath|local|lvm|zfs/.test(driver)

const isForOneNode = (accessModes: readonly string[] = []): boolean =>
  accessModes.length > 0 && !accessModes.some((mode) => mode.endsWith('Many'))

/** The claim's disk, if only one node at a time can attach it. */
function diskOf(use: ClaimUse, cluster: Cluster): Disk | undefined {
  const { claim, perPod } = use
  // No surge pod is placed beside the holder of a ReadWriteOncePod claim, which is a finding of its own.
  if (!claim || perPod || claim.spec?.accessModes?.includes('ReadWriteOncePod')) return undefined
  const { volumeName } = claim.spec ?? {}
  const volume = volumeName ? cluster.get('PersistentVolume', volumeName) : matchingVolumes(claim, cluster)[0]
  if (volumeName && !volume) return undefined
  // The attach controller goes by the access modes of the volume, which may have more than the claim asks for.
  if (!isForOneNode((volume ?? claim).spec?.accessModes)) return undefined
  const driver = attacherOf(claim, volume, cluster)
  if (!driver) return undefined
  if (volumeName) return { use, driver, isMade: true }
  return mayBeLocal(driver, cluster) || volume?.spec?.nodeAffinity ? undefined : { use, driver, isMade: false }
}

/** The topology keys in which the surge pod must agree with the old pod. A new disk may be tied to its zone. */
function sharedKeys({ affinity }: Pod, { isMade }: Disk): string[] {
  // A term that selects on the revision joins the new pods only to each other.
  const joining = affinity.filter(({ selector }) => !selector?.some(({ key }) => revisionKeys.includes(key)))
  return [...joining.map(({ topologyKey }) => topologyKey), ...(isMade ? [] : [ZONE])]
}

/** Those of the nodes that have the same values for these labels as another of them. */
function inPairs(nodes: NodeSet, keys: readonly string[], cluster: Cluster): NodeSet {
  if (keys.length === 0) return size(nodes) > 1 ? nodes : noNodes
  const byDomain = new MultiMap<string, number>()
  for (const slot of slotsOf(nodes))
    byDomain.set(keys.map((key) => cluster.nodes.labelAt(slot, key)).join(), slot, true)
  return setOf([...byDomain.keys()].flatMap((domain) => (byDomain.count(domain) > 1 ? [...byDomain.get(domain)] : [])))
}

/** Whether the pod's own rules may keep two of its replicas from sharing a node. */
const keepsApart = ({ antiAffinity, spread, hostPorts }: Pod): boolean =>
  antiAffinity.length + spread.length + hostPorts.length > 0

/** One replica can stop before its successor starts. Several must also be kept on one node, to share the disk at all. */
function remedyOf(pod: Pod, surge: Surge): Edit[] {
  const { workload, template } = pod
  if (template.count > 1) {
    if (keepsApart(pod)) return []
    const term = { labelSelector: { matchLabels: selectedLabels(template) }, topologyKey: HOSTNAME }
    return [add(fieldOf(template, 'affinity', 'podAffinity', REQUIRED), term)]
  }
  return workload.kind === 'Deployment' ? [set(['spec', 'strategy'], { type: 'Recreate' })] : surgeEdits(surge)
}

/** The template's other labels may hold a version, which old and new pods do not share. */
function selectedLabels({ workload, labels }: PodSetTemplate): unknown {
  return valueAt(workload.object, ['spec', 'selector', 'matchLabels']) ?? labels
}

export const multiAttach: Rule = ({ podSet: { pod, wanted }, outcome }, context) => {
  const { cluster } = context
  const { workload, template } = pod
  if (pod.claims.length === 0 || wanted === 0 || workload.definition.onePodPerNode) return []
  const surge = outcome.basis === 'placed' || outcome.basis === 'possible' ? surgeOf(workload) : undefined
  const disks = surge ? pod.claims.flatMap((use) => diskOf(use, cluster) ?? []) : []
  const disk = disks.find(({ isMade }) => !isMade) ?? disks[0]
  if (!surge || !disk) return []
  const keys = sharedKeys(pod, disk)
  if (keys.includes(HOSTNAME)) return []
  const bestCase = bestCaseOf(replicasOf(pod, context, 1), context)
  const nodes = inPairs(bestCase.nodes, keys, cluster)
  const added = nodesOf(bestCase.newNodes)
  const canGrow = added > 0 && added + size(bestCase.nodes) > 1
  if (isEmpty(nodes) && !canGrow) return []
  const notes: Note[] = [
    { type: 'one-node-disk', claim: disk.use.name, replicas: template.count },
    { type: 'attached', claim: disk.use.name, driver: disk.driver, nodes: sampleOf(cluster.nodes, nodes), canGrow },
  ]
  const paths = [disk.use.path, [...surge.path, 'maxUnavailable']]
  return [finding('multi-attach', paths, notes, { type: 'edits', template, edits: remedyOf(pod, surge), isOwn: true })]
}

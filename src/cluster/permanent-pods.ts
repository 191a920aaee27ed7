// DaemonSet and static pods never leave their nodes, so a plain snapshot keeps what they hold. It keeps no pod's name or
// status, which change when the pod restarts.
import {
  controllerOf,
  isRecord,
  nameOf,
  namespaceOf,
  type KubeObject,
  type ObjectMeta,
  type PodObject,
  type PodSpec,
  type Volume,
} from '../kube/objects.js'
import { isMirrorPod } from '../kube/owners.js'
import { keyOf, type Cluster } from './cluster.js'
import { fields, pick } from './mask.js'
import { podInfoOf } from './pod-info.js'
import { PERMANENT_PODS, SNAPSHOT_API } from './snapshot.js'
import { trim } from './trim.js'

/** Identical pods, one on each of the nodes. */
export interface PermanentPods extends KubeObject {
  pod: PodObject
  /** Its labels and annotations tell which Helm release or Argo CD application the pods belong to. */
  daemonSet?: KubeObject
  nodes: string[]
}

const kept = {
  ...fields('containers initContainers resources overhead hostNetwork priority nodeSelector'),
  affinity: fields('podAntiAffinity'),
  // An ephemeral volume's claim is named after the pod.
  volumes: (all: Volume[]) => all.filter(({ ephemeral }) => !ephemeral),
}

/** Collects the permanent ones among the pods that it is given. */
export class PermanentPodCollector {
  private readonly groups = new Map<string, { pod: PodObject; nodes: Set<string> }>()
  /** The group of each DaemonSet's pod on each node. While the pod is replaced, the node may have two. */
  private readonly places = new Map<string, Set<string>>()
  private readonly daemonSets = new Map<string, KubeObject>()

  addDaemonSet(object: KubeObject): void {
    const { metadata } = trim('DaemonSet', { metadata: object.metadata })
    this.daemonSets.set(keyOf('DaemonSet', object), {
      metadata: pick(metadata, fields('name namespace labels annotations')) as ObjectMeta,
    })
  }

  addPod(object: PodObject): void {
    const controller = controllerOf(object)
    const node = object.spec?.nodeName
    const isStatic = isMirrorPod(object)
    if (!node || (!isStatic && controller?.kind !== 'DaemonSet')) return
    const namespace = namespaceOf(object)
    const place = `${namespace}/${isStatic ? nameOf(object) : (controller?.name ?? '')}/${node}`
    if (this.places.has(place) && object.metadata?.deletionTimestamp) return
    this.places.get(place)?.delete(node)
    const owner = {
      kind: isStatic ? 'Node' : 'DaemonSet',
      name: isStatic ? '' : (controller?.name ?? ''),
      controller: true,
    }
    const spec = pick((trim('Pod', object) as PodObject).spec, kept) as PodSpec
    const pod = { metadata: { namespace, labels: object.metadata?.labels, ownerReferences: [owner] }, spec }
    // Two static pods of one node can look the same, so their names, without the node's, keep them apart.
    const id = JSON.stringify([namespace, isStatic ? nameOf(object).replace(`-${node}`, '') : owner.name, pod])
    const group = this.groups.get(id) ?? { pod, nodes: new Set<string>() }
    this.groups.set(id, group)
    this.places.set(place, group.nodes.add(node))
  }

  documents(): PermanentPods[] {
    const used = [...this.groups].filter(([, { nodes }]) => nodes.size > 0).sort(([a], [b]) => (a < b ? -1 : 1))
    return used.map(([, { pod, nodes }]) => ({
      apiVersion: SNAPSHOT_API,
      kind: PERMANENT_PODS,
      daemonSet: this.daemonSets.get(`${namespaceOf(pod)}/${controllerOf(pod)?.name ?? ''}`),
      pod,
      nodes: [...nodes].sort(),
    }))
  }
}

export function applyPermanentPods(cluster: Cluster, { pod, daemonSet, nodes }: Partial<PermanentPods>): void {
  if (!isRecord(pod) || !Array.isArray(nodes) || !nodes.every((node) => typeof node === 'string'))
    throw new TypeError('needs a pod, and a list of node names')
  if (daemonSet) cluster.apply('DaemonSet', daemonSet)
  const info = podInfoOf({ ...pod, spec: { ...(pod as PodObject).spec, nodeName: nodes[0] } }, cluster.features)
  const name = info.daemonSet || `static-${cluster.pods.size}`
  for (const node of nodes) cluster.setPod(`${info.namespace}/${name} on ${node}`, info, node)
}

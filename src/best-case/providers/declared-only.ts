// What declared pools leave open when no cluster was read. Each doubt applies only to a pod that names such a thing.
import type { Cluster } from '../../cluster/cluster.js'
import { anyShape } from '../../cluster/pool.js'
import { exists, HOSTNAME } from '../../kube/labels.js'
import type { NodeSelectorTerm } from '../../kube/objects.js'
import { podOf, statedRequirements, type Pod } from '../../workload/pod.js'
import type { Doubt, DoubtKind } from '../doubt.js'
import type { NodeProvider } from '../providers.js'
import { declaredKeys } from './services.js'

const USE_SNAPSHOT = 'lint against a snapshot of the cluster to be sure'

const unread = (source: string, note: string, help = USE_SNAPSHOT): DoubtKind => ({
  source,
  code: 'incomplete-view',
  words: () => [note, help],
})

function withoutNames({ matchExpressions = [], matchFields = [] }: NodeSelectorTerm): NodeSelectorTerm {
  const kept = matchExpressions.filter(({ key }) => key !== HOSTNAME)
  const namesNodes = matchFields.length > 0 || kept.length < matchExpressions.length
  // An empty term would match nothing, so a requirement that always holds takes the place of the names.
  return { matchExpressions: namesNodes ? [...kept, exists(HOSTNAME)] : kept }
}

const nodeNames: Doubt = {
  kind: unread('node-names', 'the pod names its node, and declared pools do not give the names of nodes'),
  name: 'Node',
  rewrite: (pod) => ({
    ...pod,
    nodeName: undefined,
    nodeSelector: Object.fromEntries(Object.entries(pod.nodeSelector).filter(([key]) => key !== HOSTNAME)),
    nodeAffinity: pod.nodeAffinity?.map(withoutNames),
  }),
  // A pod with `nodeName` skips the scheduler, and the kubelet does not look at NoSchedule taints.
  tolerates: ({ effect }, { template }) => Boolean(template.spec.nodeName) && effect === 'NoSchedule',
}

const classEffects = {
  RuntimeClass: 'its RuntimeClass may add a toleration',
  PriorityClass: 'its PriorityClass may be a negative one, whose pods are meant to wait',
}

/** A class that the manifests do not hold is taken to exist, because nothing shows that it does not. */
export const assumingClasses = (pod: Pod, { isDeclaredOnly }: Cluster): Pod =>
  isDeclaredOnly && pod.missing.length > 0 ? { ...pod, missing: [] } : pod

/** The best case already allows for whatever a missing class may bring, so the doubt only marks it as missing again. */
const unreadClass = (kind: keyof typeof classEffects, cluster: Cluster): Doubt => ({
  kind: unread(
    'unread-class',
    `${classEffects[kind]}, and the input does not hold that class`,
    `add the ${kind} to the input, or ${USE_SNAPSHOT}`,
  ),
  name: kind,
  rewrite: (pod) => ({
    ...pod,
    missing: [...pod.missing, ...podOf(pod.template, cluster).missing.filter((each) => each.kind === kind)],
  }),
})

const isKarpenterLabel = (key: string): boolean => /^karpenter\.(sh|k8s\.aws|azure\.com)\//.test(key)

/** A cloud's tools do not list NodePools, so `podfit pools` never writes them. */
const unreadNodePools: Doubt = {
  kind: unread(
    'unread-nodepools',
    'the pod selects a label of Karpenter, and the cluster may have a NodePool that the input does not hold',
    `declare Karpenter's pools with their labels under nodePools, or ${USE_SNAPSHOT}`,
  ),
  name: 'NodePool',
  pools: (pod) =>
    statedRequirements(pod).some(
      ({ key, operator }) => isKarpenterLabel(key) && operator !== 'NotIn' && operator !== 'DoesNotExist',
    )
      ? [anyShape]
      : [],
}

export const declaredOnly: NodeProvider = {
  kinds: [],
  isPresent: ({ isDeclaredOnly }) => isDeclaredOnly,
  supply: (cluster) => ({
    doubts: [
      nodeNames,
      unreadClass('RuntimeClass', cluster),
      unreadClass('PriorityClass', cluster),
      ...(declaredKeys(cluster).some(isKarpenterLabel) ? [] : [unreadNodePools]),
    ],
  }),
}

// Admission plugins that are off by default. The API does not show whether they are on.
import type { Cluster } from '../../cluster/cluster.js'
import { annotation } from '../../cluster/storage.js'
import { parseLabels } from '../../kube/labels.js'
import { isRecord, type Labels, type Toleration } from '../../kube/objects.js'
import { isExtended } from '../../kube/requests.js'
import { isTolerated } from '../../kube/taints.js'
import type { EvaluationContext } from '../../scheduler/view.js'
import type { Pod } from '../../workload/pod.js'
import { ADD_TOLERATION, type Doubt, type DoubtKind } from '../doubt.js'

const mutator = { dryRunShows: true }

const extendedResourceToleration: DoubtKind = {
  source: 'resource-taint',
  code: 'unseen-toleration',
  namedByManifest: true,
  words: (name) => [
    `if the ExtendedResourceToleration admission plugin is on, it adds a toleration for the taint ${name}`,
    ADD_TOLERATION,
  ],
}

const namespaceDefaults: DoubtKind = {
  source: 'namespace',
  code: 'unseen-toleration',
  words: (name) => [
    `namespace ${name} has default tolerations or a node selector, which apply if their admission plugin is on`,
    'write them in the manifest to be sure',
  ],
}

export function namespaceSelector(cluster: Cluster, name: string): Labels | undefined {
  const namespace = cluster.get('Namespace', name) ?? {}
  const text =
    annotation(namespace, 'scheduler.alpha.kubernetes.io/node-selector') ??
    annotation(namespace, 'openshift.io/node-selector')
  return text ? parseLabels(text) : undefined
}

function namespaceTolerations(cluster: Cluster, name: string): Toleration[] {
  const text = annotation(cluster.get('Namespace', name) ?? {}, 'scheduler.alpha.kubernetes.io/defaultTolerations')
  try {
    return text ? (JSON.parse(text) as unknown[]).filter(isRecord) : []
  } catch {
    // The admission plugin cannot read it either, and adds nothing.
    return []
  }
}

export function admissionPluginDoubts({ namespace, requests }: Pod, { cluster }: EvaluationContext): Doubt[] {
  const doubts = [...requests.keys()].filter(isExtended).map((name): Doubt => ({
    kind: extendedResourceToleration,
    name,
    mutator,
    tolerates: ({ key, effect }) => key === name && effect === 'NoSchedule',
  }))
  const tolerations = namespaceTolerations(cluster, namespace)
  const selector = namespaceSelector(cluster, namespace)
  const doubt: Doubt = {
    kind: namespaceDefaults,
    name: namespace,
    mutator,
    tolerates: (each) => isTolerated(tolerations, each),
  }
  if (tolerations.length > 0) doubts.push(doubt)
  // A selector only rules nodes out, but that can help: it can take an empty domain out of a spread.
  const rewrite = (pod: Pod): Pod => ({ ...pod, nodeSelector: { ...selector, ...pod.nodeSelector } })
  return selector ? [...doubts, { ...doubt, rewrite, mayHurt: true }] : doubts
}

import { FARGATE_WEBHOOK } from '../../cluster/mutators.js'
import { resourceOf, type Kind } from '../../kube/kinds.js'
import type { Doubt } from '../../verdict/doubts.js'
import { yamlText } from './phrases.js'

const declare =
  'declare every pool that can appear under nodePools in the configuration; nodePools: [] says that there is no other'
const tolerate = 'add the toleration to the manifest to be sure'

/** What is unseen, and the setting or step that ends the doubt. */
const wordings: Record<Doubt['source'], (name: string) => [note: string, help?: string]> = {
  'empty-group': (name) => [
    `Cluster Autoscaler's group ${name} is empty, and the API does not show what its nodes would be`,
    `declare its shape in the configuration: nodePools: [{name: ${yamlText(name)}, labels: ..., taints: ..., allocatable: ...}]`,
  ],
  'no-status': () => ['Cluster Autoscaler runs, and its status ConfigMap is missing or cannot be read', declare],
  'no-nodepools': () => [
    'nodes carry karpenter.sh/nodepool, and no NodePool is known',
    'use podfit snapshot, or add kubectl get nodepools -o yaml as another --cluster file',
  ],
  catalogue: (name) => [
    `${name} may launch such a node; its provider's instance types decide, and the API does not list them`,
  ],
  fargate: () => [
    'a Fargate profile may take the pod, and profiles are not in the Kubernetes API',
    `if no profile selects such pods, add ${FARGATE_WEBHOOK} to harmlessMutators`,
  ],
  gke: () => ['GKE node auto-provisioning or Autopilot may make a pool for the pod', declare],
  mutator: (name) => [
    `the mutating webhook or policy ${name} reaches the pod, and may add a toleration`,
    `if it adds none, add ${name} to harmlessMutators in the configuration`,
  ],
  'resource-taint': (name) => [
    `the ExtendedResourceToleration admission plugin, if it is on, tolerates the taint ${name}`,
    tolerate,
  ],
  'gke-toleration': () => ['GKE may add the toleration that goes with a compute class or a selected label', tolerate],
  namespace: (name) => [
    `namespace ${name} has default tolerations or a node selector, which apply if their admission plugin is on`,
    'state them in the manifest to be sure',
  ],
  device: (name) => [`a device plugin or DeviceClass may be about to supply ${name}`],
  labeller: (name) => [`a labelling agent may be about to add ${name}`],
  forbidden: (kind) => [
    `listing ${resourceOf(kind as Kind).plural} is forbidden`,
    `grant list and watch on ${resourceOf(kind as Kind).plural}`,
  ],
  stale: (kind) => [`podfit's copy of ${resourceOf(kind as Kind).plural} is not in step with the API server`],
  malformed: (kind) => [`one of the ${resourceOf(kind as Kind).plural} cannot be read`],
}

export function doubtWords({ source, name }: Pick<Doubt, 'source' | 'name'>): { note: string; help?: string } {
  const [note, help] = wordings[source](name)
  return { note, help }
}

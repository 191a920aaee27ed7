import type { Cluster } from '../../cluster/cluster.js'
import { matches, toSelector } from '../../kube/labels.js'
import type { KubeObject, LabelSelector } from '../../kube/objects.js'
import { admissionMode, type Mode } from '../../policy/exemptions.js'
import { toWorkload } from '../../workload/workload.js'

export interface Registration extends KubeObject {
  webhooks?: { name?: string; namespaceSelector?: LabelSelector }[]
}

/**
 * Gives the mode that a workload would meet at admission in a namespace. The chart's exempt namespaces are only in the
 * webhook configuration, so that is read too, if podfit manages one. With that configuration deleted, podfit is off.
 */
export function namespaceModes(
  cluster: Cluster,
  ownNamespace: string | undefined,
  registration?: { object: Registration | undefined },
): (namespace: string) => Mode {
  const isSelected = (namespace: string): boolean => {
    const webhook = registration?.object?.webhooks?.find(({ name }) => name === 'validate.podfit.dev')
    return !!webhook && matches(toSelector(webhook.namespaceSelector ?? {}), cluster.namespaceLabels(namespace))
  }
  return (namespace) =>
    namespace === ownNamespace || (registration && !isSelected(namespace))
      ? 'off'
      : admissionMode(toWorkload('Pod', { metadata: { namespace } }, true), cluster, cluster.config.mode)
}

import type { Cluster } from '../cluster/cluster.js'
import { annotation } from '../cluster/storage.js'
import type { Code } from '../config/codes.js'
import { IGNORE, ignoreKeyOf, ignoreKeys } from '../config/ignore.js'
import { modes, type Config } from '../config/schema.js'
import { label } from '../kube/labels.js'
import { nearMiss } from '../kube/near-miss.js'
import { controllerOf, type KubeObject } from '../kube/objects.js'
import { isMirrorPod } from '../kube/owners.js'
import type { Workload } from '../workload/workload.js'

const MODE_LABEL = 'podfit.dev/mode'

export type Mode = Config['mode'] | 'off'

/** Denying what a controller or a kubelet does would only break it, far from the person who could fix the cause. */
const isControllerManaged = (object: KubeObject): boolean =>
  controllerOf(object) !== undefined || isMirrorPod(object) || Boolean(object.metadata?.deletionTimestamp)

/** The mode that applies to the workload at admission. `fallback` is for a namespace with no mode of its own. */
export function admissionMode({ namespace, object }: Workload, cluster: Cluster, fallback: Mode): Mode {
  if (namespace === 'kube-system' || isControllerManaged(object)) return 'off'
  const value = label(cluster.get('Namespace', namespace)?.metadata?.labels, MODE_LABEL)
  // A value that podfit does not know was meant to change something, so it must not deny.
  return value === undefined ? fallback : ([...modes, 'off' as const].find((mode) => mode === value) ?? 'warn')
}

function reasonIn({ object, templates }: Workload, key: string): string | undefined {
  let reason = annotation(object, key)
  for (const { source } of templates) reason ??= annotation(source, key)
  return reason === 'false' ? undefined : reason
}

/** Why the workload is exempt as a whole, or else why its findings with this code are ignored. */
export const ignoreReason = (workload: Workload, code?: Code): string | undefined =>
  reasonIn(workload, IGNORE) ?? (code && reasonIn(workload, ignoreKeyOf(code)))

/** An annotation that was probably meant to ignore this code, but names no code and so has no effect. */
export function misspeltIgnoreKey({ object, templates }: Workload, code: Code): string | undefined {
  const prefix = ignoreKeyOf('')
  return [object, ...templates.map(({ source }) => source)]
    .flatMap(({ metadata }) => Object.keys(metadata?.annotations ?? {}))
    .filter((key) => key.startsWith(IGNORE) && !ignoreKeys.includes(key))
    .find((key) => {
      const typed = key.slice(prefix.length)
      return typed === code || nearMiss(typed, [code]) !== undefined
    })
}

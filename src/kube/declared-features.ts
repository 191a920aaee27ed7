// The features that a node must list in `status.declaredFeatures` before it can run a pod that uses them.
import { isRecord, type Path, type PodSpec } from './objects.js'
import { valueAt } from './schema-errors.js'

export const BIND_MOUNT_OPTIONS = 'VolumeBindMountOptions'

/** No schema checks these lists, so they may have any type. */
const recordsIn = (list: unknown): Record<string, unknown>[] => (Array.isArray(list) ? list.filter(isRecord) : [])

export const mountsWithOptions = (mounts: unknown): object[] =>
  recordsIn(mounts).filter(({ bindMountOptions }) => Array.isArray(bindMountOptions) && bindMountOptions.length > 0)

const restartsAll = (rules: unknown): boolean =>
  recordsIn(rules).some(({ action }) => action === 'RestartAllContainers')

/** Each feature that the pod uses, with the path of a field that asks for it. */
export function requiredFeatures(spec: PodSpec): Map<string, Path> {
  const required = new Map<string, Path>()
  if (spec.hostNetwork && spec.hostUsers === false) required.set('UserNamespacesHostNetworkSupport', ['hostUsers'])
  for (const list of ['containers', 'initContainers'] as const) {
    for (const [index, container] of (spec[list] ?? []).entries()) {
      if (restartsAll(valueAt(container, ['restartPolicyRules'])))
        required.set('RestartAllContainersOnContainerExits', [list, index, 'restartPolicyRules'])
      if (mountsWithOptions(valueAt(container, ['volumeMounts'])).length > 0)
        required.set(BIND_MOUNT_OPTIONS, [list, index, 'volumeMounts'])
    }
  }
  return required
}

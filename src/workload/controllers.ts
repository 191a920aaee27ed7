// What each controller adds to the pods that it makes from a template.
import type { Labels, Toleration } from '../kube/objects.js'
import type { Workload } from './workload.js'

/** The hash comes from a Go dump of the template, so a changed template gets a value that no pod has. */
const FRESH = 'new'
export const revisionKeys = ['pod-template-hash', 'controller-revision-hash', 'pod-template-generation']

const POD_NAME = 'statefulset.kubernetes.io/pod-name'
const POD_INDEX = 'apps.kubernetes.io/pod-index'
const JOB_INDEX = 'batch.kubernetes.io/job-completion-index'

/** The labels on which two pods of one revision differ. */
export const perPodKeys = [POD_NAME, POD_INDEX, JOB_INDEX]

export const firstOrdinal = ({ controller }: Workload): number => controller.ordinals?.start ?? 0

function jobLabels({ name, controller }: Workload): Labels {
  const generated = {
    'job-name': name,
    'batch.kubernetes.io/job-name': name,
    'controller-uid': FRESH,
    'batch.kubernetes.io/controller-uid': FRESH,
  }
  return {
    ...(!controller.manualSelector && generated),
    ...(controller.completionMode === 'Indexed' && { [JOB_INDEX]: '0' }),
  }
}

/** The labels of the workload's first pod. */
export function podLabels(workload: Workload): Labels {
  const { kind, name, labels } = workload
  switch (kind) {
    case 'Deployment':
      return { 'pod-template-hash': FRESH, ...labels }
    case 'DaemonSet':
      return { ...labels, 'controller-revision-hash': FRESH, 'pod-template-generation': FRESH }
    case 'StatefulSet': {
      const ordinal = String(firstOrdinal(workload))
      return { ...labels, 'controller-revision-hash': FRESH, [POD_NAME]: `${name}-${ordinal}`, [POD_INDEX]: ordinal }
    }
    case 'Job':
      return { ...jobLabels(workload), ...labels }
    case 'CronJob':
      return { ...jobLabels({ ...workload, name: `${name}-${FRESH}` }), ...labels }
    default:
      return labels
  }
}

const tolerate = (effect: string, ...names: string[]): Toleration[] =>
  names.map((name) => ({ key: `node.kubernetes.io/${name}`, operator: 'Exists', effect }))

const daemonTolerations = [
  ...tolerate('NoExecute', 'not-ready', 'unreachable'),
  ...tolerate('NoSchedule', 'disk-pressure', 'memory-pressure', 'pid-pressure', 'unschedulable'),
]

/** The template's tolerations and the controller's. */
export function templateTolerations({ kind, spec }: Workload): readonly Toleration[] {
  const own = spec.tolerations ?? []
  if (kind !== 'DaemonSet') return own
  return [...own, ...daemonTolerations, ...(spec.hostNetwork ? tolerate('NoSchedule', 'network-unavailable') : [])]
}

const defaultTolerations = tolerate('NoExecute', 'not-ready', 'unreachable').map((each) => ({
  ...each,
  tolerationSeconds: 300,
}))

/** The DefaultTolerationSeconds admission plugin. */
export const withDefaultTolerations = (tolerations: readonly Toleration[]): readonly Toleration[] =>
  tolerations.length === 0
    ? defaultTolerations
    : tolerations.concat(
        defaultTolerations.filter(
          (added) =>
            !tolerations.some(({ key, effect }) => (!key || key === added.key) && (!effect || effect === 'NoExecute')),
        ),
      )

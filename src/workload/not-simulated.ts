import type { Features } from '../kube/features.js'
import { label } from '../kube/labels.js'
import type { KubeObject, Path } from '../kube/objects.js'
import { valueAt } from '../kube/schema-errors.js'
import { fieldOf } from './field-paths.js'
import type { JobScheduling } from './kinds/job.js'
import type { PodSetTemplate } from './workload.js'

/** Something other than the default scheduler's filters decides where these pods go, or when. */
export interface NotSimulated {
  kind: 'scheduler' | 'gates' | 'claims' | 'queue' | 'group' | 'manager'
  name: string
  path: Path
}

const QUEUE = 'kueue.x-k8s.io/queue-name'

/** Kueue's label can be on the object, on a CronJob's Job template or on the pod template. */
function queueOf({ workload, templatePath }: PodSetTemplate): NotSimulated | undefined {
  let holder: KubeObject | undefined = workload.object
  for (let depth = 0; holder && depth <= templatePath.length; depth++) {
    const name = label(holder.metadata?.labels, QUEUE)
    if (name !== undefined)
      return { kind: 'queue', name, path: [...templatePath.slice(0, depth), 'metadata', 'labels', QUEUE] }
    holder = valueAt(holder, templatePath.slice(depth, depth + 1)) as KubeObject | undefined
  }
  return undefined
}

export function whyNotSimulated(template: PodSetTemplate): NotSimulated | undefined {
  const { spec, workload } = template
  const at = (kind: NotSimulated['kind'], field: string, name = ''): NotSimulated => ({
    kind,
    name,
    path: fieldOf(template, field),
  })
  if (spec.schedulerName && spec.schedulerName !== 'default-scheduler')
    return at('scheduler', 'schedulerName', spec.schedulerName)
  if (spec.schedulingGates?.length) return at('gates', 'schedulingGates', spec.schedulingGates[0]?.name)
  if (spec.schedulingGroup ?? spec.workloadRef) return at('group', spec.workloadRef ? 'workloadRef' : 'schedulingGroup')
  return workload.definition.delegatedTo?.(workload.object) ?? queueOf(template)
}

/** If the field is still there after admission, the cluster has the feature, whatever its version. */
export const jobSchedulingOf = (
  { scheduling, workload }: PodSetTemplate,
  features: Features,
): JobScheduling | undefined => (workload.admitted || features.jobScheduling ? scheduling : undefined)

/**
 * A rule of the default scheduler that podfit does not simulate. It can only rule nodes out, so a pod that is stuck
 * without it is stuck with it too. A pod that fits without it may not fit.
 */
export function filterNotSimulated(template: PodSetTemplate, features: Features): NotSimulated | undefined {
  if (template.spec.resourceClaims?.length)
    return { kind: 'claims', name: '', path: fieldOf(template, 'resourceClaims') }
  const path = jobSchedulingOf(template, features)?.constraintsPath
  return path && { kind: 'group', name: '', path }
}

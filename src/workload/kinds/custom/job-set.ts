// JobSet: pkg/controllers/jobset_controller.go and pkg/webhooks.
import type { CustomKind } from '../../custom/custom-kind.js'
import type { Field } from '../../custom/field.js'
import { checkManager, hasCondition, jobCount, templateIn } from '../../custom/parts.js'
import { NEW_REVISION } from '../../pod-labels.js'
import type { PodSetSpec } from '../../workload.js'
import { jobLabels } from '../job.js'

const key = (name: string): string => `jobset.sigs.k8s.io/${name}`
const perJob = ['job-index', 'job-global-index', 'job-group-index', 'job-key'].map(key)

function podSetOf(job: Field, jobSetName: string): PodSetSpec {
  const name = job.at('name').required().string() ?? ''
  const replicas = job.at('replicas').count() ?? 1
  const spec = job.at('template', 'spec')
  const completionMode = spec.at('completionMode').string() ?? 'Indexed'
  const ofJob = jobLabels(`${jobSetName}-${name}-0`, { completionMode })
  return {
    ...templateIn(spec.at('template')),
    name,
    count: replicas * jobCount(spec),
    countPath: replicas > 1 ? job.at('replicas').path : spec.at('parallelism').path,
    addedLabels: {
      ...ofJob,
      ...Object.fromEntries(perJob.map((each) => [each, '0'])),
      [key('job-key')]: NEW_REVISION,
      [key('jobset-name')]: jobSetName,
      [key('jobset-uid')]: NEW_REVISION,
      [key('replicatedjob-name')]: name,
      [key('replicatedjob-replicas')]: String(replicas),
      [key('group-name')]: job.at('groupName').string() ?? 'default',
    },
    varying: replicas > 1 ? [...perJob, ...Object.keys(ofJob)] : [],
    selector: [{ key: key('replicatedjob-name'), operator: 'In', values: [name] }],
  }
}

export const jobSet: CustomKind = {
  group: 'jobset.x-k8s.io',
  kind: 'JobSet',
  plural: 'jobsets',
  versions: ['v1alpha2'],
  childKinds: ['Job'],
  runsToCompletion: true,
  read(object, name) {
    const spec = object.at('spec')
    checkManager(spec, key('jobset-controller'))
    const jobs = spec.at('replicatedJobs').required().items()
    const annotated = (annotation: string): Field | undefined =>
      [object, ...jobs.map((job) => job.at('template'))]
        .map((each) => each.at('metadata', 'annotations', `alpha.${key(annotation)}`))
        .find((field) => field.string() !== undefined)
    const exclusive = annotated('exclusive-topology')
    if (exclusive) annotated('node-selector')?.fail('makes the controller add a node selector and a toleration')
    const isFinished = hasCondition(object, 'Completed', 'Failed')
    return {
      podSets: jobs.map((job) => podSetOf(job, name)),
      inactive: isFinished ? 'finished' : spec.at('suspend').flag() ? 'suspended' : undefined,
      unread: exclusive && {
        path: exclusive.path,
        problem: 'gives each Job a domain of its own, which is not simulated',
      },
    }
  },
}

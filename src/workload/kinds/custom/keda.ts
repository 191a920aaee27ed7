// KEDA: pkg/scaling/executor/scale_jobs.go and controllers/keda/scaledjob_controller.go.
import type { CustomKind } from '../../custom/custom-kind.js'
import { jobCount, templateIn } from '../../custom/parts.js'
import { NEW_REVISION } from '../../pod-labels.js'
import { jobLabels } from '../job.js'

export const scaledJob: CustomKind = {
  group: 'keda.sh',
  kind: 'ScaledJob',
  plural: 'scaledjobs',
  versions: ['v1alpha1'],
  childKinds: ['Job'],
  runsToCompletion: true,
  read(object, name) {
    const spec = object.at('spec')
    const job = object.at('spec', 'jobTargetRef')
    // The first event starts one Job, whatever the minimum is.
    const jobs = Math.min(spec.at('minReplicaCount').count() || 1, spec.at('maxReplicaCount').count() ?? Infinity)
    const ofJob = jobLabels(`${name}-${NEW_REVISION}`, { completionMode: job.at('completionMode').string() })
    const podSet = {
      ...templateIn(job.at('template')),
      count: jobs * jobCount(job),
      countPath: jobs > 1 ? spec.at('minReplicaCount').path : job.at('parallelism').path,
      addedLabels: { ...ofJob, 'scaledjob.keda.sh/name': name },
      varying: jobs > 1 ? Object.keys(ofJob) : [],
    }
    // KEDA takes any value that does not parse as false for a pause.
    const paused = object.at('metadata', 'annotations', 'autoscaling.keda.sh/paused').string() ?? 'false'
    return { podSets: [podSet], inactive: /^(0|f|F|false|False|FALSE)$/.test(paused) ? undefined : 'paused' }
  },
}

import { isRecord, type Condition, type KubeObject, type Labels, type Path } from '../../kube/objects.js'
import { valueAt } from '../../kube/schema-errors.js'
import { JOB_INDEX, NEW_REVISION } from '../pod-labels.js'
import type { KindDefinition } from '../workload.js'

interface JobSpec {
  parallelism?: number
  completions?: number
  completionMode?: string
  manualSelector?: boolean
  managedBy?: string
  scheduling?: unknown
  suspend?: boolean
}

interface Job extends KubeObject {
  spec?: { suspend?: boolean }
  status?: { conditions?: Condition[]; succeeded?: number }
}

export interface JobScheduling {
  /** No pod starts until `minCount` can. `countPath` is the field that gives that number. */
  gang?: { minCount: number; countPath: Path }
  /** Set if all the pods must share a topology domain. */
  constraintsPath?: Path
}

/** `at` is the path of the Job's spec. No schema checks these fields, so they may have any type. */
function schedulingOf(object: Job, at: Path, parallelism: number): JobScheduling {
  const gangPath = [...at, 'scheduling', 'schedulingPolicy', 'gang']
  const constraintsPath = [...at, 'scheduling', 'schedulingConstraints']
  const minCount = valueAt(object, [...gangPath, 'minCount'])
  const gang =
    typeof minCount === 'number' && Number.isInteger(minCount) && minCount > 0
      ? { minCount, countPath: [...gangPath, 'minCount'] }
      : { minCount: parallelism, countPath: [...at, 'parallelism'] }
  return {
    gang: isRecord(valueAt(object, gangPath)) ? gang : undefined,
    constraintsPath: valueAt(object, [...constraintsPath, 'topology', 0]) ? constraintsPath : undefined,
  }
}

export function jobLabels(name: string, { manualSelector, completionMode }: JobSpec): Labels {
  const generated = {
    'job-name': name,
    'batch.kubernetes.io/job-name': name,
    'controller-uid': NEW_REVISION,
    'batch.kubernetes.io/controller-uid': NEW_REVISION,
  }
  return { ...(!manualSelector && generated), ...(completionMode === 'Indexed' && { [JOB_INDEX]: '0' }) }
}

/** A kind that has a Job's spec at `at`, and names its Jobs with this suffix. */
function jobKind(schema: KindDefinition['schema'], at: Path, suffix: string): KindDefinition<Job> {
  const specOf = (object: Job): JobSpec => valueAt(object, at) ?? {}
  return {
    schema,
    runsToCompletion: true,
    podSets(object) {
      const { parallelism = 1, completions = Infinity } = specOf(object)
      const count = Math.max(0, Math.min(parallelism, completions - (object.status?.succeeded ?? 0)))
      const scheduling = specOf(object).scheduling ? schedulingOf(object, at, parallelism) : undefined
      return [{ templatePath: [...at, 'template'], count, countPath: [...at, 'parallelism'], scheduling }]
    },
    inactive(object) {
      const hasEnded = ({ type, status }: Condition): boolean => status === 'True' && /^(Complete|Failed)$/.test(type)
      if (object.status?.conditions?.some(hasEnded)) return 'finished'
      return object.spec?.suspend || specOf(object).suspend ? 'suspended' : undefined
    },
    podLabels: (own, object, name) => ({ ...jobLabels(name + suffix, specOf(object)), ...own }),
    delegatedTo(object) {
      const { managedBy: name } = specOf(object)
      const isOther = name && name !== 'kubernetes.io/job-controller'
      return isOther ? { kind: 'manager', name, path: [...at, 'managedBy'] } : undefined
    },
  }
}

export const job = jobKind('Controller', ['spec'], '')
export const cronJob = jobKind('CronJob', ['spec', 'jobTemplate', 'spec'], `-${NEW_REVISION}`)

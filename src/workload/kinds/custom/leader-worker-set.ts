// LeaderWorkerSet: pkg/controllers and pkg/webhooks/pod_webhook.go.
import type { PodNames } from '../../claims.js'
import type { CustomKind } from '../../custom/custom-kind.js'
import { claimIn, progressIn, templateIn } from '../../custom/parts.js'
import { NEW_REVISION, POD_INDEX, POD_NAME } from '../../pod-labels.js'
import type { PodSetSpec } from '../../workload.js'

const key = (name: string): string => `leaderworkerset.sigs.k8s.io/${name}`
const WORKER_INDEX = key('worker-index')
const groupKeys = ['group-index', 'group-key', 'subgroup-index', 'subgroup-key'].map(key)

/** For the `size` pods of each group from index `first` on. The leader has index 0, which its name leaves out. */
const podNames = (name: string, first: number, size: number): PodNames => ({
  nameOf(ordinal) {
    const index = first + (ordinal % size)
    return `${name}-${Math.floor(ordinal / size)}${index === 0 ? '' : `-${index}`}`
  },
  ordinalOf(pod) {
    const [, group, index = 0] = /^-(\d+)(?:-(\d+))?$/.exec(pod.slice(name.length)) ?? []
    return Number(group) * size + Number(index) - first
  },
})

export const leaderWorkerSet: CustomKind = {
  group: 'leaderworkerset.x-k8s.io',
  kind: 'LeaderWorkerSet',
  plural: 'leaderworkersets',
  versions: ['v1'],
  childKinds: ['StatefulSet'],
  progress: progressIn('replicas', 'updatedReplicas', 'readyReplicas'),
  read(object, name) {
    const spec = object.at('spec')
    const group = object.at('spec', 'leaderWorkerTemplate')
    const groups = spec.at('replicas').count() ?? 1
    const size = group.at('size').count() ?? 1
    if (size === 0) group.at('size').fail('must be at least 1')
    const kept = spec.at('rolloutStrategy', 'rollingUpdateConfiguration', 'partition').count() ?? 0
    const podSet = (template: string, first: number, each: number): PodSetSpec => ({
      ...templateIn(group.at(template)),
      name: template,
      count: groups * each,
      countPath: groups === 1 && each > 1 ? group.at('size').path : spec.at('replicas').path,
      partition: kept * each,
      partitionIsShare: true,
      // The controller copies no selector from a claim template.
      claimTemplates: group
        .at('volumeClaimTemplates')
        .items()
        .map((field) => {
          const { claim, path } = claimIn(field)
          return { claim: { ...claim, spec: { ...claim.spec, selector: undefined } }, path }
        }),
      podNames: podNames(name, first, each),
      addedLabels: {
        [key('name')]: name,
        [WORKER_INDEX]: String(first),
        [key('group-index')]: '0',
        [key('group-key')]: NEW_REVISION,
        [key('template-revision-hash')]: NEW_REVISION,
        'controller-revision-hash': NEW_REVISION,
        [POD_NAME]: podNames(name, first, 1).nameOf(0),
        [POD_INDEX]: String(first),
      },
      varying: each > 1 ? [...groupKeys, WORKER_INDEX] : groupKeys,
      selector: each === size ? [] : [{ key: WORKER_INDEX, operator: first === 0 ? 'In' : 'NotIn', values: ['0'] }],
    })
    const exclusive = ['exclusive-topology', 'subgroup-exclusive-topology']
      .map((each) => object.at('metadata', 'annotations', key(each)))
      .find((field) => field.string())
    return {
      // With no template of its own, a leader is made from the workers' template.
      podSets: group.at('leaderTemplate').exists()
        ? [podSet('leaderTemplate', 0, 1), ...(size > 1 ? [podSet('workerTemplate', 1, size - 1)] : [])]
        : [podSet('workerTemplate', 0, size)],
      unread: exclusive && {
        path: exclusive.path,
        problem: 'gives each group a domain of its own, which is not simulated',
      },
    }
  },
}

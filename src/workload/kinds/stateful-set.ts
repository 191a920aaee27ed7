import type { PersistentVolumeClaim } from '../../kube/objects.js'
import { NEW_REVISION, POD_INDEX, POD_NAME } from '../pod-labels.js'
import type { Strategy } from '../rollout.js'
import type { KindDefinition } from '../workload.js'
import { replicatedPods, replicatedProgress, type Replicated } from './replica-set.js'

interface Spec {
  podManagementPolicy?: string
  updateStrategy?: Strategy
  ordinals?: { start?: number }
  volumeClaimTemplates?: PersistentVolumeClaim[]
}

export const statefulSet: KindDefinition<Replicated<Spec>> = {
  schema: 'Controller',
  podSets({ spec = {} }) {
    const claimTemplates = spec.volumeClaimTemplates?.map((claim, index) => ({
      claim,
      path: ['spec', 'volumeClaimTemplates', index],
    }))
    const firstOrdinal = spec.ordinals?.start ?? 0
    const ordered = spec.podManagementPolicy !== 'Parallel'
    const onDelete = spec.updateStrategy?.type === 'OnDelete'
    const partition = spec.updateStrategy?.rollingUpdate?.partition
    return [{ ...replicatedPods({ spec }), claimTemplates, firstOrdinal, ordered, onDelete, partition }]
  },
  podLabels(own, { spec }, name) {
    const ordinal = String(spec?.ordinals?.start ?? 0)
    return { ...own, 'controller-revision-hash': NEW_REVISION, [POD_NAME]: `${name}-${ordinal}`, [POD_INDEX]: ordinal }
  },
  progress: replicatedProgress,
}

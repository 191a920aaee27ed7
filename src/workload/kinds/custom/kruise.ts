// OpenKruise: apis/apps/defaults, pkg/controller/cloneset and pkg/controller/statefulset.
import { ignoreAnnotations } from '../../../config/ignore.js'
import type { CustomKind } from '../../custom/custom-kind.js'
import type { Field } from '../../custom/field.js'
import { claimIn, countIn, progressIn, templateIn, withContainers } from '../../custom/parts.js'
import { NEW_REVISION, POD_INDEX, POD_NAME } from '../../pod-labels.js'
import { scaled, surgeAt } from '../../rollout.js'
import type { PodSetSpec, PodTemplate } from '../../workload.js'

const INSTANCE = 'apps.kruise.io/cloneset-instance-id'
const kruise = { group: 'apps.kruise.io', versions: ['v1alpha1', 'v1beta1'], progress: progressIn() }

/** An update in place changes images, labels and annotations, and the pod stays on its node. */
const withoutInPlaceFields = (template: PodTemplate): PodTemplate => {
  const annotations = ignoreAnnotations((key) => template.metadata?.annotations?.[key])
  const metadata = annotations ? { annotations } : {}
  return { ...withContainers(template, (container) => ({ ...container, image: undefined })), metadata }
}

/** `settings` holds the partition and the pause. A pause stops updates, and not the creation of pods. */
function podSetOf(spec: Field, settings: Field, policy: string | undefined): PodSetSpec {
  const own = templateIn(spec.at('template'))
  const replicas = countIn(spec.at('replicas'))
  const partition = settings.at('partition').amount() ?? 0
  const type = spec.at('updateStrategy', 'type').string()
  return {
    ...own,
    ...replicas,
    claimTemplates: spec.at('volumeClaimTemplates').items().map(claimIn),
    revision: policy === 'InPlaceIfPossible' ? withoutInPlaceFields(own.template) : undefined,
    onDelete: settings.at('paused').flag() === true || type === 'OnDelete' || policy === 'InPlaceOnly',
    partition: scaled(partition, replicas.count, Math.ceil),
    partitionIsShare: typeof partition === 'string',
  }
}

export const cloneSet: CustomKind = {
  ...kruise,
  kind: 'CloneSet',
  plural: 'clonesets',
  read(object) {
    const spec = object.at('spec')
    const isAlpha = object.at('apiVersion').value === 'apps.kruise.io/v1alpha1'
    const settings = isAlpha ? spec.at('updateStrategy') : spec.at('updateStrategy', 'rollingUpdate')
    const policy = settings.at(isAlpha ? 'type' : 'podUpdatePolicy').string() || 'ReCreate'
    const podSet = podSetOf(spec, settings, policy)
    const amounts = {
      maxSurge: settings.at('maxSurge').amount() ?? 0,
      maxUnavailable: settings.at('maxUnavailable').amount() ?? '20%',
    }
    const replacesPods = policy === 'ReCreate' && !podSet.onDelete && !podSet.partition
    const addedLabels = {
      'controller-revision-hash': NEW_REVISION,
      'pod-template-hash': NEW_REVISION,
      [INSTANCE]: NEW_REVISION,
    }
    return {
      podSets: [{ ...podSet, addedLabels, varying: [INSTANCE] }],
      surge: replacesPods ? surgeAt(settings.path, amounts, podSet.count) : undefined,
    }
  },
}

export const advancedStatefulSet: CustomKind = {
  ...kruise,
  kind: 'StatefulSet',
  plural: 'statefulsets',
  read(object, name) {
    const spec = object.at('spec')
    const settings = spec.at('updateStrategy', 'rollingUpdate')
    const podSet = podSetOf(spec, settings, settings.at('podUpdatePolicy').string())
    const firstOrdinal = spec.at('ordinals', 'start').count() ?? 0
    const addedLabels = {
      'controller-revision-hash': NEW_REVISION,
      [POD_NAME]: `${name}-${firstOrdinal}`,
      [POD_INDEX]: String(firstOrdinal),
    }
    const ordered = spec.at('podManagementPolicy').string() !== 'Parallel'
    const reserved = spec.at('reserveOrdinals')
    if (reserved.items().length === 0 || !podSet.claimTemplates?.length)
      return { podSets: [{ ...podSet, firstOrdinal, ordered, addedLabels }] }
    return {
      podSets: [{ ...podSet, claimTemplates: [], ordered, addedLabels }],
      unread: { path: reserved.path, problem: 'changes which claims the pods use, so their claims are not checked' },
    }
  },
}

// Argo Rollouts: rollout/templateref.go and utils/replicaset/canary.go.
import { ROLLOUT_HASH } from '../../../kube/kinds/operator-owners.js'
import type { CustomKind, CustomSpec, ReferableKind, TemplateReference } from '../../custom/custom-kind.js'
import type { Field } from '../../custom/field.js'
import { countIn, progressIn, templateIn } from '../../custom/parts.js'
import { NEW_REVISION } from '../../pod-labels.js'
import { surgeAt, type Surge } from '../../rollout.js'
import type { PodSetSpec, PodTemplate } from '../../workload.js'

const refersTo = [
  { group: 'apps', version: 'v1', kind: 'Deployment', plural: 'deployments' },
  { group: 'apps', version: 'v1', kind: 'ReplicaSet', plural: 'replicasets' },
  { group: '', version: 'v1', kind: 'PodTemplate', plural: 'podtemplates' },
]
const spelling = ({ group, version, kind }: ReferableKind): string => `${group && `${group}/`}${version} ${kind}`

function referenceIn(spec: Field): TemplateReference | undefined {
  const field = spec.at('workloadRef')
  if (!field.exists()) return undefined
  const [apiVersion = '', kind = '', name = ''] = ['apiVersion', 'kind', 'name'].map((key) => field.at(key).string())
  const target = refersTo.find((each) => spelling(each) === `${apiVersion} ${kind}`)
  if (!target) return field.fail(`must name one of ${refersTo.map(spelling).join(', ')}`)
  if (spec.at('template', 'spec', 'containers').items().length > 0) field.fail('must not be set beside a template')
  return { ...target, name }
}

/** With a traffic router the controller sizes its ReplicaSets in another way, and maxUnavailable has no effect. */
function surgeOf(canary: Field, replicas: number): Surge | undefined {
  if (!canary.exists() || canary.at('trafficRouting').exists()) return undefined
  const maxSurge = canary.at('maxSurge').amount()
  const maxUnavailable = canary.at('maxUnavailable').amount()
  return surgeAt(canary.path, { maxSurge, maxUnavailable }, replicas)
}

/** The template is in another object, so every finding points at the reference. */
const borrowed = ({ path }: Field, template: PodTemplate): Omit<PodSetSpec, 'count'> => ({
  template,
  templatePath: path,
  specPath: path,
  labelsPath: path,
  origins: [{ field: [], path, isDerived: true }],
})

export const rollout: CustomKind = {
  group: 'argoproj.io',
  kind: 'Rollout',
  plural: 'rollouts',
  versions: ['v1alpha1'],
  refersTo,
  childKinds: ['ReplicaSet'],
  progress: progressIn(),
  read(object, _, referenced): CustomSpec {
    const spec = object.at('spec')
    const canary = spec.at('strategy', 'canary')
    const blueGreen = spec.at('strategy', 'blueGreen')
    const reference = referenceIn(spec)
    const replicas = countIn(spec.at('replicas'))
    const labelsIn = (forCanary: string, forBlueGreen: string): Record<string, string> => ({
      ...canary.at(forCanary, 'labels').labels(),
      ...blueGreen.at(forBlueGreen, 'labels').labels(),
    })
    const stable = labelsIn('stableMetadata', 'activeMetadata')
    const preview = labelsIn('canaryMetadata', 'previewMetadata')
    const inactive = spec.at('paused').flag() ? 'paused' : undefined
    const surge = surgeOf(canary, replicas.count)
    if (reference && !referenced) {
      const problem = `names the ${reference.kind} ${reference.name}, which podfit cannot see here`
      return { podSets: [], reference, unread: { path: spec.at('workloadRef').path, problem } }
    }
    const podSet = {
      ...(referenced ? borrowed(spec.at('workloadRef'), referenced) : templateIn(spec.at('template'))),
      ...replicas,
      addedLabels: { ...stable, [ROLLOUT_HASH]: NEW_REVISION },
      varying: Object.keys({ ...stable, ...preview }),
    }
    return { podSets: [podSet], inactive, surge, reference }
  },
}

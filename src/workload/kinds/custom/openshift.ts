// OpenShift: pkg/apps/deploymentconfig in openshift-controller-manager, and the defaults of apps.openshift.io/v1.
import type { CustomKind } from '../../custom/custom-kind.js'
import type { Field } from '../../custom/field.js'
import { countIn, EVERY_REPLICA, progressIn, templateIn } from '../../custom/parts.js'
import { NEW_REVISION } from '../../pod-labels.js'
import { surgeAt, type Surge } from '../../rollout.js'

function surgeOf(strategy: Field, replicas: number): Surge | undefined {
  const type = strategy.at('type').string() || 'Rolling'
  const settings = strategy.at('rollingParams')
  const maxSurge = settings.at('maxSurge').amount()
  const maxUnavailable = settings.at('maxUnavailable').amount()
  // Beside a maxUnavailable above 0, an absent maxSurge is not given its default.
  const isUnset = maxSurge === undefined && parseInt(String(maxUnavailable ?? 0)) > 0
  return type === 'Rolling' && !isUnset ? surgeAt(settings.path, { maxSurge, maxUnavailable }, replicas) : undefined
}

export const deploymentConfig: CustomKind = {
  group: 'apps.openshift.io',
  kind: 'DeploymentConfig',
  plural: 'deploymentconfigs',
  versions: ['v1'],
  childKinds: ['ReplicationController'],
  progress: progressIn(),
  read(object, name) {
    const spec = object.at('spec')
    const strategy = spec.at('strategy')
    const triggers = spec.at('triggers')
    if (strategy.at('type').string() === 'Custom')
      strategy.at('type').fail('is Custom, so a program decides which pods run')
    const types = triggers.exists() ? triggers.items().map((each) => each.at('type').string()) : ['ConfigChange']
    const replicas = countIn(spec.at('replicas'), 0)
    const isTest = spec.at('test').flag()
    const followsTemplate = types.includes('ConfigChange')
    const podSet = {
      ...templateIn(spec.at('template')),
      ...replicas,
      addedLabels: { deploymentconfig: name, deployment: `${name}-${NEW_REVISION}` },
      partition: followsTemplate ? 0 : EVERY_REPLICA,
    }
    return {
      podSets: [podSet],
      // With no trigger, nothing is deployed until somebody starts a rollout. A test is scaled to zero after each one.
      inactive: spec.at('paused').flag() || types.length === 0 || isTest ? 'paused' : undefined,
      surge: followsTemplate ? surgeOf(strategy, replicas.count) : undefined,
    }
  },
}

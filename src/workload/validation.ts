// The API server's rules for placement fields, beyond their types. Only a linter meets a manifest that breaks them.
import type { Features } from '../kube/features.js'
import { flatMap } from '../kube/flat-map.js'
import { resourceOf, type WorkloadKind } from '../kube/kinds.js'
import { isLabelKey, isLabelValue } from '../kube/labels.js'
import { nearest } from '../kube/near-miss.js'
import type * as k from '../kube/objects.js'
import { tryMilli } from '../kube/quantity.js'
import { isExtended } from '../kube/requests.js'
import type { FieldError } from '../kube/schema-errors.js'
import { toTaintNumber } from '../kube/taints.js'
import { fieldOf, labelsPathOf } from './field-paths.js'
import type { PodSetTemplate, Workload } from './workload.js'

type Template = Omit<PodSetTemplate, 'workload'>
type Report = (path: k.Path, problem: string, help?: string) => void

const nameRule = 'at most 63 letters, digits, "-", "_" or ".", with a letter or digit at each end'
const standardResources = ['cpu', 'memory', 'ephemeral-storage']

function checkKey(key: string, path: k.Path, report: Report): void {
  if (!isLabelKey(key)) report(path, `is not a label key: an optional domain and "/", then ${nameRule}`)
}

function checkValue(value: string | undefined, path: k.Path, report: Report): void {
  if (!isLabelValue(value ?? '')) report(path, `is not a label value: ${nameRule}`)
}

function checkLabels(labels: k.Labels | undefined, path: k.Path, report: Report): void {
  for (const key in labels) {
    checkKey(key, [...path, key], report)
    checkValue(labels[key], [...path, key], report)
  }
}

function checkOperator({ key, operator, value }: k.Toleration, path: k.Path, report: Report, features: Features): void {
  const at = [...path, 'operator']
  const comparisons = ['Gt', 'Lt']
  const operators = ['Equal', 'Exists', ...(features.comparisonTolerations ? comparisons : [])]
  if (operator && !operators.includes(operator)) {
    const help = comparisons.includes(operator)
      ? `${operator} needs Kubernetes 1.35 or later, with the feature gate TaintTolerationComparisonOperators`
      : `the nearest valid name is ${nearest(operator, ['Equal', 'Exists']) ?? ''}`
    report(at, `must be one of ${operators.join(', ')}`, help)
  } else if (operator === 'Exists') {
    if (value)
      report([...path, 'value'], 'must be empty when operator is Exists', 'remove the value, or use operator: Equal')
  } else if (!key) report(at, 'must be Exists when the key is empty')
  else if (!operator || operator === 'Equal') checkValue(value, [...path, 'value'], report)
  else if (toTaintNumber(value) === undefined)
    report(
      [...path, 'value'],
      `must be a 64-bit integer with no plus sign or leading zero when operator is ${operator}`,
    )
}

function checkToleration(toleration: k.Toleration, path: k.Path, report: Report, features: Features): void {
  const { key, effect, tolerationSeconds } = toleration
  if (key) checkKey(key, [...path, 'key'], report)
  checkOperator(toleration, path, report, features)
  if (tolerationSeconds !== undefined && effect !== 'NoExecute')
    report([...path, 'effect'], 'must be NoExecute when tolerationSeconds is set')
}

function checkRequirement({ key, operator, values = [] }: k.Requirement, path: k.Path, report: Report): void {
  checkKey(key, [...path, 'key'], report)
  const at = [...path, 'values']
  if (operator === 'Exists' || operator === 'DoesNotExist') {
    if (values.length > 0) report(at, `must be empty when operator is ${operator}`)
  } else if (operator === 'Gt' || operator === 'Lt') {
    if (values.length !== 1) report(at, `must hold one value when operator is ${operator}`)
  } else if (values.length === 0) report(at, `must not be empty when operator is ${operator}`)
}

function checkNodeTerm(
  { matchExpressions = [], matchFields = [] }: k.NodeSelectorTerm,
  path: k.Path,
  report: Report,
): void {
  for (const [index, requirement] of matchExpressions.entries())
    checkRequirement(requirement, [...path, 'matchExpressions', index], report)
  for (const [index, { key, values }] of matchFields.entries()) {
    if (key !== 'metadata.name')
      report([...path, 'matchFields', index, 'key'], 'must be metadata.name', 'labels go under matchExpressions')
    else if (values?.length !== 1) report([...path, 'matchFields', index, 'values'], 'must hold one value')
  }
}

function checkSelecting(
  { labelSelector, topologyKey }: Pick<k.PodAffinityTerm, 'labelSelector' | 'topologyKey'>,
  path: k.Path,
  report: Report,
): void {
  if (!topologyKey) report([...path, 'topologyKey'], 'must not be empty')
  checkLabels(labelSelector?.matchLabels, [...path, 'labelSelector', 'matchLabels'], report)
  for (const [index, requirement] of (labelSelector?.matchExpressions ?? []).entries()) {
    checkRequirement(requirement, [...path, 'labelSelector', 'matchExpressions', index], report)
  }
}

function checkAffinity(affinity: k.Affinity, path: k.Path, report: Report, features: Features): void {
  const required = 'requiredDuringSchedulingIgnoredDuringExecution'
  for (const [index, term] of (affinity.nodeAffinity?.[required]?.nodeSelectorTerms ?? []).entries()) {
    const at = [...path, 'nodeAffinity', required, 'nodeSelectorTerms', index]
    checkNodeTerm(term, at, report)
    if (!features.nodeAffinityValueValidation) continue
    for (const [place, { values = [] }] of (term.matchExpressions ?? []).entries()) {
      for (const [each, value] of values.entries())
        checkValue(value, [...at, 'matchExpressions', place, 'values', each], report)
    }
  }
  const preferred = 'preferredDuringSchedulingIgnoredDuringExecution'
  for (const [index, { preference = {} }] of (affinity.nodeAffinity?.[preferred] ?? []).entries()) {
    checkNodeTerm(preference, [...path, 'nodeAffinity', preferred, index, 'preference'], report)
  }
  for (const side of ['podAffinity', 'podAntiAffinity'] as const) {
    for (const [index, term] of (affinity[side]?.[required] ?? []).entries())
      checkSelecting(term, [...path, side, required, index], report)
  }
}

function checkSpread(all: k.TopologySpreadConstraint[], path: k.Path, report: Report): void {
  const seen = new Set<string>()
  for (const [index, constraint] of all.entries()) {
    const { topologyKey, whenUnsatisfiable, minDomains } = constraint
    checkSelecting(constraint, [...path, index], report)
    if (minDomains && whenUnsatisfiable !== 'DoNotSchedule')
      report([...path, index, 'minDomains'], 'needs whenUnsatisfiable: DoNotSchedule')
    const id = `${topologyKey} ${whenUnsatisfiable}`
    if (seen.has(id)) report([...path, index], 'repeats the topologyKey and whenUnsatisfiable of an earlier constraint')
    seen.add(id)
  }
}

/** `512MB`, `1GiB`, `512mi`, `1 Gi`. */
function respell(quantity: k.Quantity): string | undefined {
  const [, number, unit] = /^([\d.]+) ?([kmgt])(?:i?b|i)?$/i.exec(String(quantity)) ?? []
  return unit && `write ${number ?? ''}${unit.toUpperCase()}i`
}

function checkAmount(name: string, quantity: k.Quantity, path: k.Path, report: Report): void {
  const milli = tryMilli(quantity)
  if (milli === undefined)
    report(path, 'is not a quantity such as 500m, 2 or 512Mi', name === 'cpu' ? undefined : respell(quantity))
  else if (milli < 0n) report(path, 'must not be negative')
  else if (isExtended(name) && milli % 1000n !== 0n) report(path, 'must be a whole number')
  if (name.includes('/') || name.startsWith('hugepages-') || standardResources.includes(name)) return
  report(
    path,
    'is not a standard resource, and has no domain',
    `the nearest valid name is ${nearest(name, /gpu/i.test(name) ? ['nvidia.com/gpu'] : standardResources) ?? ''}`,
  )
}

function checkResources({ requests = {}, limits = {} }: k.ResourceRequirements, path: k.Path, report: Report): void {
  for (const [name, limit] of Object.entries(limits)) checkAmount(name, limit, [...path, 'limits', name], report)
  for (const [name, quantity] of Object.entries(requests)) {
    const at = [...path, 'requests', name]
    checkAmount(name, quantity, at, report)
    const request = tryMilli(quantity)
    const limit = tryMilli(limits[name] ?? '')
    if (request === undefined) continue
    if (isExtended(name) || name.startsWith('hugepages-')) {
      if (request !== limit)
        report(
          at,
          'must equal its limit, since the resource cannot be overcommitted',
          `set limits.${name} to the same amount`,
        )
    } else if (limit !== undefined && request > limit)
      report(at, `must not be above its limit of ${String(limits[name])}`)
  }
}

function checkContainers(spec: k.PodSpec, path: k.Path, report: Report): void {
  for (const list of ['containers', 'initContainers'] as const) {
    for (const [index, { resources, ports = [] }] of (spec[list] ?? []).entries()) {
      if (resources) checkResources(resources, [...path, list, index, 'resources'], report)
      const odd = spec.hostNetwork
        ? ports.findIndex(({ hostPort, containerPort }) => hostPort && hostPort !== containerPort)
        : -1
      if (odd >= 0 && list === 'containers')
        report([...path, list, index, 'ports', odd, 'hostPort'], 'must equal containerPort when hostNetwork is true')
    }
  }
}

function checkClaims({ spec, specPath, claimTemplates = [] }: Template, report: Report): void {
  const check = (claim: k.PersistentVolumeClaim | undefined, path: k.Path): void => {
    const size = claim?.spec?.resources?.requests?.storage ?? 0
    if (tryMilli(size) === undefined)
      report([...path, 'spec', 'resources', 'requests', 'storage'], 'is not a quantity such as 10Gi', respell(size))
  }
  for (const { claim, path } of claimTemplates) check(claim, path)
  for (const [index, { ephemeral }] of (spec.volumes ?? []).entries()) {
    check(ephemeral?.volumeClaimTemplate, [...specPath, 'volumes', index, 'ephemeral', 'volumeClaimTemplate'])
  }
}

function checkHead({ kind, name, object, definition }: Workload, report: Report): void {
  const { group, version = '' } = resourceOf(kind as WorkloadKind)
  const apiVersion = group ? `${group}/${version}` : version
  if (object.apiVersion !== apiVersion) report(['apiVersion'], `must be ${apiVersion}`)
  if (object.kind !== kind) report(['kind'], `must be ${kind}`)
  if (!name) report(['metadata', 'name'], 'is required')
  for (const { path, problem } of definition.validate?.(object) ?? []) report(path, problem)
}

/** Expects a template with no shape errors. */
export function templateErrors(template: Template, features: Features): FieldError[] {
  const errors: FieldError[] = []
  const inObject: Report = (path, problem, help) => errors.push({ path, problem, help })
  const report: Report = (path, problem, help) => errors.push({ path: fieldOf(template, ...path), problem, help })
  const { spec } = template
  checkLabels(template.labels, labelsPathOf(template), inObject)
  checkLabels(spec.nodeSelector, ['nodeSelector'], report)
  for (const [index, toleration] of (spec.tolerations ?? []).entries())
    checkToleration(toleration, ['tolerations', index], report, features)
  if (spec.affinity) checkAffinity(spec.affinity, ['affinity'], report, features)
  if (spec.topologySpreadConstraints) checkSpread(spec.topologySpreadConstraints, ['topologySpreadConstraints'], report)
  if (spec.resources && features.podLevelResources) checkResources(spec.resources, ['resources'], report)
  for (const [name, quantity] of Object.entries(spec.overhead ?? {}))
    checkAmount(name, quantity, ['overhead', name], report)
  checkContainers(spec, [], report)
  checkClaims(template, inObject)
  return errors
}

/** Expects a workload with no shape errors. What is wrong with a custom object is for its own controller to say. */
export function ruleErrors(workload: Workload, features: Features): FieldError[] {
  if (workload.definition.custom) return []
  const errors: FieldError[] = []
  checkHead(workload, (path, problem, help) => errors.push({ path, problem, help }))
  return errors.concat(flatMap(workload.templates, (template) => templateErrors(template, features)))
}

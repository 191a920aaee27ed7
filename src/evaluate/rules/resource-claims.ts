// podfit allocates no devices. It can still tell that an object which the allocation needs does not exist.
import type { BestCase } from '../../best-case/best-case.js'
import { nodesThroughDra } from '../../best-case/doubts/capabilities.js'
import type { Cluster } from '../../cluster/cluster.js'
import { deviceClassesOf } from '../../cluster/kinds/devices.js'
import { objectNames } from '../../cluster/names.js'
import { isEmpty } from '../../cluster/node-set.js'
import type { Path } from '../../kube/objects.js'
import { DEVICE_CLASS, isExtended } from '../../kube/requests.js'
import { fieldOf } from '../../workload/field-paths.js'
import type { NotSimulated } from '../../workload/not-simulated.js'
import type { Pod } from '../../workload/pod.js'
import { pathOf } from '../causes.js'
import { finding, type Finding, type Rule } from '../finding.js'
import type { Note } from '../notes.js'
import type { PodSetEvaluation } from '../outcome.js'

/** An object that the pod needs, and the pod's field that leads to it. */
interface Reference {
  kind: 'ResourceClaim' | 'ResourceClaimTemplate' | 'DeviceClass'
  name: string
  namespace: string
  path: Path
}

const mostNamed = 5

/** Where the nodes of a device plugin are full, a DeviceClass may supply the same resource on others. */
function requestThroughDra({ pod, view: { cluster } }: BestCase): NotSimulated | undefined {
  for (const [name, amount] of pod.requests) {
    if (isExtended(name) && !isEmpty(nodesThroughDra(name, cluster)))
      return { kind: 'claims', name, path: pathOf(pod, { kind: 'resource', name, amount }) }
  }
  return undefined
}

/** The rule that makes the verdict unknown, because podfit does not simulate it and the others leave the pods a node. */
export function undecidedBy({ pod, podSet, outcome }: PodSetEvaluation): NotSimulated | undefined {
  if (podSet.wanted === 0 || outcome.verdict === 'stuck' || outcome.verdict === 'unknown') return undefined
  return pod.filterNotSimulated ?? (outcome.basis === 'possible' ? requestThroughDra(outcome.bestCase) : undefined)
}

function classesBehind({ kind, name, namespace }: Reference, cluster: Cluster): string[] {
  if (kind === 'ResourceClaimTemplate') return deviceClassesOf(cluster.get(kind, name, namespace)?.spec?.spec)
  const claim = cluster.get('ResourceClaim', name, namespace)
  // A claim that has its devices is not allocated again.
  return claim?.status?.allocation ? [] : deviceClassesOf(claim?.spec)
}

function referencesOf(pod: Pod, cluster: Cluster): Reference[] {
  const { template, namespace, requests } = pod
  const references: Reference[] = []
  for (const [index, { resourceClaimName, resourceClaimTemplateName }] of (
    template.spec.resourceClaims ?? []
  ).entries()) {
    const name = resourceClaimName || resourceClaimTemplateName
    if (!name) continue
    const path = fieldOf(template, 'resourceClaims', index, `resourceClaim${resourceClaimName ? '' : 'Template'}Name`)
    const own: Reference = {
      kind: resourceClaimName ? 'ResourceClaim' : 'ResourceClaimTemplate',
      name,
      namespace,
      path,
    }
    references.push(own)
    for (const each of classesBehind(own, cluster))
      references.push({ kind: 'DeviceClass', name: each, namespace: '', path })
  }
  for (const [name, amount] of requests) {
    if (!name.startsWith(DEVICE_CLASS)) continue
    const path = pathOf(pod, { kind: 'resource', name, amount })
    references.push({ kind: 'DeviceClass', name: name.slice(DEVICE_CLASS.length), namespace: '', path })
  }
  return references
}

/** A plain cluster file counts as a list of the kinds that it holds an object of. The manifests do not. */
const wasRead = (kind: Reference['kind'], cluster: Cluster): boolean =>
  !cluster.incompleteKinds.has(kind) && (cluster.serves(kind) || (cluster.base ?? cluster).revision([kind]) > 0)

function missingFinding({ kind, name, namespace, path }: Reference, cluster: Cluster): Finding {
  const known = objectNames(kind, cluster, namespace).nearMiss(name)
  const notes: Note[] = [{ type: 'missing', kind, name }]
  if (known !== undefined) notes.push({ type: 'near', what: kind, typed: name, known })
  return finding(kind === 'DeviceClass' ? 'missing-class' : 'missing-resource-claim', [path], notes)
}

function missingFindings(pod: Pod, cluster: Cluster): Finding[] {
  // A pod that has its node has its claims too, whatever became of their template.
  if (pod.workload.definition.isPod && pod.nodeName !== undefined) return []
  const missing = new Map<string, Reference>()
  for (const each of referencesOf(pod, cluster)) {
    const { kind, name, namespace } = each
    if (wasRead(kind, cluster) && !cluster.get(kind, name, namespace)) missing.set(`${kind}/${name}`, each)
  }
  return [...missing.values()].slice(0, mostNamed).map((each) => missingFinding(each, cluster))
}

export const resourceClaims: Rule = (evaluation, { cluster }) => {
  const missing = evaluation.podSet.wanted > 0 ? missingFindings(evaluation.pod, cluster) : []
  const reason = undecidedBy(evaluation)
  if (!reason || missing.length > 0) return missing
  return [finding('not-simulated', [reason.path], [{ type: 'not-simulated', reason }])]
}

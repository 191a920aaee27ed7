import type { Sample } from '../../evaluate/notes.js'
import { diskTypeOf } from '../../kube/disks.js'
import type { NodeSelectorTerm, Path, Requirement } from '../../kube/objects.js'
import { formatUnits, isBytes } from '../../kube/quantity.js'
import { formatPath } from '../../kube/schema-errors.js'
import type { Cause } from '../../scheduler/check.js'

export const plural = (count: number, noun: string): string => `${count} ${noun}${count === 1 ? '' : 's'}`

export const listed = (items: readonly string[], joint = 'and'): string =>
  items.length <= 1 ? items.join('') : `${items.slice(0, -1).join(', ')} ${joint} ${items.at(-1) ?? ''}`

export const named = ({ names, count }: Sample): string =>
  count === 0 ? 'no node' : listed(count > names.length ? [...names, `${count - names.length} more`] : names)

/** Exact where that is short. Allocatable such as 3977908Ki is easier to read rounded down. */
export function amountOf(resource: string, units: number): string {
  const exact = formatUnits(resource, Math.max(0, units))
  if (!isBytes(resource) || units < 2 ** 20 || exact.length <= 6) return exact
  return `about ${formatUnits(resource, units - (units % 2 ** (units < 100 * 2 ** 30 ? 20 : 30)))}`
}

/** In the words of `kubectl get -l`. */
export function requirementText({ key, operator, values = [] }: Requirement): string {
  const list = values.length > 5 ? `${values.slice(0, 5).join(', ')}, ...` : values.join(', ')
  if (operator === 'In') return values.length === 1 ? `${key}=${list}` : `${key} in (${list})`
  if (operator === 'NotIn') return values.length === 1 ? `${key}!=${list}` : `${key} notin (${list})`
  if (operator === 'Exists') return key
  return operator === 'DoesNotExist' ? `!${key}` : `${key}${operator.startsWith('G') ? '>' : '<'}${list}`
}

export function termsText(terms: readonly NodeSelectorTerm[]): string {
  const texts = terms
    .slice(0, 3)
    .map(
      ({ matchExpressions = [], matchFields = [] }) =>
        [...matchExpressions, ...matchFields].slice(0, 5).map(requirementText).join(' and ') || 'an empty term',
    )
  return `${texts.join(', or ') || 'an empty list of terms'}${terms.length > 3 ? `, or ${plural(terms.length - 3, 'more term')}` : ''}`
}

type Texts = { [K in Cause['kind']]: (cause: Cause & { kind: K }) => string }

const causeTexts: Texts = {
  cordon: () => 'a node that is not cordoned',
  taint: () => 'a node whose taints it tolerates',
  target: () => 'a node that the DaemonSet targets',
  nodeName: ({ name }) => `the node name ${name}`,
  label: ({ requirement }) => requirementText(requirement),
  terms: ({ terms }) => termsText(terms),
  port: ({ port }) => `host port ${port.port}/${port.protocol}`,
  resource: ({ name, amount }) => (name === 'pods' ? 'a place for a pod' : `${amountOf(name, amount)} of ${name}`),
  disk: ({ id }) => `its inline ${diskTypeOf(id)} disk`,
  claimInUse: ({ use }) => `the ReadWriteOncePod claim ${use.name}`,
  attachLimit: ({ driver }) => `room to attach volumes of ${driver}`,
  claim: ({ use }) => `a volume for claim ${use.name}`,
  volume: ({ use }) => `access to claim ${use.name}`,
  requiredDriver: ({ driver }) => `a node on which the CSI driver ${driver} is installed`,
  feature: ({ name }) => `a node that declares the feature ${name}`,
  topologyKey: ({ key }) => `the topology key ${key}`,
  spread: ({ spread }) => `a skew of at most ${spread.maxSkew} over ${spread.topologyKey}`,
  podAffinity: () => 'a pod that satisfies its affinity',
  antiAffinity: ({ term }) => `anti-affinity over ${term.topologyKey}`,
  repelled: () => "other pods' anti-affinity",
}

/** What the pod needs of a node, as a noun. */
export const causeText = (cause: Cause): string => (causeTexts[cause.kind] as (each: Cause) => string)(cause)

/** The path within the pod spec. The finding's own position gives the rest. */
export function shortPath(path: Path, specPath: Path, exists: boolean): string {
  const inside = specPath.every((part, index) => path[index] === part) && path.length > specPath.length
  const terms = exists ? path.indexOf('nodeSelectorTerms') : -1
  return formatPath(terms >= 0 ? path.slice(terms) : inside ? path.slice(specPath.length) : path)
}

export const shellWord = (word: string): string =>
  /^\w[\w./:=-]*$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`

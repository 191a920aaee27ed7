import type { Doubt } from '../../best-case/doubt.js'
import type { ClusterNote, Sample } from '../../evaluate/notes.js'
import type { Taint } from '../../kube/objects.js'
import { cordonTaint, formatTaint } from '../../kube/taints.js'
import { yamlText } from '../../kube/yaml-text.js'
import type { Cause } from '../../scheduler/check.js'
import { budgetWords } from './budget.js'
import { shortfallText } from './contention.js'
import { observedWordings } from './observed.js'
import { ownWordings, type Wordings, type Words } from './own-notes.js'
import { causeText, listed, named, plural, requirementText, termsText } from './phrases.js'
import { clusterQuotaWordings } from './quotas.js'
import { poolWordings } from './pool-notes.js'
import { holdersText, largestText } from './room.js'
import { volumeWordings } from './volume-notes.js'

type Of<T extends ClusterNote['type']> = ClusterNote & { type: T }

const verb = ({ count }: Sample, one: string, many: string): string => (count <= 1 ? one : many)
const taintsText = (taints: readonly Taint[]): string =>
  `the taint${taints.length > 1 ? 's' : ''} ${listed(taints.slice(0, 4).map(formatTaint))}`

function alone({ members }: Of<'alone'>): string {
  const where = ({ cause, nodes }: Of<'alone'>['members'][number]): string =>
    `${cause.kind === 'label' ? `${causeText(cause)} is on` : `the need for ${causeText(cause)} allows`} ${named(nodes)}`
  const has = members.every(({ cause }) => cause.kind === 'label') ? 'has' : 'meets'
  const lead = members.length === 1 ? '' : `no node ${has} ${members.length === 2 ? 'both' : 'all of these'}: `
  return lead + members.map(where).join(members.some(({ nodes }) => nodes.count > 1) ? '; ' : ', ')
}

function values({ requirement, values: some, count }: Of<'values'>): string {
  if (count === 0) return `no node has the label ${requirement.key}`
  const each = some.map(
    ({ value, nodes }) =>
      `${requirement.key}=${value} is on ${nodes.count > 2 ? plural(nodes.count, 'node') : named(nodes)}`,
  )
  return `no node has ${requirementText(requirement)}; ${each.join(', ')}${count > some.length ? `, and it has ${plural(count - some.length, 'more value')}` : ''}`
}

function tainted({ taints: all, nodes, passing }: Of<'tainted'>): string {
  // A cordon is temporary, except in `whatif`, which adds it as a taint.
  const taints = passing ? all : all.filter(({ key }) => key !== cordonTaint.key)
  if (taints.length === 0) return `${named(nodes)} would be cordoned`
  const temporary = passing ? `, which ${taints.length > 1 ? 'are' : 'is'} temporary` : ''
  return `${named(nodes)} ${verb(nodes, 'has', 'have')} ${taintsText(taints)}${temporary}`
}

function nearToleration({ toleration, taint, differs }: Of<'near-toleration'>): string {
  const misses = differs.map(
    (field) =>
      `its ${field} is ${yamlText(toleration[field] ?? '')} and the taint's is ${yamlText(taint[field] ?? '')}`,
  )
  const operator = differs.includes('value') && !toleration.value ? ' (only operator: Exists matches any value)' : ''
  return `the toleration for ${toleration.key ?? ''} does not match the taint: ${misses.join('; ')}${operator}`
}

function limitText(cause: Cause): string {
  if (cause.kind === 'antiAffinity') return `anti-affinity allows one pod for each ${cause.term.topologyKey}`
  if (cause.kind === 'port' || cause.kind === 'disk') return `${causeText(cause)} allows one pod on each node`
  return cause.kind === 'claimInUse'
    ? `${causeText(cause)} can be used by only one pod`
    : `each pod needs ${causeText(cause)}`
}

function skew({ key, maxSkew, smallest, tainted }: Of<'skew'>): string {
  if (!smallest)
    return `${key} has fewer domains than minDomains, so maxSkew limits each domain to ${plural(maxSkew, 'pod')}`
  const why = tainted ? '; it is tainted or cordoned, and counts because nodeTaintsPolicy is not Honor' : ''
  return `${key}=${smallest.domain} can hold ${plural(smallest.count, 'pod')}, so maxSkew ${maxSkew} limits every other domain to ${smallest.count + maxSkew}${why}`
}

function poolFails({ pool, causes, taints }: Of<'pool-fails'>): string {
  const wanted = causes.filter(({ kind }) => kind !== 'taint').map(causeText)
  return wanted.length === 0
    ? `${pool} has ${taintsText(taints)}, which the pod does not tolerate`
    : `${pool} cannot make a node with ${listed(wanted)}`
}

function held({ cause, by, lasting }: Of<'held'>): string {
  const stay = lasting ? ', whose pods never leave their nodes' : ''
  if (cause.kind === 'repelled') return `the pod is kept away by the anti-affinity of ${named(by)}${stay}`
  return cause.kind === 'antiAffinity'
    ? `${causeText(cause)} keeps the pod away from ${named(by)}${stay}`
    : `${causeText(cause)} is held by ${named(by)}${stay}`
}

function systems({ stated, systems: reached }: Of<'systems'>): Words {
  const where = reached
    .map(({ name, nodes, pool = '' }) => `kubernetes.io/os=${name} (${nodes.count > 0 ? named(nodes) : pool})`)
    .join(' and with ')
  if (stated) return { note: `the scheduler ignores os.name: ${stated}, and can place it on nodes with ${where}` }
  return {
    note: `it can be placed on nodes with ${where}`,
    help: 'if its images run on both systems, list both under kubernetes.io/os in a required node affinity',
  }
}

export function doubtWords({ kind, name }: Doubt): { note: string; help?: string } {
  const [note, help] = kind.words(name)
  return { note, help }
}

export const clusterWordings: Wordings<ClusterNote> = {
  ...clusterQuotaWordings,
  ...observedWordings,
  room: (count) => ownWordings.count({ ...count, type: 'count' }),
  ...volumeWordings,
  ...poolWordings,
  fargate: ({ nodes }) =>
    `it targets ${named(nodes)}, with eks.amazonaws.com/compute-type=fargate; a Fargate node runs only the one pod that it was made for`,
  alone,
  values,
  near: ({ what, typed, known }) => `${typed} is similar to the ${what} ${known}`,
  tainted,
  cordoned: ({ nodes }) => `${named(nodes)} ${verb(nodes, 'is', 'are')} cordoned`,
  'near-toleration': nearToleration,
  largest: largestText,
  holders: holdersText,
  tied: ({ cause, nodes }) =>
    `${'use' in cause ? `claim ${cause.use.name}` : 'its pod affinity'} allows only ${named(nodes)}`,
  lacks: ({ cause, nodes }) => `${limitText(cause)}, which rules out ${named(nodes)}`,
  origin: ({ cause, kind, name }) =>
    cause.kind === 'resource'
      ? `the request for ${cause.name} includes ${kind === 'LimitRange' ? 'the defaults' : 'the overhead'} of ${kind} ${name}`
      : `${causeText(cause)} comes from ${kind} ${name}`,
  held,
  reach: ({ claim, source, terms }) => `claim ${claim} uses ${source}, which needs a node with ${termsText(terms)}`,
  'pool-fails': poolFails,
  'pool-supplies': ({ pools, notReady }) => `${named(pools)} can supply nodes${notReady ? ', once it is Ready' : ''}`,
  shortfall: shortfallText,
  headroom: ({ nodes }) =>
    `${Number.isFinite(nodes) ? `Cluster Autoscaler can add ${plural(nodes, 'node')}` : 'an autoscaler can add nodes'} like the matching nodes`,
  limit: ({ cause, nodes }) =>
    `${limitText(cause)}${nodes.count > 0 ? `, and the matching ${verb(nodes, 'node is', 'nodes are')} ${named(nodes)}` : ''}`,
  skew,
  'too-small': ({ nodes }) => `it targets ${named(nodes)}, where its pod does not fit`,
  refused: ({ refusal }) => refusal,
  doubt: ({ doubt }) => doubtWords(doubt),
  evicts: ({ taint, seconds, nodes }) =>
    `it can be placed on ${named(nodes)}, where ${taintsText([taint])} evicts it after ${seconds} s`,
  systems,
  'namespace-selector': ({ selector }) =>
    `the namespace adds ${listed(selector.map(requirementText))} to each pod's nodeSelector`,
  evicted: ({ pods, nodes, after }) =>
    `${named(pods)} would leave ${named(nodes)}${after > 0 ? ` after ${after} s` : ''}`,
  budget: budgetWords,
  rescheduled: ({ placed, evicted, nodes }) => {
    const where = nodes.count > 0 ? `; they could go to ${named(nodes)}` : ''
    return `${placed} of ${plural(evicted, 'replacement')} would get a node, beside those of the other workloads${where}`
  },
}

import { countedBy } from '../../cluster/quotas.js'
import type { ClusterQuotaNote, OwnQuotaNote } from '../../evaluate/quota/notes.js'
import type { Wordings } from './own-notes.js'
import { amountOf, listed, named, shellWord } from './phrases.js'

const quantity = (name: string, units: number): string => amountOf(countedBy(name), units)

/** The field that gives a container what the quota names. A quota's plain `cpu` means the request. */
const fieldFor = (name: string): string => (name.includes('.') ? name : `requests.${name}`)

export const ownQuotaWordings: Wordings<OwnQuotaNote> = {
  'quota-lacks': ({ lacks, count }) => {
    const each = lacks.map(({ container, at, names }) => {
      const what = at[0] === 'initContainers' ? 'init container' : 'container'
      return `${`${what} ${container}`.trim()} has no ${listed([...new Set(names.map(fieldFor))], 'or')}`
    })
    return [...each, ...(count > lacks.length ? [`the same goes for ${count - lacks.length} more`] : [])].join('; ')
  },
  'quota-resource': ({ names, namespace }) => ({
    help: `to see the quota on ${listed(names)}: kubectl describe resourcequota --namespace ${shellWord(namespace)}`,
  }),
}

const needers = { pods: 'it needs', rollout: 'its rolling update needs', release: 'the release needs' }

export const clusterQuotaWordings: Wordings<ClusterQuotaNote> = {
  'quota-requires': ({ quota, names }) =>
    `ResourceQuota ${quota} limits ${listed(names)}, so every container must state ${names.length > 1 ? 'them' : 'it'}`,
  'quota-room': ({ quota, name, hard, others, needed, by }) => ({
    note:
      `ResourceQuota ${quota} limits ${name} to ${quantity(name, hard)}` +
      (others > 0 ? `, of which ${quantity(name, others)} is taken already` : '') +
      `; ${needers[by]} ${quantity(name, needed)}`,
    help: `to make room, have ${name} in ResourceQuota ${quota} raised to ${quantity(name, others + needed)}`,
  }),
  'quota-count': ({ wanted, possible }) =>
    `there is room for ${wanted === 1 ? 'no pod' : `${possible || 'none'} of its ${wanted} pods`}`,
  'quota-shares': ({ name, shares, count }) =>
    named({ names: shares.map(({ title, amount }) => `${quantity(name, amount)} for ${title}`), count }),
  'quota-mutator': ({ name }) => `the mutator ${name} may change the pod's resources before the quota sees them`,
  'quota-without-pods': () => ({
    note: 'the cluster holds none of the pods that the quota has counted, so any that are replaced here count twice',
    help: 'use podfit snapshot --full or --live, which include the pods',
  }),
}

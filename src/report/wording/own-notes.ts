// Notes that hold nothing but the sender's own fields. Nothing here may name a node, label, taint, pool or other pod.
import { ignoreKeyOf } from '../../config/ignore.js'
import type { OwnNote } from '../../evaluate/notes.js'
import { formatPath } from '../../kube/schema-errors.js'
import type { NotSimulated } from '../../workload/not-simulated.js'
import { rivalsText } from './contention.js'
import { amountOf, plural } from './phrases.js'
import { ownQuotaWordings } from './quotas.js'

export interface Words {
  note?: string
  help?: string
}

export type Wordings<N extends { type: string }> = { [T in N['type']]: (note: N & { type: T }) => string | Words }

const deciders: Record<NotSimulated['kind'], (name: string) => string> = {
  scheduler: (name) => `the scheduler ${name} has rules of its own`,
  gates: (name) => `whoever removes the scheduling gate ${name} may change the pod first`,
  claims: () => 'podfit does not allocate devices to resource claims (DRA), so it checked only the other constraints',
  queue: (name) => `Kueue adds labels and tolerations when it admits the pod from queue ${name}`,
  group: () => 'pods that are scheduled as a group are not simulated',
  manager: (name) => `${name} runs this Job, perhaps on another cluster`,
}

const claimProblems = {
  missing: 'does not exist',
  deleting: 'is being deleted',
  lost: 'is bound to a volume that does not exist',
  unbound: 'is not bound yet, and must be bound before the pod can be placed',
  'no-volume': 'can neither bind nor provision a volume on the matching nodes',
  'no-capacity': 'needs more storage than the matching nodes have free',
}

export const ownWordings: Wordings<OwnNote> = {
  ...ownQuotaWordings,
  count: ({ wanted, possible, daemon, now }) =>
    `${now ? '' : 'at most '}${possible} of ${daemon ? `its ${plural(wanted, 'pod')}` : plural(wanted, 'replica')} ${possible === 1 ? 'fits' : 'fit'}${now ? ' now' : ''}`,
  idle: ({ why }) => `it is ${why}`,
  gang: ({ minCount }) => `it asks for a gang, so no pod starts until ${minCount} can`,
  rivals: rivalsText,
  scaler: ({ scaler: { kind, name, min, minField, maxField }, replicas }) => {
    const field = replicas === min ? minField : maxField
    return {
      note: `the count of ${replicas} is the ${field} of ${kind} ${name}`,
      help: `to run fewer pods, lower ${field} there`,
    }
  },
  quoted: ({ text }) => (text.startsWith('help: ') ? { help: text.slice(6) } : text.replace(/^note: /, '')),
  queues: () => 'the other pods will start as room becomes free',
  surge: ({ daemon, replicas }) =>
    daemon
      ? 'with maxSurge above 0 and maxUnavailable 0, each new pod must run beside the old one on its node'
      : `maxUnavailable is 0 for ${plural(replicas, 'replica')}, so a new pod must fit beside all the old ones`,
  'not-simulated': ({ reason: { kind, name } }) => deciders[kind](name),
  field: ({ error: { path, problem, help } }) => ({ note: `${formatPath(path) || 'the document'} ${problem}`, help }),
  missing: ({ kind, name }) => `there is no ${kind} named ${name}`,
  claim: ({ name, problem }) => `claim ${name} ${claimProblems[problem]}`,
  'no-class': ({ name, isChosen }) =>
    isChosen
      ? `claim ${name} has storageClassName: "", so no volume is made for it, and it must find an existing one`
      : {
          note: `claim ${name} names no StorageClass, and none is the default`,
          help: 'set storageClassName in the claim, or give a class the annotation storageclass.kubernetes.io/is-default-class: "true"',
        },
  'one-node-disk': ({ claim, replicas }) =>
    `claim ${claim} is ReadWriteOnce, and maxUnavailable is 0 for ${plural(replicas, 'replica')}, so no old pod frees the disk until a new one is ready`,
  bytes: ({ written, bytes, meant }) => `memory: ${written} is ${plural(bytes, 'byte')}; you may have meant ${meant}`,
  cores: ({ cores, memory }) =>
    `cpu: ${cores} is ${cores} whole cores, beside ${amountOf('memory', memory)} of memory; you may have meant ${cores}m`,
  misplaced: ({ key, field, home }) =>
    `${key} has no effect here, and kubectl apply refuses it; ${home ? `the field is ${home}` : `${field} belongs elsewhere`}`,
  'misspelt-ignore': ({ key, code }) => `the annotation ${key} has no effect; you may have meant ${ignoreKeyOf(code)}`,
  'dry-run': () => 'its pod was judged as a dry run returned it, with the changes that admission makes',
  'no-worse': () => 'this change does not increase the number of stuck pods',
  'over-budget': () => ({
    note: 'there was no time to work out the cause',
    help: 'run podfit lint --live on the manifest for the cause and a fix',
  }),
  'until-freed': () => 'podfit sees no autoscaler that can add a node for it, so it stays Pending until room is freed',
  'no-nodes': () => 'the cluster has no nodes',
  'no-partner': () => 'no running pod matches every required podAffinity term',
  'pool-order': () => ({
    help: 'if its NodePool comes in the same release, apply the pool first (an earlier sync wave or hook), or set the annotation podfit.dev/ignore: "<reason>"',
  }),
}

import { isEmpty } from '../cluster/node-set.js'
import type { Code } from '../config/codes.js'
import type { Doubt } from '../verdict/doubts.js'
import type { Judgement } from '../verdict/judge.js'
import type { Outlook } from '../verdict/outlook.js'
import { codeOf, pathOf } from './causes.js'
import { deadlock } from './deadlock.js'
import { draft, type Draft, type Note } from './finding.js'
import { noNodeFindings } from './no-node.js'
import { daemonSetDoesNotFit, tooManyReplicas } from './too-many.js'
import { waitingFindings } from './waiting.js'

const doubtCodes: Record<Doubt['source'], Code> = {
  'empty-group': 'unseen-nodes',
  'no-status': 'unseen-nodes',
  'no-nodepools': 'unseen-nodes',
  catalogue: 'unseen-nodes',
  fargate: 'unseen-nodes',
  gke: 'unseen-nodes',
  mutator: 'unseen-toleration',
  'resource-taint': 'unseen-toleration',
  'gke-toleration': 'unseen-toleration',
  namespace: 'unseen-toleration',
  device: 'unseen-capability',
  labeller: 'unseen-capability',
  forbidden: 'incomplete-view',
  stale: 'incomplete-view',
  malformed: 'incomplete-view',
}

function impossible(outlook: Outlook, wanted: number): Draft[] {
  if (outlook.pod.targets) return [daemonSetDoesNotFit(outlook)]
  const noNode = isEmpty(outlook.nodes) && outlook.fits.length === 0 ? noNodeFindings(outlook) : []
  return noNode.length > 0 ? noNode : [tooManyReplicas(outlook, wanted)]
}

/** A doubt's finding also says what would be wrong without it: that is what the reader will see if the pod stays Pending. */
function doubted({ template, demand }: Judgement, doubts: readonly Doubt[], outlook: Outlook | undefined): Draft[] {
  const [cause] = outlook && outlook.view.cluster.nodes.size > 0 ? impossible(outlook, demand.wanted) : []
  const notes = doubts.slice(0, 3).map(({ source, name }): Note => ({ type: 'doubt', doubt: { source, name } }))
  const code = doubtCodes[doubts[0]?.source ?? 'stale']
  return [
    draft(
      code,
      cause?.paths ?? [template.workload.specPath],
      [...notes, ...(cause?.notes.filter(({ type }) => type !== 'pool-order') ?? [])],
      cause?.fixes.filter(({ edits }) => edits.some(({ op }) => op !== 'remove')).slice(0, 1),
    ),
  ]
}

function idle({ template: { workload } }: Judgement, outlook: Outlook): Draft[] {
  const why: Note = { type: 'idle', why: workload.idle ?? 'a DaemonSet that targets no node' }
  return impossible(outlook, 1).map((each) => ({
    ...each,
    code: 'unplaceable-template',
    notes: [why, ...each.notes.filter(({ type }) => type !== 'pool-order')],
  }))
}

/** The findings that follow from the verdict. */
export function rulingFindings(judgement: Judgement): Draft[] {
  const {
    ruling,
    demand,
    template: {
      workload: { specPath },
    },
  } = judgement
  switch (ruling.basis) {
    case 'placed':
      return []
    case 'idle':
      return idle(judgement, ruling.outlook)
    case 'next-rollout':
      return [deadlock('next-rollout-deadlock', ruling.outlook)]
    case 'rollout':
      return [deadlock('rollout-deadlock', ruling.outlook)]
    case 'no-nodes':
      return [draft('node-unavailable', [specPath], [{ type: 'no-nodes' }])]
    case 'possible':
      return waitingFindings(judgement, ruling.outlook)
    case 'impossible':
      return impossible(ruling.outlook, demand.wanted)
    case 'foreign':
      return [draft('not-simulated', [ruling.foreign.path], [{ type: 'foreign', foreign: ruling.foreign }])]
    case 'refused':
      return [
        draft(
          demand.pod.workload.kind === 'Pod' ? 'invalid-manifest' : 'pod-refused',
          [specPath],
          [{ type: 'refused', refusal: ruling.refusal }],
        ),
      ]
    case 'doubt':
      return doubted(judgement, ruling.doubts, ruling.outlook)
  }
}

const bareCodes = {
  idle: 'unplaceable-template',
  'next-rollout': 'next-rollout-deadlock',
  rollout: 'rollout-deadlock',
  possible: 'no-room-now',
} as const

/** The verdict with no search behind it, for when there is no time left for one. */
export function bareFindings(judgement: Judgement): Draft[] {
  const {
    ruling,
    demand: { pod },
    now,
  } = judgement
  const bare = (code: Code, path = pod.workload.specPath): Draft[] => [draft(code, [path], [{ type: 'over-budget' }])]
  if (ruling.basis === 'doubt') return bare(doubtCodes[ruling.doubts[0]?.source ?? 'stale'])
  if (!('outlook' in ruling)) return rulingFindings(judgement)
  if (ruling.basis !== 'impossible') return bare(bareCodes[ruling.basis])
  const last = now.diagnosis?.failures.at(-1)?.check.cause
  if (pod.targets) return bare('daemonset-does-not-fit')
  return last && isEmpty(ruling.outlook.nodes) ? bare(codeOf(last), pathOf(pod, last)) : bare('too-many-replicas')
}

// `why` for a user who may not list nodes: what the server has recorded.
import { Cluster } from '../../cluster/cluster.js'
import { codes } from '../../config/codes.js'
import type { Config } from '../../config/schema.js'
import { finding } from '../../evaluate/finding.js'
import type { Note } from '../../evaluate/notes.js'
import { hasReason, missingPodNotes } from '../../evaluate/observed/controllers.js'
import { stalledFinding } from '../../evaluate/observed/stalled.js'
import type { ExplainedFinding, Result } from '../../explain/explain.js'
import { controllerOf, nameOf, namespaceOf, type KubeObject, type PodObject } from '../../kube/objects.js'
import { unschedulableCondition } from '../../kube/unschedulable.js'
import type { Api } from '../../live/api.js'
import { listEvents, type PodfitEvent } from '../../live/events.js'
import { list } from '../../live/list.js'
import { collectionIn, podResource } from '../../live/objects.js'
import { readNamespaceInto } from '../../live/read.js'
import { actionOf, isFailure } from '../../policy/decide.js'
import { ignoreReason } from '../../policy/exemptions.js'
import { readEventMessage } from '../../report/event.js'
import { plain } from '../../report/plain.js'
import type { CommandOutput } from '../../report/report.js'
import type { StoredWorkload } from '../../workload/inventory.js'
import { whyNotSimulated } from '../../workload/not-simulated.js'
import { workloadsAmong } from '../../workload/owner-chain.js'
import { toWorkload } from '../../workload/workload.js'
import { podNotices, storedOf } from './judge.js'
import { cannot } from './read-subject.js'
import { isCorePod, type Subject } from './subject.js'

const mostEvents = 5

/** Of a controller's equal pods only one has an Event, so a pod's Pending siblings speak for it. */
async function siblingsOf(api: Api, pod: PodObject): Promise<PodObject[]> {
  const controller = JSON.stringify(controllerOf(pod))
  const siblings: PodObject[] = []
  if (!controllerOf(pod)) return siblings
  const add = (each: KubeObject): unknown => JSON.stringify(controllerOf(each)) === controller && siblings.push(each)
  const unbound = { ...collectionIn(podResource, namespaceOf(pod)), fieldSelector: 'spec.nodeName=' }
  await list(api, unbound, add).catch(cannot('list pods'))
  return siblings
}

/** An Event outlives its cause by up to an hour, so it counts only while the pod that was judged is unschedulable. */
function eventsAbout(pods: readonly PodObject[], events: readonly PodfitEvent[]): PodfitEvent[] {
  const uids = new Set(pods.filter(unschedulableCondition).map(({ metadata }) => metadata?.uid))
  return events.filter(({ related, involvedObject }) => uids.has((related ?? involvedObject)?.uid))
}

const quoted = (text: string): Note => ({ type: 'quoted', text })

/** Unlike an Event, this is kept up to date. */
function schedulerNotes(pods: readonly PodObject[]): string[] {
  const message = pods.map(unschedulableCondition).find(Boolean)?.message
  // Before 1.34.2 it names taints. The user could read those in the pod, but podfit keeps to the current wording.
  return message ? [`the scheduler now says: ${message.replace(/taint \{[^}]*\}/g, 'taint(s)')}`] : []
}

function findingsIn(events: readonly PodfitEvent[], pods: readonly PodObject[], { rules }: Config): ExplainedFinding[] {
  const byCode = new Map<string, ExplainedFinding | undefined>()
  for (const { message = '', related, involvedObject, metadata } of events) {
    const { code, parts = [] } = readEventMessage(message) ?? {}
    if (!code || byCode.has(code) || codes[code].severity !== 'error') continue
    const pod = (related ?? involvedObject)?.name ?? ''
    const severity = rules[code] ?? 'error'
    const source = `podfit's Event of ${metadata?.creationTimestamp ?? ''} says this about Pod ${pod}`
    const notes = [source, ...parts, ...schedulerNotes(pods)].map(quoted)
    byCode.set(code, severity === 'off' ? undefined : { code, severity, paths: [], notes, fixes: [] })
  }
  return [...byCode.values()].filter((each) => each !== undefined).slice(0, mostEvents)
}

function withoutEvent(pods: readonly PodObject[]): ExplainedFinding[] {
  const [pod] = [...pods.filter(unschedulableCondition), ...pods]
  if (!pod) return []
  const reason = toWorkload('Pod', pod, true).templates.map(whyNotSimulated).find(Boolean)
  // A scheduling gate or another scheduler is in the user's own pod, and nobody else could say more.
  if (reason)
    return [
      { code: 'not-simulated', severity: 'warning', paths: [], notes: [{ type: 'not-simulated', reason }], fixes: [] },
    ]
  const notes = [
    `Pod ${nameOf(pod)} has no node, and podfit has recorded no lasting cause for it`,
    ...schedulerNotes([pod]),
    'help: ask someone who may list nodes to run the same command',
  ].map(quoted)
  return [{ code: 'incomplete-view', severity: 'warning', paths: [], notes, fixes: [] }]
}

/** A controller says in its own status, or in an Event, that it cannot create its pods or finish a rollout. */
async function controllerFindings(
  api: Api,
  stored: readonly StoredWorkload[],
  config: Config,
): Promise<ExplainedFinding[]> {
  const cluster = new Cluster(config)
  if (stored[0]) await readNamespaceInto(api, cluster, ['Event'], stored[0].workload.namespace)
  return stored.flatMap((each) => {
    const { workload, pods } = each
    const wanted = workload.templates.reduce((sum, { count }) => sum + count, 0)
    const notes = missingPodNotes(each, wanted, cluster)
    const allHaveNodes = pods.every(({ node }) => node !== undefined)
    const found = hasReason(notes) ? finding('pods-not-created', [], notes) : allHaveNodes && stalledFinding(each)
    if (!found || ignoreReason(workload, found.code) !== undefined) return []
    const severity = config.rules[found.code] ?? codes[found.code].severity
    return severity === 'off' ? [] : { code: found.code, severity, paths: [], notes: found.notes, fixes: [] }
  })
}

export async function reportEvents(api: Api, subject: Subject, config: Config, strict = false): Promise<CommandOutput> {
  const { target } = subject
  const stored = storedOf(subject, config)
  const pods = subject.pending.map(({ pod }) => pod)
  const events = pods.length > 0 ? await listEvents(api, namespaceOf(target)).catch(cannot('list nodes or events')) : []
  let own = eventsAbout(pods, events)
  if (own.length === 0 && events.length > 0 && isCorePod(target) && unschedulableCondition(target))
    own = eventsAbout(await siblingsOf(api, target), events)
  const recorded = findingsIn(own, pods, config)
  const reported = await controllerFindings(api, stored, config)
  const findings = [...(recorded.length > 0 ? recorded : withoutEvent(pods)), ...reported]
  const verdict = recorded.length > 0 ? 'stuck' : pods.length === 0 && reported.length > 0 ? 'waits' : 'unknown'
  const [workload = toWorkload(target.kind ?? '', target, true, { podSets: () => [] })] = workloadsAmong(
    [target],
    config,
  )
  const fails = findings.some((each) => isFailure(each, strict))
  const result: Result = {
    summary: { workload, verdict, doubts: [] },
    action: actionOf(findings.length, fails, 'enforce'),
    findings,
  }
  const notice =
    pods.length > 0
      ? `you may not list nodes, so this comes from the Events in ${namespaceOf(target)}; anyone who may create Events there can write one`
      : 'you may not list nodes, so podfit has only read what the controllers report; no pod is waiting for a node'
  return { results: [result], errors: [], notices: [...podNotices(subject), plain(notice)] }
}

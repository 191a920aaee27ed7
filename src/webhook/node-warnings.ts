// Warns of the workloads that a taint, a label or a cordon strands. It never denies.
import { setImmediate as nextTurn } from 'node:timers/promises'
import { nodeInfoOf, type NodeInfo } from '../cluster/node-info.js'
import { checkStored } from '../cluster/stored-check.js'
import type { NodeChange } from '../evaluate/node-change.js'
import { changesBetween } from '../evaluate/node-change/difference.js'
import { withStored } from '../evaluate/node-change/running.js'
import { Series, type Stranded, type Work } from '../evaluate/node-change/series.js'
import type { KubeObject } from '../kube/objects.js'
import type { UserInfo } from '../live/access.js'
import { decide } from '../policy/decide.js'
import type { Mode } from '../policy/exemptions.js'
import { nodeWarningLines, type NodeReport } from '../report/node-warnings.js'
import { untilDeadline } from './confirm.js'
import type { ReviewContext } from './evaluate-review.js'
import { namespaceModes } from './pending/modes.js'
import type { AdmissionRequest } from './review.js'
import type { StrandedReader } from './stranded-reader.js'

/** Gives the warnings for a review of a node. */
export type NodeWarner = (request: AdmissionRequest, deadline: number) => Promise<string[]>

export interface NodeWarnerDeps extends Pick<ReviewContext, 'cluster' | 'ownNamespace'> {
  /** Absent where `userInfo` cannot be trusted. No workload is named then. */
  owners?: StrandedReader
  /** Give this where the chart's exempt namespaces are known. */
  modeIn?: (namespace: string) => Mode
  /** How long after one node the next one of the same kubectl command may come. */
  seriesGapMs?: number
}

/** Other reviews wait at most about this long for a review of a node. */
const sliceMs = 2
const mostWaiting = 16
/** Their lines must fit in what the API server passes on. */
const mostNamed = 7

/** Returns whether the work was finished by the deadline. */
async function inSlices(work: Work, deadline: number): Promise<boolean> {
  for (let sliceEnd = performance.now() + sliceMs; !work.next().done;) {
    if (performance.now() < sliceEnd) continue
    await nextTurn()
    if (performance.now() > deadline) return false
    sliceEnd = performance.now() + sliceMs
  }
  return true
}

const infoOf = (node: KubeObject): NodeInfo => nodeInfoOf(checkStored('Node', node))

export function nodeWarner(deps: NodeWarnerDeps): NodeWarner {
  const { cluster, owners, modeIn = namespaceModes(cluster, deps.ownNamespace), seriesGapMs = 300 } = deps
  // One review runs at a time, so that there is at most one copy of the nodes.
  let queue: Promise<unknown> = Promise.resolve()
  let waiting = 0
  let last: { key: string; series: Series; expiry: NodeJS.Timeout } | undefined

  function judge(stranded: Stranded, series: Series): NodeReport['named'][number] | undefined {
    const mode = modeIn(stranded.workload.namespace)
    const evaluation = mode === 'off' || mode === 'audit' ? undefined : series.evaluate(stranded)
    const [finding] = evaluation ? decide(evaluation, { rules: cluster.config.rules, mode }).findings : []
    return finding && evaluation && { finding, summary: evaluation.summary }
  }

  /** The stored object may be ignored, or tolerate the change. So each is read before it is named. */
  async function confirm(
    first: Stranded[],
    series: Series,
    user: UserInfo,
    deadline: number,
  ): Promise<Pick<NodeReport, 'named' | 'others'>> {
    if (!owners) return { named: [], others: first.length }
    const read = async (each: Stranded): Promise<{ each: Stranded; mayBeNamed: boolean }> => {
      const [stored, mayBeNamed] = await Promise.all([
        owners.read(each.owner, deadline),
        cluster.config.details !== 'never' && owners.mayListPods(user, each.workload.namespace, deadline),
      ])
      return { each: stored ? { ...each, workload: withStored(each.workload, stored) } : each, mayBeNamed }
    }
    const judged = (await Promise.all(first.map(read))).flatMap(({ each, mayBeNamed }) => {
      const line = judge(each, series)
      return line ? { line, mayBeNamed } : []
    })
    const named = judged.flatMap(({ line, mayBeNamed }) => (mayBeNamed ? line : []))
    return { named, others: judged.length - named.length }
  }

  async function review(
    request: AdmissionRequest,
    node: NodeInfo,
    changes: NodeChange[],
    deadline: number,
  ): Promise<string[]> {
    const key = JSON.stringify([request.userInfo?.username, request.dryRun, changes])
    const goesOn = last?.key === key && !last.series.names.includes(node.name)
    const series = goesOn && last ? last.series : new Series(cluster, changes)
    clearTimeout(last?.expiry)
    last = undefined
    const found: Stranded[] = []
    const warned: Stranded[] = []
    function* judgeAll(): Work {
      for (const each of found) {
        if (judge(each, series)) warned.push(each)
        yield
      }
    }
    // The search gets half of the time, so that what it has found can still be read and worded.
    const part = (share: number): number => performance.now() + (deadline - performance.now()) * share
    const searchBy = part(0.5)
    const searched = await inSlices(
      series.change(node, found, () => performance.now() > searchBy),
      part(0.75),
    )
    const judged = await inSlices(judgeAll(), part(0.5))
    const { named, others } = await confirm(warned.slice(0, mostNamed), series, request.userInfo ?? {}, deadline)
    if (searched) last = { key, series, expiry: setTimeout(() => (last = undefined), seriesGapMs).unref() }
    return nodeWarningLines({
      ...{ node: node.name, earlier: series.names.length - 1, changes, named },
      others: others + Math.max(0, warned.length - mostNamed),
      isIncomplete: series.isIncomplete || !searched || !judged,
    })
  }

  return async (request, deadline) => {
    const { operation, subResource, object, oldObject } = request
    if (operation !== 'UPDATE' || subResource || !object || !oldObject) return []
    const before = infoOf(oldObject)
    const changes = changesBetween(before, infoOf(object))
    if (changes.length === 0) return []
    const unchecked = nodeWarningLines({
      node: before.name,
      earlier: 0,
      changes,
      named: [],
      others: 0,
      isIncomplete: true,
    })
    if (waiting >= mostWaiting) return unchecked
    waiting++
    const lines = queue.then(() =>
      performance.now() < deadline ? review(request, before, changes, deadline) : unchecked,
    )
    queue = lines.catch(() => undefined).finally(() => waiting--)
    return untilDeadline(lines, deadline, unchecked)
  }
}

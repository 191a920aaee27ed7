import type { Cluster } from '../cluster/cluster.js'
import { unlimited } from '../kube/budget.js'
import { label } from '../kube/labels.js'
import { judge, type Court, type Judgement } from '../verdict/judge.js'
import { judgeRolling } from '../verdict/update.js'
import { revisionKeys } from '../workload/controllers.js'
import type { StoredPod, StoredWorkload } from '../workload/inventory.js'
import { mustSurge } from '../workload/strategy.js'
import { assessJudged, type Assessment, type Request } from './assess.js'

const revisionOf = ({ labels }: StoredPod): string => revisionKeys.map((key) => label(labels, key)).join()

/** A rollout that hangs has a Pending pod of one revision, and all of its running pods of others. */
function judgeStored({ workload, pods }: StoredWorkload, court: Court): Judgement {
  const judgement = judge(workload, court)
  const pending = pods.find(({ node }) => node === undefined)
  const rolling =
    pending &&
    mustSurge(workload) &&
    pods.every((pod) => pod.node === undefined || revisionOf(pod) !== revisionOf(pending))
  return rolling && judgement.ruling.verdict === 'fits' && !workload.idle ? judgeRolling(judgement, court) : judgement
}

export function audit(stored: readonly StoredWorkload[], cluster: Cluster, request: Request = {}): Assessment[] {
  const court = { cluster, budget: unlimited }
  return stored.map((each) => {
    const running = each.pods.filter(({ node }) => node !== undefined).length
    return {
      ...assessJudged(judgeStored(each, court), court, request),
      pods: { running, pending: each.pods.length - running },
    }
  })
}

// Where declared pools stand for the cluster, a DaemonSet's pod must fit a node of each pool that it targets.
import { derived } from '../cluster/cluster.js'
import { absent, among, type Pool } from '../cluster/pool.js'
import { noLabels } from '../kube/labels.js'
import type { Requirement } from '../kube/objects.js'
import { selectorChecks } from '../scheduler/filters/node-affinity.js'
import { keepsOut } from '../scheduler/filters/taint-toleration.js'
import { fitsOnPool } from '../scheduler/pools.js'
import { currentView, type EvaluationContext } from '../scheduler/view.js'
import { templateTolerations, type Pod } from '../workload/pod.js'
import { declaredPools } from './providers/declared.js'
import { COMPUTE_TYPE } from './providers/fargate.js'

const poolsOf = derived(['Node'], declaredPools)

/** The pool with only the labels that are certain. No requirement holds for a label that may have any value. */
function withSureLabels(pool: Pool, arch: string): Pool {
  const otherwise = (key: string): readonly Requirement[] => {
    // `podfit pools` gives every Windows pool this label.
    if (key === 'kubernetes.io/os') return among(key, 'linux')
    if (key === 'kubernetes.io/arch') return among(key, arch)
    if (key === COMPUTE_TYPE) return absent(key)
    const own = pool.otherwise(key)
    return own.length > 0 ? own : among(key)
  }
  return { ...pool, otherwise }
}

/** The pools in which the DaemonSet surely makes pods. Its controller decides that from the template alone. */
export function targetedPools(pod: Pod, context: EvaluationContext): Pool[] {
  const { cluster, budget } = context
  const { template, nodeAffinity, nodeName, workload } = pod
  if (!cluster.isDeclaredOnly || !workload.definition.onePodPerNode || nodeName !== undefined) return []
  const nodeSelector = template.spec.nodeSelector ?? noLabels
  const checks = selectorChecks({ nodeSelector, nodeAffinity }, currentView(pod, context))
  const tolerant = { tolerations: templateTolerations(template), nodeName }
  return poolsOf(cluster).filter(
    (pool) =>
      pool.maxNodes > 0 &&
      !pool.taints.some((taint) => keepsOut(taint, tolerant, () => false)) &&
      ['amd64', 'arm64'].every((arch) => fitsOnPool(checks, withSureLabels(pool, arch), budget).length > 0),
  )
}

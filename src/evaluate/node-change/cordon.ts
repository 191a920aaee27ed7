import { and, intersects, isEmpty } from '../../cluster/node-set.js'
import { cordonTaint } from '../../kube/taints.js'
import type { Check } from '../../scheduler/check.js'
import { toleratedNodes } from '../../scheduler/filters/taint-toleration.js'
import { nodesExcept } from '../conflicts.js'
import type { Finding } from '../finding.js'

/**
 * A cordon that counts as lasting is held as a taint. If the pod could use a node but for that, the finding blames the cordon,
 * which no toleration is meant to get past.
 */
export function withCordonNamed(finding: Finding): Finding {
  if (finding.evidence?.type !== 'conflict') return finding
  const { conflict } = finding.evidence
  const { pod, view, checks } = conflict.bestCase
  const taintCheck = conflict.checks.find(({ cause }) => cause.kind === 'taint')
  const { nodes } = view.cluster
  if (!taintCheck || isEmpty(nodes.cordoned)) return finding
  const tolerated = toleratedNodes(pod, view, (taint) => taint.key === cordonTaint.key || view.ignoresTaint(taint))
  if (!intersects(and(nodesExcept(conflict, taintCheck), tolerated), nodes.cordoned)) return finding
  const cordonCheck: Check = { ...taintCheck, cause: { kind: 'cordon' } }
  const swapped = (all: readonly Check[]): Check[] => all.map((check) => (check === taintCheck ? cordonCheck : check))
  const bestCase = { ...conflict.bestCase, checks: swapped(checks) }
  const paths = finding.paths.filter((path) => path.at(-1) !== 'tolerations')
  return {
    ...finding,
    code: 'nodes-cordoned',
    paths: paths.length > 0 ? paths : [pod.template.specPath],
    evidence: { type: 'conflict', conflict: { ...conflict, bestCase, checks: swapped(conflict.checks) } },
  }
}

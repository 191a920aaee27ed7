// Compares a round of real answers with podfit's. `engine` is passed in, so that it can be the source or a bundle.
import { isDeepStrictEqual } from 'node:util'
import { reviewOf } from '../support/objects.js'

export const engineSource = `
  export { lint } from './src/index.ts'
  export { defaultConfig } from './src/config/schema.ts'
  export { clusterFrom } from './src/files/cluster-files.ts'
  export { evaluateReview } from './src/webhook/evaluate-review.ts'`

const differs = (field, got, real) =>
  isDeepStrictEqual(got, real) ? [] : [`${field} is ${JSON.stringify(got)}, and really ${JSON.stringify(real)}`]
const wrongStuck = (what) => [`wrong stuck: ${what}`]

function podFaults({ refused, nodes, message }, got) {
  const invalid = got.findings.some(({ code }) => code === 'invalid-manifest')
  // The API server has rules beyond placement, so podfit need not know of every refusal.
  if (refused) return []
  if (got.verdict === 'stuck' && nodes.length > 0) return wrongStuck(`it fits ${nodes}`)
  if (invalid) return [`called invalid: ${got.findings[0].notes}`]
  return [
    ...differs('nodes', got.nodes, nodes),
    ...differs('message', got.message, message),
    ...differs('placeable', got.replicas.placeable, Math.min(1, nodes.length)),
  ]
}

/** Each entry is a case's name, its faults, and tags to count. */
export function comparePods({ cluster, cases }, { lint }) {
  const { results } = lint(
    cases.map(({ pod }) => pod),
    cluster,
    { showNodes: true },
  )
  return cases.map((each, index) => ({
    name: each.pod.metadata.name,
    faults: podFaults(each, results[index]),
    tags: each.refused ? ['pods that the API server refused'] : ['pods', `pods: ${results[index].verdict}`],
  }))
}

function rolloutFaults({ rollout: { pods, before, after, hangs }, ordered }, { cluster: text, isBest }, engine) {
  const { cluster } = engine.clusterFrom(
    [
      { name: 'cluster', text },
      { name: 'pods', text: JSON.stringify({ items: pods }) },
    ],
    engine.defaultConfig,
  )
  const denied =
    engine.evaluateReview(reviewOf(after, before).request, { cluster, budget: () => {} }).evaluation.summary.verdict ===
    'stuck'
  if (denied && !hangs) return wrongStuck('its rollout went through')
  // A hang that passes with other pods or taints, or that stops only some nodes of a DaemonSet, is let through by design.
  return hangs && !denied && isBest && !ordered && after.kind === 'Deployment'
    ? ['its rollout hangs, and was let through']
    : []
}

function workloadFaults(each, got) {
  const { placed, messages, ordered, pendingAtBest } = each
  if (got.verdict === 'stuck' && !pendingAtBest)
    return wrongStuck(messages.length === 0 ? 'every pod got a node' : 'every pod got a node at best')
  if (got.findings[0]?.code === 'pod-refused') return differs('pods made', 0, placed + messages.length)
  if (ordered) return []
  // Which node a replica lands on can change the reasons, so only the first pod's message is certain.
  const message =
    placed === 0 && messages.length > 0 && !messages.includes(got.message)
      ? differs('message', got.message, messages)
      : []
  return [
    ...differs('placeable', got.replicas?.placeable, placed),
    ...differs('fits', got.verdict === 'fits', messages.length === 0),
    ...message,
  ]
}

export const compareWorkloads = (round, engine) =>
  round.cases.map((each) => {
    const [got] = engine.lint([each.object], `${round.cluster}---\n${JSON.stringify({ items: each.storage })}`).results
    const order =
      each.ordered && `order-dependent workloads: ${got.replicas?.placeable === each.placed ? 'same' : 'another'} count`
    return {
      name: `${each.object.kind} ${each.object.metadata.name}`,
      faults: [...workloadFaults(each, got), ...(each.rollout ? rolloutFaults(each, round, engine) : [])],
      tags: [
        'workloads',
        `workloads: ${got.verdict}`,
        order,
        each.rollout && `rollouts: ${each.rollout.hangs ? 'hung' : 'completed'}`,
      ].filter(Boolean),
    }
  })

const jointTag = ({ results }) =>
  results.some(({ verdict }) => verdict === 'stuck') ? 'one workload is stuck alone' : 'no workload is stuck alone'

export const compareReleases = (round, engine) =>
  round.cases.map(({ name, objects, pending }) => {
    const report = engine.lint(objects, round.cluster)
    const [{ verdict }] = report.releases
    const outcome = pending > 0 ? `left Pending, ${jointTag(report)}` : 'came up'
    return {
      name,
      faults: verdict === 'stuck' && pending === 0 ? wrongStuck('every pod of the release got a node') : [],
      tags: ['releases', `releases that ${pending > 0 ? 'were ' : ''}${outcome}: ${verdict}`],
    }
  })

/** How many replicas podfit says that the quotas let in. */
function quotaCount({ findings, replicas }) {
  if (findings.some(({ code }) => code === 'quota-needs-resources')) return 0
  const room = findings.find(({ code }) => code === 'quota-exceeded')?.notes[0]
  return room ? Number(/for (\d+) of/.exec(room)?.[1] ?? 0) : replicas.wanted
}

/** The count must be the same before the workload has pods and after, and for quotas that have counted nothing yet. */
export const compareQuotas = ({ cluster, cases }, { lint }) =>
  cases.map(({ name, object, before, after, created, refusal = '' }) => {
    const [, why] = /(exceeded|failed) quota/.exec(refusal) ?? []
    if (refusal && !why)
      return { name, faults: [], tags: ['quota cases that the API server refused for another reason'] }
    const uncounted = before.map((each) => (each.kind === 'ResourceQuota' ? { ...each, status: undefined } : each))
    const faults = Object.entries({ before, uncounted, after }).flatMap(([when, objects]) => {
      const [got] = lint([object], [...cluster, ...objects]).results
      const lacks = got.findings.some(({ code }) => code === 'quota-needs-resources')
      return [
        ...differs(`${when}: pods created`, quotaCount(got), created),
        ...(why === 'failed' ? differs(`${when}: a missing request`, lacks, true) : []),
      ]
    })
    const outcome = { exceeded: created > 0 ? 'room for some' : 'room for none', failed: 'a missing request' }
    return { name, faults, tags: ['quotas', `quotas: ${outcome[why] ?? 'room for all'}`] }
  })

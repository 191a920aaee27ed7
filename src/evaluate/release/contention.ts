import type { Contender, Contention } from '../../best-case/joint/contender.js'
import { everyoneIn } from '../../best-case/joint/prove.js'
import type { Path } from '../../kube/objects.js'
import type { Cause } from '../../scheduler/check.js'
import { pathOf } from '../causes.js'
import { sampleOf, type Note } from '../notes.js'

function isAbout({ over }: Contention, cause: Cause): boolean {
  if (over.kind === 'resource') return cause.kind === 'resource' && cause.name === over.name && over.name !== 'pods'
  if (over.kind === 'port') return cause.kind === 'port' && cause.port.port === over.port.port
  return over.kind === 'antiAffinity' && cause.kind === 'antiAffinity' && cause.term.topologyKey === over.key
}

/** The contender's own fields that take part: what it asks for, and how many times. */
export function contentionPaths(contention: Contention, { member, checks }: Contender): Path[] {
  const { pod } = member.podSet
  const { countPath, specPath } = pod.template
  const cause = checks.find((check) => isAbout(contention, check.cause))?.cause
  const paths = [...(cause ? [pathOf(pod, cause)] : []), ...(countPath ? [countPath] : [])]
  return paths.length > 0 ? paths : [specPath]
}

/** Who competes, for what, and by how much it falls short. */
export function contentionNotes(contention: Contention): Note[] {
  const { over, contenders, daemons, wanted, available, nodes, pool } = contention
  const shareOf = ({ pod, wanted: count }: Contender): number =>
    count * (over.kind === 'resource' ? (pod.requests.get(over.name) ?? 0) : 1)
  const all = [...contenders.toSorted((a, b) => shareOf(b) - shareOf(a)), ...daemons]
  const rivals = all.slice(0, 6).map(({ pod: { workload, template, requests }, wanted: count }) => ({
    title: `${workload.kind} ${workload.namespace}/${workload.name}`,
    podSet: workload.templates.length > 1 ? template.name : undefined,
    count: pool ? 1 : count,
    each: over.kind === 'resource' ? requests.get(over.name) : undefined,
  }))
  const index = everyoneIn(contention)[0]?.view.cluster.nodes
  const canGrow = contenders.some(({ newNodes }) => newNodes.length > 0)
  const where = index ? sampleOf(index, nodes) : { names: [], count: 0 }
  return [
    { type: 'rivals', over, rivals, count: all.length },
    { type: 'shortfall', over, wanted, available, nodes: where, pool, canGrow, afterDaemons: daemons.length > 0 },
  ]
}

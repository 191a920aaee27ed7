// Which objects a denial depends on, so that only those are read again before it is given.
import { templateKinds } from '../cluster/template-index.js'
import type { Code } from '../config/codes.js'
import { modelKinds, resourceClaimKinds, resourceOf, volumeKinds, type Kind } from '../kube/kinds.js'
import { mutatorResources } from '../kube/kinds/mutators.js'
import type { Evaluation } from './evaluation.js'
import { isQuotaCode } from './quota/quotas.js'

/** All objects of a kind, those of one namespace, or one of them. */
export interface Dependency {
  kind: Kind
  namespace?: string
  name?: string
}

/** Kinds that can be large, and that most denials do not depend on. */
const costly: (readonly Kind[])[] = [['Pod'], volumeKinds]

/** Kinds of which only the objects in the workload's own namespace matter. */
const isLocal = (kind: Kind): boolean =>
  kind === 'LimitRange' ||
  kind === 'PersistentVolumeClaim' ||
  (kind in mutatorResources && !!resourceOf(kind).namespaced)

export interface Dependencies {
  needed: Dependency[]
  /** The denial holds whatever the objects of these kinds are. */
  needless: Kind[]
}

export interface Denial {
  evaluation: Evaluation
  /** The codes of the findings that cause it. */
  codes: Code[]
  isUpdate: boolean
  /** Whether the workload is still denied as stuck if nothing is known about these kinds. */
  holdsWithout: (kinds: Kind[]) => boolean
}

export function dependenciesOf({ evaluation, codes, isUpdate, holdsWithout }: Denial): Dependencies {
  const { summary, podSets } = evaluation
  const { cluster } = evaluation.context
  const { namespace } = summary.workload
  const isAboutSize = codes.every((code) => code === 'missing-cpu-unit')
  // A quota matters only if `rules` has raised one of its warnings to an error.
  const kinds = modelKinds.filter((kind) => kind !== 'ResourceQuota' || codes.some(isQuotaCode))
  // A warning that `rules` has raised to an error comes from the cluster as it is now, which involves every object.
  if (summary.verdict !== 'stuck' && !isAboutSize) return { needed: kinds.map((kind) => ({ kind })), needless: [] }
  const needless = isAboutSize
    ? costly.flat()
    : costly.reduce<Kind[]>((found, kinds) => (holdsWithout([...found, ...kinds]) ? [...found, ...kinds] : found), [])
  const needsPods = !needless.includes('Pod')
  // In the best case only permanent pods stay. The workload's own pods decide whether an update makes things worse.
  const podNamespaces = needsPods ? [namespace, ...[...cluster.pods.permanent].map((each) => each.namespace)] : []
  const pods = [...new Set(isUpdate ? [namespace, ...podNamespaces] : podNamespaces)]
  // The labels of other namespaces matter only for anti-affinity that selects namespaces.
  const selectsNamespaces = [...podSets.map(({ pod }) => pod), ...cluster.pods.permanent].some(({ antiAffinity }) =>
    antiAffinity.some(({ namespaceSelector }) => namespaceSelector?.length),
  )
  const needed = kinds.flatMap((kind): Dependency | Dependency[] => {
    if (kind === 'Pod') return pods.map((each) => ({ kind, namespace: each }))
    if (kind === 'Namespace') return needsPods && selectsNamespaces ? { kind } : { kind, name: namespace }
    // A template matters only beside its pods, which show what admission does to it.
    if (templateKinds.includes(kind)) return pods.length > 0 ? { kind, namespace } : []
    if (needless.includes(kind) || resourceClaimKinds.includes(kind)) return []
    // Other pods' claims count against a node's attach limit.
    return isLocal(kind) && !(needsPods && volumeKinds.includes(kind)) ? { kind, namespace } : { kind }
  })
  return { needed, needless }
}

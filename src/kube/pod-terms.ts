import { label, matches, toSelector, type Selector } from './labels.js'
import type { Labels, PodAffinity, PodAffinityTerm, Requirement } from './objects.js'

/** A required pod affinity or anti-affinity term, with its owner's namespace and label keys worked in. */
export interface PodTerm {
  topologyKey: string
  selector: Selector
  namespaces: readonly string[]
  namespaceSelector: Selector
}

export interface PodIdentity {
  namespace: string
  labels: Labels
}

type Selecting = Pick<PodAffinityTerm, 'labelSelector' | 'matchLabelKeys' | 'mismatchLabelKeys'>

/** Merges `matchLabelKeys` and `mismatchLabelKeys` as the API server does. Doing so twice changes nothing. */
export function podSelector({ labelSelector, matchLabelKeys, mismatchLabelKeys }: Selecting, labels: Labels): Selector {
  const selector = toSelector(labelSelector)
  if (!selector || (!matchLabelKeys && !mismatchLabelKeys)) return selector
  const own = (operator: string, keys: string[] = []): Requirement[] =>
    keys.flatMap((key) => {
      const value = label(labels, key)
      return value === undefined ? [] : [{ key, operator, values: [value] }]
    })
  return [...selector, ...own('In', matchLabelKeys), ...own('NotIn', mismatchLabelKeys)]
}

export const podTermsOf = (affinity: PodAffinity | undefined, owner: PodIdentity): PodTerm[] =>
  affinity?.requiredDuringSchedulingIgnoredDuringExecution?.map((term) => ({
    topologyKey: term.topologyKey,
    selector: podSelector(term, owner.labels),
    namespaces: term.namespaces?.length || term.namespaceSelector ? (term.namespaces ?? []) : [owner.namespace],
    namespaceSelector: toSelector(term.namespaceSelector),
  })) ?? []

export const termMatches = (term: PodTerm, pod: PodIdentity, namespaceLabels: (name: string) => Labels): boolean =>
  (term.namespaces.includes(pod.namespace) ||
    (term.namespaceSelector !== undefined && matches(term.namespaceSelector, namespaceLabels(pod.namespace)))) &&
  matches(term.selector, pod.labels)

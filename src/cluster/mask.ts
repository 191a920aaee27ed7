import { isRecord, type Condition, type Labels } from '../kube/objects.js'

/** `true` keeps a value whole. A map applies to an object, or to each object of a list. */
export type Mask = true | ((value: never) => unknown) | { [field: string]: Mask }

const isBlank = (value: unknown): boolean =>
  value === undefined || (typeof value === 'object' && Object.keys(value ?? {}).length === 0)

export function pick(value: unknown, mask: Mask): unknown {
  if (mask === true || value === undefined || value === null) return value ?? undefined
  if (typeof mask === 'function') return mask(value as never)
  if (Array.isArray(value)) return value.map((item) => pick(item, mask))
  if (!isRecord(value)) return value
  const picked: Record<string, unknown> = {}
  for (const field in mask) {
    const kept = pick(value[field], mask[field] ?? true)
    // An empty selector means something, so what is kept whole is kept even when empty.
    if (mask[field] === true ? kept !== undefined : !isBlank(kept)) picked[field] = kept
  }
  return picked
}

export const fields = (names: string): Record<string, Mask> =>
  Object.fromEntries(names.split(' ').map((name) => [name, true]))

const placementAnnotation = new RegExp(
  `^(${[
    'podfit.dev/ignore(.[a-z-]+)?',
    'meta.helm.sh/release-name',
    'argocd.argoproj.io/tracking-id',
    'kubernetes.io/config.mirror',
    'pv.kubernetes.io/bind-completed',
    'volume.kubernetes.io/selected-node',
    'volume.beta.kubernetes.io/storage-class',
    'storageclass.(beta.)?kubernetes.io/is-default-class',
    'scheduler.alpha.kubernetes.io/(defaultTolerations|node-selector)',
    'openshift.io/node-selector',
    'multicluster.admiralty.io/elect',
    'inject.istio.io/templates',
    'runai/enforce-scheduler-name',
    'cluster.x-k8s.io/cluster-api-autoscaler-node-group-(min|max)-size',
    'capacity.cluster-autoscaler.kubernetes.io/[\\w-]+',
  ]
    .join('|')
    .replaceAll('.', '\\.')})$`,
)

export const placementAnnotations = (all: Labels): Labels =>
  Object.fromEntries(Object.entries(all).filter(([key]) => placementAnnotation.test(key)))

export const conditionsMask =
  (...types: string[]): Mask =>
  (all: Condition[]) =>
    pick(
      all.filter(({ type }) => types.includes(type)),
      fields('type status reason'),
    )

export const nameFields = fields('name namespace')
export const metadataMask = {
  ...nameFields,
  ...fields('labels deletionTimestamp'),
  annotations: placementAnnotations,
  ownerReferences: fields('apiVersion kind name controller'),
}

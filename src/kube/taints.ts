import { toInteger } from './labels.js'
import type { Taint, Toleration } from './objects.js'

/** The scheduler treats `spec.unschedulable` as this taint, whether or not the node has it. */
export const cordonTaint: Taint = { key: 'node.kubernetes.io/unschedulable', effect: 'NoSchedule' }

/** Taints that mark a node on its way out. */
export const leavingKeys = new Set([
  'ToBeDeletedByClusterAutoscaler',
  'karpenter.sh/disrupted',
  'karpenter.sh/disruption',
])

// Effects vary by installation, so only the key counts.
const temporaryKeys = new Set([
  ...leavingKeys,
  ...['not-ready', 'unreachable', 'unschedulable', 'network-unavailable'].map((name) => `node.kubernetes.io/${name}`),
  ...['memory', 'disk', 'pid'].map((name) => `node.kubernetes.io/${name}-pressure`),
  'node.cloudprovider.kubernetes.io/uninitialized',
  'node.cloudprovider.kubernetes.io/shutdown',
  'node.cluster.x-k8s.io/uninitialized',
  'cloud.google.com/impending-node-termination',
  'NodeWithImpairedVolumes',
  'karpenter.sh/unregistered',
  'cni.istio.io/not-ready',
])
const temporaryPattern =
  /^(readiness\.k8s\.io|(startup|status|ignore)-taint\.cluster-autoscaler\.kubernetes\.io)\/|\/agent-not-ready$/

/** Whether a taint with this key goes away without anyone's help. */
export const isTemporaryTaint = (key: string): boolean => temporaryKeys.has(key) || temporaryPattern.test(key)

export const blocks = (taint: Taint): boolean => taint.effect === 'NoSchedule' || taint.effect === 'NoExecute'

/** A number that Gt and Lt can compare. Unlike in node affinity, it may have no plus sign and no leading zero. */
export const toTaintNumber = (value = ''): bigint | undefined =>
  /^(0|-?[1-9]\d*)$/.test(value) ? toInteger(value) : undefined

export function tolerates({ key, operator, value, effect }: Toleration, taint: Taint): boolean {
  if ((effect && effect !== taint.effect) || (key && key !== taint.key)) return false
  if (operator === 'Exists') return true
  if (!operator || operator === 'Equal') return (value ?? '') === (taint.value ?? '')
  // Only an API server with the 1.35 feature gate on lets Gt and Lt through.
  const own = toTaintNumber(value)
  const other = toTaintNumber(taint.value)
  if (own === undefined || other === undefined) return false
  return operator === 'Gt' ? other > own : operator === 'Lt' && other < own
}

/** Tolerations for the taints that stand for these node conditions. */
export const tolerateConditions = (effect: string, ...names: string[]): Toleration[] =>
  names.map((name) => ({ key: `node.kubernetes.io/${name}`, operator: 'Exists', effect }))

export const isTolerated = (tolerations: readonly Toleration[], taint: Taint): boolean =>
  tolerations.some((toleration) => tolerates(toleration, taint))

/** Seconds until these taints evict a pod: 0 for at once, Infinity for never. Each taint takes its first toleration. */
export function secondsToEviction(tolerations: readonly Toleration[], taints: readonly Taint[]): number {
  let seconds = Infinity
  for (const taint of taints) {
    if (taint.effect !== 'NoExecute') continue
    const toleration = tolerations.find((each) => tolerates(each, taint))
    seconds = Math.min(seconds, toleration ? (toleration.tolerationSeconds ?? Infinity) : 0)
  }
  return Math.max(0, seconds)
}

export const formatTaint = ({ key, value, effect }: Taint): string => `${key}${value ? `=${value}` : ''}:${effect}`

/** Reads kubectl's `key=value:Effect`. A missing effect is the empty string. */
export function parseTaint(text: string): Taint {
  const [pair = '', effect = ''] = text.trim().split(':')
  const [key = '', value] = pair.split('=')
  return value ? { key, value, effect } : { key, effect }
}

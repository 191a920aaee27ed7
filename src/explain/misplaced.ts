// Placement fields that are misspelt or at the wrong depth. kubectl refuses them; a less strict client deploys without them.
import { nearMiss } from '../kube/near-miss.js'
import { isRecord, type Path } from '../kube/objects.js'
import { valueAt, type FieldError } from '../kube/schema-errors.js'
import type { Workload } from '../workload/workload.js'

type Level = 'outside' | 'pod' | 'container' | 'resources' | 'affinity' | 'rules'

const sides = ['nodeAffinity', 'podAffinity', 'podAntiAffinity']
const homes = new Map<string, Level>([
  ...[
    'tolerations',
    'nodeSelector',
    'affinity',
    'topologySpreadConstraints',
    'priorityClassName',
    'runtimeClassName',
  ].map((key) => [key, 'pod'] as const),
  ...sides.map((key) => [key, 'affinity'] as const),
  ...['required', 'preferred'].map((how) => [`${how}DuringSchedulingIgnoredDuringExecution`, 'rules'] as const),
  ['requests', 'resources'],
  ['limits', 'resources'],
])

const podFields = new Set(
  `activeDeadlineSeconds affinity automountServiceAccountToken containers dnsConfig dnsPolicy enableServiceLinks ephemeralContainers
  hostAliases hostIPC hostNetwork hostPID hostUsers hostname hostnameOverride imagePullSecrets initContainers nodeName nodeSelector os
  overhead preemptionPolicy priority priorityClassName readinessGates resourceClaims resources restartPolicy runtimeClassName
  schedulerName schedulingGates schedulingGroup securityContext serviceAccount serviceAccountName setHostnameAsFQDN
  shareProcessNamespace subdomain terminationGracePeriodSeconds tolerations topologySpreadConstraints volumes workloadRef`.split(
    /\s+/,
  ),
)

// The same few dozen keys recur in every manifest.
const meanings = new Map<string, string | undefined>()

function fieldMeant(key: string): string | undefined {
  if (homes.has(key)) return key
  if (!meanings.has(key) && meanings.size < 4096) meanings.set(key, nearMiss(key, homes.keys()))
  return meanings.get(key)
}

function levelsOf({ spec, specPath }: Workload): [Level, Path][] {
  const levels: [Level, Path][] = specPath.map((_, depth) => ['outside', specPath.slice(0, depth)])
  levels.push(['outside', [...specPath.slice(0, -1), 'metadata']], ['pod', specPath])
  for (const list of ['containers', 'initContainers'] as const) {
    for (const index of (spec[list] ?? []).keys())
      levels.push(['container', [...specPath, list, index]], ['resources', [...specPath, list, index, 'resources']])
  }
  if (spec.affinity)
    levels.push(
      ['affinity', [...specPath, 'affinity']],
      ...sides.map((side): [Level, Path] => ['rules', [...specPath, 'affinity', side]]),
    )
  return levels
}

export interface Misplaced {
  path: Path
  field: string
  /** Where it belongs, if that is plain. */
  home: Path | undefined
}

function homeOf(field: string, level: Level, path: Path, specPath: Path): Path | undefined {
  const home = homes.get(field)
  if (home === level) return [...path, field]
  if (home === 'resources') return level === 'container' ? [...path, 'resources', field] : undefined
  return home === 'rules' ? undefined : [...specPath, ...(home === 'affinity' ? ['affinity'] : []), field]
}

function isStray(level: Level, key: string): boolean {
  if (level === 'pod') return !podFields.has(key)
  if (level === 'container') return homes.has(key) || key === 'cpu' || key === 'memory'
  return level !== 'outside' && homes.get(key) !== level && key !== 'claims'
}

/** `unindented` are strays right after an empty field, which they were pasted out of. */
export function strayFields(workload: Workload): { misplaced: Misplaced[]; unindented: FieldError[] } {
  const [misplaced, unindented]: [Misplaced[], FieldError[]] = [[], []]
  for (const [level, path] of levelsOf(workload)) {
    const fields = valueAt(workload.object, path)
    if (!isRecord(fields)) continue
    let empty: string | undefined
    for (const key in fields) {
      const field = fields[key] === undefined || (level === 'pod' && podFields.has(key)) ? undefined : fieldMeant(key)
      if (field !== undefined && homes.get(field) === level && field !== key)
        misplaced.push({ path: [...path, key], field, home: [...path, field] })
      else if (empty !== undefined && isStray(level, key)) {
        unindented.push({
          path: [...path, key],
          problem: `is not a field here, and ${empty} above it is empty`,
          help: `indent it under ${empty}`,
        })
      } else if (field !== undefined && homes.get(field) !== level)
        misplaced.push({ path: [...path, key], field, home: homeOf(field, level, path, workload.specPath) })
      empty = fields[key] === undefined ? key : undefined
    }
  }
  return { misplaced, unindented }
}

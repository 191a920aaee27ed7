// Placement fields that are misspelt or at the wrong depth. kubectl refuses them; a less strict client deploys without them.
import { remove, set } from '../../kube/edits.js'
import { nearMiss } from '../../kube/near-miss.js'
import { isRecord, type Path } from '../../kube/objects.js'
import { formatPath, valueAt, type FieldError } from '../../kube/schema-errors.js'
import type { PodSetTemplate } from '../../workload/workload.js'
import { finding, type Finding } from '../finding.js'
import type { Note } from '../notes.js'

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
  evictionResponders hostAliases hostIPC hostNetwork hostPID hostUsers hostname hostnameOverride imagePullSecrets initContainers nodeName nodeSelector os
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

function levelsOf({ spec, specPath, templatePath, labelsPath, workload }: PodSetTemplate): [Level, Path][] {
  // Outside a pod template, a custom object's fields may have any names. One with no template has its labels elsewhere.
  if (labelsPath) return []
  const outside = specPath.map((_, depth): [Level, Path] => ['outside', specPath.slice(0, depth)])
  const levels = outside.slice(workload.definition.custom ? templatePath.length : 0)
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

/** Where the field belongs, if that is clear. */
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

function misplacedFinding(template: PodSetTemplate, path: Path, field: string, home: Path | undefined): Finding {
  const { object } = template.workload
  const edits = home && valueAt(object, home) === undefined ? [set(home, valueAt(object, path)), remove(path)] : []
  const note: Note = { type: 'misplaced', key: String(path.at(-1)), field, home: home ? formatPath(home) : '' }
  return finding('misplaced-field', [path], [note], { type: 'edits', template, edits, isOwn: true })
}

/** `unindented` are unknown fields right after an empty one: they lost their indentation under it. */
export function strayFields(template: PodSetTemplate): { misplaced: Finding[]; unindented: FieldError[] } {
  const misplaced: Finding[] = []
  const unindented: FieldError[] = []
  for (const [level, path] of levelsOf(template)) {
    const fields = valueAt(template.workload.object, path)
    if (!isRecord(fields)) continue
    let empty: string | undefined
    for (const key in fields) {
      const field = fields[key] === undefined || (level === 'pod' && podFields.has(key)) ? undefined : fieldMeant(key)
      const isMisspelt = field !== undefined && homes.get(field) === level && field !== key
      if (!isMisspelt && empty !== undefined && isStray(level, key)) {
        const problem = `is not a field here, and ${empty} above it is empty`
        unindented.push({ path: [...path, key], problem, help: `indent it under ${empty}` })
      } else if (field !== undefined && (isMisspelt || homes.get(field) !== level))
        misplaced.push(misplacedFinding(template, [...path, key], field, homeOf(field, level, path, template.specPath)))
      empty = fields[key] === undefined ? key : undefined
    }
  }
  return { misplaced: misplaced.slice(0, 5), unindented }
}

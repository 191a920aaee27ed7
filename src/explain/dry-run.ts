// A finding about the pod of a dry run, in the terms of the manifest. Field paths, the scheduler's message and notes on
// the workload go to every user, so they must hold nothing that only the returned pod has.
import { isDeepStrictEqual } from 'node:util'
import type { Note } from '../evaluate/notes.js'
import type { Edit } from '../kube/edits.js'
import { isRecord, type Path, type PodSpec } from '../kube/objects.js'
import { toMilli } from '../kube/quantity.js'
import { aggregate, ownRequests } from '../kube/requests.js'
import { valueAt } from '../kube/schema-errors.js'
import type { Pod } from '../workload/pod.js'
import type { PodSetTemplate } from '../workload/workload.js'
import type { ExplainedFinding } from './explain.js'

/** Whether the returned value is the written one, with at most some defaults filled in. */
function holds(returned: unknown, written: unknown): boolean {
  if (Array.isArray(written))
    return Array.isArray(returned) && written.every((item, index) => holds(returned[index], item))
  if (!isRecord(written)) return written === undefined || written === returned
  return isRecord(returned) && Object.entries(written).every(([key, value]) => holds(returned[key], value))
}

function indexIn(written: unknown, item: unknown): number {
  const name = valueAt(item, ['name'])
  return Array.isArray(written)
    ? written.findIndex((each) => (name === undefined ? holds(item, each) : valueAt(each, ['name']) === name))
    : -1
}

/** The keys of these maps are data. Every other key is the name of a field, which tells nothing. */
const maps = new Set<unknown>(['nodeSelector', 'requests', 'limits', 'labels', 'matchLabels'])

/** The same field in the manifest. The path ends early at a list item or map key that admission added. */
function writtenPath(path: Path, returned: unknown, written: unknown): Path {
  const found: Path[number][] = []
  for (const [depth, part] of path.entries()) {
    const parent = valueAt(written, found)
    const item = valueAt(returned, path.slice(0, depth + 1))
    const own = typeof part === 'number' ? indexIn(parent, item) : part
    if (own === -1) break
    if (maps.has(found.at(-1)) && valueAt(parent, [own]) === undefined) {
      // The API server copies a limit into a missing request.
      const limit = [...found.slice(0, -1), 'limits', own]
      return found.at(-1) === 'requests' && valueAt(written, limit) !== undefined ? limit : found
    }
    found.push(own)
  }
  return found
}

/** Whether the scheduler's message could name a resource or a claim that the manifest does not. */
function namesMore({ requests, template }: Pod, { spec, claimTemplates = [] }: PodSetTemplate): boolean {
  const own = aggregate(spec, ownRequests)
  const claims = ({ volumes = [] }: PodSpec): unknown[] =>
    volumes
      .filter(({ name }) => !claimTemplates.some(({ claim }) => claim.metadata?.name === name))
      .flatMap(
        ({ name, ephemeral, persistentVolumeClaim }) => (ephemeral ? name : persistentVolumeClaim?.claimName) ?? [],
      )
  return (
    [...requests.keys()].some((name) => !own.has(name) && !['cpu', 'memory', 'pods'].includes(name)) ||
    !isDeepStrictEqual(claims(template.spec), claims(spec))
  )
}

/** `pod` is from the dry run, and `written` is its template in the manifest. */
export function inWrittenTerms(finding: ExplainedFinding, pod: Pod, written: PodSetTemplate): ExplainedFinding {
  const returned = pod.workload.object
  const manifest = written.workload.object
  const own = (path: Path): Path => writtenPath(path, returned, manifest)
  const isAsWritten = (path: Path): boolean => {
    const now = valueAt(returned, path)
    const before = valueAt(manifest, own(path))
    if (own(path).length < path.length || before === undefined)
      return now === undefined && own(path).length === path.length
    // The API server writes a quantity in its own form.
    return path.at(-2) === 'requests' || path.at(-2) === 'limits'
      ? toMilli((now ?? 0) as string) === toMilli(before as string)
      : holds(now, before)
  }
  // Admission would undo an edit to a field that it sets.
  const canEdit = ({ op, path }: Edit): boolean => (op === 'add' ? own(path).length === path.length : isAsWritten(path))
  const hidesNames = namesMore(pod, written)
  const isOwn = ({ type }: Note): boolean =>
    type === 'claim' ? !hidesNames : (type !== 'bytes' && type !== 'cores') || finding.paths.every(isAsWritten)
  return {
    ...finding,
    paths: finding.paths.map(own),
    diagnosis: hidesNames ? undefined : finding.diagnosis,
    notes: [{ type: 'dry-run' }, ...finding.notes.filter(isOwn)],
    fixes: finding.fixes
      .filter(({ edits }) => edits.every(canEdit))
      .map((fix) => ({
        ...fix,
        edits: fix.edits.map((edit) => ({ ...edit, path: own(edit.path) })),
        // A term that is copied from the returned pod may hold something that admission added.
        isOwn: fix.isOwn && fix.edits.every((edit) => edit.op === 'set' && typeof edit.value !== 'object'),
      })),
  }
}

// A request that is too large because its unit is missing or wrong.
import { containerRequestsOf } from '../../evaluate/causes.js'
import { set, type Edit } from '../../kube/edits.js'
import { flatMap } from '../../kube/flat-map.js'
import type { Quantity, ResourceRequirements } from '../../kube/objects.js'
import { isBytes, toMilli, toUnits } from '../../kube/quantity.js'
import { isExtended, ownRequests } from '../../kube/requests.js'
import { fieldOf } from '../../workload/field-paths.js'
import type { Pod } from '../../workload/pod.js'

const GiB = 2 ** 30
const smaller: Record<string, string> = { Gi: 'Mi', G: 'M', Ti: 'Gi', T: 'G' }

/** `500` as `500m`, or `512Gi` as `512Mi`. Nobody means 8m by 8, or 16Mi by 16Gi. */
function inSmallerUnit(resource: string, quantity: Quantity | undefined): string | undefined {
  const [, digits = '', unit = ''] = /^(\d+)([A-Za-z]*)$/.exec(String(quantity)) ?? []
  // The API server spells 1000 as 1k.
  if (resource === 'cpu')
    return unit === 'k' ? `${digits}000m` : unit === '' && Number(digits) >= 50 ? `${digits}m` : undefined
  const meant = isBytes(resource) && Object.hasOwn(smaller, unit) ? smaller[unit] : undefined
  return meant && (unit.startsWith('T') || Number(digits) >= 100) ? digits + meant : undefined
}

/** Whether the container's other requests suit a program that really is this large. */
function isMeant(resource: string, resources: ResourceRequirements | undefined): boolean {
  const requests = ownRequests({ resources })
  const cores = Number(requests.get('cpu') ?? 0) / 1000
  const memory = toUnits('memory', requests.get('memory') ?? 0n)
  if ([...requests].some(([name, milli]) => isExtended(name) && milli >= 4000n)) return true
  // The largest machines have 64Gi for each core.
  if (resource !== 'cpu') return cores >= 4 && (resource !== 'memory' || memory <= cores * 64 * GiB)
  // People write millicores as round numbers. Any other number is in cores, unless there is next to no memory.
  return cores % 50 === 0 ? memory >= (cores * GiB) / 4 : memory === 0 || memory > (cores * GiB) / 256
}

export function unitTypos(pod: Pod, name: string): Edit[] {
  return flatMap(containerRequestsOf(pod, name), ({ container: { resources }, at }) => {
    if (isMeant(name, resources)) return []
    const [request, limit] = [resources?.requests, resources?.limits].map((side) => inSmallerUnit(name, side?.[name]))
    const edit = (side: string, value: string): Edit => set(fieldOf(pod.template, ...at, side, name), value)
    if (resources?.requests?.[name] === undefined) return limit ? [edit('limits', limit)] : []
    if (!request) return []
    return [edit('requests', request), ...(limit && toMilli(limit) >= toMilli(request) ? [edit('limits', limit)] : [])]
  })
}

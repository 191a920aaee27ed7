import type { Effect, Fix, NodeFix } from '../../explain/fixes/trial.js'
import type { Edit } from '../../kube/edits.js'
import type { Path } from '../../kube/objects.js'
import { yamlText } from '../../kube/yaml-text.js'
import { listed, named, plural, shellWord, shortPath } from './phrases.js'

function editText(edit: Edit, specPath: Path): string {
  const path = shortPath(edit.path, specPath, edit.op !== 'add')
  if (edit.op === 'remove') return `remove ${path}`
  return edit.op === 'add' ? `add ${yamlText(edit.value)} to ${path}` : `set ${path}: ${yamlText(edit.value)}`
}

function commandOf(change: NodeFix): string {
  const words =
    change.verb === 'label'
      ? ['node', change.node, `${change.key}=${change.value}`]
          .map(shellWord)
          .concat(change.overwrite ? ['--overwrite'] : [])
      : ['node', change.node, ...change.remove.map(({ key, effect }) => `${key}:${effect}-`)].map(shellWord)
  return `kubectl ${change.verb} ${words.join(' ')}`
}

function placesText({ nodes, pools }: Effect): string {
  const places = pools.slice(0, 2).map((pool) => `new nodes of ${pool}`)
  return (nodes.count > 0 ? [named(nodes), ...places] : places).join(' or ')
}

/** What is left to do after a fix with which the workload does not fit now. */
function restText(effect: Effect, details: boolean): string {
  const { verdict, code, unschedulable, targetsNoNode } = effect
  if (targetsNoNode) return 'it then targets no node that the cluster has now, and makes no pod'
  if (verdict === 'fits')
    return `it then needs room${details && placesText(effect) ? ` on ${placesText(effect)}` : ''}, which was not checked`
  if (verdict === 'stuck') {
    const left = details && unschedulable > 0 ? `, and leaves ${plural(unschedulable, 'pod')} with no node` : ''
    return `this is one of several changes that are needed${left}`
  }
  if (verdict === 'unknown') return `this may not be enough${code ? ` (${code})` : ''}`
  const [first] = effect.pools
  if (code === 'needs-new-node') return `it then waits for a new node${details && first ? ` of ${first}` : ''}`
  if (code && code !== 'no-room-now') return `it then still waits (${code})`
  return `it then waits for room${details && placesText(effect) ? ` on ${placesText(effect)}` : ''}`
}

/** Only a fix with which the workload fits now says "to fit". Without `details` it names no node or pool. */
export function fixText({ edits, nodeChange, specPath, effect }: Fix, details: boolean): string {
  const fits = effect.verdict === 'fits' && !effect.isRoomUnknown
  if (nodeChange) {
    const { node, verb } = nodeChange
    const command = commandOf(nodeChange)
    if (fits) return `to fit ${node}, ${verb === 'label' ? 'label it' : 'remove its taint'}: ${command}`
    return `${verb === 'label' ? 'label' : 'remove the taint of'} ${node} (${restText(effect, details)}): ${command}`
  }
  const texts = edits.map((edit) => editText(edit, specPath))
  const shown = listed(texts.length > 4 ? [...texts.slice(0, 3), `likewise in ${texts.length - 3} more places`] : texts)
  if (!fits) return `${shown}; ${restText(effect, details)}`
  return details ? `${shown} to fit ${placesText(effect)}`.trimEnd() : shown
}

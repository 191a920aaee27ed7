// Gatekeeper's Assign, AssignMetadata and ModifySet (open-policy-agent/gatekeeper, pkg/mutation). Each writes only at
// or below its `location`.
import type { LabelSelector } from '../../kube/objects.js'
import { ANY, FieldSet, overlap, type Segments } from './fields.js'
import { kindsWhere, lists, unlessEmpty, withContainerRule, type PolicyRule, type Scope } from './rule.js'

export interface GatekeeperSpec {
  applyTo?: { groups?: string[]; kinds?: string[] }[]
  location?: string
  match?: {
    kinds?: { apiGroups?: string[]; kinds?: string[] }[]
    scope?: string
    source?: string
    name?: string
    namespaces?: string[]
    excludedNamespaces?: string[]
    labelSelector?: LabelSelector
    namespaceSelector?: LabelSelector
  }
  parameters?: {
    operation?: string
    pathTests?: { subPath?: string; condition?: string }[]
    assign?: { value?: unknown; externalData?: { dataSource?: string } }
  }
}

const name = String.raw`[\w-]+|"(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'`
const segment = new RegExp(String.raw`\s*(${name})\s*(?:\[\s*(${name})\s*:\s*(\*|${name})\s*\]\s*)?(?:\.|$)`, 'gy')

const unquoted = (text: string): string => (/^["']/.test(text) ? text.slice(1, -1).replace(/\\(.)/g, '$1') : text)

/** Reads a location such as `spec.containers[name: *].resources.limits."nvidia.com/gpu"`. If it cannot, gives the root. */
function pathOf(location = ''): Segments {
  const found = [...location.matchAll(segment)]
  if (found.map(([text]) => text).join('') !== location) return []
  return found.flatMap(([, field = '', key, value = '']) =>
    key === undefined ? unquoted(field) : [unquoted(field), unquoted(key) === 'name' ? unquoted(value) : ANY],
  )
}

const kindScope = (entries: { groups?: string[]; kinds?: string[] }[] | undefined): Scope => ({
  kinds:
    unlessEmpty(entries) &&
    kindsWhere((kind, group) =>
      (entries ?? []).some(
        (each) => lists(unlessEmpty(each.groups) ?? ['*'], group) && lists(unlessEmpty(each.kinds) ?? ['*'], kind),
      ),
    ),
})

export function gatekeeperRules(kind: string, spec: GatekeeperSpec): PolicyRule[] {
  const { applyTo, location, match = {}, parameters = {} } = spec
  // `Generated` stands for objects that Gatekeeper makes up in order to validate them.
  if (match.source === 'Generated' || match.scope === 'Cluster') return []
  const path = pathOf(location)
  const touched = new FieldSet()
  const onlyIfAbsent =
    kind === 'AssignMetadata' ||
    (parameters.pathTests ?? []).some(({ subPath, condition }) => {
      const tested = pathOf(subPath)
      return condition === 'MustNotExist' && tested.length > 0 && overlap(tested, path)
    })
  if (path.length === 0) touched.write(path)
  else if (kind === 'ModifySet' && parameters.operation !== 'prune') touched.append(path)
  else touched.write(path, parameters.assign?.value, onlyIfAbsent)
  const scope: Scope = {
    ...kindScope(match.kinds?.map(({ apiGroups, kinds }) => ({ groups: apiGroups, kinds }))),
    namespaces: unlessEmpty(match.namespaces),
    names: match.name ? [match.name] : undefined,
    objectSelector: match.labelSelector,
    namespaceSelector: match.namespaceSelector,
  }
  return withContainerRule({
    all: [kindScope(applyTo), scope],
    exclude: unlessEmpty(match.excludedNamespaces) && [{ namespaces: match.excludedNamespaces }],
    ...touched.fields,
    readsRequester: parameters.assign?.externalData?.dataSource === 'Username' || undefined,
  })
}

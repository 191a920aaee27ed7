// Finds the resource or patch that gave a field of Kustomize's output its value.
import { resolve } from 'node:path'
import { isRecord, nameOf, type KubeObject, type Path } from '../../kube/objects.js'
import { valueAt } from '../../kube/schema-errors.js'
import type { Located, Place } from '../documents.js'
import { typeOf } from '../paths.js'
import { kustomizationAt, kustomizationFileIn, type Kustomization } from './kustomization.js'
import { embeddedIn, field, isSame, isScalar, itemsAt, orNone, textAt, valuesInFile } from './located.js'

/** A resource, a patch or one operation of a JSON patch. It gives the value of the object's field at `prefix`. */
interface Statement extends Located {
  prefix: readonly string[]
  /** It has a selector that podfit does not follow, so it may be meant for another object. */
  mayMiss?: boolean
}

/** What is said about one object. The resource comes first, and then the patches in the order in which they apply. */
interface History {
  statements: Statement[]
  /** The names that the object has had. A patch may use any of them. */
  names: string[]
  namespace?: string
}

const documentsAt = (folder: string, path: string): Located[] =>
  typeOf(resolve(folder, path)) === 'file'
    ? orNone(() => valuesInFile(resolve(folder, path))).flatMap((each) => [each, ...itemsAt(each, 'items')])
    : []

function kustomizationsAt(folder: string, entry: Located): Kustomization[] {
  const file = kustomizationFileIn(resolve(folder, textAt(entry) ?? ''))
  return file ? orNone(() => [kustomizationAt(file)]) : []
}

/** A target's name is a regular expression. The answer is undefined for one that is invalid, or that could be slow. */
function matches(pattern: string | undefined, texts: readonly string[]): boolean | undefined {
  if (pattern === undefined) return true
  if (/\)[*+?{]|\{/.test(pattern) || pattern.split(/[*+?(]/).length > 4) return undefined
  try {
    return texts.some((text) => new RegExp(`^(?:${pattern})$`).test(text))
  } catch {
    return undefined
  }
}

function statementsIn(patch: Located): Statement[] {
  if (!Array.isArray(patch.value)) return [{ ...patch, prefix: [] }]
  return itemsAt(patch).map((operation) => {
    const pointer = (textAt(operation, 'path') ?? '').split('/').slice(1)
    return {
      ...field(operation, 'value'),
      prefix: pointer.map((key) => key.replaceAll('~1', '/').replaceAll('~0', '~')),
    }
  })
}

function patchesOf(entry: Located, folder: string, kind: string, names: readonly string[]): Statement[] {
  const path = textAt(entry, 'path') ?? textAt(entry)
  const inFile = path === undefined ? [] : documentsAt(folder, path)
  const patches = inFile.length > 0 ? inFile : orNone(() => embeddedIn(textAt(entry) ? entry : field(entry, 'patch')))
  const target = field(entry, 'target')
  if (!isRecord(target.value))
    return patches
      .filter((each) => textAt(each, 'kind') === kind && names.includes(textAt(each, 'metadata', 'name') ?? ''))
      .flatMap(statementsIn)
  const answers = [matches(textAt(target, 'kind'), [kind]), matches(textAt(target, 'name'), names)]
  const mayMiss = answers.includes(undefined) || Object.keys(target.value).some((key) => key.endsWith('Selector'))
  return answers.includes(false) ? [] : patches.flatMap(statementsIn).map((each) => ({ ...each, mayMiss }))
}

function changesBy(kustomization: Kustomization, kind: string, names: readonly string[], depth = 0): Statement[] {
  const { folder } = kustomization
  const components = itemsAt(kustomization, 'components').flatMap((entry) => kustomizationsAt(folder, entry))
  return [
    ...(depth < 20 ? components.flatMap((each) => changesBy(each, kind, names, depth + 1)) : []),
    ...['patchesStrategicMerge', 'patches', 'patchesJson6902']
      .flatMap((key) => itemsAt(kustomization, key))
      .flatMap((entry) => patchesOf(entry, folder, kind, names)),
    ...itemsAt(kustomization, 'replicas')
      .filter((each) => names.includes(textAt(each, 'name') ?? ''))
      .map((each) => ({ ...field(each, 'count'), prefix: ['spec', 'replicas'] })),
  ]
}

/** A history for each resource that leaves the kustomization with this kind and name. */
function historiesOf(kustomization: Kustomization, object: KubeObject, name: string, depth = 0): History[] {
  const { folder } = kustomization
  const { kind = '' } = object
  const prefix = textAt(kustomization, 'namePrefix') ?? ''
  const suffix = textAt(kustomization, 'nameSuffix') ?? ''
  const isRenamed = name.startsWith(prefix) && name.endsWith(suffix)
  const before = isRenamed ? name.slice(prefix.length, name.length - suffix.length) : name
  const entries = ['resources', 'bases', 'components'].flatMap((key) => itemsAt(kustomization, key))
  const found = entries.flatMap((entry): History[] => [
    ...documentsAt(folder, textAt(entry) ?? '')
      .filter((each) => textAt(each, 'kind') === kind && textAt(each, 'metadata', 'name') === before)
      .map((each) => ({ statements: [{ ...each, prefix: [] }], names: [before] })),
    ...(depth < 20 ? kustomizationsAt(folder, entry) : []).flatMap((each) =>
      historiesOf(each, object, before, depth + 1),
    ),
  ])
  const namespace = textAt(kustomization, 'namespace')
  return found.map(({ statements, names, namespace: inner }) => ({
    statements: [...statements, ...changesBy(kustomization, kind, names)],
    names: [...names, name],
    namespace: namespace ?? inner ?? (statements[0] && textAt(statements[0], 'metadata', 'namespace')),
  }))
}

/** The statement's own value for the field. A patch may list the items of a list in another order. */
function valueIn(statement: Statement, object: KubeObject, path: Path): Located | undefined {
  const { prefix } = statement
  if (!prefix.every((key, index) => key === String(path[index]) || (key === '-' && typeof path[index] === 'number')))
    return undefined
  let found: Located | undefined = statement
  for (let index = prefix.length; found && index < path.length; index++) {
    const key = path[index] ?? ''
    const wanted = valueAt(object, path.slice(0, index + 1))
    const name = valueAt(wanted, ['name'])
    found =
      typeof key === 'number'
        ? itemsAt(found).find((item) => (name ? textAt(item, 'name') === name : isSame(item.value, wanted)))
        : field(found, key)
  }
  return found?.value === undefined ? undefined : found
}

export function kustomizeTrace(kustomization: Kustomization, object: KubeObject, file: string): (path: Path) => Place {
  let statements: Statement[] | undefined
  function find(): Statement[] {
    const all = historiesOf(kustomization, object, nameOf(object))
    const same = all.length > 1 ? all.filter(({ namespace }) => namespace === object.metadata?.namespace) : all
    return (same.length === 1 && same[0]?.statements) || []
  }
  return (path) => {
    const [resource] = (statements ??= find())
    if (!resource) return { file }
    const wanted = valueAt(object, path)
    const stated = statements.flatMap((statement) => {
      const found = valueIn(statement, object, path)
      return found ? { ...found, statement } : []
    })
    const equal = stated.filter(({ value }) => isSame(value, wanted))
    const last = equal.at(-1)
    if (last) return last.statement.mayMiss && equal.length > 1 ? { file } : last.place([])
    // No file states this value, so a transformer or a replacement made it.
    if (isScalar(wanted)) return { file }
    // A missing field belongs in the resource. A map or list that several files fill is shown where it is first stated.
    return stated[0]?.place([]) ?? (wanted === undefined ? resource.place(path) : { file })
  }
}

// Flux's Kustomization and HelmRelease.
import { join, posix } from 'node:path'
import type { Document, Located } from '../documents.js'
import { typeOf } from '../paths.js'
import type { Setting, Variables } from '../variables.js'
import { chartRecipe, valuesFiles } from './deployed-chart.js'
import { chartFileIn, type ChartSettings, type Parameter } from './helm.js'
import { embeddedIn, entriesAt, field, isScalar, itemsAt, locatedOf, textAt } from './located.js'
import type { Scope } from './origin.js'
import { additionsIn, nameAt, type Recipe } from './recipe.js'

/** An ArtifactGenerator copies folders of a source into an artifact, under other names. */
function pathsBehind(artifact: string | undefined, path: string, { written }: Scope): string[] {
  const copies = written('ArtifactGenerator')
    .flatMap((generator) => itemsAt(generator, 'spec', 'artifacts'))
    .filter((each) => textAt(each, 'name') === artifact)
    .flatMap((each) => itemsAt(each, 'copy'))
  return copies.flatMap((copy) => {
    const from = /^@[^/]+\/([^*]*)\*\*$/.exec(textAt(copy, 'from') ?? '')?.[1]
    const rest = posix.relative(textAt(copy, 'to')?.replace('@artifact', '/') ?? '/', posix.join('/', path))
    return from === undefined || rest.startsWith('..') ? [] : posix.join(from, rest)
  })
}

/** Finds a path of the source in this repository. */
function pathIn(source: Located, path: string, scope: Scope): string | undefined {
  const kind = textAt(source, 'kind')
  const name = textAt(source, 'name')
  const { origin } = scope
  if (kind === 'ExternalArtifact')
    return pathsBehind(name, path, scope)
      .map((each) => origin.find(each, undefined))
      .find(Boolean)
  if (kind !== 'GitRepository' && kind !== 'OCIRepository') return undefined
  // `flux bootstrap` gives this name to the repository that holds the cluster's own configuration.
  if (name === 'flux-system') return origin.find(path, true)
  const answers = scope
    .written('GitRepository')
    .filter((each) => kind === 'GitRepository' && textAt(each, 'metadata', 'name') === name)
    .map((each) => origin.isOwn(textAt(each, 'spec', 'url')))
  return origin.find(path, answers.includes(true) || answers[0])
}

/** An entry is undefined if its value is encrypted. The whole is undefined if the input does not show the object. */
function dataOf(reference: Located, scope: Scope): Map<string, Located | undefined> | undefined {
  const kind = textAt(reference, 'kind') ?? ''
  const object = scope.applied(kind, textAt(reference, 'name') ?? '')
  if (!object) return undefined
  // podfit prints the values that it uses, so it reads none from a Secret.
  const entries = [...entriesAt(object, 'data'), ...entriesAt(object, 'stringData')]
  const isReadable = kind === 'ConfigMap' && field(object, 'sops').value === undefined
  return new Map(entries.map(([key, each]) => [key, isReadable ? each : undefined]))
}

const titleOf = (reference: Located): string => `${textAt(reference, 'kind') ?? ''} ${textAt(reference, 'name') ?? ''}`

function settingOf(entry: Located | undefined, source: string): Setting {
  const value = isScalar(entry?.value) ? String(entry.value).replaceAll('\n', '') : undefined
  return !entry || value === undefined || value.includes('${') ? { source } : { value, place: () => entry.place([]) }
}

/** `substitute` overrides `substituteFrom`, where a later entry overrides an earlier one. */
function variablesOf(postBuild: Located, scope: Scope): Variables {
  const inline = new Map(entriesAt(postBuild, 'substitute'))
  const sources = itemsAt(postBuild, 'substituteFrom').map((each) => ({
    title: titleOf(each),
    data: dataOf(each, scope),
  }))
  const get = (name: string): Setting | undefined => {
    if (inline.has(name)) return settingOf(inline.get(name), 'the Kustomization above this one')
    const source = sources.findLast(({ data }) => !data || data.has(name))
    return source && settingOf(source.data?.get(name), source.title)
  }
  return { get: (name) => scope.variables.get(name) ?? get(name), inScripts: true }
}

export function fluxKustomization(document: Document, scope: Scope): Recipe[] {
  const spec = field(locatedOf(document), 'spec')
  const folder = pathIn(field(spec, 'sourceRef'), textAt(spec, 'path') ?? '.', scope)
  if (folder === undefined || typeOf(folder) !== 'folder') return []
  const postBuild = field(spec, 'postBuild')
  return [
    {
      folder,
      additions: additionsIn(spec, ['patches', 'components', 'namePrefix', 'nameSuffix', 'images']),
      includes: (path) => !path.endsWith('.json'),
      namespace: nameAt(spec, 'targetNamespace'),
      overridesNamespace: true,
      variables: postBuild.value ? variablesOf(postBuild, scope) : undefined,
    },
  ]
}

/** A single value with such a name has no bearing on placement. */
const credential = /(pass(word)?|secret|token|key|credentials?|url|uri|host|user(name)?|id)$/i

function valuesOf(spec: Located, scope: Scope): Pick<ChartSettings, 'inline' | 'parameters' | 'unseen'> {
  const inline: Located[] = []
  const parameters: Parameter[] = []
  const unseen: string[] = []
  for (const reference of itemsAt(spec, 'valuesFrom')) {
    const value = dataOf(reference, scope)?.get(textAt(reference, 'valuesKey') ?? 'values.yaml')
    const name = textAt(reference, 'targetPath')
    if (name !== undefined && (value || credential.test(name)))
      parameters.push({ name, value: value ?? { ...reference, value: 'unseen' } })
    else if (value) inline.push(...embeddedIn(value))
    else unseen.push(titleOf(reference))
  }
  if (field(spec, 'values').value) inline.push(field(spec, 'values'))
  if (itemsAt(spec, 'postRenderers').length > 0) unseen.push("the HelmRelease's postRenderers")
  return { inline, parameters, unseen: unseen[0] }
}

export function helmRelease(document: Document, scope: Scope): Recipe[] {
  const object = locatedOf(document)
  const spec = field(object, 'spec')
  const chart = field(object, 'spec', 'chart', 'spec')
  const find = (path: string): string | undefined => pathIn(field(chart, 'sourceRef'), path, scope)
  const folder = find(textAt(chart, 'chart') ?? '.')
  if (folder === undefined || !typeOf(chartFileIn(folder))) return []
  const target = nameAt(spec, 'targetNamespace')
  const namespace = target ?? nameAt(object, 'metadata', 'namespace')
  const releaseName =
    textAt(spec, 'releaseName') ?? [target, textAt(object, 'metadata', 'name')].filter(Boolean).join('-')
  const files = valuesFiles(
    itemsAt(chart, 'valuesFiles'),
    find,
    field(chart, 'ignoreMissingValuesFiles').value === true,
  )
  const replacesDefaults = files.length > 0 && files[0] !== join(folder, 'values.yaml')
  return [chartRecipe(document, folder, { releaseName, namespace, files, replacesDefaults, ...valuesOf(spec, scope) })]
}

// Argo CD's Application. Its tool is chosen as Argo CD chooses it: by the source's fields, and else by the folder's files.
import { posix, sep } from 'node:path'
import { matchesWildcard } from '../../kube/wildcard.js'
import type { Document, Located } from '../documents.js'
import { typeOf } from '../paths.js'
import { chartRecipe, valuesFiles } from './deployed-chart.js'
import { chartFileIn, type ChartSettings } from './helm.js'
import { kustomizationFileIn } from './kustomization.js'
import { embeddedIn, entriesAt, field, itemsAt, locatedOf, textAt } from './located.js'
import type { Origin, Scope } from './origin.js'
import { additionsIn, nameAt, type Recipe } from './recipe.js'

const pathOf = (source: Located, path: string, { origin }: Scope): string | undefined =>
  origin.find(path, origin.isOwn(textAt(source, 'repoURL')))

function chartOf(source: Located, sources: readonly Located[], scope: Scope): ChartSettings {
  const helm = field(source, 'helm')
  // `$name/path` is a file in the source with that `ref`, which may be another repository.
  const find = (path: string): string | undefined => {
    const [, ref, rest = ''] = /^\$([^/]+)\/(.*)/.exec(path) ?? []
    const other = sources.find((each) => ref !== undefined && textAt(each, 'ref') === ref)
    if (other) return pathOf(other, rest, scope)
    return scope.origin.find(path.startsWith('/') ? path : `${textAt(source, 'path') ?? ''}/${path}`, true)
  }
  const entries = itemsAt(helm, 'valueFiles')
  const unseen = entries.filter((each) => /^\$|:\/\/|\*/.test(textAt(each) ?? '') && !find(textAt(each) ?? ''))
  const seen = entries.filter((each) => !unseen.includes(each))
  const object = field(helm, 'valuesObject')
  return {
    releaseName: textAt(helm, 'releaseName'),
    files: valuesFiles(seen, find, field(helm, 'ignoreMissingValueFiles').value === true),
    inline: object.value ? [object] : embeddedIn(field(helm, 'values')),
    parameters: itemsAt(helm, 'parameters').map((each) => ({
      name: textAt(each, 'name') ?? '',
      value: { ...field(each, 'value'), value: field(each, 'value').value ?? '' },
      isString: field(each, 'forceString').value === true,
    })),
    unseen: unseen[0] && textAt(unseen[0]),
  }
}

/** `*` also matches a slash, and `{a,b}` matches either. */
function matchesGlob(glob: string, path: string): boolean {
  const [, start = '', choices, end = ''] = /^([^{]*)\{([^}]*)\}([^]*)/.exec(glob) ?? []
  return (choices?.split(',').map((each) => start + each.trim() + end) ?? [glob]).some((each) =>
    matchesWildcard(each, path),
  )
}

function includesOf(directory: Located): Recipe['includes'] {
  const include = textAt(directory, 'include') ?? '*'
  const exclude = textAt(directory, 'exclude') ?? ''
  const recurses = field(directory, 'recurse').value === true
  return (path) => (recurses || !path.includes('/')) && matchesGlob(include, path) && !matchesGlob(exclude, path)
}

/** Argo CD writes `NAME=NEW_NAME:TAG@DIGEST`, where only one name is needed. A new image starts a rollout. */
function imageOf(entry: Located): object {
  const [, name, newName, newTag, digest] =
    /^(?:([^=]*)=)?(.*?)(?::([^:/@]*))?(?:@([^@]*))?$/.exec(textAt(entry) ?? '') ?? []
  return { name: name ?? newName, newName, newTag, digest }
}

export function application(document: Document, scope: Scope): Recipe[] {
  const object = locatedOf(document)
  const several = itemsAt(object, 'spec', 'sources')
  const sources = several.length > 0 ? several : [field(object, 'spec', 'source')]
  const namespace = nameAt(object, 'spec', 'destination', 'namespace')
  return sources.flatMap((source): Recipe | [] => {
    const path = textAt(source, 'path')
    const folder = path === undefined ? undefined : pathOf(source, path, scope)
    const isRemoteOrPlugin = textAt(source, 'chart') !== undefined || Boolean(field(source, 'plugin').value)
    if (folder === undefined || typeOf(folder) !== 'folder' || isRemoteOrPlugin) return []
    const kustomize = field(source, 'kustomize')
    if (typeOf(chartFileIn(folder)) && (field(source, 'helm').value || !kustomizationFileIn(folder))) {
      const chart = chartOf(source, sources, scope)
      const releaseName = chart.releaseName ?? textAt(object, 'metadata', 'name')
      return chartRecipe(document, folder, { ...chart, releaseName, namespace })
    }
    if (!kustomizationFileIn(folder)) return { folder, namespace, includes: includesOf(field(source, 'directory')) }
    const keys = ['patches', 'components', 'namePrefix', 'nameSuffix', 'namespace', 'replicas', 'images']
    const value = { ...(kustomize.value as object), images: itemsAt(kustomize, 'images').map(imageOf) }
    return { folder, namespace, additions: additionsIn({ ...kustomize, value }, keys) }
  })
}

/**
 * podfit does not run an ApplicationSet's generators. This gives the name of a set that may deploy the chart in a
 * folder with values of its own, so that the chart's defaults prove nothing.
 */
export function applicationSetsOf(sets: readonly Located[], origin: Origin): (folder: string) => string | undefined {
  const patternsOf = (set: Located): string[] => {
    const spec = field(set, 'spec', 'template', 'spec')
    const sources = [field(spec, 'source'), ...itemsAt(spec, 'sources')].filter(
      (each) =>
        entriesAt(each, 'helm').some(([key]) => /^(value|parameters)/.test(key)) &&
        origin.isOwn(textAt(each, 'repoURL')) !== false,
    )
    return sources.flatMap((each) => textAt(each, 'path')?.replace(/\{\{[^}]*\}\}/g, '*') ?? [])
  }
  const all = sets.map((set) => ({ name: textAt(set, 'metadata', 'name') ?? '', patterns: patternsOf(set) }))
  return (folder) => {
    const path = folder.replaceAll(sep, '/')
    const set = all.find(({ patterns }) => patterns.some((each) => matchesWildcard(posix.join('*', each, '.'), path)))
    return set && `ApplicationSet ${set.name}`
  }
}

// Sorts the files of a walk into what can be judged by itself, and what is only a part of a chart or an overlay.
import { basename, dirname, resolve } from 'node:path'
import { intendedKind } from '../../evaluate/manifest.js'
import { valueAt } from '../../kube/schema-errors.js'
import type { Document } from '../documents.js'
import type { FoundFile } from '../input.js'
import { repositoryOf, upwardsFrom } from '../paths.js'
import { kustomizationNames } from '../walk.js'
import { isLibrary } from './helm.js'
import { listing, referencesOf } from './kustomization.js'
import { orNone, textAt, valuesInFile } from './located.js'
import type { Recipe, Workspace } from './recipe.js'

/** A chart, an overlay or a plain file. It is judged as it stands, unless Flux or Argo CD applies it. */
export interface Root {
  /** The absolute path of the file, or of the Chart.yaml or the kustomization. */
  id: string
  file: FoundFile
  /** Absent for a plain file. */
  recipe?: Recipe
}

export interface Layout {
  roots: Root[]
  /** Manifests with workloads that lie beside a kustomization that does not list them. */
  unlisted: FoundFile[]
}

/** A patch names its workload, but leaves out the selector or the images. */
function isPatch({ object }: Document): boolean {
  if (!['Deployment', 'StatefulSet', 'DaemonSet', 'Job', 'CronJob'].includes(object.kind ?? '')) return false
  const spec = valueAt(object, object.kind === 'CronJob' ? ['spec', 'jobTemplate', 'spec'] : ['spec'])
  const lacksSelector = !object.kind?.endsWith('Job') && !valueAt(spec, ['selector'])
  return lacksSelector || !valueAt(spec, ['template', 'spec', 'containers', 0, 'image'])
}

const headOf = (file: string, key: string): string | undefined =>
  orNone(() => valuesInFile(file)).map((each) => textAt(each, key))[0]

/** A file with this name may also hold Flux's Kustomization, which is a plain manifest. */
const isKustomization = (id: string): boolean =>
  kustomizationNames.includes(basename(id)) && !headOf(id, 'apiVersion')?.includes('fluxcd.io')

/** The files that some kustomization uses. Those in a cycle are left out, so that Kustomize reports the cycle. */
function partsOf(kustomizations: readonly string[]): Set<string> {
  const uses = new Map(
    kustomizations.map((id) => [id, referencesOf(listing(dirname(id), ['.'], id), repositoryOf(dirname(id))).files]),
  )
  const parts = new Set<string>()
  for (const [id, files] of uses) for (const file of files) if (!uses.get(file)?.has(id)) parts.add(file)
  return parts
}

/** `unseenValuesOf` names the values that something else gives the chart in a folder. */
export function layoutOf(
  files: readonly FoundFile[],
  { options, reader }: Workspace,
  unseenValuesOf: (folder: string) => string | undefined,
): Layout {
  const ids = files.map(({ id }) => id)
  const charts = new Set(ids.filter((id) => basename(id) === 'Chart.yaml').map((id) => dirname(id)))
  const kustomizations = ids.filter((id) => isKustomization(id) && !charts.has(dirname(id)))
  const parts = partsOf(kustomizations)
  const built = new Set(kustomizations.map((id) => dirname(id)))
  const layout: Layout = { roots: [], unlisted: [] }
  const values = options.values.map((path) => resolve(path))

  function addPlain(id: string, file: FoundFile): void {
    const above = file.walked ? upwardsFrom(dirname(id)) : []
    const isInChart = above.some((folder) => charts.has(folder))
    if (!isInChart && !above.some((folder) => built.has(folder))) return void layout.roots.push({ id, file })
    // A chart's templates can read and render any of its files.
    if (isInChart && reader.mentions(file, /\{\{/)) return
    const { documents } = reader.read(file)
    if (documents.some(isPatch)) return
    if (!built.has(dirname(id))) layout.roots.push({ id, file })
    else if (documents.some(({ object }) => intendedKind(object, options.config))) layout.unlisted.push(file)
  }

  for (const file of files) {
    const { id } = file
    const folder = dirname(id)
    if (parts.has(id)) continue
    if (basename(id) === 'Chart.yaml') {
      const chart = { files: values, unseen: values.length > 0 ? undefined : unseenValuesOf(folder) }
      if (!isLibrary(folder)) layout.roots.push({ id, file, recipe: { folder, chart } })
    } else if (!isKustomization(id)) addPlain(id, file)
    else if (built.has(folder) && headOf(id, 'kind') !== 'Component')
      layout.roots.push({ id, file, recipe: { folder } })
  }
  return layout
}

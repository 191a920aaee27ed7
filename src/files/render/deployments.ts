// Follows Flux and Argo CD objects to what they apply, which may be more such objects.
import { nameOf } from '../../kube/objects.js'
import { isDelivery } from '../delivery.js'
import { errorAt, FileFailure, placeOf, type Document, type Located } from '../documents.js'
import { isExcluded } from '../exclusions.js'
import { joined } from '../manifests.js'
import { fromWorkingFolder } from '../paths.js'
import type { Setting, Variables } from '../variables.js'
import { application } from './argo-cd.js'
import { fluxKustomization, helmRelease } from './flux.js'
import { field, locatedOf } from './located.js'
import type { Origin } from './origin.js'
import { render, type Recipe, type Rendering, type Workspace } from './recipe.js'

/** What one Flux or Argo CD object applies. */
export interface Deployment extends Rendering {
  name: string
  /** Two deployments with the same key are the same. */
  key: string
  /** The object itself. It is no longer counted as skipped. */
  source: Document
}

const readers = { Kustomization: fluxKustomization, HelmRelease: helmRelease, Application: application }

/** Real repositories nest three or four levels. The limits end a chart that makes Applications of itself. */
const most = { depth: 10, deployments: 5000 }

const titleOf = ({ object }: Document): string =>
  `${object.kind ?? ''} ${[object.metadata?.namespace, nameOf(object)].filter(Boolean).join('/')}`

/** The objects that were applied on the way to a Flux or Argo CD object, the nearest first. */
interface Trail {
  /** The folder or file that the nearest objects came from. */
  where: string
  levels: (readonly Document[])[]
  keys: string[]
}

/** A variable that Flux may set in a patch or in Helm values reaches the output, where it must not take its default. */
function keepingUnseen({ get, inScripts }: Variables, above: readonly Document[] = []): Variables {
  const unseen = (name: string): Setting | undefined => {
    const left = above.flatMap(({ variables = [] }) => variables)
    const source = left.find((each) => each.name === name && each.source)?.source
    return source === undefined ? undefined : { source }
  }
  return { get: (name) => get(name) ?? unseen(name), inScripts }
}

export class Deployments {
  private count = 0

  /** `plain` are the objects of the plain files, and `written` those and the ones that kustomizations list. */
  constructor(
    private readonly workspace: Workspace,
    private readonly origin: Origin,
    private readonly input: { plain: readonly Document[]; written: readonly Document[] },
  ) {}

  /** Empty if what the object applies is not in the repository. Throws `FileFailure`. */
  recipesOf(document: Document, levels: Trail['levels'] = [], used: unknown[] = []): Recipe[] {
    const { kind, metadata } = document.object
    const applied = (wanted: string, name: string): Located | undefined => {
      const isIt = ({ object }: Document): boolean =>
        object.kind === wanted &&
        nameOf(object) === name &&
        (!object.metadata?.namespace || !metadata?.namespace || object.metadata.namespace === metadata.namespace)
      const [only, other] = [...levels, this.input.plain].map((each) => each.filter(isIt)).find((all) => all[0]) ?? []
      const found = only && !other ? locatedOf(only) : undefined
      used.push(found?.value)
      return found
    }
    const written = (wanted: string): Located[] =>
      [...levels, this.input.written]
        .flatMap((each) => each.filter(({ object }) => object.kind === wanted))
        .map(locatedOf)
    const scope = { origin: this.origin, variables: this.workspace.options.variables, written, applied }
    return readers[kind as keyof typeof readers](document, scope).map((recipe) => ({
      ...recipe,
      variables: keepingUnseen(recipe.variables ?? scope.variables, levels[0]),
    }))
  }

  /** For each Flux or Argo CD object among the documents, its deployments and all that follow from them. */
  below(documents: readonly Document[], where: string, above?: Trail): Promise<Deployment[][]> {
    const trail = { where, levels: [documents, ...(above?.levels ?? [])], keys: above?.keys ?? [] }
    return Promise.all(documents.filter(({ object }) => isDelivery(object)).map((each) => this.follow(each, trail)))
  }

  private async follow(source: Document, trail: Trail): Promise<Deployment[]> {
    const name = `${titleOf(source)} in ${trail.where}`
    const used: unknown[] = []
    const empty = { name, key: name, source, documents: [], errors: [], claims: [] }
    try {
      const { exclude } = this.workspace.options
      const recipes = this.recipesOf(source, trail.levels, used).filter(
        ({ folder }) => !isExcluded(exclude, folder, true),
      )
      if (recipes.length === 0) return []
      const key = JSON.stringify([titleOf(source), field(locatedOf(source), 'spec').value, used])
      // Flux's first Kustomization applies the folder that holds it.
      if (trail.keys.includes(key)) return [{ ...empty, key: '' }]
      if (trail.keys.length >= most.depth || ++this.count > most.deployments) {
        const limit = `${most.depth} levels or ${most.deployments} objects`
        throw new FileFailure(errorAt(placeOf(source, []), `Flux and Argo CD objects are followed only up to ${limit}`))
      }
      const own = { ...empty, key, ...(await this.render(recipes)) }
      if (own.claims.length + own.errors.length === 0) return []
      const where = fromWorkingFolder(recipes[0]?.folder ?? '')
      const branches = await this.below(own.documents, where, { ...trail, keys: [...trail.keys, key] })
      // If it applies a changed copy of itself, that copy is what the cluster ends up with.
      const copy = branches.find(([first]) => first?.key && first.claims.length > 0 && isCopy(first, own))
      return copy ? [{ ...empty, key: '' }, ...copy] : [own, ...branches.flat()]
    } catch (error) {
      if (!(error instanceof FileFailure)) throw error
      return [{ ...empty, errors: [error.error] }]
    }
  }

  private async render(recipes: readonly Recipe[]): Promise<Rendering> {
    const all = await Promise.all(recipes.map((recipe) => render(recipe, this.workspace)))
    const lacks = all.find((each) => each.lacks)?.lacks
    return { ...joined(all), claims: all.flatMap(({ claims }) => claims), lacks }
  }
}

const isCopy = (a: Deployment, b: Deployment): boolean =>
  titleOf(a.source) === titleOf(b.source) && a.claims[0] === b.claims[0]

// Renders the charts and overlays of a walk, and what its Flux and Argo CD objects apply. Each is judged once, in the
// form in which it reaches the cluster.
import { realpathSync } from 'node:fs'
import { basename, dirname, join, resolve } from 'node:path'
import { MultiMap } from '../../kube/multimap.js'
import { formatError } from '../cluster-files.js'
import { isDelivery } from '../delivery.js'
import type { Document, FileError } from '../documents.js'
import type { FoundFile } from '../input.js'
import { withVariables, type LintInput, type Manifests } from '../manifests.js'
import { fromWorkingFolder, isWithin, typeOf, upwardsFrom } from '../paths.js'
import { applicationSetsOf } from './argo-cd.js'
import { Deployments, type Deployment } from './deployments.js'
import { layoutOf, type Root } from './layout.js'
import { locatedOf, orNone } from './located.js'
import { Origin } from './origin.js'
import { render, type Rendering, type Workspace } from './recipe.js'

/** A root with everything that follows from it. */
interface Tree {
  root: Root
  own: Rendering
  deployments: Deployment[]
  /** The files that are judged as a part of it. */
  claims: Set<string>
}

export interface Rendered extends LintInput {
  /** What is left to judge of a file as a plain manifest. */
  plain: (file: FoundFile) => Manifests
  usesValues: boolean
}

/** The objects of Flux and Argo CD in the files. Most files of a kustomization hold none, and are not parsed. */
const writtenIn = (files: readonly FoundFile[], { reader }: Workspace): Document[] =>
  files.flatMap((file) => (reader.mentions(file, /fluxcd\.io\/|argoproj\.io\//) ? reader.read(file).documents : []))

async function grow(root: Root, workspace: Workspace, deployments: Deployments): Promise<Tree> {
  const { options, reader } = workspace
  const own = root.recipe
    ? await render(root.recipe, workspace)
    : { ...withVariables(reader.read(root.file), options.variables, options.config), claims: [] }
  const branches = await deployments.below(own.documents, fromWorkingFolder(root.recipe?.folder ?? root.id))
  // If one of the root's objects applies the root itself, the others are applied through that one.
  const loops = branches.filter((branch) => branch.some(({ claims }) => claims.includes(root.id)))
  const kept = (loops.length > 0 ? loops : branches).flat()
  // The parts of an overlay are no roots to begin with. A subchart is known as one only once its parent has rendered.
  const subcharts = root.recipe?.chart ? own.claims.filter((file) => file !== root.id) : []
  const claims = [...subcharts, ...kept.flatMap((each) => each.claims)]
  return { root, own, deployments: kept, claims: new Set(claims) }
}

/** The trees that are no part of another. Of two that are a part of each other, both are kept. */
function outermost(trees: readonly Tree[]): readonly Tree[] {
  const claimants = new MultiMap<string, Tree>()
  for (const tree of trees) for (const file of tree.claims) claimants.set(file, tree, true)
  const kept = trees.filter(({ root, claims }) =>
    [...claimants.get(root.id)].every((other) => claims.has(other.root.id)),
  )
  return kept.length > 0 ? kept : trees
}

/** The folders that a Flux or Argo CD object outside them seems to apply. Their roots wait, to be rendered only once. */
function foldersApplied(written: readonly Document[], deployments: Deployments): Set<string> {
  const outside = (document: Document): string[] =>
    orNone(() => deployments.recipesOf(document))
      .map(({ folder }) => folder)
      .filter((folder) => !isWithin(folder, resolve(document.file)))
  return new Set(written.filter(({ object }) => isDelivery(object)).flatMap(outside))
}

const distinct = <T>(all: readonly T[], keyOf: (each: T) => string): T[] => {
  const seen = new Set<string>()
  return all.filter((each) => seen.size < seen.add(keyOf(each)).size)
}

/** A missing program is reported once, however many folders need it. */
const errorKey = (error: FileError): string =>
  error.message.includes(' on PATH ') ? error.message : formatError(error)

const unlistedNotice = (files: readonly FoundFile[]): string[] =>
  files.length === 0
    ? []
    : [
        `not judged, because the kustomization in the same folder does not list them: ${files
          .slice(0, 5)
          .map(({ path }) => path)
          .join(', ')}${files.length > 5 ? ` and ${files.length - 5} more` : ''}`,
      ]

export async function renderRepository(
  paths: readonly string[],
  found: readonly FoundFile[],
  workspace: Workspace,
): Promise<Rendered> {
  // Kustomize resolves links, so a file is known by the real path of its folder.
  const reals = new Map<string, string>()
  const real = (folder: string): string =>
    reals.getOrInsertComputed(folder, () => (typeOf(folder) ? realpathSync.native(folder) : folder))
  const idOf = ({ id }: FoundFile): string => join(real(dirname(id)), basename(id))
  const files = found.map((file) => ({ ...file, id: idOf(file) }))
  const folders = paths.filter((path) => path !== '-').map((path) => (typeOf(path) === 'folder' ? path : dirname(path)))
  const origin = new Origin(folders.map(real))
  const written = writtenIn(files, workspace)
  const sets = written.filter(({ object }) => object.kind === 'ApplicationSet').map(locatedOf)
  const { roots, unlisted } = layoutOf(files, workspace, applicationSetsOf(sets, origin))
  const plain = roots.flatMap(({ file, recipe }) => (recipe ? [] : workspace.reader.read(file).documents))
  const deployments = new Deployments(workspace, origin, { plain, written })
  const applied = foldersApplied(written, deployments)
  const trees = new Map<string, Tree>()
  const claimed = new Set<string>()
  for (
    let pending = roots;
    pending.length > 0;
    pending = pending.filter(({ id }) => !trees.has(id) && !claimed.has(id))
  ) {
    const first = pending.filter(({ id }) => !upwardsFrom(dirname(id)).some((folder) => applied.has(folder)))
    const grown = await Promise.all(
      (first.length > 0 ? first : pending).map((root) => grow(root, workspace, deployments)),
    )
    for (const tree of outermost(grown)) {
      trees.set(tree.root.id, tree)
      for (const file of tree.claims) claimed.add(file)
    }
  }

  const all = [...trees.values()].flatMap((tree) => tree.deployments)
  const followed = new Set(all.filter(({ lacks }) => !lacks).map(({ source }) => source))
  const rest = ({ documents, errors }: Manifests): Manifests => ({
    documents: documents.filter((each) => !followed.has(each)),
    errors,
  })
  const alone = [...trees.values()].filter(({ root }) => root.recipe && !claimed.has(root.id))
  const renderings = [
    ...alone.map(({ root, own }) => ({ ...own, name: fromWorkingFolder(dirname(root.id)) })),
    ...distinct(all, ({ key }) => key),
  ]
  const releases = renderings.map((each) => ({ name: each.name, ...rest(each) }))
  const unrendered = renderings.flatMap(({ name, lacks }) =>
    lacks ? `${name} was not judged, because its chart does not render without the values of ${lacks}` : [],
  )
  return {
    releases,
    errors: distinct(
      releases.flatMap(({ errors }) => errors),
      errorKey,
    ),
    notices: [...unlistedNotice(unlisted), ...unrendered],
    usesValues: alone.some(({ root }) => root.recipe?.chart),
    plain: (file) => {
      const tree = claimed.has(idOf(file)) ? undefined : trees.get(idOf(file))
      return tree && !tree.root.recipe ? rest(tree.own) : { documents: [], errors: [] }
    },
  }
}

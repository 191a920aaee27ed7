// Reads a kustomization and everything that it refers to, before Kustomize does. This finds the bases and patches that
// must not be judged alone, and what Kustomize would fetch or run.
import { existsSync, realpathSync } from 'node:fs'
import { basename, dirname, join } from 'node:path'
import { isRecord } from '../../kube/objects.js'
import { FileFailure, type FileError, type Located } from '../documents.js'
import { below, fromWorkingFolder, typeOf } from '../paths.js'
import { readFile } from '../sources.js'
import { copyOf } from '../variables.js'
import { kustomizationNames } from '../walk.js'
import { isInside } from './confinement.js'
import { embeddedIn, failureAt, field, itemsAt, textAt, valuesInFile } from './located.js'

export interface Kustomization extends Located {
  /** The absolute path that its own paths are relative to. */
  folder: string
}

export interface References {
  /** The absolute paths of the files that the build reads, other kustomizations among them. */
  files: Set<string>
  /** A file is outside the folder of the kustomization that names it. Flux allows that, and Kustomize only if told to. */
  leavesFolder: boolean
  /** Why podfit does not build it. */
  refusals: FileError[]
}

export const kustomizationFileIn = (folder: string): string | undefined =>
  kustomizationNames.map((name) => join(folder, name)).find((file) => typeOf(file) === 'file')

/** Throws `FileFailure`. */
export function kustomizationAt(file: string): Kustomization {
  const empty = { value: {}, place: () => ({ file: fromWorkingFolder(file) }) }
  const [first] = valuesInFile(file)
  return { ...(first ?? empty), folder: dirname(file) }
}

const pluginKeys = ['generators', 'transformers', 'validators']
const pathKeys = new Set([
  ...['resources', 'bases', 'components', 'crds', 'configurations', 'patchesstrategicmerge', ...pluginKeys],
  ...['path', 'paths', 'files', 'env', 'envs', 'targetfilepath'],
])
const remote = /^(git::|(https?|ssh|file|oci):|[a-z][a-z\d-]*@|github\.com[/:])/i

/** Kustomize ignores the case of a key. */
const folded = (key: unknown): string => String(key).normalize('NFKC').toLowerCase()

/** Each string that Kustomize takes as a path, with the key that it stands under. */
function pathsIn(located: Located): [key: string, Located][] {
  const found: [string, Located][] = []
  copyOf(located.value, (text, path, isKey) => {
    const keys = path.filter((part) => typeof part === 'string').map(folded)
    const key = keys.at(-1) ?? ''
    if (!isKey && pathKeys.has(key) && !keys.some((each) => each.endsWith('annotations')))
      found.push([key, field(located, ...path)])
    return text
  })
  return found
}

const keysOf = ({ value }: Located): string[] => (isRecord(value) ? Object.keys(value) : [])

const refusal = (at: Located, reason: string): FileFailure =>
  failureAt(at, `${reason}, so this is not built; pipe kustomize build into podfit lint -, or exclude the folder`)

class Scan implements References {
  readonly files = new Set<string>()
  readonly refusals: FileError[] = []
  leavesFolder = false
  private readonly visited = new Set<string>()

  constructor(private readonly repository: string) {}

  /** `pluginsOf` is set while the resources are the configurations of plugins. Their paths are relative to it. */
  kustomization(kustomization: Kustomization, pluginsOf?: string): void {
    for (const key of keysOf(kustomization)) {
      const at = field(kustomization, key)
      if (folded(key).startsWith('helmchart') && itemsAt(at).length > 0)
        this.refuse(at, `${key} makes Kustomize fetch charts and run Helm, and podfit fetches nothing`)
      // A patch could change the path in a plugin's configuration after podfit has checked it.
      if (pluginsOf && /^(patches|transformers|generators|replacements|components|vars)/.test(folded(key)))
        this.refuse(at, `podfit does not build plugin configurations with ${key}`)
    }
    this.references(kustomization, kustomization.folder, pluginsOf)
  }

  private references(located: Located, folder: string, pluginsOf?: string): void {
    for (const [key, entry] of pathsIn(located)) {
      try {
        const isResource = key === 'resources' || key === 'bases'
        this.reference(entry, folder, pluginKeys.includes(key) ? folder : isResource ? pluginsOf : undefined)
        // A generator's file may be written as KEY=PATH.
        if (key === 'files') this.reference({ ...entry, value: textAt(entry)?.split('=')[1] }, folder)
      } catch (error) {
        if (!(error instanceof FileFailure)) throw error
        this.refusals.push(error.error)
      }
    }
  }

  private reference(entry: Located, folder: string, pluginsOf?: string): void {
    const written = textAt(entry)
    if (written === undefined) return
    if (remote.test(written)) throw refusal(entry, 'this is a remote file or base, and podfit fetches nothing')
    if (pluginsOf && written.includes(':')) this.plugins(this.plainly(written, entry, embeddedIn(entry)), pluginsOf)
    const path = below(folder, written).replace(/(.)\/$/, '$1')
    if (typeOf(path) === 'folder') this.base(path, pluginsOf)
    else if (existsSync(path)) this.file(path, entry, folder, pluginsOf)
  }

  private file(path: string, entry: Located, folder: string, pluginsOf?: string): void {
    this.files.add(path)
    if (!isInside(folder, path)) {
      if (!isInside(this.repository, path)) throw refusal(entry, 'this file is outside the repository')
      this.leavesFolder = true
    }
    if (pluginsOf) this.plugins(this.plainly(readFile(path).text, entry, valuesInFile(path)), pluginsOf)
  }

  private base(folder: string, pluginsOf?: string): void {
    const file = kustomizationFileIn(folder)
    if (!file) return
    this.files.add(file)
    // Kustomize resolves links first, so `..` in a linked base starts from where the base really is.
    const real = realpathSync.native(folder)
    this.files.add(join(real, basename(file)))
    if (this.visited.size === this.visited.add(`${real} ${pluginsOf ?? ''}`).size) return
    if (!isInside(real, file) && !isInside(this.repository, file))
      throw new FileFailure({ file: fromWorkingFolder(file), message: 'this link leads out of the repository' })
    const kustomization = { ...kustomizationAt(file), folder: real }
    this.kustomization(this.plainly(readFile(file).text, kustomization, kustomization), pluginsOf)
  }

  private plugins(configurations: readonly Located[], folder: string): void {
    for (const each of configurations) {
      if (textAt(each, 'apiVersion') === 'builtin') this.references(each, folder)
      else this.refuse(each, 'this is a Kustomize plugin or function, and podfit runs none')
    }
  }

  /** Kustomize decodes `!!binary` and knows more line breaks than podfit does. Either could hide a path from podfit. */
  private plainly<T>(text: string, at: Located, parsed: T): T {
    if (/!\S*(binary|%)|^%TAG|[\x85\u2028\u2029]/m.test(text))
      this.refuse(at, 'podfit cannot check a file that uses !!binary or a Unicode line separator')
    return parsed
  }

  private refuse(at: Located, reason: string): void {
    this.refusals.push(refusal(at, reason).error)
  }
}

export function referencesOf(kustomization: Kustomization, repository: string): References {
  const scan = new Scan(repository)
  scan.kustomization(kustomization)
  return scan
}

/** A kustomization with nothing but these resources. */
export const listing = (folder: string, resources: readonly string[], file: string): Kustomization => ({
  folder,
  value: { resources },
  place: () => ({ file }),
})

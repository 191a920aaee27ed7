// Decides whether a path in a Flux or Argo CD object is a path of this repository.
import { basename, join, resolve } from 'node:path'
import type { Located } from '../documents.js'
import { isWithin, repositoryOf, typeOf } from '../paths.js'
import { readFile } from '../sources.js'
import type { Variables } from '../variables.js'
import { isInside } from './confinement.js'

const repositoryName = (url: string): string => basename(url.replace(/(\.git)?\/*$/, '')).toLowerCase()

export class Origin {
  private readonly top: string
  private readonly remotes: string[]
  /** Outside git, the top of the repository may be the working folder or a folder that the user named. */
  private readonly tops: string[]

  constructor(folders: readonly string[]) {
    this.top = repositoryOf(folders[0] ?? '')
    const named = [resolve(), ...folders.map((each) => resolve(each))].filter((each) => isWithin(this.top, each))
    this.tops = [...new Set([this.top, ...named, ...folders.map(repositoryOf)])]
    const config = join(this.top, '.git', 'config')
    const urls = typeOf(config) === 'file' ? [...readFile(config).text.matchAll(/^\s*url\s*=\s*(\S+)/gm)] : []
    this.remotes = urls.map(([, url = '']) => repositoryName(url))
  }

  /** A fork has another owner, so only the repository's name is compared. Undefined if nothing tells. */
  isOwn(url: string | undefined): boolean | undefined {
    if (url === undefined || /\$\{|\{\{/.test(url)) return undefined
    if ([...this.remotes, ...this.tops.map(repositoryName)].includes(repositoryName(url))) return true
    return this.remotes.length > 0 ? false : undefined
  }

  /** The absolute path, if it exists. Every repository has a top folder, so that one counts only if `isOwn` is true. */
  find(path: string, isOwn: boolean | undefined): string | undefined {
    if (isOwn === false) return undefined
    for (const top of this.tops) {
      const found = resolve(join(top, path))
      if (typeOf(found) && isInside(top, found) && (isOwn || found !== top)) return found
    }
    return undefined
  }
}

/** What the reader of a Flux or Argo CD object may ask. */
export interface Scope {
  origin: Origin
  /** Those of the command line and the target. */
  variables: Variables
  /** The objects of this kind in the input, as they are written. */
  written: (kind: string) => Located[]
  /** The ConfigMap or Secret that the object will find in its namespace, if the input shows it. */
  applied: (kind: string, name: string) => Located | undefined
}

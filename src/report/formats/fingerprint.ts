import { createHash } from 'node:crypto'
import type { ListedFinding } from './findings.js'

/** Gives a file's path from the root of the repository, which is how GitHub and GitLab know it. */
export type PathOf = (file: string) => string

/** GitHub and GitLab need a path for every finding. A workload that was read from a cluster goes by its name. */
export const requiredPath = ({ file, result: { kind, namespace, name } }: ListedFinding, pathOf: PathOf): string =>
  file === undefined ? `${namespace}/${kind}/${name}` : pathOf(file)

/** Returns a function that gives a digest of the parts. Equal parts are numbered, so that no two digests are equal. */
export function fingerprinter(): (parts: readonly unknown[]) => string {
  const counts = new Map<string, number>()
  return (parts) => {
    const digest = createHash('sha256').update(JSON.stringify(parts)).digest('hex').slice(0, 32)
    const count = (counts.get(digest) ?? 0) + 1
    counts.set(digest, count)
    return `${digest}:${count}`
  }
}

/** What stays the same while a finding is open. Lines move and the notes follow the cluster, so both are left out. */
export function identityOf({ result, finding }: ListedFinding, pathOf: PathOf): unknown[] {
  const { target, release, file, kind, namespace, name } = result
  return [target, release ?? (file && pathOf(file)), kind, namespace, name, finding.code]
}

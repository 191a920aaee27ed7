// Which of the possible fixes are offered.
import { isDeepStrictEqual } from 'node:util'
import type { Edit } from '../../kube/edits.js'
import type { Fix } from './trial.js'

/** One way to mend a finding, such as a lower request. At most one of its alternatives is offered. */
export interface Remedy {
  alternatives: Iterable<Edit[]>
  isOwn?: boolean
}

type Attempt = (edits: Edit[]) => Fix | undefined

const ranks = { fits: 0, waits: 1, unknown: 2, stuck: 3 }

const rankOf = ({ effect }: Fix): number => ranks[effect.verdict]

/** Most fixes differ in the field that they edit, which is much quicker to compare than the whole. */
const areSameEdits = (a: Edit[], b: Edit[]): boolean =>
  a[0]?.path.at(-1) === b[0]?.path.at(-1) && isDeepStrictEqual(a, b)

/** The first alternative that fits now, or else the first that comes closest. */
function bestAlternative({ alternatives, isOwn }: Remedy, attempt: Attempt): Fix | undefined {
  let best: Fix | undefined
  for (const edits of alternatives) {
    const fix = edits.length > 0 ? attempt(edits) : undefined
    if (fix && (!best || rankOf(fix) < rankOf(best))) best = fix
    if (best?.effect.verdict === 'fits') break
  }
  return best && { isOwn, ...best }
}

/** Fixes that fit now come first. The search goes on until there are enough fixes and one of them fits. */
export function bestFixes(remedies: Iterable<Remedy>, attempt: Attempt, most: number): Fix[] {
  const fixes: Fix[] = []
  for (const remedy of remedies) {
    const fix = bestAlternative(remedy, attempt)
    if (fix && !fixes.some(({ edits }) => areSameEdits(edits, fix.edits))) fixes.push(fix)
    if (fixes.length >= most && fixes.some(({ effect }) => effect.verdict === 'fits')) break
  }
  return fixes.sort((a, b) => rankOf(a) - rankOf(b)).slice(0, most)
}

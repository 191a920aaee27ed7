import { distance } from 'fastest-levenshtein'

import { unlimited } from './budget.js'

const sorted = (text: string): string => text.split('').sort().join('')
const lastPart = (key: string): string => key.slice(key.lastIndexOf('/') + 1)

/** How many typos apart two names are, or Infinity if one is unlikely to be a typo for the other. */
function typos(typed: string, known: string): number {
  const a = typed.toLowerCase()
  const b = known.toLowerCase()
  if (a === b) return 0
  const allowed = Math.min(3, Math.ceil(Math.max(a.length, b.length) / 5))
  if (Math.abs(a.length - b.length) <= allowed) {
    const edits = distance(a, b)
    if (edits <= allowed) return edits
    if (edits === 2 && sorted(a) === sorted(b)) return 1
  }
  // A forgotten or wrong domain: `zone` for `topology.kubernetes.io/zone`.
  if ((a.includes('/') || b.includes('/')) && lastPart(a) === lastPart(b)) return 4
  // A suffix that one of them has: `config-v1` for `config`.
  return Math.min(a.length, b.length) >= 3 && (a.startsWith(`${b}-`) || b.startsWith(`${a}-`)) ? 5 : Infinity
}

/** The known name that `typed` is most likely a typo for. */
export function nearMiss(typed: string, known: Iterable<string>, budget = unlimited): string | undefined {
  if (typed.length > 320) return undefined
  let best: string | undefined
  let fewest = Infinity
  for (const name of known) {
    budget()
    // People get the start of a word right, so `sdd` is `ssd` and not `hdd`.
    const count = name === typed ? Infinity : typos(typed, name) + (name[0] === typed[0] ? 0 : 0.5)
    if (count < fewest || (count === fewest && best !== undefined && name < best)) {
      best = name
      fewest = count
    }
  }
  return best
}

/** The closest known name, however far. */
export const nearest = (typed: string, known: readonly string[]): string | undefined =>
  nearMiss(typed, known) ?? known.toSorted((a, b) => distance(typed, a) - distance(typed, b))[0]

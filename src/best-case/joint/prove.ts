// Proves that pod sets which each fit alone cannot all run at once.
import { budgetOf, OverBudget, type Budget } from '../../kube/budget.js'
import type { Doubt } from '../doubt.js'
import { curingDoubts, doubtsAbout } from '../doubts.js'
import { contendersOf, type Contender, type Contention, type Member } from './contender.js'
import { antiAffinityContention, portContention } from './exclusion.js'
import { poolDaemonContention } from './pool-daemons.js'
import { roomContention } from './room.js'
import { searchedContention } from './search.js'

export interface JointProof {
  contention: Contention
  /** The doubts that prevent the proof. With none, some pod stays Pending. */
  doubts: Doubt[]
}

export const everyoneIn = ({ contenders, daemons }: Contention): Contender[] => [...daemons, ...contenders]

/** Runs work that may grow faster than the input, and gives up at a number of steps in proportion to the input. */
export function withinSteps<T>(members: number, work: (budget: Budget) => T): T | undefined {
  try {
    return work(budgetOf(200_000 + 200 * members, () => false))
  } catch (error) {
    if (error instanceof OverBudget) return undefined
    throw error
  }
}

function contentionAmong(contenders: readonly Contender[]): Contention | undefined {
  if (contenders.length < 2) return undefined
  for (const bound of [
    poolDaemonContention,
    portContention,
    antiAffinityContention,
    roomContention,
    searchedContention,
  ]) {
    const found = withinSteps(contenders.length, (budget) => bound(contenders, budget))
    if (found) return found
  }
  return undefined
}

/** Each pod has doubts of its own. Those with the same id turn out well together. */
const idOf = ({ kind, name, mayHurt }: Doubt): string => `${kind.source} ${name} ${String(mayHurt)}`

const doubtsOf = ({ podSet, context }: Member): Doubt[] => doubtsAbout(podSet.pod, context)

function proofOf(contention: Contention): JointProof {
  const own = new Map(everyoneIn(contention).map(({ member }) => [member, doubtsOf(member)]))
  const distinct = new Map([...own.values()].flat().map((doubt) => [idOf(doubt), doubt]))
  const cures = (some: readonly Doubt[]): boolean => {
    const ids = new Set(some.map(idOf))
    const chosen = (member: Member): Doubt[] => own.get(member)?.filter((each) => ids.has(idOf(each))) ?? []
    return !contentionAmong(contendersOf([...own.keys()], chosen))
  }
  // Finding the very doubts that help takes a pass for each, which too many doubts would make slow.
  const all = [...distinct.values()]
  if (all.length > 32)
    return { contention, doubts: cures(all) || cures(all.filter((each) => !each.mayHurt)) ? all : [] }
  return { contention, doubts: curingDoubts(all, cures) }
}

const mostProofs = 5

/** The shortages among these members. No member is part of two, and only the last can have doubts. */
export function proveTogether(members: readonly Member[]): JointProof[] {
  const proofs: JointProof[] = []
  let left = members.length > 1 ? contendersOf(members, () => []) : []
  while (proofs.length < mostProofs) {
    const first = contentionAmong(left)
    if (!first) break
    let proof = proofOf(first)
    if (proof.doubts.length > 0) {
      // Another shortage may hold whatever the doubts bring.
      const rest = left.map(({ member }) => member)
      const other = contentionAmong(contendersOf(rest, (member) => doubtsOf(member).filter((each) => !each.mayHurt)))
      const firm = other && proofOf(other)
      if (firm?.doubts.length !== 0) return [...proofs, proof]
      proof = firm
    }
    proofs.push(proof)
    const named = new Set(proof.contention.contenders.map(({ member }) => member))
    left = left.filter(({ member }) => !named.has(member))
  }
  return proofs
}

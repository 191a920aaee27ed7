export class OverBudget extends Error {}

/** Called inside loops whose length the input decides. Throws `OverBudget` once the time for the work is up. */
export type Budget = () => void

export const unlimited: Budget = () => undefined

export function budgetUntil(deadline: number, now: () => number): Budget {
  let calls = 0
  return () => {
    // Reading the clock costs as much as a small step does.
    if (++calls % 8 === 0 && now() > deadline) throw new OverBudget()
  }
}

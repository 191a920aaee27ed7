export class OverBudget extends Error {}

/**
 * Called inside loops whose length the input decides. It throws `OverBudget` once the work is too much. `steps` is for
 * a call that stands for more than one small step, such as a pass over all nodes.
 */
export type Budget = (steps?: number) => void

export const unlimited: Budget = () => undefined

/** Counts the work, so that the same input gives the same result under any load. `isLate` is asked only now and then. */
export function budgetOf(total: number, isLate: () => boolean): Budget {
  let used = 0
  let nextLook = Math.min(total, 4096)
  return (steps = 1) => {
    if ((used += steps) <= nextLook) return
    if (used > total || isLate()) throw new OverBudget()
    nextLook = Math.min(total, used + 4096)
  }
}

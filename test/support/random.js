/** A seeded source of choices (mulberry32). */
export function randomOf(seed) {
  let state = Math.imul(seed, 0x9e3779b1) >>> 0
  const next = () => {
    state = (state + 0x6d2b79f5) | 0
    let mixed = Math.imul(state ^ (state >>> 15), 1 | state)
    mixed = (mixed + Math.imul(mixed ^ (mixed >>> 7), 61 | mixed)) ^ mixed
    return ((mixed ^ (mixed >>> 14)) >>> 0) / 2 ** 32
  }
  const int = (least, most) => least + Math.floor(next() * (most - least + 1))
  return {
    int,
    chance: (odds) => next() < odds,
    pick: (...choices) => choices[int(0, choices.length - 1)],
    /** `make()` with these odds, else undefined. */
    maybe: (odds, make) => (next() < odds ? make() : undefined),
    times: (least, most, make) => Array.from({ length: int(least, most) }, (_, index) => make(index)),
    hex: (length) => Array.from({ length }, () => int(0, 15).toString(16)).join(''),
  }
}

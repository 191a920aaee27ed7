/** `Array.prototype.flatMap`, for the code that runs for every workload. V8 does not optimize the built-in one. */
export function flatMap<T, U>(items: readonly T[], map: (item: T, index: number) => U | readonly U[]): U[] {
  const all: U[] = []
  for (let index = 0; index < items.length; index++) {
    const mapped = map(items[index] as T, index)
    if (Array.isArray(mapped)) for (const each of mapped as U[]) all.push(each)
    else all.push(mapped as U)
  }
  return all
}

// Left alone, V8 lets the heap grow to four times what is live before it collects, which a relist would reach.
import { getHeapStatistics, setFlagsFromString } from 'node:v8'

const smallHeap = 100 * 2 ** 20

function allowGrowth(percent: number): void {
  setFlagsFromString(`--heap-growing-percent=${percent}`)
}

/** A quarter of a small heap is a page or two of pods. So the first sync gets more, or it would collect at each page. */
export function limitHeapGrowth(isSynced: () => boolean): void {
  allowGrowth(100)
  const timer = setInterval(() => {
    if (!isSynced() && getHeapStatistics().used_heap_size < smallHeap) return
    allowGrowth(25)
    clearInterval(timer)
  }, 100).unref()
}

// Left alone, V8 lets the heap grow to four times what is live before it collects, which a relist would reach.
import { getHeapStatistics, setFlagsFromString } from 'node:v8'

const smallHeap = 100 * 2 ** 20

/** A cluster that syncs within this time is small, and so is its memory request. */
const shortSyncMs = 1500

/** A quarter of a small heap is a page or two of pods. So a long first sync gets more, or it would collect at each page. */
export function limitHeapGrowth(isSynced: () => boolean): void {
  const started = performance.now()
  const allowGrowth = (percent: number): void => {
    setFlagsFromString(`--heap-growing-percent=${percent}`)
  }
  allowGrowth(25)
  const timer = setInterval(() => {
    const isOver = isSynced() || getHeapStatistics().used_heap_size >= smallHeap
    allowGrowth(isOver || performance.now() - started < shortSyncMs ? 25 : 100)
    if (isOver) clearInterval(timer)
  }, 100).unref()
}

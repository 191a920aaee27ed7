import { sleep } from './processes.js'

/** Calls `ask` over and over while `work` runs, and counts each distinct answer. */
export async function underLoad(ask, work) {
  const answers = {}
  let running = true
  const loop = async () => {
    for (; running; await sleep(20)) {
      const answer = await ask().catch((error) => error.message)
      answers[answer] = (answers[answer] ?? 0) + 1
    }
  }
  const loops = [loop(), loop()]
  try {
    await work()
  } finally {
    running = false
    await Promise.all(loops)
  }
  return answers
}

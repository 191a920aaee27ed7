// Under load, it is cheaper to judge the reviews that have arrived and then send their answers than to alternate. Each
// write may have to wake the reader, and pushes the judging code out of the processor's caches.

/** It judges one review, and returns the function that sends the answer. Neither may throw. */
type Task = () => () => void

/** Bounds the parsed bodies that are held at once. */
const mostTasks = 16

/** An answer waits no longer than this, plus one review. */
const longestWaitMs = 1

/** Runs each task before the event loop's turn ends, so a review that arrives alone waits for nothing. */
export function batchRunner(): (task: Task) => void {
  const tasks: Task[] = []
  const answers: (() => void)[] = []
  function sendAnswers(): void {
    for (const send of answers.splice(0)) send()
  }
  function runTasks(): void {
    let started = performance.now()
    for (const task of tasks.splice(0)) {
      answers.push(task())
      if (performance.now() - started < longestWaitMs) continue
      sendAnswers()
      started = performance.now()
    }
    sendAnswers()
  }
  return (task) => {
    const count = tasks.push(task)
    if (count === 1) setImmediate(runTasks)
    else if (count === mostTasks) runTasks()
  }
}

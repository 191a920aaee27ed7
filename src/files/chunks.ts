/** One document's text, and the line of the file that it starts on. */
export interface Chunk {
  text: string
  line: number
  /** Set where it is known to be JSON. */
  value?: unknown
  /** What follows the `---` before it, if kubectl would refuse that. */
  badSeparator?: string
}

export function countLines(text: string, end = text.length): number {
  let count = 0
  for (let at = text.indexOf('\n'); at >= 0 && at < end; at = text.indexOf('\n', at + 1)) count++
  return count
}

function tryJson(text: string): unknown {
  try {
    return JSON.parse(text)
  } catch {
    return undefined
  }
}

/** Objects one after another, as `jq` prints them. */
function jsonStream(text: string): Chunk[] | undefined {
  const whole = tryJson(text)
  if (whole !== undefined) return [{ text, line: 1, value: whole }]
  const chunks: Chunk[] = []
  let line = 1
  // In JSON a `}` is followed by a `{` only between documents, or inside a string, where no line can end.
  for (const part of text.split(text.includes('}\n') ? /(?<=\})(?=[ \t]*\n\s*\{)/ : /(?<=\})(?=\s*\{)/)) {
    const value = tryJson(part)
    if (value === undefined) return undefined
    chunks.push({ text: part, line, value })
    line += countLines(part)
  }
  return chunks
}

/** kubectl splits at every line that starts with `---` before it parses anything. Expects `\n` line ends. */
export function* chunksOf(text: string): Generator<Chunk> {
  const stream = /^\s*\{/.test(text) ? jsonStream(text) : undefined
  if (stream) return yield* stream
  for (let [start, line] = [0, 1]; start < text.length;) {
    let badSeparator: string | undefined
    if (text.startsWith('---', start)) {
      const end = text.indexOf('\n', start) + 1 || text.length
      const rest = text.slice(start + 3, end).trim()
      if (rest && !rest.startsWith('#')) badSeparator = rest
      ;[start, line] = [end, line + 1]
    }
    const end = text.startsWith('---', start) ? start : text.indexOf('\n---', start) + 1 || text.length
    const chunk = text.slice(start, end)
    yield { text: chunk, line, badSeparator }
    ;[start, line] = [end, line + countLines(chunk)]
  }
}

/** A chunk is the text of one document, with the number of the line where it starts in the file. */
export interface Chunk {
  text: string
  line: number
  /** This holds the parsed value if the text is known to be JSON. */
  value?: unknown
  /** This holds the text after `---` on the line before the document, if kubectl would reject that text. */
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

/** Splits JSON objects that follow one another, as `jq` prints them. Returns undefined if the text is not JSON. */
function jsonStream(text: string): Chunk[] | undefined {
  const whole = tryJson(text)
  if (whole !== undefined) return [{ text, line: 1, value: whole }]
  const chunks: Chunk[] = []
  let line = 1
  // In JSON, `{` follows `}` only between two documents or inside a string, and a string cannot hold a line break.
  for (const part of text.split(text.includes('}\n') ? /(?<=\})(?=[ \t]*\n\s*\{)/ : /(?<=\})(?=\s*\{)/)) {
    const value = tryJson(part)
    if (value === undefined) return undefined
    chunks.push({ text: part, line, value })
    line += countLines(part)
  }
  return chunks
}

/** Like kubectl, splits at every line that starts with `---` before parsing anything. Lines must end with `\n`. */
export function* chunksOf(text: string): Generator<Chunk> {
  const stream = /^\s*\{/.test(text) ? jsonStream(text) : undefined
  if (stream) return yield* stream
  for (let start = 0, line = 1; start < text.length;) {
    let badSeparator: string | undefined
    if (text.startsWith('---', start)) {
      const end = text.indexOf('\n', start) + 1 || text.length
      const rest = text.slice(start + 3, end).trim()
      if (rest && !rest.startsWith('#')) badSeparator = rest
      start = end
      line = line + 1
    }
    const end = text.startsWith('---', start) ? start : text.indexOf('\n---', start) + 1 || text.length
    const chunk = text.slice(start, end)
    yield { text: chunk, line, badSeparator }
    start = end
    line = line + countLines(chunk)
  }
}

import type { Path } from '../kube/objects.js'
import { parseYaml } from './yaml.js'

interface Span {
  start: number
  end: number
  value: unknown
  children: Span[]
}

/** Where each value of a document stands. It costs a second parse, so it is made only when a position is asked for. */
export function spansOf(text: string): Span[] {
  const stack: Span[] = [{ start: 0, end: 0, value: undefined, children: [] }]
  try {
    parseYaml(text, (event, state) => {
      const span = event === 'open' ? undefined : stack.pop()
      if (span)
        stack.at(-1)?.children.push(Object.assign(span, { end: state.position, value: state.result as unknown }))
      else stack.push({ start: state.position, end: 0, value: undefined, children: [] })
    })
  } catch {
    // A few things are JSON and not YAML. Their findings point at the document's start.
  }
  return stack[0]?.children ?? []
}

/** The parser tries a scalar or a bracketed value as a key first, which wraps it in a span of the same value. */
function unwrap(span: Span): Span {
  const [only] = span.children
  return only && span.children.length === 1 && only.value === span.value ? unwrap(only) : span
}

const blank = /(?:\s|#.*)*/y

export function skipBlank(text: string, offset: number): number {
  blank.lastIndex = offset
  blank.test(text)
  return blank.lastIndex
}

/** The offset of the deepest key or item on the path that the text has. */
export function offsetOf(text: string, root: Span | undefined, path: Path): number {
  let [span, offset] = [root, root?.start ?? 0]
  for (const part of path) {
    const { children = [], value } = span ? unwrap(span) : {}
    const isKey = (child: Span): boolean => text[skipBlank(text, child.end)] === ':' && String(child.value) === part
    const index = typeof part === 'number' ? (Array.isArray(value) ? part : -1) : children.findLastIndex(isKey)
    const found = children[index]
    if (!found) break
    ;[span, offset] = [typeof part === 'number' ? found : children[index + 1], found.start]
  }
  return skipBlank(text, offset)
}

import type { Path } from '../kube/objects.js'
import { parseYaml } from './yaml.js'

interface Span {
  start: number
  end: number
  value: unknown
  children: Span[]
}

/** Finds the position of each value. This parses the text again, so it is done only when a position is needed. */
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
    // Some valid JSON is not valid YAML. Findings in such a document point at its start.
  }
  return stack[0]?.children ?? []
}

/** The parser first tries to read a scalar or a bracketed value as a key. This removes the extra span that results. */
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

/** Follows the path as far as the text has it, and returns the offset of the last key or item that was found. */
export function offsetOf(text: string, root: Span | undefined, path: Path): number {
  let span = root
  let offset = root?.start ?? 0
  for (const part of path) {
    const { children = [], value } = span ? unwrap(span) : {}
    const isKey = (child: Span): boolean => text[skipBlank(text, child.end)] === ':' && String(child.value) === part
    const index = typeof part === 'number' ? (Array.isArray(value) ? part : -1) : children.findLastIndex(isKey)
    const found = children[index]
    if (!found) break
    span = typeof part === 'number' ? found : children[index + 1]
    offset = found.start
  }
  return skipBlank(text, offset)
}

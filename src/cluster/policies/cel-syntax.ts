// Just enough of CEL's syntax to see which parts of an expression make its result. The CEL libraries for JavaScript
// parse neither Kubernetes' optional fields nor, in one case, `Object{...}`.

/** A name, a number or an operator; a string; or whatever stands between a pair of brackets. */
export type Token = string | { text: string | undefined } | { bracket: string; inside: Token[] }

const closers: Record<string, string> = { '(': ')', '[': ']', '{': '}' }
const raw = String.raw`[bB]?[rR][bB]?(?:"""[^]*?"""|'''[^]*?'''|"[^"\n]*"|'[^'\n]*')`
const cooked = String.raw`[bB]?(?:"""(?:\\[^]|[^\\])*?"""|'''(?:\\[^]|[^\\])*?'''|"(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*')`
const token = new RegExp(String.raw`\s+|//.*|(${raw}|${cooked})|(\w+|[.[{]\s*\?|[^])`, 'gy')
const deepest = 100

/** A string with an escape in it counts as computed. */
const textOf = (quoted: string): string | undefined =>
  quoted.includes('\\') ? undefined : /^\w*("""|'''|"|')([^]*)\1$/.exec(quoted)?.[2]

/** Throws unless the quotes and brackets are balanced. The `?` of an optional field or item is dropped. */
export function tokensOf(expression: string): Token[] {
  const root = { bracket: '', inside: [] as Token[] }
  const open = [root]
  for (const [, quoted, other] of expression.matchAll(token)) {
    const { bracket, inside } = open.at(-1) ?? root
    const word = other?.endsWith('?') ? other.charAt(0) : other
    if (quoted !== undefined) inside.push({ text: textOf(quoted) })
    else if (word === undefined || (word === '?' && inside.at(-1) === ',')) continue
    else if (word === closers[bracket]) open.pop()
    else if (/^["')\]}]$/.test(word) || open.length > deepest) throw new SyntaxError('the expression is not balanced')
    else if (Object.hasOwn(closers, word)) {
      const group = { bracket: word, inside: [] }
      inside.push(group)
      open.push(group)
    } else inside.push(word)
  }
  if (open.length > 1) throw new SyntaxError('the expression is not balanced')
  return root.inside
}

export function splitAt(tokens: readonly Token[], ...separators: string[]): Token[][] {
  const parts: Token[][] = [[]]
  for (const each of tokens) {
    if (typeof each === 'string' && separators.includes(each)) parts.push([])
    else parts.at(-1)?.push(each)
  }
  return parts.filter(({ length }) => length > 0)
}

export const insideOf = (each: Token | undefined, bracket: string): Token[] | undefined =>
  typeof each === 'object' && 'bracket' in each && each.bracket === bracket ? each.inside : undefined

export const stringOf = ([first, second]: readonly Token[]): string | undefined =>
  typeof first === 'object' && 'text' in first && second === undefined ? first.text : undefined

/** The fields of `Type{name: value}` or `{'name': value}`. A computed name is undefined. */
export function fieldsOf(tokens: readonly Token[]): [name: string | undefined, value: Token[]][] | undefined {
  const type = tokens.slice(0, -1)
  const inside = insideOf(tokens.at(-1), '{')
  if (!inside || !type.every((each) => typeof each === 'string' && /^(\w+|\.)$/.test(each))) return undefined
  return splitAt(inside, ',').map((field) => {
    const name = field.slice(0, field.indexOf(':'))
    const value = field.slice(field.indexOf(':') + 1)
    const isName = type.length > 0 && name.length === 1 && typeof name[0] === 'string'
    // Kubernetes spells a field whose name is a reserved word, or has a dot or a dash, with two underscores.
    return [isName && !(name[0] as string).includes('__') ? (name[0] as string) : stringOf(name), value]
  })
}

/** The receiver and the arguments of `receiver.method(arguments)`. */
export function callOf(tokens: readonly Token[], method: string): [Token[], Token[][]] | undefined {
  const inside = insideOf(tokens.at(-1), '(')
  return inside && tokens.at(-2) === method && tokens.at(-3) === '.'
    ? [tokens.slice(0, -3), splitAt(inside, ',')]
    : undefined
}

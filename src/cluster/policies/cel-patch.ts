// The fields that a CEL mutation can touch. Only the parts that make the result are read, and whatever is not
// recognised there touches everything below the current path. To search for field names would not be enough:
// `dyn({'sched' + 'ulerName': 'x'})` sets the scheduler.
import { callOf, fieldsOf, insideOf, splitAt, stringOf, tokensOf, type Token } from './cel-syntax.js'
import { ANY, isNamedList, type FieldSet, type Segments } from './fields.js'
import { COMPUTED, COMPUTED_SEGMENT, readOperation } from './json-patch.js'

/** A step is one token that is looked at, or four characters of text. */
const mostSteps = 100_000
const mostTexts = 8
/** No placement field has a longer path. */
const longestText = 1000

export class CelPatchReader {
  private steps = 0

  constructor(
    private readonly variables: ReadonlyMap<string, string>,
    private readonly fields: FieldSet,
  ) {}

  applyConfiguration(expression: string): void {
    this.merge(tokensOf(expression), [])
  }

  jsonPatch(expression: string): void {
    for (const item of this.items(tokensOf(expression))) {
      const entries = item && fieldsOf(item)
      if (entries?.every(([name]) => name !== undefined)) this.operation(new Map(entries))
      else this.fields.write([])
    }
  }

  private operation(fields: ReadonlyMap<string | undefined, Token[]>): void {
    const texts = (name: string): string[] => this.texts(fields.get(name) ?? [])
    const sole = ([first = COMPUTED, other]: string[]): string => (other === undefined ? first : COMPUTED)
    const op = sole(texts('op'))
    const value = sole(texts('value'))
    const sources = fields.has('from') ? texts('from') : [undefined]
    for (const path of texts('path'))
      for (const from of sources) {
        this.spend((path.length + (from?.length ?? 0)) / 4)
        readOperation({ op, path, from, value }, this.fields)
      }
  }

  private spend(steps: number): void {
    if ((this.steps += steps) > mostSteps)
      throw new RangeError('the expression is too long, or its variables refer to each other')
  }

  /** The expressions of which one gives the value: the branches of `c ? a : b`, or what a variable stands for. */
  private branches(tokens: readonly Token[]): (readonly Token[])[] {
    this.spend(1 + tokens.length)
    const question = tokens.indexOf('?')
    const colon = tokens.indexOf(':')
    if (question >= 0 && colon > question)
      return [tokens.slice(question + 1, colon), tokens.slice(colon + 1)].flatMap((each) => this.branches(each))
    const [first, dot, name] = tokens
    const isVariable = tokens.length === 3 && first === 'variables' && dot === '.' && typeof name === 'string'
    const variable = isVariable ? this.variables.get(name) : undefined
    if (variable !== undefined) {
      this.spend(variable.length / 4)
      return this.branches(tokensOf(variable))
    }
    const wrapped = tokens.length === (first === 'dyn' ? 2 : 1) ? insideOf(tokens.at(-1), '(') : undefined
    return wrapped ? this.branches(wrapped) : [tokens]
  }

  /** The expressions that give the items of a list. One that is not known is undefined. */
  private items(list: readonly Token[]): (readonly Token[] | undefined)[] {
    return this.branches(list).flatMap((tokens) => {
      if (tokens.includes('+')) return splitAt(tokens, '+').flatMap((each) => this.items(each))
      const literal = tokens.length === 1 ? insideOf(tokens[0], '[') : undefined
      const made = literal
        ? splitAt(literal, ',')
        : (callOf(tokens, 'map') ?? callOf(tokens, 'transformList'))?.[1].slice(-1)
      // A `null` is there to be filtered out.
      if (made)
        return made.flatMap((each) => this.branches(each)).filter((each) => each.length > 1 || each[0] !== 'null')
      const filtered = callOf(tokens, 'filter')
      return filtered ? this.items(filtered[0]) : [undefined]
    })
  }

  /** The strings that the expression may give, with a mark in the place of each part that is computed. */
  private texts(expression: readonly Token[]): string[] {
    const limited = (all: string[]): string[] => (new Set(all).size > mostTexts ? [COMPUTED] : [...new Set(all)])
    const joined = (starts: string[], part: Token[]): string[] =>
      limited(this.texts(part).flatMap((end) => starts.map((start) => (start + end).slice(0, longestText))))
    return limited(
      this.branches(expression).flatMap((tokens) => {
        if (tokens.includes('+')) return splitAt(tokens, '+').reduce(joined, [''])
        const [escaped] = callOf(tokens, 'escapeKey')?.[1] ?? []
        if (escaped) return stringOf(escaped)?.replaceAll('~', '~0').replaceAll('/', '~1') ?? COMPUTED_SEGMENT
        // In a path, `string(i)` turns an index into text.
        return stringOf(tokens) ?? (tokens.length === 2 && tokens[0] === 'string' ? COMPUTED_SEGMENT : COMPUTED)
      }),
    )
  }

  private merge(expression: readonly Token[], path: Segments): void {
    if (isNamedList(path)) {
      for (const item of this.items(expression)) {
        const [, name = []] = (item && fieldsOf(item))?.find(([field]) => field === 'name') ?? []
        this.merge(item ?? [], [...path, stringOf(name) ?? ANY])
      }
      return
    }
    for (const tokens of this.branches(expression)) {
      const entries = fieldsOf(tokens)
      // An apply configuration may replace a nodeSelector whole, since that map is atomic.
      if (!entries || path.at(-1) === 'nodeSelector') this.fields.write(path, stringOf(tokens))
      else for (const [name = ANY, value] of entries) this.merge(name === ANY ? [] : value, [...path, name])
    }
  }
}

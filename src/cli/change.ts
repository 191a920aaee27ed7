// Changes to nodes, in kubectl's own words.
import type { NodeChange, NodeEdit } from '../evaluate/node-change.js'
import { InputError } from '../files/sources.js'
import { isLabelKey, isLabelValue } from '../kube/labels.js'
import { nearest } from '../kube/near-miss.js'
import type { Requirement, Taint } from '../kube/objects.js'
import { effects } from '../kube/schema.js'
import { parseTaint } from '../kube/taints.js'
import type { Token } from './options.js'

const verbs = ['taint', 'label', 'cordon', 'uncordon', 'drain', 'delete', 'delete-pool', 'add-node'] as const

export interface Selection {
  names: string[]
  selector?: Requirement[]
  /** The selector as it was typed. */
  text?: string
}

type KubectlChange = Exclude<NodeChange, { verb: 'delete-pool' | 'add-node' }>

/** One change as the command line gives it, before its nodes are looked up. */
export type Request =
  (Selection & { change: KubectlChange | { verb: 'delete-pool' } }) | { like: string; count: number; edits: NodeEdit[] }

/** The most nodes that Kubernetes supports in one cluster. */
const mostNewNodes = 5000

function checkPair(word: string, key: string, value = ''): void {
  if (!isLabelKey(key) || !isLabelValue(value) || word.split('=').length > 2)
    throw new InputError(`${word} does not hold a valid key and value`)
}

function taintOf(word: string, removing: boolean): Taint {
  const taint = parseTaint(removing ? word.slice(0, -1) : word)
  checkPair(word, taint.key, taint.value)
  if (effects.includes(taint.effect) || (removing && taint.effect === '')) return taint
  throw new InputError(`${word} needs an effect after a colon: ${effects.join(', ')}`)
}

function labelsOf(add: string[], remove: string[]): NodeEdit {
  const pairs = add.map((word): [string, string] => {
    const [key = '', value] = word.split('=')
    if (value === undefined) throw new InputError(`${word} must be key=value, or key- to remove a label`)
    checkPair(word, key, value)
    return [key, value]
  })
  return { verb: 'label', add: Object.fromEntries(pairs), remove: remove.map((word) => word.slice(0, -1)) }
}

function editOf(verb: NodeEdit['verb'], words: readonly string[]): NodeEdit {
  const add = words.filter((each) => !each.endsWith('-'))
  const remove = words.filter((each) => each.endsWith('-'))
  if (verb === 'label') return labelsOf(add, remove)
  return { verb, add: add.map((each) => taintOf(each, false)), remove: remove.map((each) => taintOf(each, true)) }
}

/** A node's name holds no `=` or `:` and does not end in `-`, which is how kubectl tells it from a change too. */
const isEdit = (word: string): boolean => /[=:]|-$/.test(word)

const nodeName = (word: string): string => word.replace(/^nodes?\//, '')

/** The options that belong to one change. A flag's value is empty. */
type Given = Partial<Record<(typeof ownOptions)[number], string>>
const ownOptions = ['selector', 'all', 'like', 'count'] as const

function addNodeRequest(words: readonly string[], { like, count = '1', selector, all }: Given): Request {
  if (like === undefined || (selector ?? all) !== undefined || !words.every(isEdit))
    throw new InputError('add-node copies one node: name it with --like NODE, and give the number with --count N')
  if (!/^[1-9]\d*$/.test(count) || Number(count) > mostNewNodes)
    throw new InputError(`--count must be a whole number from 1 to ${mostNewNodes}`)
  // A word with a colon is a taint. As with kubectl, `key-` removes a label, and also every taint with that key.
  const taints = words.filter((word) => /:|^[^=]*-$/.test(word))
  const labels = words.filter((word) => !word.includes(':'))
  const edits = [editOf('taint', taints), editOf('label', labels)]
  return { like: nodeName(like), count: Number(count), edits }
}

function nodeChangeOf(
  verb: KubectlChange['verb'],
  words: readonly string[],
): { change: KubectlChange; names: string[] } {
  const rest = /^(nodes?|no)$/.test(words[0] ?? '') ? words.slice(1) : words
  const names = rest.filter((each) => !isEdit(each)).map(nodeName)
  const edits = rest.filter(isEdit)
  if (verb !== 'taint' && verb !== 'label') {
    if (edits[0])
      throw new InputError(`${verb} takes only nodes, and ${edits[0]} is not the name of one; select by label with -l`)
    return { change: { verb }, names }
  }
  if (edits.length === 0)
    throw new InputError(`give a ${verb} as key=value${verb === 'taint' ? ':Effect' : ''}, or as key- to remove it`)
  return { change: editOf(verb, edits), names }
}

function parseChange([word = '', ...words]: readonly string[], given: Given): Request {
  const verb = verbs.find((each) => each === word)
  if (!verb)
    throw new InputError(
      word
        ? `there is no change ${word}; the nearest is ${nearest(word, verbs) ?? ''}`
        : `name one of these changes: ${verbs.join(', ')}`,
    )
  if (verb === 'add-node') return addNodeRequest(words, given)
  if ((given.like ?? given.count) !== undefined)
    throw new InputError(`--like and --count are for add-node, not ${verb}`)
  const { selector: text, all } = given
  const selection = { text, selector: text === undefined ? undefined : parseSelector(text) }
  if (verb === 'delete-pool') {
    if (all !== undefined || (words.length === 0 && text === undefined))
      throw new InputError('delete-pool needs the name of a pool, or -l SELECTOR for its nodes')
    return { change: { verb }, names: [...words], ...selection }
  }
  const { change, names } = nodeChangeOf(verb, words)
  if ([names[0], text, all].filter((each) => each !== undefined).length !== 1)
    throw new InputError('choose the nodes in one way: by name, with -l SELECTOR, or with --all')
  return { change, names, ...selection }
}

/** The changes that `then` joins. Each has the `-l`, `--all`, `--like` and `--count` that stand in its part. */
export function parseChanges(tokens: readonly Token[]): Request[] {
  let part: { words: string[]; given: Given } = { words: [], given: {} }
  const parts = [part]
  for (const token of tokens) {
    if (token.kind === 'positional' && token.value === 'then') parts.push((part = { words: [], given: {} }))
    else if (token.kind === 'positional') part.words.push(token.value)
    const option = token.kind === 'option' && ownOptions.find((name) => name === token.name)
    if (option) part.given[option] = token.value ?? ''
  }
  return parts.map(({ words, given }) => parseChange(words, given))
}

function requirementOf(text: string): Requirement {
  const [, negated, key = '', operator, value, list] =
    /^(!?)\s*([^\s=!<>()]+)\s*(?:(==?|!=|>|<)\s*(\S*)|\s(?:in|notin)\s*\((.*)\))?$/.exec(text) ?? []
  if (!isLabelKey(key) || (negated && (operator ?? list) !== undefined))
    throw new InputError(`${text} is not a label selector`)
  if (list !== undefined)
    return {
      key,
      operator: /\snotin\s*\(/.test(text) ? 'NotIn' : 'In',
      values: list.split(',').map((each) => each.trim()),
    }
  if (operator === undefined) return { key, operator: negated ? 'DoesNotExist' : 'Exists' }
  return { key, operator: { '!=': 'NotIn', '>': 'Gt', '<': 'Lt' }[operator] ?? 'In', values: [value ?? ''] }
}

/** `a=b,c!=d,e in (f, g),!h` */
const parseSelector = (text: string): Requirement[] =>
  text.split(/,(?![^(]*\))/).map((each) => requirementOf(each.trim()))

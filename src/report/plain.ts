// Characters that move the cursor or turn text around, that XML forbids, and `##[`, which starts a command anywhere in
// a GitHub log. JSON.stringify escapes the C0 controls and lone surrogates by itself.
const beyondJson = String.raw`[\x7f-\x9f\u2028-\u202e\u2066-\u2069\ufffe\uffff]|#(?=#\[)`
const inJson = new RegExp(beyondJson, 'g')
const inText = new RegExp(String.raw`[\x00-\x1f]|${beyondJson}`, 'g')

// Most text is printable ASCII, and one quick test spares it the rest.
const mayNeedEscapes = /[^ -"$-~]/

const escape = (character: string): string => `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`

/** Keeps a user's text to one line of text in a terminal, in XML and in a CI log. */
export const plain = (text: string): string =>
  mayNeedEscapes.test(text) ? text.toWellFormed().replace(inText, escape) : text

export const plainJson = (value: unknown): string => `${JSON.stringify(value, undefined, 2).replace(inJson, escape)}\n`

export const clip = (text: string, most: number): string =>
  text.length > most ? `${text.slice(0, most - 3).toWellFormed()}...` : text

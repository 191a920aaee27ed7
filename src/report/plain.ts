// Control and direction characters, unpaired surrogates and what XML forbids.
const unsafe = /[\p{Cc}\p{Cs}\u2028-\u202e\u2066-\u2069\ufffe\uffff]|#(?=#\[)/gu

/** Keeps a user's text to one line of text in a terminal, XML or a CI log, where `##[` starts a command anywhere. */
export const plain = (text: string): string =>
  text.replace(unsafe, (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`)

/** JSON with the same characters escaped. Its own line ends are the only control characters that stringify leaves below 0x7f. */
export const plainJson = (value: unknown): string =>
  `${JSON.stringify(value, undefined, 2).replace(/[\x7f-\x9f\u2028-\u202e\u2066-\u2069]|#(?=#\[)/g, (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`)}\n`

export const clip = (text: string, most: number): string =>
  text.length > most ? `${text.slice(0, most - 3).replace(/[\ud800-\udbff]$/, '')}...` : text

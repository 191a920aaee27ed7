/** `*` is any text and `?` is any one character. A regular expression could take exponential time on a tenant's pattern. */
export function matchesWildcard(pattern: string, text: string): boolean {
  let inPattern = 0
  let inText = 0
  let star = -1
  let resumeAt = 0
  while (inText < text.length) {
    if (pattern[inPattern] === '*') {
      star = inPattern++
      resumeAt = inText
    } else if (pattern[inPattern] === '?' || pattern[inPattern] === text[inText]) {
      inPattern = inPattern + 1
      inText = inText + 1
    } else if (star < 0) return false
    else {
      inPattern = star + 1
      inText = ++resumeAt
    }
  }
  return /^\**$/.test(pattern.slice(inPattern))
}

export const hasWildcard = (pattern: string): boolean => /[*?]/.test(pattern)

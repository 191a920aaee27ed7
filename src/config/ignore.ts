import { codes } from './codes.js'

/** The annotation that exempts a whole workload. Its value is the reason. */
export const IGNORE = 'podfit.dev/ignore'

/** The annotation that ignores the workload's findings with this code. */
export const ignoreKeyOf = (code: string): string => `${IGNORE}.${code}`

export const ignoreKeys = [IGNORE, ...Object.keys(codes).map(ignoreKeyOf)]

/** The ignore annotations among those that `read` gives. */
export const ignoreAnnotations = (read: (key: string) => string | undefined): Record<string, string> | undefined => {
  const entries = ignoreKeys.flatMap((key) => {
    const reason = read(key)
    return reason === undefined ? [] : [[key, reason] as const]
  })
  return entries.length > 0 ? Object.fromEntries(entries) : undefined
}

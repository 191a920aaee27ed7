import { run as lint } from './lint.js'
import type { lintOptions, Values } from './options.js'

/** Given a cluster and no path, lint would read standard input, and a hook has none. */
export const run = (values: Values<typeof lintOptions>, paths: string[]): Promise<number> =>
  lint(values, paths.length === 0 && (values.cluster ?? values.live) ? ['.'] : paths)

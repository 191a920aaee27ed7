import { ConfigError, toConfig } from '../config/config.js'
import { defaultConfig, type Config } from '../config/schema.js'
import { formatError } from './cluster-files.js'
import { soleValueOf } from './documents.js'
import { causeOf, InputError, limits, readSource } from './sources.js'

export async function readConfig(path: string | undefined): Promise<Config> {
  if (path === undefined) return defaultConfig
  const source = await readSource(path, limits.manifest).catch((error: unknown) => {
    throw new InputError(`${path}: ${causeOf(error)}`)
  })
  const read = soleValueOf(source)
  if ('message' in read) throw new InputError(formatError(read))
  try {
    return toConfig(read.value)
  } catch (error) {
    if (!(error instanceof ConfigError)) throw error
    const lines = error.errors.map((each) =>
      formatError({ file: path, line: read.locate(each.path).line, message: new ConfigError([each]).message }),
    )
    throw new InputError(lines.join('\n'))
  }
}

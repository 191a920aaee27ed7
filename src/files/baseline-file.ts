import { existsSync } from 'node:fs'
import { formatPath, toFieldError } from '../kube/schema-errors.js'
import type { Baseline } from '../policy/baseline.js'
import { validate } from '../policy/baseline.validator.js'
import { formatError } from './cluster-files.js'
import { soleValueOf } from './documents.js'
import { causeOf, InputError, limits, readSource } from './sources.js'

const empty: Baseline = { formatVersion: 1, runs: [] }

/** Only a run that is about to write the file accepts that it is missing or empty. */
export async function readBaseline(file: string, mayBeNew: boolean): Promise<Baseline> {
  if (!existsSync(file)) {
    if (mayBeNew) return empty
    throw new InputError(`${file}: there is no such baseline; add --update-baseline once to write it`)
  }
  const source = await readSource(file, limits.manifest).catch((error: unknown) => {
    throw new InputError(`${file}: ${causeOf(error)}`)
  })
  if (mayBeNew && source.text.trim() === '') return empty
  const refuse = (line: number | undefined, problem: string): never => {
    const message = `this is not a baseline that podfit can read: ${problem}; correct it, or delete it and use --update-baseline`
    throw new InputError(formatError({ file, line, message }))
  }
  const read = soleValueOf(source)
  if ('message' in read) return refuse(read.line, read.message)
  const { value, locate } = read
  if (validate(value)) return value
  const [{ path, problem } = { path: [], problem: '' }] = (validate.errors ?? []).map((each) =>
    toFieldError(each, value),
  )
  return refuse(locate(path).line, `${formatPath(path) || 'the document'} ${problem}`)
}

import { readConfig } from '../files/config-file.js'
import { replaceFile } from '../files/replace-file.js'
import { Api } from '../live/api.js'
import { takeSnapshot } from '../live/snapshot.js'
import type { snapshotOptions, Values } from './options.js'
import { write, writeError } from './output.js'
import { unlistedNotices } from './unlisted.js'

const batch = 1000

/** A large snapshot is longer than the longest string that Node.js can hold, so it is written in parts. */
function* partsOf(documents: readonly string[]): Generator<string> {
  for (let start = 0; start < documents.length; start += batch) yield documents.slice(start, start + batch).join('')
}

function save(file: string, documents: readonly string[]): void {
  try {
    replaceFile(file, partsOf(documents))
  } catch (error) {
    throw writeError(file, error)
  }
}

export async function run(values: Values<typeof snapshotOptions>): Promise<number> {
  const config = await readConfig(values.config)
  const api = await Api.connect(values)
  const { header, documents } = await takeSnapshot(api, values.full ?? false, config)
  if (values.file === undefined || values.file === '-') for (const part of partsOf(documents)) write(part)
  else save(values.file, documents)
  if (header.forbidden.length > 0) {
    process.stderr.write(
      `podfit: reading these kinds is forbidden, so lint will not report an error that they could prevent: ${header.forbidden.join(', ')}\n`,
    )
  }
  for (const notice of unlistedNotices(header.unlisted)) process.stderr.write(`podfit: ${notice}\n`)
  return 0
}

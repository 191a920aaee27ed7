import { closeSync, fstatSync, openSync, readSync } from 'node:fs'
import { legacyHookDecode } from '@exodus/bytes/encoding-lite.js'
import type { Source } from './documents.js'

/** Something the user can put right. It is printed without a stack, and the exit code is 2. */
export class InputError extends Error {}

export const STDIN = '<stdin>'

const mebibyte = 2 ** 20
/** The API server takes 3 MiB an object. A cluster file stops just short of the longest string that Node.js can hold. */
export const limits = { manifest: 64 * mebibyte, cluster: 500 * mebibyte }

const causes: Record<string, string> = {
  ENOENT: 'no such file or folder',
  EACCES: 'permission denied',
  EISDIR: 'this is a folder, and a file is needed',
  ELOOP: 'its symbolic links form a cycle',
  ENOSPC: 'no space is left on the device',
  EDQUOT: 'the disk quota is used up',
  EFBIG: 'the file would exceed the limit on file size',
  EROFS: 'the file system is read-only',
}

export const causeOf = (error: unknown): string =>
  causes[(error as NodeJS.ErrnoException).code ?? ''] ?? (error as Error).message

const tooLarge = (limit: number): InputError => new InputError(`larger than the limit of ${limit / mebibyte} MiB`)

/** A pipe, such as `<(helm template .)`, has no size to ask for. */
function readUpTo(path: string, limit: number): Buffer {
  const file = openSync(path, 'r')
  try {
    const { size } = fstatSync(file)
    const parts: Buffer[] = []
    for (let total = 0, count = 1; count > 0; total += count) {
      if (Math.max(size, total) > limit) throw tooLarge(limit)
      const buffer = Buffer.allocUnsafe(size > 0 ? Math.max(1, size - total) : 65536)
      count = readSync(file, buffer)
      if (count > 0) parts.push(buffer.subarray(0, count))
    }
    return parts.length === 1 && parts[0] ? parts[0] : Buffer.concat(parts)
  } finally {
    closeSync(file)
  }
}

async function readStdin(limit: number): Promise<Buffer> {
  const parts: Buffer[] = []
  let total = 0
  for await (const part of process.stdin as AsyncIterable<Buffer>) {
    if ((total += part.length) > limit) throw tooLarge(limit)
    parts.push(part)
  }
  return Buffer.concat(parts)
}

export const toSource = (name: string, text: string): Source => ({
  name,
  text: text.includes('\r') ? text.replace(/\r\n?/g, '\n') : text,
})

/** A byte order mark chooses between UTF-8 and UTF-16. */
export const readFile = (path: string, limit = limits.manifest): Source =>
  toSource(path, legacyHookDecode(readUpTo(path, limit)))

/** `-` is standard input. */
export const readSource = async (path: string, limit: number): Promise<Source> =>
  path === '-' ? toSource(STDIN, legacyHookDecode(await readStdin(limit))) : readFile(path, limit)

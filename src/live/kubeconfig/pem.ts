import { createPrivateKey, X509Certificate } from 'node:crypto'
import { readFileSync } from 'node:fs'
import { causeOf } from '../../files/sources.js'
import type { Pem } from './types.js'

export function readField(field: string, path: string): string {
  try {
    return readFileSync(path, 'utf8')
  } catch (error) {
    // A common mistake is to put the data itself in the field for its path, so the path is not shown.
    const { code = 'an error' } = error as NodeJS.ErrnoException
    throw new Error(`cannot read the file that ${field} names: ${causeOf({ code, message: code })}`)
  }
}

/** Reads a field that is given either as a path, or in base64 under the same name with `-data` added. */
export function readPem<Field extends string>(
  entry: Partial<Record<NoInfer<Field | `${Field}-data`>, string>>,
  field: Field,
): string | undefined {
  const path = entry[field]
  const data = entry[`${field}-data`]
  if (path && data) throw new Error(`give ${field} or ${field}-data, not both`)
  if (data) return Buffer.from(data, 'base64').toString()
  return path ? readField(field, path) : undefined
}

export function checkKeyPair({ cert, key = '' }: Pem): void {
  if (!cert) return
  let matches: boolean
  try {
    matches = new X509Certificate(cert).checkPrivateKey(createPrivateKey(key))
  } catch {
    throw new Error('the client certificate or its key is missing or is not PEM')
  }
  if (!matches) throw new Error('the client key does not belong to the client certificate')
}

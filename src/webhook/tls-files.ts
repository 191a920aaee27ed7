import { existsSync, readFileSync } from 'node:fs'
import { causeOf, InputError } from '../files/sources.js'
import type { ServingCertificate } from './certificates/issue-certificate.js'
import { certificatesIn, isUsable } from './certificates/pem.js'

export interface TlsFiles {
  cert: string
  key: string
  ca?: string
}

function read(files: TlsFiles): ServingCertificate {
  const cert = readFileSync(files.cert, 'utf8')
  const key = readFileSync(files.key, 'utf8')
  if (!isUsable({ cert, key })) throw new Error('these files must hold a certificate and its key, in PEM format')
  // Some issuers do not write ca.crt. A client can then trust the last certificate of the chain instead.
  const ca = files.ca !== undefined && existsSync(files.ca) ? readFileSync(files.ca, 'utf8') : ''
  return { cert, key, ca: certificatesIn(ca).length > 0 ? ca : (certificatesIn(cert).at(-1)?.toString() ?? '') }
}

/** The returned function rereads the files. If they are unusable, as during an update, it gives the last good pair. */
export function followFiles(files: TlsFiles): () => ServingCertificate {
  let last: ServingCertificate
  try {
    last = read(files)
  } catch (error) {
    throw new InputError(`${files.cert} and ${files.key}: ${causeOf(error)}`)
  }
  return () => {
    try {
      return (last = read(files))
    } catch {
      return last
    }
  }
}

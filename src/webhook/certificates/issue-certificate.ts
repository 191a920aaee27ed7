import { KeyObject, webcrypto } from 'node:crypto'
import { isIP } from 'node:net'

export interface ServingCertificate {
  /** A client must trust this CA to accept `cert`. */
  ca: string
  cert: string
  key: string
}

const algorithm = { name: 'ECDSA', namedCurve: 'P-256', hash: 'SHA-256' }
/** A certificate is valid from this long before it is issued, in case the API server's clock is behind. */
const backdateMs = 60 * 60 * 1000

/** Creates a CA and one certificate signed by it. The CA's key is discarded, so it can never sign anything else. */
export async function issueCertificate(hosts: string[], ttlMs: number, now = Date.now()): Promise<ServingCertificate> {
  await import('reflect-metadata')
  const x509 = await import('@peculiar/x509')
  const generate = (): Promise<webcrypto.CryptoKeyPair> =>
    webcrypto.subtle.generateKey(algorithm, true, ['sign', 'verify'])
  const caKeys = await generate()
  const keys = await generate()
  const common = { notBefore: new Date(now - backdateMs), notAfter: new Date(now + ttlMs), signingAlgorithm: algorithm }
  const ca = await x509.X509CertificateGenerator.createSelfSigned({
    ...common,
    // The name is unique because a bundle holds several CAs, and some clients try only the first with a given name.
    name: `CN=podfit CA ${webcrypto.randomUUID().slice(0, 8)}`,
    keys: caKeys,
    extensions: [
      new x509.BasicConstraintsExtension(true, 0, true),
      new x509.KeyUsagesExtension(x509.KeyUsageFlags.keyCertSign, true),
      await x509.SubjectKeyIdentifierExtension.create(caKeys.publicKey),
    ],
  })
  const cert = await x509.X509CertificateGenerator.create({
    ...common,
    subject: 'CN=podfit',
    issuer: ca.subject,
    publicKey: keys.publicKey,
    signingKey: caKeys.privateKey,
    extensions: [
      new x509.KeyUsagesExtension(x509.KeyUsageFlags.digitalSignature, true),
      new x509.ExtendedKeyUsageExtension([x509.ExtendedKeyUsage.serverAuth]),
      new x509.SubjectAlternativeNameExtension(hosts.map((value) => ({ type: isIP(value) ? 'ip' : 'dns', value }))),
      await x509.AuthorityKeyIdentifierExtension.create(caKeys.publicKey),
    ],
  })
  const key = KeyObject.from(keys.privateKey).export({ type: 'pkcs8', format: 'pem' })
  return { ca: `${ca.toString('pem')}\n`, cert: `${cert.toString('pem')}\n`, key }
}

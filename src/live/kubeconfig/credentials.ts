import { basicAuth } from './headers.js'
import { checkKeyPair, readField, readPem } from './pem.js'
import type { Context, Issued, Pem, User } from './types.js'

export interface Credentials {
  authorization?: string
  pem: Pem
  /** Call this after a 401, so that the next request reads the files or runs the plugin again. */
  expire: () => void
}

/** The kubelet replaces a token minutes before it expires, so client-go finds once a minute to be enough. */
const rereadMs = 60_000

/** Loads again once the last result has expired. Callers that come meanwhile share that one load. */
function cached(load: (last?: Issued) => Promise<Issued>): () => Promise<Issued> {
  let last: Issued | undefined
  let loading: Promise<Issued> | undefined
  return async () => {
    if (last && last.expires > Date.now()) return last
    loading ??= load(last)
      .then((issued) => (last = issued))
      .finally(() => (loading = undefined))
    return loading
  }
}

/** The file wins, and `token` stands in for a file that cannot be read. */
function tokenOf({ token, tokenFile }: User): string | undefined {
  try {
    const read = tokenFile && readField('tokenFile', tokenFile).trim()
    if (tokenFile && !read) throw new Error('the file that tokenFile names is empty')
    return read || token
  } catch (error) {
    if (token) return token
    throw error
  }
}

function readFiles({ cluster, user }: Context, last?: Issued): Issued {
  const expires = Date.now() + rereadMs
  try {
    const cert = readPem(user, 'client-certificate')
    const pem = { ca: readPem(cluster, 'certificate-authority'), cert, key: cert && readPem(user, 'client-key') }
    checkKeyPair(pem)
    return { ...pem, token: tokenOf(user), expires }
  } catch (error) {
    // A file may be missing or half written while it is replaced, and what it held before may still work.
    if (last) return { ...last, expires }
    throw error
  }
}

/** The plugin or identity provider. kubectl uses no plugin for a user that has a credential of its own. */
async function providerOf(
  context: Context,
  files: () => Promise<Issued>,
): Promise<(() => Promise<Issued>) | undefined> {
  const { exec, 'auth-provider': provider, username } = context.user
  const { token, cert } = await files()
  if (exec && provider) throw new Error('give exec or auth-provider, not both')
  if (token && username) throw new Error('give a token or a username, not both')
  if (provider && provider.name !== 'oidc')
    throw new Error(`kubectl no longer has the auth-provider "${provider.name ?? ''}"; use an exec plugin`)
  if (token || username) return undefined
  if (provider) return cached((await import('./oidc.js')).oidcTokens(context))
  if (!exec || cert) return undefined
  const { runPlugin } = await import('./exec.js')
  return cached(async () => {
    const issued = await runPlugin(exec, context.cluster, (await files()).ca)
    checkKeyPair(issued)
    return issued
  })
}

/** Returns a function that gives the current credentials, and costs almost nothing while they are valid. */
export async function credentialsOf(context: Context): Promise<() => Promise<Credentials>> {
  const { username, password } = context.user
  const files = cached((last) => Promise.resolve(readFiles(context, last)))
  const provider = await providerOf(context, files)
  return async () => {
    const read = await files()
    const provided = await provider?.()
    const token = provided?.token ?? read.token
    const { cert, key } = provided?.cert ? provided : read
    return {
      authorization: token ? `Bearer ${token}` : username && basicAuth(username, password),
      pem: { ca: read.ca, cert, key },
      // Only these results expire, so that a late 401 does not throw newer credentials away.
      expire() {
        read.expires = 0
        if (provided) provided.expires = 0
      },
    }
  }
}

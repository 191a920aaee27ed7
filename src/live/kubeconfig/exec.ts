// Runs a credential plugin as client-go's plugin/pkg/client/auth/exec does.
import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { text } from 'node:stream/consumers'
import { isatty } from 'node:tty'
import { causeOf } from '../../files/sources.js'
import { isRecord } from '../../kube/objects.js'
import { parseObject, stringIn } from './json.js'
import type { Cluster, Exec, Issued } from './types.js'

const v1 = 'client.authentication.k8s.io/v1'
const v1beta1 = 'client.authentication.k8s.io/v1beta1'

function isInteractive({ apiVersion, interactiveMode }: Exec): boolean {
  const mode = interactiveMode || (apiVersion === v1beta1 ? 'IfAvailable' : '')
  if (!['Never', 'IfAvailable', 'Always'].includes(mode))
    throw new Error('needs an interactiveMode of Never, IfAvailable or Always')
  if (mode === 'Always' && !isatty(0)) throw new Error('needs a terminal, and standard input is not one')
  return mode !== 'Never' && isatty(0)
}

/** Go leaves out a field that is empty or false. */
const clusterInfo = (cluster: Cluster, ca: string | undefined): object => ({
  server: cluster.server,
  'tls-server-name': cluster['tls-server-name'] || undefined,
  'insecure-skip-tls-verify': cluster['insecure-skip-tls-verify'] || undefined,
  'certificate-authority-data': ca && Buffer.from(ca).toString('base64'),
  'proxy-url': cluster['proxy-url'] || undefined,
  'disable-compression': cluster['disable-compression'] || undefined,
  config: cluster.extensions?.find(({ name }) => name === 'client.authentication.k8s.io/exec')?.extension ?? null,
})

async function outputOf(exec: Exec, cluster: object | undefined): Promise<string> {
  const { apiVersion, command = '', args = [], env = [], installHint } = exec
  if (apiVersion !== v1 && apiVersion !== v1beta1) throw new Error(`needs an apiVersion of ${v1} or ${v1beta1}`)
  const interactive = isInteractive(exec)
  const info = { kind: 'ExecCredential', apiVersion, spec: { cluster, interactive } }
  const variables = Object.fromEntries(env.map(({ name = '', value }) => [name, value ?? '']))
  let output: string, code: number | null, signal: string | null
  try {
    // The plugin writes its prompts and device codes to standard error, and the user must see them while it waits.
    const child = spawn(command, args, {
      env: { ...process.env, ...variables, KUBERNETES_EXEC_INFO: JSON.stringify(info) },
      stdio: [interactive ? 'inherit' : 'ignore', 'pipe', 'inherit'],
    })
    const closed = once(child, 'close') as Promise<[number | null, string | null]>
    ;[output, [code, signal]] = await Promise.all([text(child.stdout), closed])
  } catch (error) {
    // Node.js quotes an argument that it refuses, and that may be a secret, so only the code is shown.
    const { code: fault = 'an error' } = error as NodeJS.ErrnoException
    const hint = installHint ? `\n${installHint.trim()}` : ''
    throw new Error(fault === 'ENOENT' ? `was not found${hint}` : `could not be started: ${fault}`)
  }
  if (code !== 0) throw new Error(code === null ? `was ended by ${String(signal)}` : `failed with exit code ${code}`)
  return output
}

function credentialIn(output: string, { apiVersion }: Exec): Issued {
  const answer = parseObject(output)
  if (!answer || !isRecord(answer.status)) throw new Error('printed no ExecCredential with a status')
  if (answer.apiVersion !== apiVersion) throw new Error(`did not answer in ${String(apiVersion)}`)
  const { status } = answer
  const fields = ['token', 'clientCertificateData', 'clientKeyData', 'expirationTimestamp']
  const [token, cert, key, expiry] = fields.map((field) => stringIn(status, field))
  if (!cert !== !key || !(token ?? cert)) throw new Error('gave neither a token nor a certificate with its key')
  const expires = expiry ? Date.parse(expiry) : Infinity
  if (Number.isNaN(expires)) throw new Error('gave an expirationTimestamp that is not a time')
  return { token, cert, key, expires }
}

export async function runPlugin(exec: Exec, cluster: Cluster, ca: string | undefined): Promise<Issued> {
  if (!exec.command) throw new Error('the exec plugin has no command')
  try {
    return credentialIn(await outputOf(exec, exec.provideClusterInfo ? clusterInfo(cluster, ca) : undefined), exec)
  } catch (error) {
    throw new Error(`the exec plugin ${exec.command} ${causeOf(error)}`, { cause: error })
  }
}

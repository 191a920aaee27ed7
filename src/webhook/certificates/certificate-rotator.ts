// Keeps the certificate, the CA bundle and the token in the webhook's secret path the same on all replicas.
// There is no leader. Each replica accepts a new token before it writes that token to the webhook configuration,
// and adds a new CA to the bundle before it serves a certificate that this CA signed.
import { hash, randomBytes } from 'node:crypto'
import { statusOf, type Api } from '../../live/api.js'
import { systemClock } from '../../live/clock.js'
import type { Log } from '../../live/watch-cluster.js'
import { watchObject, type Watched } from '../../live/watch-object.js'
import { issueCertificate, type ServingCertificate } from './issue-certificate.js'
import { bundleOf, expiryOf, isUsable, trusts } from './pem.js'
import { credentialsIn, secretFor, secretsPath, type Credentials, type Secret } from './secret.js'
import { clientsOf, CONFIGURATIONS, hostsOf, patchFor, type WebhookConfiguration } from './webhook-configuration.js'

export interface RotatorOptions {
  api: Api
  log: Log
  namespace: string
  secretName: string
  /** The name of the ValidatingWebhookConfiguration. */
  registrationName: string
  lifetimeMs: number
  /** Reads the certificate from files. It is set only if cert-manager or the user supplies the certificate. */
  files?: () => ServingCertificate
  serve: (certificate: ServingCertificate) => void
}

/** Gives every API server time to see a new CA bundle. A replica that serves nothing yet risks less, so waits less. */
const bundleDelayMs = { first: 500, later: 5000 }
/** Gives every replica time to see a new token, and an uninstall time to remove the right to recreate the Secret. */
const tokenDelayMs = 2000

export class CertificateRotator {
  /** The reason why this replica cannot serve yet, or undefined once it can. */
  unready: string | undefined = 'waiting for the webhook configuration and the Secret'

  private secret: Watched<Secret> = { object: undefined, fresh: false }
  private served: ServingCertificate | undefined
  /** The last two tokens seen in the webhook configuration. They stay valid even if the Secret is deleted. */
  private writtenTokens: string[] = []
  private acceptedHashes = new Set<string>()
  private readonly lastChanges = new Map<string, { value: unknown; time: number }>()
  private reconciledInputs: unknown[] = []

  constructor(
    private readonly options: RotatorOptions,
    private readonly clock = systemClock,
  ) {}

  /** Compares hashes, so that the time that a comparison takes reveals nothing about the token. */
  readonly isSecretPath = (token: string): boolean => this.acceptedHashes.has(hash('sha256', token))

  async run(signal: AbortSignal): Promise<void> {
    const { api, log, namespace, secretName, registrationName } = this.options
    this.secret = watchObject(api, secretsPath(namespace), secretName, signal)
    const configuration = watchObject<WebhookConfiguration>(api, CONFIGURATIONS, registrationName, signal)
    while (!signal.aborted) {
      const pauseMs = await this.reconcile(configuration).catch((error: unknown) => {
        // A conflict is not a fault. It means that another replica wrote first.
        if (statusOf(error) === 409) return 200
        // The API server's error can quote the secret path, which must stay out of the log.
        const cause = (error as Error).message.replace(/validate\/[\w-]+/g, 'validate/...')
        log.warn({ cause }, 'cannot update the certificate')
        return 2000
      })
      await this.clock.sleep(pauseMs, signal)
    }
  }

  /** Returns how many milliseconds ago the value with this name last changed. */
  private age(name: string, value: unknown): number {
    if (this.lastChanges.get(name)?.value !== value) this.lastChanges.set(name, { value, time: this.clock.now() })
    return this.clock.now() - (this.lastChanges.get(name)?.time ?? 0)
  }

  /** Takes the next step, if one is needed, and returns how many milliseconds to pause. */
  private async reconcile({ object: configuration, fresh }: Watched<WebhookConfiguration>): Promise<number> {
    const stored = credentialsIn(this.secret.object)
    this.acceptTokens(stored, configuration)
    if (!configuration || !fresh || !this.secret.fresh) return 200
    const external = this.options.files?.()
    const due = this.isRenewalDue(stored, external)
    const inputs = [configuration, this.secret.object, external?.cert, external?.ca, due]
    if (inputs.every((input, index) => input === this.reconciledInputs[index])) return 500

    const waited = !this.served || this.age('token', stored.token) >= tokenDelayMs
    const certificate = external ?? stored
    if (due || !isUsable(certificate, external ? [] : hostsOf(configuration))) {
      if (waited || this.secret.object) await this.renew(stored, configuration, external)
    } else if (await this.publish(certificate, stored.token, configuration, waited)) this.reconciledInputs = inputs
    return 200
  }

  private acceptTokens({ token, previousToken }: Credentials, configuration?: WebhookConfiguration): void {
    const current = configuration && clientsOf(configuration)[0]?.token
    const [last] = this.writtenTokens
    if (current !== undefined && current !== last) this.writtenTokens = [current, ...this.writtenTokens].slice(0, 2)
    const tokens = [token, previousToken, ...this.writtenTokens].filter(Boolean)
    this.acceptedHashes = new Set(tokens.map((each) => hash('sha256', each)))
  }

  private isRenewalDue({ token, tokenExpiry }: Credentials, external?: ServingCertificate): boolean {
    if (!/^[0-9a-f]{48}$/.test(token)) return true
    const expiry = Number(tokenExpiry) || 0
    // If the certificate comes from files, podfit renews only the token, whenever the files hold a newer certificate.
    return external ? expiryOf(external.cert) > expiry : expiry - this.clock.now() < this.options.lifetimeMs / 3
  }

  private async renew(stored: Credentials, target: WebhookConfiguration, external?: ServingCertificate): Promise<void> {
    const { log, namespace, secretName, lifetimeMs } = this.options
    const current = this.secret.object
    const certificate = external ?? (await issueCertificate(hostsOf(target), lifetimeMs, this.clock.now()))
    const expiry = expiryOf(certificate.cert)
    // The token is hexadecimal because each segment of a Service's path must be a lowercase DNS name.
    const tokens = { token: randomBytes(24).toString('hex'), previousToken: this.writtenTokens[0] ?? stored.token }
    const credentials = { ...certificate, ...(external && { cert: '', key: '' }), ...tokens, tokenExpiry: `${expiry}` }
    // Server-side apply can create the Secret, and RBAC can limit it to one name. It cannot limit a plain create.
    const url = `${secretsPath(namespace)}/${secretName}?fieldManager=podfit&force=true`
    const body = secretFor(credentials, secretName, current, target)
    this.secret.object = await this.patch<Secret>(url, 'apply-patch+yaml', body)
    log.info({ expires: new Date(expiry).toISOString() }, external ? 'rotated the secret path' : 'issued a certificate')
  }

  /** Writes the CA and the token to the configuration, and later serves the certificate. Returns true when done. */
  private async publish(
    certificate: ServingCertificate,
    token: string,
    configuration: WebhookConfiguration,
    mayWrite: boolean,
  ): Promise<boolean> {
    const clients = clientsOf(configuration)
    const now = this.clock.now()
    const needed = [certificate.ca, ...(this.served && expiryOf(this.served.cert) > now ? [this.served.ca] : [])]
    const trusted = clients.every(({ bundle }) => needed.every((ca) => trusts(bundle, ca)))
    const trustedForMs = this.age('trusted', trusted && certificate.ca)
    if (!trusted || clients.some((client) => client.token !== token)) {
      const body = patchFor(configuration, bundleOf(needed, clients[0]?.bundle ?? '', now), token)
      const url = `${CONFIGURATIONS}/${this.options.registrationName}?fieldManager=podfit`
      if (mayWrite) await this.patch(url, 'json-patch+json', body)
      return false
    }
    if (certificate.cert === this.served?.cert) return true
    if (trustedForMs < bundleDelayMs[this.served ? 'later' : 'first']) return false
    this.options.serve(certificate)
    this.served = certificate
    this.unready = undefined
    return true
  }

  private patch<T>(url: string, format: string, body: object): Promise<T> {
    const headers = { 'content-type': `application/${format}` }
    return this.options.api.json(url, { method: 'PATCH', headers, body, timeoutMs: 10_000 })
  }
}

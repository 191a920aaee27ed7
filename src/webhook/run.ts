import { once, setMaxListeners } from 'node:events'
import type { Server } from 'node:https'
import { setTimeout as sleep } from 'node:timers/promises'
import { destination, pino } from 'pino'
import { standingDoubts } from '../best-case/doubts.js'
import type { Cluster } from '../cluster/cluster.js'
import { InputError } from '../files/sources.js'
import { nodeAccessChecker } from '../live/access.js'
import type { Api } from '../live/api.js'
import { AutoscalerAccounts } from '../live/autoscaler-accounts.js'
import { systemClock } from '../live/clock.js'
import { podProber, type Prober } from '../live/dry-run.js'
import { watchCluster, type Log } from '../live/watch-cluster.js'
import { watchObject } from '../live/watch-object.js'
import { doubtWords } from '../report/wording/cluster-notes.js'
import { CertificateRotator, type RotatorOptions } from './certificates/certificate-rotator.js'
import { issueCertificate, type ServingCertificate } from './certificates/issue-certificate.js'
import { expiryOf } from './certificates/pem.js'
import { CONFIGURATIONS } from './certificates/webhook-configuration.js'
import { limitHeapGrowth } from './heap.js'
import { createMetrics } from './metrics.js'
import { namespaceModes, type Registration } from './pending/modes.js'
import { PendingPods } from './pending/pending-pods.js'
import { PendingReporter, type ReporterOptions } from './pending/reporter.js'
import { referenceReader } from './read-reference.js'
import { buildServer } from './server.js'
import { strandedReader } from './stranded-reader.js'

export interface Settings {
  cluster: Cluster
  /** Whether to follow the API server, or keep the model as it is. */
  live: boolean
  api?: Api
  host: string
  port: number
  ownNamespace?: string
  files?: () => ServingCertificate
  /** Given under the chart. */
  managed?: Pick<RotatorOptions, 'api' | 'namespace' | 'secretName' | 'registrationName' | 'lifetimeMs'>
}

/** Time for the endpoint's removal to reach every node. Only behind a Service is there one. */
const drainMs = 5000

function every(ms: number, signal: AbortSignal, task: () => void): void {
  const timer = setInterval(task, ms)
  signal.addEventListener('abort', () => {
    clearInterval(timer)
  })
}

/** Logs each doubt once, when it arises. The watches log their own. */
function doubtLogger(cluster: Cluster, log: Log): () => void {
  let known = new Set<string>()
  return () => {
    const standing = standingDoubts(cluster).filter(({ kind }) => kind.source !== 'stale')
    const doubts = new Map(standing.map((doubt) => [`${doubt.kind.source} ${doubt.name}`, doubt]))
    for (const [id, doubt] of doubts)
      if (!known.has(id))
        log.warn({ source: doubt.kind.source, name: doubt.name, ...doubtWords(doubt) }, 'turning denials into warnings')
    known = new Set(doubts.keys())
  }
}

const proberOf = ({ api, live, cluster }: Settings): Prober | undefined =>
  api && live && cluster.config.dryRunPods ? podProber(api) : undefined

/** Keeps the model up to date until the signal is aborted. */
function follow(
  ...[api, cluster, options]: Parameters<typeof watchCluster>
): Pick<ReporterOptions, 'api' | 'confirmer' | 'isSynced'> {
  const watched = watchCluster(api, cluster, options)
  const accounts = new AutoscalerAccounts(api, cluster, watched)
  every(1000, options.signal, () => void accounts.refresh())
  const confirmer = { confirm: watched.confirm, confirmAutoscalers: () => accounts.confirm() }
  return { api, confirmer, isSynced: watched.isSynced }
}

/** Serves until SIGTERM or SIGINT, then drains. */
export async function runServer(settings: Settings): Promise<void> {
  const { cluster, live, api, host, port, ownNamespace, files, managed } = settings
  // A log reader that falls behind loses lines; it does not hold up reviews.
  const log = pino(
    { base: null, formatters: { level: (level) => ({ level }) } },
    destination({ sync: false, minLength: 8192, periodicFlush: 100, maxLength: 8 * 2 ** 20 }),
  )
  const stopping = new AbortController()
  const stopped = new AbortController()
  setMaxListeners(0, stopping.signal, stopped.signal)
  for (const name of ['SIGTERM', 'SIGINT'])
    process.once(name, () => {
      stopping.abort()
    })

  const pending = new PendingPods(systemClock.now)
  const following = live && api ? follow(api, cluster, { log, signal: stopped.signal, pods: pending }) : undefined
  limitHeapGrowth(() => following?.isSynced() ?? true)
  // Probes need a handshake before the real certificate is there.
  let identity = files?.() ?? (await issueCertificate(['localhost', '127.0.0.1'], 365 * 24 * 60 * 60 * 1000))
  const serve = (next: ServingCertificate): void => {
    if (next.cert === identity.cert) return
    identity = next
    ;(app.server as unknown as Server).setSecureContext({ cert: next.cert, key: next.key })
    log.info({ expires: new Date(expiryOf(next.cert)).toISOString() }, 'serving a new certificate')
  }
  const rotator = managed && new CertificateRotator({ ...managed, log, files, serve })
  const metrics = createMetrics(
    cluster,
    () => expiryOf(identity.cert),
    () => pending.stuckCodes(),
  )
  const registration =
    managed && watchObject<Registration>(managed.api, CONFIGURATIONS, managed.registrationName, stopping.signal)
  const modeIn = namespaceModes(cluster, ownNamespace, registration)
  const app = buildServer({
    cluster,
    confirmer: following?.confirmer,
    probe: proberOf(settings),
    ownNamespace,
    log,
    metrics,
    tls: { cert: identity.cert, key: identity.key },
    unready: () => (following?.isSynced() === false ? 'waiting for the first sync' : rotator?.unready),
    draining: () => stopping.signal.aborted,
    isSecretPath: rotator?.isSecretPath,
    // Without the secret path anyone can claim to be anyone.
    mayListNodes: managed && nodeAccessChecker(managed.api),
    readReference: managed && referenceReader(managed.api),
    owners: managed && strandedReader(managed.api),
    modeIn,
  })
  try {
    await app.listen({ host, port }).catch((error: unknown) => {
      throw new InputError(`cannot listen on ${host} port ${port}: ${(error as Error).message}`)
    })
    log.info(
      { host, port, mode: cluster.config.mode, ...(!files && !rotator && { certificate: 'self-signed for this run' }) },
      'listening',
    )
    if (rotator) void rotator.run(stopping.signal)
    else if (files)
      every(1000, stopped.signal, () => {
        serve(files())
      })
    const logDoubts = doubtLogger(cluster, log)
    logDoubts()
    every(2000, stopped.signal, logDoubts)
    const reporting = { cluster, pending, modeIn, log, metrics, clock: systemClock, signal: stopping.signal }
    if (following) void new PendingReporter({ ...following, ...reporting }).run()
    if (!stopping.signal.aborted) await once(stopping.signal, 'abort')
    log.info({}, 'draining')
    if (rotator) await sleep(drainMs)
    await app.close()
  } finally {
    stopped.abort()
  }
}

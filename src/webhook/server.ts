import type { ServerOptions } from 'node:https'
import Fastify, { type FastifyInstance, type FastifyReply, type FastifyRequest } from 'fastify'
import { formatPath, toFieldError } from '../kube/schema-errors.js'
import { admit, type Admitter } from './admit.js'
import { batchRunner } from './batches.js'
import { bodyLimit, bodyQueue, isLarge, skimUid } from './bodies.js'
import { deadlinesOf, type Deadlines } from './deadlines.js'
import { nodeWarner, type NodeWarnerDeps } from './node-warnings.js'
import type { AdmissionRequest, AdmissionResponse } from './review.js'
import { validate } from './review.validator.js'

export interface ServerDeps extends Omit<Admitter, 'warnOfNode'>, NodeWarnerDeps {
  tls?: ServerOptions
  /** Why it should get no traffic, if so. */
  unready: () => string | undefined
  draining: () => boolean
  /** Whether a review came by the secret path. Without it, `/validate` judges every caller. */
  isSecretPath?: (token: string) => boolean
}

const requestTimeout = 5000

const refusals: Record<string, string> = {
  FST_ERR_CTP_BODY_TOO_LARGE: 'the review is larger than the limit of 8 MiB',
  FST_ERR_CTP_INVALID_MEDIA_TYPE: 'the review must be sent as application/json',
}

const review = (response: AdmissionResponse): object => ({
  apiVersion: 'admission.k8s.io/v1',
  kind: 'AdmissionReview',
  response,
})

/** Builds the app. Nothing listens until the caller says so. */
export function buildServer(deps: ServerDeps): FastifyInstance {
  const { metrics, isSecretPath } = deps
  const admitter = { ...deps, warnOfNode: nodeWarner(deps) }
  const timeouts = { connectionsCheckingInterval: 1000, headersTimeout: requestTimeout, requestTimeout }
  const options = {
    bodyLimit,
    requestTimeout,
    // Longer than the API server keeps an idle connection, so that podfit never closes one as a review is sent on it.
    keepAliveTimeout: 120_000,
    // A label may be called __proto__ or constructor, and JSON.parse makes both plain keys.
    onProtoPoisoning: 'ignore',
    onConstructorPoisoning: 'ignore',
  } as const
  const app = (deps.tls
    ? Fastify({ ...options, https: { ...deps.tls, ...timeouts, handshakeTimeout: requestTimeout } })
    : Fastify(options)) as unknown as FastifyInstance

  const refuse = (reply: FastifyReply, status: number, message: string): FastifyReply => {
    metrics.unjudged('refused')
    return reply.code(status).send({ message })
  }
  app.setErrorHandler(({ code, statusCode = 400 }: { code: string; statusCode?: number }, _request, reply) =>
    refuse(reply, statusCode < 500 ? statusCode : 400, refusals[code] ?? 'the body is not JSON'),
  )

  function isReviewPath({ method, params }: FastifyRequest): boolean {
    const { '*': path = '' } = params as { '*'?: string }
    if (method !== 'POST') return false
    return isSecretPath
      ? path.startsWith('validate/') && isSecretPath(path.slice('validate/'.length))
      : path === 'validate'
  }

  function allowUnjudged(uid: string): object {
    metrics.unjudged('wrong-path')
    return review({ uid, allowed: true })
  }

  // Any pod can reach this server, so a large body is parsed only if it came by the right path, and in its turn.
  const enqueue = bodyQueue()
  const arrivals = new WeakMap<FastifyRequest, number>()
  app.addHook('onRequest', (request, reply, done) => {
    if (!isLarge(request.raw)) done()
    else if (isReviewPath(request)) {
      arrivals.set(request, performance.now())
      enqueue(request.raw, reply.raw, done)
    } else {
      const tooLarge = (): FastifyReply =>
        refuse(reply.header('connection', 'close'), 413, 'the body is too large for this path')
      void skimUid(request.raw).then((uid) => (uid ? reply.send(allowUnjudged(uid)) : tooLarge()), tooLarge)
    }
  })

  function judge(request: AdmissionRequest, deadlines: Deadlines, reply: FastifyReply): () => void {
    const started = performance.now()
    const response = admit(request, admitter, deadlines)
    metrics.took((performance.now() - started) / 1000)
    const send = (final: AdmissionResponse): void => void reply.send(review(final))
    return () => {
      if (response instanceof Promise) void response.then(send)
      else send(response)
    }
  }

  const inBatch = batchRunner()
  function handle(request: FastifyRequest, reply: FastifyReply): void {
    const { body } = request
    // The API server then dials again, and the Service sends it to another replica.
    if (deps.draining()) void reply.header('connection', 'close')
    if (!validate(body)) {
      const [{ path, problem } = { path: [], problem: '' }] = (validate.errors ?? [])
        .slice(0, 1)
        .map((error) => toFieldError(error, body))
      void refuse(reply, 400, `not an AdmissionReview v1: ${formatPath(path) || 'the body'} ${problem}`)
    } else if (isReviewPath(request)) {
      const deadlines = deadlinesOf(request.url, arrivals.get(request) ?? performance.now())
      inBatch(() => judge(body.request, deadlines, reply))
    } else void reply.send(allowUnjudged(body.request.uid))
  }

  app.post('/*', handle)
  app.get('/healthz', () => 'ok\n')
  app.get('/readyz', (_request, reply) => {
    const reason = deps.draining() ? 'shutting down' : deps.unready()
    return reply.code(reason ? 503 : 200).send(`${reason ?? 'ok'}\n`)
  })
  app.get('/metrics', (_request, reply) => {
    void reply.type(metrics.registry.contentType)
    return metrics.registry.metrics()
  })
  return app
}

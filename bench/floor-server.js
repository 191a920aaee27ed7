// The floor for a webhook: Fastify parses each review and allows it.
import { readFileSync } from 'node:fs'
import Fastify from 'fastify'

const [port, cert, key] = process.argv.slice(2)
const app = Fastify({ https: { cert: readFileSync(cert), key: readFileSync(key) } })
app.post('/validate', ({ body }) => ({
  apiVersion: 'admission.k8s.io/v1',
  kind: 'AdmissionReview',
  response: { uid: body.request.uid, allowed: true },
}))
await app.listen({ host: '127.0.0.1', port: Number(port) })

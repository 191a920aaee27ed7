import { join } from 'node:path'
import { parseAllDocuments } from 'yaml'
import { namespace } from './objects.js'
import { program, root, run, scratch, succeed } from './processes.js'
import { startProxy } from './proxy.js'
import { startServer } from './server.js'

export const chart = join(root, 'charts/podfit')

export const template = (values = {}) =>
  run(
    program('helm'),
    ['template', 'podfit', chart, '--namespace', 'podfit', '--kube-version', '1.34.0', '--values', '-'],
    { input: { image: { repository: 'example/podfit' }, ...values } },
  )

export const render = async (values) =>
  parseAllDocuments(await succeed(template(values)))
    .map((document) => document.toJS())
    .flatMap((each) => each.items ?? each)

/**
 * Installs the chart's own RBAC, Secret and webhook configuration on a control plane that has no pods. The replicas are
 * processes, with the chart's service account, behind a proxy that stands in for the Service.
 */
export async function install(plane, values = {}, apiPort = plane.port) {
  const objects = await render(values)
  const ports = []
  const service = await startProxy(ports)
  const registration = objects.find(({ kind }) => kind === 'ValidatingWebhookConfiguration')
  for (const webhook of registration.webhooks) webhook.clientConfig = { url: `https://127.0.0.1:${service.port}` }
  await plane.create(namespace('podfit'))
  await plane.createAll(objects.filter(({ kind }) => /Role|ServiceAccount|Secret|AdmissionPolicy/.test(kind)))
  const request = { apiVersion: 'authentication.k8s.io/v1', kind: 'TokenRequest', spec: {} }
  const { status } = await plane.api('POST', '/api/v1/namespaces/podfit/serviceaccounts/podfit/token', request)
  await plane.create(registration)

  const config = join(
    scratch({ config: objects.find(({ kind }) => kind === 'ConfigMap').data['podfit.yaml'] }),
    'config',
  )
  const env = { KUBECONFIG: plane.kubeconfigFor('podfit', { token: status.token }, apiPort) }
  const replicas = []
  return {
    service,
    replicas,
    registration,
    env,
    async addReplica(...args) {
      const replica = await startServer(
        [
          '--config',
          config,
          '--namespace',
          'podfit',
          '--webhook-configuration',
          'podfit',
          '--secret',
          'podfit',
          ...args,
        ],
        { env },
      )
      ports.push(replica.port)
      replicas.push(replica)
      return replica
    },
    async stopReplicas() {
      ports.length = 0
      await Promise.all(replicas.splice(0).map((replica) => replica.stop()))
    },
  }
}

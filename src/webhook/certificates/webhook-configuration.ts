// The chart leaves the CA bundle and the path out of podfit's ValidatingWebhookConfiguration, so podfit writes them.
import type { KubeObject } from '../../kube/objects.js'

export interface WebhookConfiguration extends KubeObject {
  webhooks?: {
    clientConfig: { caBundle?: string; url?: string; service?: { name: string; namespace: string; path?: string } }
  }[]
}

export const CONFIGURATIONS = '/apis/admissionregistration.k8s.io/v1/validatingwebhookconfigurations'

/** Returns the host names that the API server expects to find in the certificate. */
export function hostsOf({ webhooks = [] }: WebhookConfiguration): string[] {
  const hosts = webhooks.map(({ clientConfig: { service, url = '' } }) =>
    service ? `${service.name}.${service.namespace}.svc` : new URL(url).hostname.replace(/^\[|\]$/g, ''),
  )
  return [...new Set(hosts)]
}

/** Returns the CA bundle and the token that each webhook's `clientConfig` holds now. */
export const clientsOf = ({ webhooks = [] }: WebhookConfiguration): { bundle: string; token?: string }[] =>
  webhooks.map(({ clientConfig: { caBundle = '', service, url } }) => ({
    bundle: Buffer.from(caBundle, 'base64').toString(),
    token: /\/validate\/([\w-]{32,})$/.exec(service?.path ?? url ?? '')?.[1],
  }))

/** Builds one JSON patch that sets the bundle and the token. It fails if the object has changed since it was read. */
export const patchFor = (configuration: WebhookConfiguration, bundle: string, token: string): object[] => [
  { op: 'replace', path: '/metadata/resourceVersion', value: configuration.metadata?.resourceVersion },
  ...(configuration.webhooks ?? []).flatMap(({ clientConfig: { url } }, index) => {
    const at = `/webhooks/${index}/clientConfig`
    const path = `/validate/${token}`
    return [
      { op: 'add', path: `${at}/caBundle`, value: Buffer.from(bundle).toString('base64') },
      { op: 'add', path: `${at}/${url ? 'url' : 'service/path'}`, value: url ? new URL(path, url).href : path },
    ]
  }),
]

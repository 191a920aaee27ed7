import { expect, test } from 'vitest'
import { modelKinds, resourceOf, workloadKinds } from '../../src/kube/kinds.ts'
import { customKinds } from '../../src/workload/custom-kinds.ts'
import { render, template } from '../support/chart.js'
import { startControlPlane } from '../support/control-plane.js'
import { lintOne } from '../support/engine.js'
import { controlPlane, namespace, node } from '../support/objects.js'

const only = async (kind, values) => (await render(values)).find((each) => each.kind === kind)

test('it renders the same every time, with no caBundle, path or Secret data', async () => {
  const { stdout } = await template()
  expect((await template()).stdout).toBe(stdout)
  expect(await only('Secret')).not.toHaveProperty('data')
  expect((await only('ValidatingWebhookConfiguration')).webhooks).toMatchObject([
    { name: 'validate.podfit.dev', failurePolicy: 'Ignore', timeoutSeconds: 3 },
    { name: 'scale.podfit.dev' },
  ])
  for (const { clientConfig } of (await only('ValidatingWebhookConfiguration', { nodeWarnings: true })).webhooks)
    expect(clientConfig).toEqual({ service: { name: 'podfit', namespace: 'podfit', port: 443 } })
})

test('the webhooks that only warn always fail open', async () => {
  const values = { nodeWarnings: true, webhook: { failurePolicy: 'Fail' } }
  const { webhooks } = await only('ValidatingWebhookConfiguration', values)
  expect(webhooks.map(({ name, failurePolicy }) => `${name} ${failurePolicy}`)).toEqual([
    'validate.podfit.dev Fail',
    'scale.podfit.dev Ignore',
    'nodes.podfit.dev Ignore',
  ])
})

test('RBAC reads what the model needs and no more, and writes only by name', async () => {
  const rules = (await render()).flatMap((each) => each.rules ?? [])
  const grants = (keep) =>
    rules
      .filter(keep)
      .flatMap(({ apiGroups, resources }) => resources.map((plural) => `${apiGroups[0]}/${plural}`))
      .sort()
  const needed = modelKinds
    .filter((kind) => kind !== 'ConfigMap')
    .map(resourceOf)
    .map(({ group, plural }) => `${group}/${plural}`)
  expect(grants(({ resourceNames, verbs }) => !resourceNames && verbs.join() === 'list,watch')).toEqual(needed.sort())
  const judged = [...workloadKinds.map(resourceOf), ...customKinds].map(({ group, plural }) => `${group}/${plural}`)
  expect(new Set(grants(({ verbs }) => verbs.join() === 'get'))).toEqual(
    new Set([...judged, '/podtemplates', 'apiextensions.k8s.io/customresourcedefinitions']),
  )
  expect(grants(({ resourceNames, verbs }) => !resourceNames && !['list,watch', 'get'].includes(verbs.join()))).toEqual(
    ['/events', 'authorization.k8s.io/subjectaccessreviews'],
  )
  expect(
    rules
      .filter(({ resourceNames }) => resourceNames)
      .map(({ resources, resourceNames, verbs }) => `${resources} ${resourceNames} ${verbs}`),
  ).toEqual([
    'configmaps cluster-autoscaler-status list,watch',
    'validatingwebhookconfigurations podfit list,watch,patch',
    'secrets podfit list,watch,create,patch',
  ])
})

test('the webhook has a rule for each custom kind, and for each declared one', async () => {
  const workloadKinds = [
    { group: 'example.com', kind: 'Worker', plural: 'workers', podSets: [{ template: 'spec.pod' }] },
  ]
  const { rules } = (await only('ValidatingWebhookConfiguration', { config: { workloadKinds } })).webhooks[0]
  expect(rules.filter(({ apiGroups }) => apiGroups[0].includes('.'))).toEqual(
    [...customKinds, ...workloadKinds].map(({ group, versions = ['*'], plural }) => ({
      apiGroups: [group],
      apiVersions: versions,
      resources: [plural],
      operations: ['CREATE', 'UPDATE'],
      scope: 'Namespaced',
    })),
  )
})

test('a changed config rolls the pods', async () => {
  const checksum = async (config) =>
    (await only('Deployment', { config })).spec.template.metadata.annotations['checksum/config']
  expect(await checksum({ mode: 'warn' })).not.toBe(await checksum({}))
})

test('podfit finds nothing wrong with its own chart, on a lone control plane or on the host network', async () => {
  const linux = { 'kubernetes.io/os': 'linux' }
  const lone = { ...controlPlane, metadata: { name: 'control', labels: linux } }
  expect(lintOne(await only('Deployment'), [lone])).toMatchObject({ verdict: 'fits', findings: [] })
  expect(
    lintOne(await only('Deployment', { hostNetwork: true, port: 10260 }), [lone, node('a', { labels: linux })]),
  ).toMatchObject({ verdict: 'fits', findings: [] })
})

test.each([
  [{ image: { repository: '' } }, 'image.repository is required'],
  [{ hostNetwork: true }, 'hostNetwork needs another port'],
  [{ tls: { source: 'secret' } }, 'tls.secretName is required'],
  [{ tls: { secretName: 'mine' } }, 'has no effect'],
  [{ config: { mode: 'enforced' } }, 'mode'],
  [{ replicaCount: 1 }, 'replicaCount'],
])('%j fails to render', async (values, words) =>
  expect(await template(values)).toMatchObject({ code: 1, stderr: expect.stringContaining(words) }),
)

test('cert-manager and monitoring are rendered when asked for', async () => {
  const objects = await render({ tls: { source: 'cert-manager' }, serviceMonitor: { enabled: true } })
  const of = (kind) => objects.find((each) => each.kind === kind)
  expect(of('Certificate').spec).toMatchObject({
    dnsNames: ['podfit.podfit.svc'],
    issuerRef: { kind: 'Issuer', name: of('Issuer').metadata.name },
  })
  expect(of('Deployment').spec.template.spec.volumes.at(-1).secret.secretName).toBe(of('Certificate').spec.secretName)
  expect(of('PrometheusRule').spec.groups[0].rules.map(({ alert }) => alert)).toEqual([
    'PodfitCacheStale',
    'PodfitCertificateExpiring',
    'PodfitWorkloadsStuck',
    'PodfitFailingOpen',
  ])
})

test('a real API server takes every object, under the restricted Pod Security Standard', async () => {
  const plane = await startControlPlane({ controllers: [], scheduler: false })
  try {
    await plane.create(namespace('podfit', { labels: { 'pod-security.kubernetes.io/warn': 'restricted' } }))
    const items = await render({
      exempt: { users: [`it's "quoted" \\`] },
      image: { repository: 'a', tag: 20270102, pullSecrets: ['pull'] },
      podLabels: { a: 'b' },
      nodeWarnings: true,
    })
    expect(items.find(({ kind }) => kind === 'Deployment').spec.template.spec.containers[0].image).toBe('a:20270102')
    expect(
      await plane.kubectl(['apply', '--dry-run=server', '-f', '-'], { apiVersion: 'v1', kind: 'List', items }),
    ).toMatchObject({ code: 0, stderr: '' })
  } finally {
    await plane.stop()
  }
})

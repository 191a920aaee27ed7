import { describe, expect, test } from 'vitest'
import { trim } from '../../src/cluster/trim.ts'
import { changedFields, digestOf } from '../../src/workload/template-digest.ts'
import { apart, wire } from '../support/objects.js'

const template = ({ container, annotations, ...spec } = {}) =>
  wire({
    metadata: { labels: { app: 'web' }, annotations: { checksum: 'a', ...annotations } },
    spec: {
      hostNetwork: false,
      nodeSelector: { pool: 'a' },
      containers: [
        {
          name: 'app',
          image: 'app:1',
          args: ['--port', '80'],
          env: [
            { name: 'MODE', value: 'fast' },
            { name: 'EMPTY', value: '' },
            { name: 'DB_PASSWORD', value: 'hunter2' },
          ],
          ports: [{ containerPort: 53 }, { containerPort: 53, protocol: 'UDP' }],
          resources: { requests: { cpu: 0.5, memory: '1024Mi' } },
          readinessProbe: { enabled: true, periodSeconds: 5 },
          ...container,
        },
      ],
      ...spec,
    },
  })

/** The template above as the API server stores it, after a restart and after another tool has added a variable. */
const stored = template({
  annotations: { 'kubectl.kubernetes.io/restartedAt': 'yesterday' },
  hostNetwork: undefined,
  dnsPolicy: 'ClusterFirst',
  container: {
    env: [
      { name: 'RELOADED', value: '1' },
      { name: 'MODE', value: 'fast' },
      { name: 'EMPTY' },
      { name: 'DB_PASSWORD', value: 'hunter2' },
    ],
    ports: [
      { containerPort: 53, protocol: 'TCP' },
      { containerPort: 53, protocol: 'UDP' },
    ],
    resources: { requests: { cpu: '500m', memory: '1Gi' } },
    readinessProbe: { periodSeconds: 5, timeoutSeconds: 1 },
    imagePullPolicy: 'IfNotPresent',
  },
})
const trimmed = trim('Deployment', { spec: { template: stored } }).spec.template

// Each change, and the least that podfit must have of the stored template to see it.
const changes = [
  ['a selector value', { nodeSelector: { pool: 'b' } }, 0],
  ['a removed selector', { nodeSelector: undefined }, 0],
  ['new anti-affinity', apart('web'), 0],
  ['a request', { container: { resources: { requests: { cpu: 1, memory: '1Gi' } } } }, 0],
  ['an image', { container: { image: 'app:2' } }, 1],
  ['a checksum annotation', { annotations: { checksum: 'b' } }, 1],
  ['a new annotation', { annotations: { other: 'b' } }, 1],
  ['a variable', { container: { env: [{ name: 'MODE', value: 'slow' }] } }, 1],
  ['a new variable', { container: { env: [{ name: 'NEW', value: '1' }] } }, 1],
  ['fewer arguments', { container: { args: ['--port'] } }, 1],
  ['a probe', { container: { readinessProbe: { periodSeconds: 9 } } }, 1],
  ['a new init container', { initContainers: [{ name: 'setup', image: 'setup:1' }] }, 1],
  ['a password', { container: { env: [{ name: 'DB_PASSWORD', value: 'other' }] } }, 2],
]

describe.each([
  ['its placement fields', 0, trimmed, undefined],
  ['those and its digest', 1, trimmed, digestOf(stored)],
  ['the whole template', 2, stored, undefined],
])('with %s', (_, level, known, digest) => {
  test('the manifest that made it is no change', () =>
    expect(changedFields(template(), known, digest).length > 0).toBe(false))
  test.each(changes)('%s', (_, change, needs) =>
    expect(changedFields(template(change), known, digest).length > 0).toBe(level >= needs),
  )
})

test.each([
  (secret) => ({ env: [{ name: 'API_TOKEN', value: secret }] }),
  (secret) => ({ env: [{ name: 'DATABASE', value: `postgres://app:${secret}@db/app` }] }),
  (secret) => ({ args: ['--password', secret] }),
])('a digest does not depend on a secret, case %#', (holding) => {
  expect(digestOf(template({ container: holding('one') }))).toBe(digestOf(template({ container: holding('two') })))
})

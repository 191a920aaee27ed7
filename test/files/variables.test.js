import { expect, test } from 'vitest'
import { lint } from '../../src/index.ts'
import { codesOf } from '../support/engine.js'
import { claim, deployment, mounts, needs, expression, object, storageClass, workload } from '../support/objects.js'
import { nodes, onPool, yaml } from '../support/repositories.js'

function outcome(objects, vars) {
  const { results, errors } = lint(yaml(...[objects].flat()), nodes, { vars })
  expect(errors).toEqual([])
  return results.map((each) => [each.verdict, ...codesOf(each)].join(' ')).join()
}

const unknown = 'unknown unseen-value'
const stuck = 'stuck unmatched-selector'

test.each([
  ['${POOL}', {}, unknown],
  ['${POOL}', { POOL: 'general' }, 'fits'],
  ['${POOL}', { POOL: 'genral' }, stuck],
  ['${POOL:=general}', {}, 'fits'],
  ['${POOL:-genral}', {}, stuck],
  ['${POOL:=genral}', { POOL: 'general' }, 'fits'],
  ['${POOL:=general}', { POOL: '' }, 'fits'],
  ['${POOL:=${OTHER:=general}}', {}, 'fits'],
  ['${POOL:=${OTHER}}', {}, unknown],
  ['gen${A}${B}', { A: 'er', B: 'al' }, 'fits'],
  ['gen${A}${B}', { A: 'er' }, unknown],
  ['${POOL,,}', { POOL: 'GENERAL' }, 'fits'],
  ['${POOL%-1}', { POOL: 'general-1' }, unknown],
  ['${POOL}', { POOL: 'true' }, stuck],
  ['${constructor}', {}, unknown],
])('pool: %s with %j', (pool, vars, expected) => expect(outcome(onPool('web', pool), vars)).toBe(expected))

test.each([
  ['replicas', deployment({}, { replicas: '${COUNT}' })],
  ['a request', deployment({ requests: { cpu: '${CPU}' } })],
  ['a key', deployment({ nodeSelector: { '${KEY}': 'general' } })],
  ['all tolerations', deployment({ tolerations: '${TOLERATIONS}' })],
  ['node affinity', deployment(needs(expression('pool', 'In', '${POOL}')))],
  ['all volumes', deployment({ volumes: '${VOLUMES}' })],
  ["a DaemonSet's name", { ...workload('DaemonSet', 'agent'), metadata: { name: '${NAME}' } }],
  ['a port on the host network', deployment({ hostNetwork: true, hostPort: '${PORT}' })],
  ['its claim', [deployment(mounts('data')), claim('data', '${CLASS}'), storageClass('disk')]],
])('a variable in %s fails nothing', (_, objects) => expect(outcome(objects)).toBe(unknown))

test('a variable that has no bearing on placement hides nothing', () => {
  const made = workload('Deployment', '${APP}', { image: '${IMAGE}', nodeSelector: { pool: 'gone' } })
  made.metadata.namespace = '${NAMESPACE}'
  made.spec.template.spec.containers[0].ports = [{ containerPort: '${PORT}' }]
  expect(outcome(made)).toBe(stuck)
})

test('a value takes the type that its field needs', () => {
  const made = deployment({ requests: { cpu: '${CPU:=1}' }, tolerations: '${NONE:=[]}' }, { replicas: '${COUNT:=5}' })
  expect(lint([made], nodes).results[0].replicas).toEqual({ wanted: 5, placeable: 4 })
})

test('a NodePool with a variable may make any node', () => {
  const template = { metadata: { labels: { pool: '${POOL}' } }, spec: { requirements: [] } }
  const pool = object('karpenter.sh/v1', 'NodePool', 'batch', { spec: { template } })
  expect(outcome([pool, onPool('web', 'batch')])).toBe('unknown incomplete-view')
})

test('an object can opt out of substitution', () => {
  const annotations = { 'kustomize.toolkit.fluxcd.io/substitute': 'disabled' }
  expect(outcome(onPool('web', '${POOL:=general}', { annotations }))).toBe('unknown invalid-manifest')
})

test('the finding points at the variable, and says how to set it', () => {
  const text = yaml(onPool('web', '${POOL}'))
  const [{ line, notes, help, severity }] = lint(text, nodes).results[0].findings
  expect([text.split('\n')[line - 1].trim(), severity, notes, help]).toEqual([
    'pool: ${POOL}',
    'warning',
    ['spec.template.spec.nodeSelector.pool depends on the variable ${POOL}'],
    ["give it a value with --var POOL=VALUE, or in the target's vars"],
  ])
})

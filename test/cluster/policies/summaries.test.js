// What the model and a snapshot keep of a policy.
import * as fc from 'fast-check'
import { expect, test } from 'vitest'
import { trim } from '../../../src/cluster/trim.ts'
import { kindOf } from '../../../src/kube/kinds.ts'
import { matchesWildcard } from '../../../src/kube/wildcard.ts'
import { applies, celPolicy, gatekeeper, jsonPatch, kyverno, merge, onPods, vpa } from '../../support/mutators.js'
import { wire } from '../../support/objects.js'

const kept = (made) => trim(kindOf(made), wire(made))
/** A `+` marks a field that is only added. */
const touched = (made) =>
  kept(made).rules.flatMap(({ writes = [], adds = [] }) => [...writes, ...adds.map((each) => `+${each}`)])
const patch = (...operations) => ({ patchesJson6902: operations.map((each) => `- {${each}}`).join('\n') })
const cpu = '/spec/containers/*/resources/requests/cpu'

test.each([
  [merge({ template: { spec: { tolerations: [] } } }), ['/spec/tolerations']],
  [merge({ jobTemplate: { spec: { template: { spec: { schedulerName: 'a' } } } } }), ['/spec/schedulerName']],
  [merge({ containers: [{ '(image)': '*', imagePullPolicy: 'Always', env: [{ name: 'A' }] }] }), []],
  [merge({ '(nodeSelector)': { disk: 'ssd' }, volumes: [{ '<(emptyDir)': {} }] }), []],
  [merge({ containers: [{ '(resources)': { requests: { '+(cpu)': '1' } } }] }), [`+${cpu}`]],
  [merge({ containers: [{ name: '{{element.name}}', resources: { requests: { cpu: '1' } } }] }), [cpu]],
  [merge({ nodeSelector: { $patch: 'delete' } }), ['/spec/nodeSelector']],
  [merge({ nodeSelector: { '{{ key }}': 'a' } }), ['/spec/nodeSelector']],
  [merge({ affinity: { podAntiAffinity: { preferredDuringSchedulingIgnoredDuringExecution: [{}] } } }), []],
  [patch('op: add, path: /spec/containers/-, value: {}', 'op: test, path: /spec'), []],
  [patch('op: add, path: /spec/tolerations/-, value: {{ a }}'), ['+/spec/tolerations']],
  [patch('op: move, from: /spec/nodeSelector/a~1b, path: /spec/hostname'), ['/spec/nodeSelector/a~1b']],
  [patch('op: replace, path: "/spec/containers/{{elementIndex}}/image"'), []],
  [patch('op: replace, path: "/spec/containers/{{ anything }}/image"'), ['/spec/containers']],
  [
    patch(
      'op: add, path: /spec/affinity/nodeAffinity/requiredDuringSchedulingIgnoredDuringExecution/nodeSelectorTerms/-',
    ),
    ['/spec/affinity/nodeAffinity/requiredDuringSchedulingIgnoredDuringExecution'],
  ],
  [{ foreach: [{ foreach: [patch('op: remove, path: /spec/containers/0/resources/requests/cpu')] }] }, [cpu]],
  [patch('op: add, path: /spec/volumes/0/emptyDir/sizeLimit'), []],
  [patch('op: remove, path: /spec/volumes/0'), ['/spec/volumes/*']],
  [{ patchesJson6902: '{{ patch }}' }, ['/spec']],
  [{}, []],
])('Kyverno: %j touches %j', (mutate, fields) => expect(touched(kyverno(mutate))).toEqual(fields))

test.each([
  [
    'Assign',
    'spec.containers[name: *].resources.limits."nvidia.com/gpu"',
    {},
    ['/spec/containers/*/resources/limits/nvidia.com~1gpu'],
  ],
  ['Assign', 'spec.containers[name:proxy]', {}, ['/spec/containers/proxy']],
  ['Assign', 'spec.containers[name: *].imagePullPolicy', {}, []],
  [
    'Assign',
    'spec.nodeSelector',
    { pathTests: [{ subPath: 'spec.nodeSelector', condition: 'MustNotExist' }] },
    ['+/spec/nodeSelector'],
  ],
  ['Assign', 'spec.priorityClassName', { assign: { value: 'low' } }, ['/spec/priorityClassName/low']],
  ['Assign', 'spec..?', {}, ['/spec']],
  ['AssignMetadata', 'metadata.labels.owner', {}, ['+/metadata/labels/owner']],
  ['ModifySet', 'spec.topologySpreadConstraints', {}, ['+/spec/topologySpreadConstraints']],
  ['ModifySet', 'spec.topologySpreadConstraints', { operation: 'prune' }, ['/spec/topologySpreadConstraints']],
])('Gatekeeper: %s at %s with %j touches %j', (kind, location, parameters, fields) =>
  expect(touched(gatekeeper(kind, location, { parameters }))).toEqual(fields),
)

const variables = [
  { name: 'spec', expression: "Object.spec{hostname: 'a'}" },
  { name: 'loop', expression: 'variables.loop' },
]
const each = (fields) =>
  `Object{spec: Object.spec{containers: object.spec.containers.map(c, Object.spec.containers{name: c.name, ${fields}})}}`

test.each([
  [
    applies("Object{metadata: Object.metadata{labels: {'tolerations': object.spec.schedulerName}}} // spec"),
    ['/metadata/labels/tolerations'],
  ],
  [applies(each("image: 'mirror/' + c.image")), []],
  [applies(each("resources: Object.spec.containers.resources{requests: {'cpu': '1'}}")), [cpu]],
  [
    applies(
      "Object{spec: Object.spec{initContainers: [Object.spec.initContainers{name: 'mesh', restartPolicy: 'Always'}]}}",
    ),
    ['/spec/initContainers/mesh/restartPolicy'],
  ],
  [
    applies("has(object.a) ? Object{} : object.?b.orValue(true) ? Object{spec: {'schedulerName': 'a'}} : Object{}"),
    ['/spec/schedulerName'],
  ],
  [applies("Object{spec: Object.spec{hostname: 'a', ?tolerations: params.?all}}"), ['/spec/tolerations']],
  [applies("Object{spec: dyn({'sched' + 'ulerName': 'x'})}"), ['/spec/*']],
  [applies("Object{spec: {'\\x73chedulerName': 'x'}}"), ['/spec/*']],
  [applies("Object{spec: {true ? 'schedulerName' : 'a': 'x'}}"), ['/spec/*']],
  [applies('Object{spec: params.spec}'), ['/spec']],
  [applies('Object{spec: variables.spec}'), []],
  [applies('variables.loop'), ['/spec']],
  [applies('Object{spec: '), ['/spec']],
  [
    jsonPatch("[JSONPatch{op: 'add', path: '/metadata/labels/' + jsonpatch.escapeKey('a/b'), value: '''}]'''}]"),
    ['/metadata/labels/a~1b'],
  ],
  [
    jsonPatch("a ? [] : [JSONPatch{op: 'test', path: '/spec'}] + [JSONPatch{op: 'remove', path: '/spec/affinity'}]"),
    ['/spec/affinity'],
  ],
  [jsonPatch("x.map(i, i > 0, JSONPatch{op: 'add', path: '/spec/containers/' + string(i) + '/env/-'})"), []],
  [jsonPatch("[JSONPatch{op: params.op, from: '/spec/nodeSelector', path: '/spec/hostname'}]"), ['/spec/nodeSelector']],
  [jsonPatch("[JSONPatch{op: 'add', path: '/spec/' + params.field}]"), ['/spec']],
  [jsonPatch("x.map(c, c.a ? JSONPatch{op: 'add', path: '/spec/hostname'} : null).filter(p, p != null)"), []],
  [
    jsonPatch("[JSONPatch{op: 'add', path: (a ? '/spec' : '/spec/template/spec') + '/tolerations'}]"),
    ['/spec/tolerations'],
  ],
  [jsonPatch('params.patches'), ['/spec']],
])('CEL: %j touches %j', (mutation, fields) => expect(touched(celPolicy(mutation, { variables }))).toEqual(fields))

test('a summary holds no value, and reading it again changes nothing', () => {
  const secret = 'hunter2'
  for (const made of [
    kyverno(
      merge({ tolerations: [{ key: secret }], nodeSelector: { a: secret }, containers: [{ env: [{ name: secret }] }] }),
    ),
    gatekeeper('Assign', 'spec.nodeSelector.a', { parameters: { assign: { value: secret } } }),
    celPolicy(jsonPatch(`[JSONPatch{op: 'add', path: '/spec/schedulerName', value: '${secret}'}]`)),
    vpa('web', { recommenders: [{ name: secret }] }),
  ]) {
    expect(JSON.stringify(kept(made))).not.toContain(secret)
    expect(kept(kept(made))).toEqual(kept(made))
  }
})

test('a patch that would take too much work may do anything', () => {
  const aliases = `- &a {op: add, path: ${'/a'.repeat(5000)}}\n${'- *a\n'.repeat(1000)}`
  expect(touched(kyverno({ patchesJson6902: aliases }))).toEqual(['/spec'])
  expect(touched(celPolicy(jsonPatch(`${'a ? [] : '.repeat(1000)}[]`)))).toEqual(['/spec'])
})

test('whatever a tenant writes gives a summary', () => {
  const shaped = (value) => [
    value,
    { rules: [value] },
    { rules: [{ match: value, exclude: value, mutate: merge(value) }] },
    { rules: [{ match: onPods, mutate: value }] },
  ]
  fc.assert(
    fc.property(fc.jsonValue(), (value) => {
      for (const spec of shaped(value)) expect(kept({ ...kyverno({}, {}, 'shop'), spec }).rules).toBeInstanceOf(Array)
    }),
    { seed: 1, numRuns: 200 },
  )
})

test('wildcards match as a regular expression does', () => {
  const text = (...units) => fc.string({ unit: fc.constantFrom(...units), maxLength: 6 })
  fc.assert(
    fc.property(text('a', 'b', '*', '?'), text('a', 'b'), (pattern, name) => {
      expect(matchesWildcard(pattern, name)).toBe(
        new RegExp(`^${pattern.replaceAll('?', '.').replaceAll('*', '.*')}$`).test(name),
      )
    }),
    { seed: 1, numRuns: 1000 },
  )
})

test('a patch whose paths multiply is not read to its end', () => {
  const path = `'/${'a'.repeat(900)}'${" + (true ? '1' : '2')".repeat(3)}`
  const moves = Array(20).fill(`JSONPatch{op: 'move', path: ${path}, from: ${path}}`)
  expect(touched(celPolicy(jsonPatch(`[${moves[0]}]`)))).toEqual([])
  expect(touched(celPolicy(jsonPatch(`[${moves.join()}]`)))).toEqual(touched(celPolicy(jsonPatch('unread()'))))
})

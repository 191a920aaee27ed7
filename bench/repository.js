// A repository of charts and overlays, beside helm and kustomize with nothing judged.
import { dirname } from 'node:path'
import { dump } from 'js-yaml'
import { wire } from '../test/support/objects.js'
import { program, scratch } from '../test/support/processes.js'
import { generateDeployment, generateNodes, serviceOf } from './generate.js'
import { atMost, duration, podfitCommand, row, timeCommands } from './measure.js'

function chartOf(made) {
  const { nodeSelector, tolerations = [], containers } = made.spec.template.spec
  const values = { replicas: made.spec.replicas, nodeSelector, tolerations, resources: containers[0].resources }
  const marked = structuredClone(made)
  marked.spec.replicas = 'VALUE_replicas'
  Object.assign(marked.spec.template.spec, { nodeSelector: 'VALUE_nodeSelector', tolerations: 'VALUE_tolerations' })
  marked.spec.template.spec.containers[0].resources = 'VALUE_resources'
  const folder = `charts/${made.metadata.name}`
  return {
    [`${folder}/Chart.yaml`]: dump({ apiVersion: 'v2', name: made.metadata.name, version: '1.0.0' }),
    [`${folder}/values.yaml`]: dump(values),
    [`${folder}/templates/deployment.yaml`]: dump(marked).replace(/VALUE_(\w+)/g, '{{ toJson .Values.$1 }}'),
    [`${folder}/templates/service.yaml`]: dump(wire(serviceOf(made))),
  }
}

function overlayOf(made) {
  const base = structuredClone(made)
  const { nodeSelector } = base.spec.template.spec
  delete base.spec.template.spec.nodeSelector
  const { apiVersion, kind, metadata } = made
  const folder = `apps/${metadata.name}`
  return {
    [`${folder}/base/kustomization.yaml`]: dump({ resources: ['deployment.yaml', 'service.yaml'] }),
    [`${folder}/base/deployment.yaml`]: dump(base),
    [`${folder}/base/service.yaml`]: dump(wire(serviceOf(made))),
    [`${folder}/prod/kustomization.yaml`]: dump({ resources: ['../base'], patches: [{ path: 'placement.yaml' }] }),
    [`${folder}/prod/placement.yaml`]: dump({
      apiVersion,
      kind,
      metadata,
      spec: { template: { spec: { nodeSelector } } },
    }),
  }
}

const inTurn = `set -e
for chart in repo/charts/*; do helm template "$chart"; done
for overlay in repo/apps/*/prod; do kustomize build "$overlay"; done`

export function benchRepository(random) {
  const files = random
    .times(100, 100, (index) => (index % 2 ? chartOf : overlayOf)(wire(generateDeployment(random, index))))
    .flatMap((each) => Object.entries(each).map(([path, text]) => [`repo/${path}`, text]))
  const cwd = scratch({ ...Object.fromEntries(files), 'nodes.json': { items: generateNodes(random, 100) } })
  const commands = [podfitCommand('lint', 'repo', '--cluster', 'nodes.json'), ['bash', '-c', inTurn]]
  const PATH = [dirname(program('helm')), dirname(program('kustomize')), process.env.PATH].join(':')
  const [own, floor] = timeCommands(
    commands.map((each) => Object.assign(each, { cwd })),
    3,
    { env: { PATH } },
  )
  row(
    'lint, 50 charts and 50 overlays',
    duration(own),
    `helm and kustomize in turn ${duration(floor)}`,
    atMost(own / floor, 1, 'the floor'),
  )
}

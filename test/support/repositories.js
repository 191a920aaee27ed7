// Builders for small repositories, and a way to lint one.
import { stringify } from 'yaml'
import { node, object, workload } from './objects.js'
import { podfitJson, scratch } from './processes.js'

export const yaml = (...objects) => objects.map((each) => stringify(each, { lineWidth: 0 })).join('---\n')

export const nodes = [node('worker-1', { labels: { pool: 'general' } })]

export const onPool = (name, pool, more) => workload('Deployment', name, { nodeSelector: { pool } }, more)

export const sourceRef = { kind: 'GitRepository', name: 'flux-system' }

export const fluxKustomization = (name, path, spec) =>
  object('kustomize.toolkit.fluxcd.io/v1', 'Kustomization', name, {
    namespace: 'flux-system',
    spec: { path, sourceRef, ...spec },
  })

export const helmRelease = (name, chart, spec) =>
  object('helm.toolkit.fluxcd.io/v2', 'HelmRelease', name, {
    namespace: 'shop',
    spec: { chart: { spec: { chart, sourceRef } }, ...spec },
  })

export const application = (name, source, spec) =>
  object('argoproj.io/v1alpha1', 'Application', name, {
    spec: {
      destination: { namespace: 'shop' },
      source: source && { repoURL: 'https://example.com/team/shop.git', ...source },
      ...spec,
    },
  })

/** A file's content is text, an object or a list of objects. The cluster has one node, in the pool `general`. */
export const repository = (files) =>
  scratch(
    Object.fromEntries(
      Object.entries({ 'cluster.yaml': nodes, ...files }).map(([name, content]) => [
        name,
        typeof content === 'string' ? content : yaml(...[content].flat()),
      ]),
    ),
  )

export const lintFolder = (cwd, args = ['.'], env) =>
  podfitJson(['lint', ...args, '--cluster', 'cluster.yaml'], { cwd, env })

export const lintRepository = (files, args, env) => lintFolder(repository(files), args, env)

/** Such as `prod default/web stuck`. */
export const verdictsOf = ({ results }) =>
  results.map(({ target, namespace, name, verdict }) => [target, `${namespace}/${name}`, verdict].join(' ').trim())

/** Each finding's file, and the text of its line if it has one. */
export const placesOf = ({ results }, read) =>
  results.flatMap((result) =>
    result.findings.map(({ file = result.file, line }) =>
      line === undefined ? file : `${file}: ${read(file).split('\n')[line - 1].trim()}`,
    ),
  )

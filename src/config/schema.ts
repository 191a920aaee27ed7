import type { Labels, ResourceList, Taint } from '../kube/objects.js'
import * as s from '../kube/schema.js'
import { codes, headlineFor, type Code, type Severity } from './codes.js'

export const modes = ['enforce', 'warn', 'audit'] as const

/** In `instanceTypes`, this says that the type is not known, so a node may have any size and any devices. */
export const ANY_TYPE = '*'

export interface DeclaredPool {
  name: string
  groups?: string[]
  instanceTypes?: string[]
  zones?: string[]
  labels?: Labels
  taints?: Taint[]
  allocatable?: ResourceList
  maxNodes?: number
}

export interface DeclaredKind {
  group: string
  kind: string
  plural: string
  podSets: { template: string; replicas?: string }[]
}

/** Manifests, and the cluster that they are applied to. */
export interface Target {
  name: string
  paths: string[]
  cluster?: string
  context?: string
  namespace?: string
  values?: string[]
  vars?: Record<string, string | number>
  nodePools?: DeclaredPool[]
}

export interface Config {
  mode: (typeof modes)[number]
  details: 'authorized' | 'always' | 'never'
  rules: Partial<Record<Code, Severity | 'off'>>
  passingTaints: string[]
  harmlessMutators: string[]
  dryRunPods: boolean
  events: boolean
  /** Undefined leaves room for shapes that nobody declared. */
  nodePools?: DeclaredPool[]
  autoProvisioning?: boolean
  workloadKinds?: DeclaredKind[]
  exclude?: string[]
  targets?: Target[]
}

export const defaultConfig: Config = {
  mode: 'enforce',
  details: 'authorized',
  rules: {},
  passingTaints: [],
  harmlessMutators: [],
  dryRunPods: false,
  events: true,
}

const closed = (schema: s.Schema): s.Schema => ({ ...schema, additionalProperties: false })
const about = (description: string, schema: s.Schema): s.Schema => ({ description, ...schema })

// YAML 1.1 reads an unquoted `off` as false.
const level = { enum: ['error', 'warning', 'off', false] }

const levels = Object.entries(codes).map(
  ([code, words]) => [code, about(headlineFor('The workload', words), level)] as const,
)

const pool = s.object(
  {
    name: s.string,
    groups: about("The ids that Cluster Autoscaler's status gives the node groups of this pool.", s.strings),
    instanceTypes: about(`The machine types of its nodes. "${ANY_TYPE}" allows any size and any devices.`, s.strings),
    zones: about('The zones of its nodes. On AKS, "1" means zone 1 of the cluster\'s region.', s.strings),
    labels: about('Labels of each node. Well-known labels that are left out may have any value.', s.labels),
    taints: s.arrayOf(closed(s.taint)),
    allocatable: about('Of one node. Native resources that are left out have no bound.', s.resourceList),
    maxNodes: about('The most nodes that the pool can have. No bound if left out.', s.count),
  },
  'name',
)

const podSet = s.object(
  {
    template: about('The path of a pod template, such as spec.template or spec.groups[*].template.', s.string),
    replicas: about('The path of its count, such as spec.replicas. The count is 1 if either is left out.', s.string),
  },
  'template',
)

const workloadKind = s.object(
  {
    group: about('The API group, such as example.com.', s.string),
    kind: s.string,
    plural: about("The resource's name in the API, as kubectl api-resources shows it.", s.string),
    podSets: { ...s.arrayOf(closed(podSet)), minItems: 1 },
  },
  ...['group', 'kind', 'plural', 'podSets'],
)

const target = s.object(
  {
    name: s.string,
    paths: about('Files and folders, relative to this file.', { ...s.strings, minItems: 1 }),
    cluster: about('A snapshot or another cluster file, relative to this file.', s.string),
    context: about('The kubeconfig context of a live cluster, in place of cluster.', s.string),
    namespace: about('The namespace for objects that do not name one.', s.string),
    values: about('Values files for the charts in paths, relative to this file.', s.strings),
    vars: about('The values of variables such as ${POOL}.', s.mapOf({ type: ['string', 'number'] })),
    nodePools: about('Replaces the top-level nodePools. With no cluster, they stand for it.', s.arrayOf(closed(pool))),
  },
  ...['name', 'paths'],
)

/** Serves podfit.yaml and the chart's `config` value. */
export const configSchema = closed(
  s.object({
    $schema: s.string,
    mode: about('Webhook only. The namespace label podfit.dev/mode overrides it.', s.oneOf(...modes)),
    details: about('Webhook only. Who is told of nodes, taints and labels.', s.oneOf('authorized', 'always', 'never')),
    rules: about('The severity of each finding code.', closed(s.object(Object.fromEntries(levels)))),
    passingTaints: about('More taint keys that go away by themselves.', s.strings),
    harmlessMutators: about(
      'Webhooks, policies, bindings or configurations that change no placement field.',
      s.strings,
    ),
    dryRunPods: about(
      'Create a Pod with dryRun=All to see what admission does to it. It needs create on pods.',
      s.boolean,
    ),
    events: about('Webhook only. Record a Warning Event for a pod that stays Pending.', s.boolean),
    nodePools: about(
      'The pools that can add nodes. podfit pools writes this. An empty group that no pool stands for keeps its doubt.',
      s.arrayOf(closed(pool)),
    ),
    autoProvisioning: about('GKE may create pools beside those in nodePools, as Autopilot does.', s.boolean),
    workloadKinds: about('More custom kinds to judge, each with a pod template.', s.arrayOf(closed(workloadKind))),
    exclude: about('Lint only. What a walk leaves out, written as in .gitignore.', s.strings),
    targets: about('Lint only. What podfit lint runs when it is given no path.', s.arrayOf(closed(target))),
  }),
)

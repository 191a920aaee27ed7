import { compile } from '../kube/compile.js'
import * as s from '../kube/schema.js'
import { poolSchemas } from './kinds/pool-schemas.js'

const taints = s.arrayOf(s.taint)
const limits = { default: s.resourceList, defaultRequest: s.resourceList, min: s.resourceList, max: s.resourceList }
const nodeTerms = s.arrayOf(
  s.object({ matchExpressions: s.requirements('In', 'NotIn', 'Exists', 'DoesNotExist', 'Gt', 'Lt') }),
)

const ofClass = { deviceClassName: s.string }
const deviceRequest = s.object({ ...ofClass, exactly: s.object(ofClass), firstAvailable: s.arrayOf(s.object(ofClass)) })
const deviceClaim = s.object({ devices: s.object({ requests: s.arrayOf(deviceRequest) }) })

// These objects may be written by hand, or come from a CRD that validates nothing.
const schemas: Record<string, s.Schema> = {
  Node: s.object({
    spec: s.object({ unschedulable: s.boolean, taints }),
    status: s.object({ allocatable: s.resourceList, capacity: s.resourceList, declaredFeatures: s.strings }),
  }),
  LimitRange: s.object({ spec: s.object({ limits: s.arrayOf(s.object(limits)) }) }),
  ResourceQuota: s.object({
    spec: s.object({
      hard: s.resourceList,
      scopes: s.strings,
      scopeSelector: s.object({
        matchExpressions: s.arrayOf(
          s.object({ scopeName: s.string, operator: s.string, values: s.strings }, 'scopeName', 'operator'),
        ),
      }),
    }),
    status: s.object({ used: s.resourceList }),
  }),
  Event: s.object({
    message: s.string,
    lastTimestamp: s.string,
    involvedObject: s.object({ kind: s.string, name: s.string }),
  }),
  RuntimeClass: s.object({
    overhead: s.object({ podFixed: s.resourceList }),
    scheduling: s.object({
      nodeSelector: s.labels,
      tolerations: s.arrayOf(s.object({ key: s.string, value: s.string })),
    }),
  }),
  PriorityClass: s.object({ value: s.int32, globalDefault: s.boolean }),
  PersistentVolume: s.object({
    spec: s.object({
      accessModes: s.strings,
      nodeAffinity: s.object({ required: s.object({ nodeSelectorTerms: nodeTerms }) }),
    }),
  }),
  PersistentVolumeClaim: s.object({ spec: s.object({ accessModes: s.strings }) }),
  ResourceClaim: s.object({ spec: deviceClaim }),
  ResourceClaimTemplate: s.object({ spec: s.object({ spec: deviceClaim }) }),
  ...poolSchemas,
}

/** Checks `{ [kind]: object }`, and `{ metadata }`. */
export const validate = compile(s.object({ ...schemas, metadata: s.metadata }))

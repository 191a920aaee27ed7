import { compile } from '../kube/compile.js'
import * as s from '../kube/schema.js'
import type { AdmissionReview } from './review.js'

const maybeObject = { type: ['object', 'null'] }
const request = s.object(
  {
    uid: { ...s.string, maxLength: 256 },
    kind: s.object({ group: s.string, version: s.string, kind: s.string }),
    resource: s.object({ group: s.string, version: s.string, resource: s.string }),
    subResource: s.string,
    name: s.string,
    namespace: s.string,
    operation: s.oneOf('CREATE', 'UPDATE', 'DELETE', 'CONNECT'),
    userInfo: s.object({ username: s.string, uid: s.string, groups: { type: 'array' }, extra: { type: 'object' } }),
    object: maybeObject,
    oldObject: maybeObject,
    dryRun: s.boolean,
  },
  'uid',
  'operation',
)

export const validate = compile<AdmissionReview>(
  s.object(
    { apiVersion: s.oneOf('admission.k8s.io/v1'), kind: s.oneOf('AdmissionReview'), request },
    'apiVersion',
    'kind',
    'request',
  ),
)

import { object } from './objects.js'

/** A kind in the group example.com that accepts any fields. */
export const crdOf = (kind, { scope = 'Namespaced', shortNames } = {}) =>
  object('apiextensions.k8s.io/v1', 'CustomResourceDefinition', `${kind.toLowerCase()}s.example.com`, {
    spec: {
      group: 'example.com',
      scope,
      names: { kind, plural: `${kind.toLowerCase()}s`, shortNames },
      versions: [
        {
          name: 'v1',
          served: true,
          storage: true,
          schema: { openAPIV3Schema: { type: 'object', 'x-kubernetes-preserve-unknown-fields': true } },
        },
      ],
    },
  })

export const ownedBy = ({ apiVersion, kind, metadata: { name, uid } }, made) => ({
  ...made,
  metadata: { ...made.metadata, ownerReferences: [{ apiVersion, kind, name, uid, controller: true }] },
})

/** The environment of a user who may do anything in one namespace of a control plane, and nothing outside it. */
export async function tenantOf(plane, namespace) {
  const rbac = (kind, more) => object('rbac.authorization.k8s.io/v1', kind, 'tenant', { namespace, ...more })
  await plane.create(rbac('Role', { rules: [{ apiGroups: ['*'], resources: ['*'], verbs: ['*'] }] }))
  await plane.create(
    rbac('RoleBinding', {
      roleRef: { apiGroup: 'rbac.authorization.k8s.io', kind: 'Role', name: 'tenant' },
      subjects: [{ kind: 'User', name: 'tenant' }],
    }),
  )
  return { KUBECONFIG: plane.kubeconfigFor(`tenant-${namespace}`, { token: plane.token, as: 'tenant' }) }
}

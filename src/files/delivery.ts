// The objects of Flux and Argo CD that tell a controller to apply a folder of a repository.
import { groupOf, type KubeObject } from '../kube/objects.js'

const groups = new Map([
  ['Kustomization', 'kustomize.toolkit.fluxcd.io'],
  ['HelmRelease', 'helm.toolkit.fluxcd.io'],
  ['Application', 'argoproj.io'],
])

export const isDelivery = ({ kind = '', apiVersion }: KubeObject): boolean =>
  typeof apiVersion === 'string' && groups.get(kind) === groupOf(apiVersion)

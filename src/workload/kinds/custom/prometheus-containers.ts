// Prometheus Operator merges `spec.containers` into its own containers by name: pkg/k8s/merge.go.
import { podSpecMask } from '../../../cluster/trim.js'
import type { Container, ResourceList, ResourceRequirements } from '../../../kube/objects.js'
import type { Field } from '../../custom/field.js'
import type { Origin } from '../../field-paths.js'

/** A container that the operator makes. */
export interface OwnContainer {
  name: string
  /** The field that holds its `resources`. */
  parent: Field
  ports: number[]
  /** The operator's defaults. */
  requests?: ResourceList
}

function resourcesIn(parent: Field | undefined): ResourceRequirements {
  const field = parent?.at('resources')
  const side = (name: string): ResourceList | undefined => {
    // Looking up any key checks that this is a map.
    field?.at(name, 'cpu')
    return field?.at(name).part(true) as ResourceList | undefined
  }
  return { requests: side('requests'), limits: side('limits') }
}

/** The reloader's requests come from the operator's flags and may be zero, so it counts only as far as it is patched. */
export function patchedContainers(spec: Field, own: OwnContainer[]): { containers: Container[]; origins: Origin[] } {
  const patches = spec.at('containers').items()
  const hostNetwork = spec.at('hostNetwork')
  const containers: Container[] = []
  const origins: Origin[] = []
  const isNamed = (patch: Field, name: string): boolean => patch.at('name').string() === name
  for (const [index, { name, parent, ports, requests }] of own.entries()) {
    const patch = patches.find((each) => isNamed(each, name))
    const base = resourcesIn(parent)
    const over = resourcesIn(patch)
    const keepsPorts = hostNetwork.flag() && !patch?.at('ports').exists()
    containers.push({
      name,
      resources: {
        requests: { ...requests, ...base.requests, ...over.requests },
        limits: { ...base.limits, ...over.limits },
      },
      ports: keepsPorts ? ports.map((containerPort) => ({ containerPort })) : [],
    })
    const holder = patch && (over.requests ?? over.limits) ? patch : parent
    origins.push(
      { field: ['containers', index, 'resources'], path: holder.at('resources').path },
      { field: ['containers', index], path: hostNetwork.path, isDerived: true },
    )
  }
  for (const patch of patches.filter((each) => !own.some(({ name }) => isNamed(each, name)))) {
    origins.push({ field: ['containers', containers.length], path: patch.path })
    containers.push(patch.part(podSpecMask.containers) as Container)
  }
  return { containers, origins }
}

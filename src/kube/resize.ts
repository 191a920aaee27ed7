// What a pod holds of its node. In the middle of a resize, that can be more than it asks for.
import type { Features } from './features.js'
import type { Container, ContainerStatus, PodObject, PodSpec, ResourceList } from './objects.js'
import { toAmounts, type Amounts } from './quantity.js'
import { aggregate, isSidecar, ownRequests, podRequests, raise, smallerOf, type Requests } from './requests.js'

interface PlacedPod {
  spec: PodSpec
  status: NonNullable<PodObject['status']>
  statusOf: (container: Container) => ContainerStatus | undefined
  /** The kubelet has refused the resize, so what the spec asks for does not count. */
  isInfeasible: boolean
}

const heldBy = ({ resources, allocatedResources }: Omit<ContainerStatus, 'name'>): Amounts =>
  raise(toAmounts(resources?.requests), toAmounts(allocatedResources))

/** Only a cluster that can resize pod-level resources reports them in the status. */
function podLevelAmounts({ spec, status, isInfeasible }: PlacedPod): Amounts | undefined {
  const asked = spec.resources && toAmounts(spec.resources.requests)
  if (!asked?.size || !status.resources) return asked
  return isInfeasible ? heldBy(status) : raise(heldBy(status), asked)
}

function byContainer(pod: PlacedPod): Requests {
  const { spec, statusOf, isInfeasible } = pod
  const containers = aggregate(spec, (container) => {
    const actual = isSidecar(container) || spec.containers?.includes(container) ? statusOf(container) : undefined
    if (!actual?.resources) return ownRequests(container)
    return isInfeasible ? heldBy(actual) : raise(heldBy(actual), ownRequests(container))
  })
  const podLevel = podLevelAmounts(pod)
  for (const name of podLevel?.keys() ?? []) if (spec.resources?.requests?.[name] === undefined) podLevel?.delete(name)
  return podRequests(containers, podLevel, spec.overhead)
}

/** If one core moves from container A to container B, the pod holds no more than before. */
function byPodTotal(pod: PlacedPod): Requests {
  const { spec, status, statusOf, isInfeasible } = pod
  const totalOf = (read: (status: ContainerStatus) => ResourceList | undefined): Amounts =>
    aggregate(spec, (container) => {
      const reported = read(statusOf(container) ?? {})
      return reported || isInfeasible ? toAmounts(reported) : ownRequests(container)
    })
  const held =
    status.allocatedResources && status.resources?.requests
      ? heldBy(status)
      : raise(
          totalOf(({ allocatedResources }) => allocatedResources),
          totalOf(({ resources, allocatedResources }) => resources?.requests ?? allocatedResources),
        )
  const containers = isInfeasible ? held : raise(held, aggregate(spec, ownRequests))
  return podRequests(containers, podLevelAmounts(pod), spec.overhead)
}

export function placedRequests({ spec = {}, status = {} }: PodObject, features: Features): Requests {
  const statuses = [...(status.containerStatuses ?? []), ...(status.initContainerStatuses ?? [])]
  const pod: PlacedPod = {
    spec,
    status,
    statusOf: (container) => statuses.find(({ name }) => name === container.name),
    isInfeasible:
      status.conditions?.some(({ type, reason }) => type === 'PodResizePending' && reason === 'Infeasible') ?? false,
  }
  const reportsAmounts = [status, ...statuses].some((each) => each.resources ?? each.allocatedResources)
  if (!features.resizeByPodTotal || !reportsAmounts) return byContainer(pod)
  return features.resizeByContainer ? smallerOf(byContainer(pod), byPodTotal(pod)) : byPodTotal(pod)
}

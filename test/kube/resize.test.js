import { expect, test } from 'vitest'
import { featuresOf } from '../../src/kube/features.ts'
import { placedRequests } from '../../src/kube/resize.ts'

const asks = (cpu) => ({ resources: { requests: { cpu } } })
const has = (cpu) => ({ ...asks(cpu), allocatedResources: { cpu } })
const named = (...items) => items.map((each, index) => ({ name: `c${index}`, ...each }))
const infeasible = { conditions: [{ type: 'PodResizePending', reason: 'Infeasible' }] }
const init = { containers: named(asks(1)), initContainers: [{ name: 'init', ...asks(2) }] }

test.each([
  ['no status', { containers: named(asks(1), asks(2)) }, {}, [3, 3, 3]],
  [
    'a core that moves between containers',
    { containers: named(asks(1), asks(2)) },
    { containerStatuses: named(has(2), has(1)) },
    [4, 3, 3],
  ],
  ['a container that grows', { containers: named(asks(3)) }, { containerStatuses: named(has(1)) }, [3, 3, 3]],
  [
    'an infeasible resize',
    { containers: named(asks(64)) },
    { ...infeasible, containerStatuses: named(has(1)) },
    [1, 1, 1],
  ],
  ['an init container that shrinks', init, { initContainerStatuses: [{ name: 'init', ...has(3) }] }, [2, 3, 2]],
  ['a pod-level request that shrinks', { containers: named({}), ...asks(1) }, has(2), [2, 2, 2]],
  ['an infeasible pod-level resize', { containers: named({}), ...asks(64) }, { ...infeasible, ...has(2) }, [2, 2, 2]],
  ["the pod's own totals", { containers: named(asks(1)) }, { ...has(2), containerStatuses: named(has(1)) }, [1, 2, 1]],
])('cores held on 1.36, 1.37 and an unknown version, with %s', (_, spec, status, cores) => {
  const heldOn = (version) => placedRequests({ spec, status }, featuresOf(version)).get('cpu') / 1000
  expect(['v1.36.0', 'v1.37.0', undefined].map(heldOn)).toEqual(cores)
})

import { expect, test } from 'vitest'
import { lint } from '../../src/index.ts'
import { leftOutLines } from '../../src/report/wording/left-out.ts'
import { controlPlane, deployment, node, workers, workload } from '../support/objects.js'

const linux = { labels: { 'kubernetes.io/os': 'linux' } }
const agent = workload('DaemonSet', 'agent', { nodeSelector: linux.labels })
const leftOutOf = (made, nodes, verbose = true) => lint([made], nodes, { verbose }).results[0].leftOut

test('the nodes that a DaemonSet leaves out are grouped by the first reason', () => {
  const gpus = [1, 2, 3, 4].map((at) => node(`gpu-${at}`, { ...linux, taints: ['gpu=yes', `rack=${at}`] }))
  const cordoned = node('cordoned', { ...linux, unschedulable: true, taints: ['node.kubernetes.io/unschedulable'] })
  expect(leftOutLines(leftOutOf(agent, [...workers(2, linux), cordoned, controlPlane, ...gpus]))).toEqual([
    'it leaves out 5 of 8 nodes:',
    '  gpu-1, gpu-2, gpu-3 and 1 more: it does not tolerate the taint gpu=yes:NoSchedule',
    '  control: it requires kubernetes.io/os=linux',
  ])
})

test('the list stays short when each node has a reason of its own', () => {
  const nodes = Array.from({ length: 100 }, (_, at) => node(`n-${at}`, { ...linux, taints: [`tenant=${at}`] }))
  const lines = leftOutLines(leftOutOf(agent, nodes))
  expect([lines.length, lines.at(-1)]).toEqual([7, '  95 more, for other reasons'])
})

test('there is no list for a DaemonSet on every node, for another kind, or without verbose', () => {
  const some = [...workers(1, linux), controlPlane]
  const lists = [leftOutOf(agent, workers(2, linux)), leftOutOf(deployment(), some), leftOutOf(agent, some, false)]
  expect(lists).toEqual([undefined, undefined, undefined])
})

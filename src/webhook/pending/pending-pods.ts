// The pods that the scheduler found no node for, by controller. Of each it keeps a few short strings, and no spec.
import { createHash } from 'node:crypto'
import { keyOf } from '../../cluster/cluster.js'
import { trim } from '../../cluster/trim.js'
import type { Code } from '../../config/codes.js'
import { controllerOf, nameOf, namespaceOf, type PodObject } from '../../kube/objects.js'
import { unschedulableCondition } from '../../kube/unschedulable.js'
import type { PodListener } from '../../live/watch-cluster.js'

/** A pod that is unschedulable for a shorter time is not judged. */
export const graceMs = 5000
/** The longest pause between two checks of the same pods. An Event that has expired comes back within this time. */
const longestPauseMs = 120_000
/** Of one controller, no more pods than this are judged in one check. */
const mostSamples = 10

export interface PendingPod {
  name: string
  uid: string | undefined
  /** When the scheduler first found no node, as the pod says. */
  since: string
  /** When podfit first saw that, on its own clock. */
  seenAt: number
  /** Pods with the same placement fields have the same digest. */
  digest: string
  group: PendingGroup
}

/** The pods of one controller, or one pod that has no controller. */
export interface PendingGroup {
  key: string
  namespace: string
  pods: Set<PendingPod>
  dueAt: number
  /** How often it was checked since its pods last changed. */
  checks: number
  /** What the last check found. `top` is the uid of the top workload. */
  stuck?: { top: string; codes: Code[] }
}

const digestOf = (pod: PodObject): string =>
  createHash('sha256')
    .update(JSON.stringify(trim('Pod', { spec: pod.spec } as PodObject)))
    .digest('base64')

const isOlder = (a: PendingPod, b: PendingPod): boolean => (a.since === b.since ? a.name < b.name : a.since < b.since)

/** The oldest of each set of equal pods, the oldest first. Every replica of podfit picks the same ones. */
export function samplesOf({ pods }: PendingGroup): PendingPod[] {
  const oldest = new Map<string, PendingPod>()
  for (const pod of pods) {
    const other = oldest.get(pod.digest)
    if (!other || isOlder(pod, other)) oldest.set(pod.digest, pod)
  }
  return [...oldest.values()].sort((a, b) => (isOlder(a, b) ? -1 : 1)).slice(0, mostSamples)
}

export class PendingPods implements PodListener {
  private readonly pods = new Map<string, PendingPod>()
  private readonly groups = new Map<string, PendingGroup>()
  /** During a relist, the pods that it has not shown yet. */
  private unseen: Set<string> | undefined

  constructor(
    private readonly now: () => number,
    private readonly mostPods = 50_000,
  ) {}

  get size(): number {
    return this.pods.size
  }

  apply(object: PodObject): void {
    const key = keyOf('Pod', object)
    const condition = unschedulableCondition(object)
    this.unseen?.delete(key)
    const uid = object.metadata?.uid
    if (!condition || this.pods.get(key)?.uid !== uid) this.forget(key)
    if (!condition || this.pods.has(key) || this.pods.size >= this.mostPods) return
    const since = condition.lastTransitionTime ?? ''
    const digest = digestOf(object)
    const pod = { name: nameOf(object), uid, since, seenAt: this.now(), digest, group: this.groupOf(object) }
    this.pods.set(key, pod)
    pod.group.pods.add(pod)
    this.changed(pod.group)
  }

  forget(key: string): void {
    const pod = this.pods.get(key)
    if (!pod) return
    this.pods.delete(key)
    pod.group.pods.delete(pod)
    if (pod.group.pods.size === 0) this.groups.delete(pod.group.key)
    else this.changed(pod.group)
  }

  startRelist(): () => void {
    const unseen = (this.unseen = new Set(this.pods.keys()))
    return () => {
      for (const key of unseen) this.forget(key)
      this.unseen = undefined
    }
  }

  /** One group of each namespace that has one due, so that no tenant holds up the others. News comes first. */
  due(): PendingGroup[] {
    const now = this.now()
    const first = new Map<string, PendingGroup>()
    const order = (a: PendingGroup, b: PendingGroup): number =>
      Math.sign(a.checks) - Math.sign(b.checks) || a.dueAt - b.dueAt
    for (const group of this.groups.values()) {
      const other = first.get(group.namespace)
      if (group.dueAt <= now && (!other || order(group, other) < 0)) first.set(group.namespace, group)
    }
    return [...first.values()].sort(order)
  }

  /** Called as a check starts, so that a change during the check brings the next one forward. */
  postpone(group: PendingGroup): void {
    group.dueAt = this.now() + Math.min(longestPauseMs, graceMs * 2 ** group.checks++)
  }

  /** One code for each top workload and cause. */
  stuckCodes(): Code[] {
    const found = new Map<string, Code>()
    for (const { stuck } of this.groups.values())
      for (const code of stuck?.codes ?? []) found.set(`${stuck?.top ?? ''} ${code}`, code)
    return [...found.values()]
  }

  private groupOf(pod: PodObject): PendingGroup {
    const namespace = namespaceOf(pod)
    const { kind, name } = controllerOf(pod) ?? { kind: 'Pod', name: nameOf(pod) }
    // An owner reference may be of any length.
    const key = `${namespace}/${kind}/${name}`.slice(0, 400)
    const group = this.groups.get(key) ?? { key, namespace, pods: new Set(), dueAt: Infinity, checks: 0 }
    this.groups.set(key, group)
    return group
  }

  private changed(group: PendingGroup): void {
    group.checks = 0
    group.dueAt = Math.min(group.dueAt, this.now() + graceMs)
  }
}

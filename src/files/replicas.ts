// Most of a full snapshot is replicas. They follow each other, and their text differs only in two names.
import type { PodObject } from '../kube/objects.js'

/** A name with a hyphen after a first letter is a string in any YAML. */
const name = '[a-z][a-z\\d.]*-[a-z\\d.-]*'
const head = 'apiVersion: v1\nkind: Pod\nmetadata:\n  name: '
const layout = new RegExp(`^${head}(${name})\\n((?:  .*\\n)*)spec:\\n  nodeName: (${name})\\n`)

const plainName = new RegExp(`^${name}$`)

/** Wraps a writer so that a pod that repeats the one before gets that one's text, with its own two names. */
export function writingReplicas(write: (value: unknown) => string): (pod: PodObject) => string {
  let last: { shared: string; metadata: string; rest: string } | undefined
  return (pod) => {
    const podName = pod.metadata?.name ?? ''
    const nodeName = pod.spec?.nodeName ?? ''
    if (!plainName.test(podName) || !plainName.test(nodeName)) return write(pod)
    const shared = JSON.stringify({
      ...pod,
      metadata: { ...pod.metadata, name: '' },
      spec: { ...pod.spec, nodeName: '' },
    })
    if (last?.shared === shared)
      return `---\n${head}${podName}\n${last.metadata}spec:\n  nodeName: ${nodeName}\n${last.rest}`
    const text = write(pod)
    const body = text.slice('---\n'.length)
    const [start, , metadata = ''] = layout.exec(body) ?? []
    last = start === undefined ? undefined : { shared, metadata, rest: body.slice(start.length) }
    return text
  }
}

/** Wraps a parser so that a pod whose text repeats the one before shares that one's values. Nobody may change them. */
export function sharingReplicas(parse: (text: string) => unknown[]): (text: string) => unknown[] {
  let last: { metadata: string; rest: string; pod: PodObject } | undefined
  return (text) => {
    const [start, podName = '', metadata = '', nodeName = ''] = layout.exec(text) ?? []
    if (start === undefined) return parse(text)
    const rest = text.slice(start.length)
    if (last?.metadata === metadata && last.rest === rest) {
      const { pod } = last
      return [{ ...pod, metadata: { ...pod.metadata, name: podName }, spec: { ...pod.spec, nodeName } }]
    }
    const values = parse(text)
    const pod = values[0] as PodObject
    // A later line may continue one of the two values, or give its key again.
    const isOnlyHere = (value: string | undefined, written: string): boolean =>
      value === written && !metadata.includes(written) && !rest.includes(written)
    const isPlain = isOnlyHere(pod.metadata?.name, podName) && isOnlyHere(pod.spec?.nodeName, nodeName)
    last = isPlain && values.length === 1 ? { metadata, rest, pod } : undefined
    return values
  }
}

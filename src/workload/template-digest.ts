// Tells whether applying a manifest changes a stored pod template. The stored one has defaults, and fields that others
// have added, so only what the manifest states can be compared. A snapshot holds a digest in place of the values.
import { isRecord, type Quantity } from '../kube/objects.js'
import { tryMilli } from '../kube/quantity.js'
import type { PodTemplate } from './workload.js'

/** A lookup from the path of each field of a template to its value. */
type Fields = Map<string, string>

/** The key that identifies an item of a list, where its position does not. */
const itemKeys: Record<string, string> = {
  containers: 'name',
  initContainers: 'name',
  env: 'name',
  volumes: 'name',
  volumeMounts: 'mountPath',
  ports: 'containerPort',
}

/** These lists are replaced whole, so each is one value. */
const wholeLists = ['command', 'args']

const isQuantity = (path: string): boolean =>
  /\/(resources\/(requests|limits)|overhead)\/|\/(sizeLimit|divisor)$/.test(path)

/** The API server does not store these values, so they are the same as an absent field. */
const isZero = (value: unknown): boolean => value === undefined || value === '' || value === false || value === 0

/** Admission often moves an image to a mirror or pins its tag to a digest, and does so again at each apply. */
const nameAndTag = (image: string): string => image.slice(image.lastIndexOf('/') + 1).replace(/(:[^@]*)@.*/, '$1')

function collect(value: unknown, path: string, name: string, fields: Fields): void {
  if (Array.isArray(value) && !wholeLists.includes(name)) {
    for (const [index, item] of value.entries()) {
      const id = isRecord(item) && Object.hasOwn(itemKeys, name) ? item[itemKeys[name] ?? ''] : index
      // A TCP and a UDP port can have the same number.
      const protocol = isRecord(item) && item.protocol !== 'TCP' ? item.protocol : undefined
      collect(item, `${path}/${JSON.stringify([id, protocol])}`, '', fields)
    }
  } else if (isRecord(value)) for (const key in value) collect(value[key], `${path}/${key}`, key, fields)
  else if (!isZero(value) && value !== null && !(Array.isArray(value) && value.length === 0)) {
    const milli = isQuantity(path) ? tryMilli(value as Quantity) : undefined
    const compared = name === 'image' && typeof value === 'string' ? nameAndTag(value) : value
    fields.set(path, milli === undefined ? JSON.stringify(compared) : String(milli))
  }
}

function fieldsOf(template: PodTemplate): Fields {
  const fields: Fields = new Map()
  collect(template, '', '', fields)
  return fields
}

/** The API server gives these no defaults, so a field that the manifest lacks is one that it removes. */
const placement = /^\/spec\/(affinity|nodeSelector|tolerations|topologySpreadConstraints)\//

/**
 * A field here that the stored template lacks is new. Elsewhere it may be one that the API server drops, such as a
 * misspelt key that Helm lets through.
 */
const additions = [
  /^\/metadata\/(labels|annotations)\//,
  /^\/spec\/(initC|c)ontainers\/\[.*?\]\/(name|image|command|args|env\/.*\]\/(name|value)|resources\/(requests|limits)\/.*)$/,
  /^\/spec\/volumes\/\[.*\]\/name$/,
]

const hash = (text: string, length: number): string =>
  process.getBuiltinModule('node:crypto').hash('sha256', text, 'hex').slice(0, length)

const pathLength = 8
const valueLength = 4

/** Even a short digest would help to guess a weak password, so these values are left out. */
const mayBeSecret = (path: string, value: string): boolean =>
  /pass|pwd|secret|token|key|credential|auth/i.test(
    `${/\/env\/(.*)\/value$/.exec(path)?.[1] ?? ''}${/\/(command|args)$/.test(path) ? value : ''}`,
  ) || /:\/\/[^/]*@/.test(value)

const valueDigest = (path: string, value: string): string =>
  mayBeSecret(path, value) ? '-'.repeat(valueLength) : hash(`${path}=${value}`, valueLength)

/** For each field, a digest of its path and 16 bits of a digest of its value: enough to see a change, but no more. */
export const digestOf = (template: PodTemplate): string =>
  [...fieldsOf(template)]
    .map(([path, value]) => hash(path, pathLength) + valueDigest(path, value))
    .sort()
    .join('')

/** Gives the stored value of a field as the same, different or absent. */
type Comparer = (path: string, value: string) => 'same' | 'different' | 'absent'

function comparerOf(stored: Fields, digest: string | undefined): Comparer {
  const digests = new Map(digest?.match(/.{12}/g)?.map((each) => [each.slice(0, pathLength), each.slice(pathLength)]))
  return (path, value) => {
    // A snapshot holds a digest in place of a disk's id, so only the template's digest can be compared there.
    const [known, wanted] =
      (stored.has(path) && !path.startsWith('/spec/volumes/')) || !digest
        ? [stored.get(path), value]
        : [digests.get(hash(path, pathLength)), valueDigest(path, value)]
    return known === undefined ? 'absent' : known === wanted ? 'same' : 'different'
  }
}

/**
 * The paths of the fields that the manifest changes, adds or removes. `stored` may hold only the placement fields, as
 * in a snapshot. `digest` then stands for the rest, if there is one.
 */
export function changedFields(stated: PodTemplate, stored: PodTemplate, digest: string | undefined): string[] {
  const after = fieldsOf(stated)
  const before = fieldsOf(stored)
  const compare = comparerOf(before, digest)
  const isComplete = digest !== undefined || [...before.keys()].some((path) => path.endsWith('/image'))
  const isChange = ([path, value]: [string, string]): boolean => {
    const outcome = compare(path, value)
    if (outcome !== 'absent') return outcome === 'different'
    return placement.test(path) || (isComplete && additions.some((each) => each.test(path)))
  }
  return [
    ...[...after].filter(isChange).map(([path]) => path),
    ...[...before.keys()].filter((path) => placement.test(path) && !after.has(path)),
  ]
}

/** Those of the paths at which the manifest also differs from the earlier manifest that has this digest. */
export function editedFields(paths: readonly string[], stated: PodTemplate, digest: string): string[] {
  const fields = fieldsOf(stated)
  const compare = comparerOf(new Map(), digest)
  return paths.filter((path) => compare(path, fields.get(path) ?? '') !== (fields.has(path) ? 'same' : 'absent'))
}

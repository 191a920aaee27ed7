// Creates a workload's claims and pods one by one, as its controller would, until the real API server refuses one.
import { pathOf, startControlPlane } from '../support/control-plane.js'
import { namespace, node, object, wire } from '../support/objects.js'
import { inParallel, until } from '../support/processes.js'
import { randomOf } from '../support/random.js'
import { fixtures, generateQuotaCase } from './generate-quotas.js'

const large = node('large', {
  cpu: '1000',
  memory: '1Ti',
  'ephemeral-storage': '1Ti',
  'example.com/gpu': '1000',
  'hugepages-2Mi': '1Gi',
})

/** The message of the first object that the API server refuses. */
async function refusalOf(plane, objects) {
  try {
    for (const each of objects) await plane.create(each)
  } catch (error) {
    if (error.status === 403 || error.status === 422) return error.message
    throw error
  }
}

function replicaOf({ apiVersion, kind, metadata: { namespace }, spec }, ordinal) {
  const name = `web-${ordinal}`
  const claim = (claimName, { spec }) => object('v1', 'PersistentVolumeClaim', claimName, { namespace, spec })
  const pod = object('v1', 'Pod', name, { namespace, spec: spec.template.spec })
  pod.metadata.ownerReferences = [{ apiVersion, kind, name: 'web', uid: 'owner', controller: true }]
  return [
    ...(spec.volumeClaimTemplates ?? []).map((each) => claim(`${each.metadata.name}-${name}`, each)),
    pod,
    ...(pod.spec.volumes ?? []).map((each) => claim(`${name}-${each.name}`, each.ephemeral.volumeClaimTemplate)),
  ]
}

async function objectsIn(plane, name) {
  const lists = ['ResourceQuota', 'LimitRange', 'Pod', 'PersistentVolumeClaim'].map(async (kind) => {
    const { items } = await plane.api('GET', pathOf(object('v1', kind, '', { namespace: name }), false))
    return items.map((each) => ({ ...each, kind, metadata: { ...each.metadata, managedFields: undefined } }))
  })
  return (await Promise.all(lists)).flat()
}

/** Sets the namespace up, and gives the function that makes the workload's pods in it. */
async function prepare(plane, { namespace: name, quotas, limitRange, residents, object: made }) {
  await plane.create(namespace(name))
  if (limitRange) await plane.create(limitRange)
  for (const [at, spec] of residents.entries())
    await refusalOf(plane, [object('v1', 'Pod', `resident-${at}`, { namespace: name, spec })])
  const pods = (await objectsIn(plane, name)).filter(({ kind }) => kind === 'Pod')
  await plane.createAll(quotas)
  // The quota's controller counts from a cache. Once a later quota has every pod, the earlier ones have them too.
  await plane.create(object('v1', 'ResourceQuota', 'settled', { namespace: name, spec: { hard: { pods: '99' } } }))
  const isCounted = ({ kind, metadata, status }) =>
    kind !== 'ResourceQuota' || (metadata.name === 'settled' ? status.used?.pods === String(pods.length) : status.hard)
  await until(`the quotas of ${name}`, async () => (await objectsIn(plane, name)).every(isCounted), 120_000, 100)
  return async () => {
    const before = await objectsIn(plane, name)
    let [created, refusal] = [0]
    while (created < (made.spec.replicas ?? made.spec.parallelism)) {
      if ((refusal = await refusalOf(plane, replicaOf(made, created)))) break
      created++
    }
    return { name, object: made, before, after: await objectsIn(plane, name), created, refusal }
  }
}

export async function* probeQuotas(seeds, perRound) {
  const plane = await startControlPlane({ controllers: ['resourcequota'], scheduler: false })
  try {
    await plane.createAll(fixtures)
    for (const seed of seeds) {
      const random = randomOf(seed)
      const generated = Array.from({ length: perRound }, (_, at) => wire(generateQuotaCase(random, `q${seed}-${at}`)))
      const [runs, cases] = [[], []]
      await inParallel([...generated.entries()], async ([at, each]) => (runs[at] = await prepare(plane, each)))
      await inParallel([...runs.entries()], async ([at, run]) => (cases[at] = await run()))
      yield { seed, cluster: wire([large, ...fixtures]), cases }
    }
  } finally {
    await plane.stop()
  }
}

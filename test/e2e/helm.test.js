// Helm, the built image and real pods, on the throwaway cluster that E2E_KUBECONFIG names.
import { delimiter, join } from 'node:path'
import { beforeAll, describe, expect, test } from 'vitest'
import { issueCertificate } from '../../src/webhook/certificates/issue-certificate.ts'
import { chart } from '../support/chart.js'
import { underLoad } from '../support/load.js'
import { deployment, object, pod, reviewOf, workload } from '../support/objects.js'
import { ownedBy } from '../support/owners.js'
import { freePort, program, run, scratch, sleep, start, succeed, until } from '../support/processes.js'

const { E2E_KUBECONFIG, E2E_IMAGE: image, E2E_HELMS } = process.env
if (!E2E_KUBECONFIG || !image)
  throw new Error(
    'set E2E_KUBECONFIG to a throwaway cluster and E2E_IMAGE to the podfit image on it; see docs/development.md',
  )
const env = { KUBECONFIG: E2E_KUBECONFIG }
const helms = E2E_HELMS?.split(delimiter) ?? [program('helm')]

const kubectl = (words, input) =>
  run(program('kubectl'), Array.isArray(words) ? words : words.split(' '), { env, input })
const must = (...args) => succeed(kubectl(...args))
const idle = {
  containers: [{ name: 'app', image, command: ['node', '-e', 'setInterval(() => {}, 1e6)'] }],
  terminationGracePeriodSeconds: 0,
}
const anywhere = { tolerations: [{ operator: 'Exists' }] }
const stuck = deployment({ ...idle, ...anywhere, nodeSelector: { no: 'such' } })
const isDenied = async () =>
  (await kubectl('apply --dry-run=server -f -', stuck)).stderr.includes('error[unmatched-selector]')
const CONTROL_PLANE = 'node-role.kubernetes.io/control-plane'

let nodeName

beforeAll(async () => {
  const names = (await must('get nodes -o name')).trim().split('\n')
  expect(names, 'this suite needs a cluster of one node').toHaveLength(1)
  nodeName = names[0].replace('node/', '')
  await must(`taint node ${nodeName} ${CONTROL_PLANE}:NoSchedule --overwrite`)
  await must(
    'apply -f -',
    object('v1', 'Namespace', 'podfit', { labels: { 'pod-security.kubernetes.io/enforce': 'restricted' } }),
  )
  return () => must(`taint node ${nodeName} ${CONTROL_PLANE}-`)
})

/** Asks for a dry run over and over, through kubectl's proxy, and counts the answers. */
async function deploying(work) {
  const port = await freePort()
  const proxy = start(program('kubectl'), ['proxy', '--port', port], join(scratch(), 'log'), env)
  const ask = async () => {
    const url = `http://127.0.0.1:${port}/apis/apps/v1/namespaces/default/deployments?dryRun=All`
    const response = await fetch(url, {
      method: 'POST',
      headers: { 'content-type': 'application/json' },
      body: JSON.stringify(stuck),
    })
    const { message = 'allowed' } = await response.json()
    return message.includes('denied the request') ? 'denied' : message
  }
  try {
    await until('kubectl proxy', ask)
    return await underLoad(ask, work)
  } finally {
    await proxy.stop()
  }
}

const podsSettle = () =>
  until(
    'two pods to be ready, and the old ones gone',
    async () =>
      (await must('get pods -n podfit --no-headers'))
        .trim()
        .split('\n')
        .map((line) => line.split(/ +/).slice(1, 3).join(' '))
        .join() === '1/1 Running,1/1 Running',
    120_000,
    500,
  )

describe.each(helms)('with %s', (path) => {
  const helm = (...args) => succeed(run(path, [...args, '--namespace', 'podfit'], { env }))
  const [, repository, tag] = /^(.*):([^:]*)$/.exec(image)
  const deploy = (verb, ...values) =>
    helm(
      verb,
      'podfit',
      chart,
      '--wait',
      ...[`image.repository=${repository}`, `image.tag=${tag}`, ...values].flatMap((each) => ['--set', each]),
    )
  const uninstall = async () => {
    await helm('uninstall', 'podfit', '--wait')
    await until('its pods to go', async () => (await must('get pods -n podfit -o name')) === '', 60_000, 500)
    expect(await must('get validatingwebhookconfigurations,clusterroles,clusterrolebindings -o name')).not.toContain(
      'podfit',
    )
    expect(await must('get secrets -n podfit -o name')).toBe('')
  }

  test('it installs on a lone tainted control plane, and denies within 5 s', async () => {
    await deploy('install')
    await until('a denial', isDenied, 5000)
    expect(await helm('test', 'podfit')).toMatch(/Phase: +Succeeded/)
  })

  test('an unsatisfiable nodeSelector is denied with a fix, and runs once the node has the label', async () => {
    const made = workload('Deployment', 'labelled', { ...idle, ...anywhere, nodeSelector: { disktype: 'ssd' } })
    const { code, stderr } = await kubectl('apply -f -', made)
    expect(code).toBe(1)
    expect(stderr).toContain("0/1 nodes are available: 1 node(s) didn't match Pod's node affinity/selector.")
    await must(/label it: kubectl (.*)/.exec(stderr)[1])
    await must('apply -f -', made)
    await must('rollout status deployment/labelled --timeout=90s')
    await must('delete deployment labelled')
    await must(`label node ${nodeName} disktype-`)
  })

  test('an untolerated taint is denied with a fix, and runs once the taint is gone', async () => {
    const made = workload('Deployment', 'intolerant', idle)
    const { stderr } = await kubectl('apply -f -', made)
    expect(stderr).toContain(`0/1 nodes are available: 1 node(s) had untolerated taint {${CONTROL_PLANE}: }.`)
    await must(/remove its taint: kubectl (.*)/.exec(stderr)[1])
    await must('apply -f -', made)
    await must('rollout status deployment/intolerant --timeout=90s')
    await must('delete deployment intolerant')
    await must(`taint node ${nodeName} ${CONTROL_PLANE}:NoSchedule`)
  })

  test('a pod that an owner reference kept from admission gets an Event, and none again after a restart', async () => {
    const owner = JSON.parse(await must('create configmap operator -o json'))
    await must('create -f -', ownedBy(owner, pod('unseen', stuck.spec.template.spec)))
    const events = async () =>
      JSON.parse(await must('get events --field-selector reason=StaysPending -o json')).items.map(
        ({ involvedObject, metadata }) => `${involvedObject.kind} ${metadata.uid} ${metadata.resourceVersion}`,
      )
    await until('two Events', async () => (await events()).length === 2, 60_000, 500)
    const before = await events()
    for (const object of ['pod/unseen', 'configmap/operator'])
      expect(await must(`describe ${object}`)).toMatch(/Warning +StaysPending .* podfit +\[unmatched-selector\]/)

    await must('delete pods -n podfit --all')
    await podsSettle()
    for (const name of (await must('get pods -n podfit -o jsonpath={.items[*].metadata.name}')).split(' ')) {
      const metrics = () => must(`get --raw /api/v1/namespaces/podfit/pods/https:${name}:10250/proxy/metrics`)
      const counted = /^podfit_stuck_workloads\{code="unmatched-selector"\} 1$/m
      await until(`${name} to judge the pod`, async () => counted.test(await metrics()), 60_000, 500)
      expect((await metrics()).match(/^podfit_events_total\{outcome="\w+/gm)).toEqual([
        'podfit_events_total{outcome="exists',
      ])
    }
    expect(await events()).toEqual(before)
    await must('delete pod/unseen configmap/operator')
    await must('delete events --field-selector reason=StaysPending')
    await until('denials to resume', isDenied)
  })

  test('a review that a pod sends straight to the Service learns nothing', async () => {
    const host = await must('get service podfit -n podfit -o jsonpath={.spec.clusterIP}')
    const script = `https.request({ host: '${host}', path: '/validate', method: 'POST', rejectUnauthorized: false, headers: { 'content-type': 'application/json' } }, (answer) => answer.pipe(process.stdout)).end(process.argv[1])`
    await must(
      'create -f -',
      pod('sender', {
        ...anywhere,
        restartPolicy: 'Never',
        containers: [{ name: 'app', image, command: ['node', '-e', script, JSON.stringify(reviewOf(stuck))] }],
      }),
    )
    await must('wait pod/sender --for=jsonpath={.status.phase}=Succeeded --timeout=60s')
    expect(JSON.parse(await must('logs sender')).response).toEqual({ uid: 'uid-1', allowed: true })
    await must('delete pod sender')
  })

  test('with every replica down, default values block nothing', async () => {
    // A cordon keeps the replacements from starting, and leaves the fields that Helm owns alone.
    await must(`cordon ${nodeName}`)
    await must('delete pods -n podfit --all')
    expect((await kubectl('apply --dry-run=server -f -', stuck)).code).toBe(0)
    await must(`uncordon ${nodeName}`)
    await until('denials to resume', isDenied, 90_000, 500)
  })

  test('an upgrade, a pod deletion, a new certificate and a rollback each fail no call', async () => {
    const failing = 'webhook.failurePolicy=Fail'
    await deploy('upgrade', failing)
    await podsSettle()
    const pods = () => must('get pods -n podfit -o name')
    const bundle = () => must('get validatingwebhookconfiguration podfit -o jsonpath={.webhooks[0].clientConfig}')
    const answers = await deploying(async () => {
      const [podsBefore, bundleBefore] = [await pods(), await bundle()]
      await deploy('upgrade', failing, 'config.details=never')
      await podsSettle()
      expect(await pods()).not.toBe(podsBefore)
      expect(await bundle()).toBe(bundleBefore)

      await must(`delete -n podfit ${(await pods()).split('\n')[0]}`)
      await podsSettle()

      await must('delete secret podfit -n podfit')
      await until('a new CA', async () => (await bundle()) !== bundleBefore)
      await sleep(8000)
      await helm('rollback', 'podfit', '--wait')
      await podsSettle()
    })
    expect(Object.keys(answers)).toEqual(['denied'])
    expect(answers.denied).toBeGreaterThan(200)
  })

  test('uninstall leaves nothing behind, and it installs again, with a Secret of the user', async () => {
    await uninstall()
    expect((await kubectl('apply --dry-run=server -f -', stuck)).code).toBe(0)
    const { ca, cert, key } = await issueCertificate(['podfit.podfit.svc'], 3_600_000)
    await must(
      'create -f -',
      object('v1', 'Secret', 'mine', {
        namespace: 'podfit',
        type: 'kubernetes.io/tls',
        stringData: { 'ca.crt': ca, 'tls.crt': cert, 'tls.key': key },
      }),
    )
    await deploy('install', 'tls.source=secret', 'tls.secretName=mine')
    await until('a denial', isDenied, 5000)
    await must('delete secret mine -n podfit')
    await uninstall()
  })
})

// Whole workloads with known outcomes. Each expect.json says whether it was replayed on real controllers.
import { existsSync, readdirSync, readFileSync } from 'node:fs'
import { dirname, join } from 'node:path'
import { expect, test } from 'vitest'
import { parse } from 'yaml'
import { webhookOf, wordsOf } from '../support/engine.js'
import { podfitJson, root } from '../support/processes.js'

const folder = join(root, 'test/fixtures/scenarios')
const names = readdirSync(folder, { recursive: true })
  .filter((path) => path.endsWith('expect.json'))
  .map(dirname)
  .sort()

test.concurrent.each(names)('%s', async (name) => {
  const file = (base) => join(folder, name, base)
  const read = (base) => readFileSync(file(base), 'utf8')
  const want = JSON.parse(read('expect.json'))
  const configured = existsSync(file('podfit.yaml'))
  const { code, results } = await podfitJson([
    'lint',
    file('manifest.yaml'),
    '--cluster',
    file('cluster.yaml'),
    '--show-nodes',
    ...(configured ? ['--config', file('podfit.yaml')] : []),
  ])
  const got = results.find((result) => result.name === want.workload)
  const seen = {
    nodes: got.nodes,
    message: got.message,
    placeable: got.replicas.placeable,
    warns: got.findings.some(({ severity }) => severity === 'warning'),
  }

  expect([want.verdict].flat()).toContain(got.verdict)
  expect(code).toBe(want.verdict === 'stuck' ? 1 : 0)
  for (const field of Object.keys(seen).filter((each) => each in want)) expect(seen[field]).toEqual(want[field])
  for (const word of want.mentions ?? []) expect(wordsOf(got)).toContain(word)
  if (!want.onUpdate) return
  const answer = await webhookOf(read('cluster.yaml'), configured ? parse(read('podfit.yaml')) : {}).post(
    read('update.json'),
  )
  expect(answer.json().response.allowed).toBe(want.onUpdate !== 'stuck')
})

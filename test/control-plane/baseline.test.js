// It needs no control plane, only kubectl.
import { mkdirSync, writeFileSync } from 'node:fs'
import { delimiter, dirname, join } from 'node:path'
import { expect, test } from 'vitest'
import { deployment, workers } from '../support/objects.js'
import { podfitJson, program, scratch } from '../support/processes.js'

test("a baseline does not accept in one overlay what it knows in another, although they share the base's line", async () => {
  const overlay = { resources: ['../base'] }
  const cwd = scratch({
    'cluster.json': workers(1),
    'base/kustomization.yaml': { resources: ['web.json'] },
    'base/web.json': deployment({ nodeSelector: { pool: 'gone' } }),
    'dev/kustomization.yaml': overlay,
  })
  const env = { PATH: dirname(program('kubectl')) + delimiter + process.env.PATH }
  const lint = (...flags) =>
    podfitJson(['lint', '.', '--cluster', 'cluster.json', '--baseline', 'known.json', ...flags], { cwd, env })
  await lint('--update-baseline')
  mkdirSync(join(cwd, 'prod'))
  writeFileSync(join(cwd, 'prod/kustomization.yaml'), JSON.stringify(overlay))
  const { results } = await lint()
  expect(results.map(({ release, findings }) => [release, findings.length])).toEqual([
    ['dev', 0],
    ['prod', 1],
  ])
})

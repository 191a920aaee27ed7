// podfit as it is installed outside the checkout. This suite needs the npm registry.
import { writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { globSync } from 'tinyglobby'
import { beforeAll, expect, test } from 'vitest'
import { copyOfCheckout, must } from '../support/checkout.js'
import { root, run, scratch } from '../support/processes.js'

let source
beforeAll(async () => {
  source = await copyOfCheckout()
})

async function tarball() {
  await must(source, 'npm', 'ci')
  return join(source, (await must(source, 'npm', 'pack', '--silent')).trim().split('\n').at(-1))
}

test.each([
  ['a git URL', () => `git+file://${source}`],
  ['the tarball', tarball],
])('npm install of %s gives both commands and the typed library', async (_, spec) => {
  const project = scratch({ 'package.json': { type: 'module' } })
  await must(project, 'npm', 'install', await spec())
  const cluster = join(root, 'examples/cluster.yaml')
  for (const name of ['podfit', 'kubectl-podfit']) {
    const result = await run(
      join(project, 'node_modules/.bin', name),
      ['lint', join(root, 'examples/stuck.yaml'), '--cluster', cluster],
      { cwd: project },
    )
    expect(result).toMatchObject({ code: 1, stdout: expect.stringContaining('error[selector-conflict]') })
  }
  // The server loads the packages that stay outside the bundle, and gets as far as the address that it cannot have.
  expect(
    (await run(join(project, 'node_modules/.bin/podfit'), ['serve', '--cluster', cluster, '--host', '/'])).stderr,
  ).toContain('cannot listen')

  // npm leaves some node_modules folders out of a package, and scanners need this one.
  for (const file of ['bundled/**/js-yaml/package.json', 'cli.cjs.map', 'index.js.map'])
    expect(globSync(file, { cwd: join(project, 'node_modules/podfit/dist') }), file).toHaveLength(1)

  const call = `lint([{ apiVersion: 'v1', kind: 'Pod', metadata: { name: 'a' }, spec: { containers: [{}] } }], ${JSON.stringify('kind: Node\nmetadata: {name: a}\nstatus: {allocatable: {pods: 1}}')}).results[0]?.verdict`
  expect(
    await must(
      project,
      process.execPath,
      '--input-type=module',
      '-e',
      `import { lint } from 'podfit'; console.log(${call})`,
    ),
  ).toBe('fits\n')
  writeFileSync(
    join(project, 'use.ts'),
    `import { lint, type Verdict } from 'podfit'\nexport const verdict: Verdict | undefined = ${call}\n// @ts-expect-error not a mode\nlint('', '', { config: { mode: 'loud' } })\n`,
  )
  await must(project, join(root, 'node_modules/.bin/tsc'), '--strict', '--noEmit', '--module', 'nodenext', 'use.ts')
})

import { chmodSync, cpSync, symlinkSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test } from 'vitest'
import { deployment, workers } from '../support/objects.js'
import { podfitJson, root, run, scratch } from '../support/processes.js'

const args = ['lint', 'deploy', '--cluster', 'nodes.json']
const folderWith = (files) => scratch({ 'nodes.json': workers(1), 'deploy/web.json': deployment(), ...files })

async function lintWithLinks(links, files) {
  const cwd = folderWith(files)
  for (const [name, target] of Object.entries(links)) symlinkSync(target, join(cwd, 'deploy', name))
  const { code, results, errors } = await podfitJson(args, { cwd })
  return { code, files: results.map(({ file }) => file).sort(), errors }
}

test.each([
  ['api.yaml', 'gone', 'no such file or folder'],
  ['base', '../gone', 'no such file or folder'],
  ['v1.2', '../gone', 'no such file or folder'],
  ['self.yaml', 'self.yaml', 'its symbolic links form a cycle'],
])('the broken link %s is an error, and the other results are still given', async (name, target, cause) =>
  expect(await lintWithLinks({ [name]: target })).toEqual({
    code: 2,
    files: ['deploy/web.json'],
    errors: [{ file: `deploy/${name}`, message: `this link cannot be followed: ${cause}` }],
  }),
)

test('a broken link that is hidden, or named like another kind of file, is passed over', async () =>
  expect(await lintWithLinks({ 'README.md': 'gone', '.#web.yaml': 'gone', node_modules: 'gone' })).toEqual({
    code: 0,
    files: ['deploy/web.json'],
    errors: [],
  }))

test('links are followed, and each folder is walked once under its own name', async () => {
  const links = { again: '.', alias: 'real', 'real/up': '..', base: '../base', 'one.json': '../one' }
  const files = { 'deploy/real/a.json': deployment(), 'base/b.json': deployment(), one: deployment() }
  expect(await lintWithLinks(links, files)).toEqual({
    code: 0,
    files: ['deploy/base/b.json', 'deploy/one.json', 'deploy/real/a.json', 'deploy/web.json'],
    errors: [],
  })
})

test('a folder that cannot be read is an error, and the other results are still given', async () => {
  const cwd = folderWith({ 'deploy/closed/api.json': deployment() })
  // Root may read any folder, so the program runs as the user nobody then. That user needs a copy that it can reach.
  const user = process.getuid() === 0 ? { uid: 65534, gid: 65534 } : {}
  cpSync(join(root, 'dist'), join(cwd, 'dist'), { recursive: true })
  chmodSync(cwd, 0o755)
  chmodSync(join(cwd, 'deploy/closed'), 0)
  const { code, stdout } = await run(process.execPath, ['dist/podfit.cjs', ...args, '-o', 'json'], { cwd, ...user })
  chmodSync(join(cwd, 'deploy/closed'), 0o755)
  expect({ code, ...JSON.parse(stdout) }).toMatchObject({
    code: 2,
    summary: { fits: 1 },
    errors: [{ file: 'deploy/closed', message: 'this folder cannot be read: permission denied' }],
  })
})

import { symlinkSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test } from 'vitest'
import { deployment, workers } from '../support/objects.js'
import { podfit, scratch } from '../support/processes.js'

test("annotations get a file's real path from the root of the repository", async () => {
  const web = deployment({ nodeSelector: { a: 'b' } })
  const root = scratch({ '.git/HEAD': '', 'deploy/cluster.json': workers(1), 'deploy/a.json': web, 'b.json': web })
  const outside = join(scratch({ 'c.json': web }), 'c.json')
  symlinkSync('../b.json', join(root, 'deploy/link.json'))
  const { stdout } = await podfit(['lint', './a.json', 'link.json', outside, '--cluster=cluster.json', '-ogitlab'], {
    cwd: join(root, 'deploy'),
  })
  expect(
    JSON.parse(stdout)
      .map(({ location }) => location.path)
      .sort(),
  ).toEqual([outside, 'b.json', 'deploy/a.json'])
})

import { existsSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test } from 'vitest'
import { deployment, workers } from '../support/objects.js'
import { podfit, scratch } from '../support/processes.js'

const folder = () => scratch({ 'cluster.json': workers(1), 'web.json': deployment({ nodeSelector: { a: 'b' } }) })
const lint = (cwd, ...outputs) =>
  podfit(['lint', '.', '--cluster', 'cluster.json', ...outputs.flatMap((each) => ['-o', each])], { cwd })

test.concurrent('each file gets what its format prints, and a later walk passes over those files', async () => {
  const [cwd, formats] = [folder(), ['json', 'sarif', 'gitlab', 'markdown', 'junit']]
  const first = await lint(cwd, 'github', ...formats.map((format) => `${format}=a=${format}.json`))
  expect(first).toMatchObject({ code: 1, stdout: expect.stringMatching(/^::error /) })
  const clean = folder()
  for (const format of formats)
    expect(readFileSync(join(cwd, `a=${format}.json`), 'utf8')).toBe((await lint(clean, `${format}=-`)).stdout)
  const again = folder()
  const { stdout } = await lint(again, ...formats.slice(0, 3).map((format) => `${format}=${format}.json`))
  expect(stdout).toMatch(/^error\[unmatched-selector\]/)
  expect(await lint(again)).toMatchObject({ code: 1, stdout })
})

test.concurrent.each([
  [['json', 'sarif'], 'only one format can go to standard output'],
  [['json=a', 'sarif=./a'], '-o sarif=./a would replace a file'],
  [['json=cluster.json'], '-o json=cluster.json would replace a file'],
  [['json='], 'needs a file name'],
  [['yaml=a'], 'there is no output format yaml'],
])('%j is refused', async (outputs, words) => {
  expect(await lint(folder(), ...outputs)).toEqual({ code: 2, stdout: '', stderr: expect.stringContaining(words) })
})

test.concurrent(
  'a file that cannot be written gives exit code 2, and the other formats are still written',
  async () => {
    const cwd = folder()
    expect(await lint(cwd, 'json=missing/a.json', 'sarif=b.sarif')).toEqual({
      code: 2,
      stdout: expect.stringContaining('1 stuck'),
      stderr: 'podfit: cannot write to missing/a.json: no such file or folder\n',
    })
    expect(existsSync(join(cwd, 'b.sarif'))).toBe(true)
  },
)

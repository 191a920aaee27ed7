import { expect, test } from 'vitest'
import { root, run } from '../support/processes.js'

test('a short seeded run agrees with the real scheduler and controllers', async () => {
  const { code, stdout, stderr } = await run(
    process.execPath,
    ['test/differential/main.js', '--pods', '1000', '--workloads', '10', '--releases', '10', '--seed', '42'],
    { cwd: root },
  )
  expect(stdout + stderr).toMatch(
    / 1\d\d\d {2}pods\n[^]* 10 {2}releases\n[^]* 10 {2}workloads\n[^]* 0 {2}disagreements\n$/,
  )
  expect(code).toBe(0)
})

test('a short seeded run agrees with the real API server on quotas', async () => {
  const { code, stdout, stderr } = await run(
    process.execPath,
    ['test/differential/main.js', '--pods', '0', '--workloads', '0', '--quotas', '100', '--seed', '42'],
    { cwd: root },
  )
  expect(stdout + stderr).toMatch(/a missing request\n.*for all\n.*for none\n.*for some\n +0 {2}disagreements\n$/)
  expect(code).toBe(0)
})

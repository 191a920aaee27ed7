import { expect, test } from 'vitest'
import { MissingProgram, runProgram } from '../../../src/files/render/program.ts'

const runScript = (script, seconds) => runProgram(process.execPath, ['-e', script], '', seconds)

test('a program that does not end is stopped', () =>
  expect(runScript('setInterval(() => {}, 1000)', 0.2)).rejects.toThrow('it took longer than the limit of 0.2 seconds'))

test('a program that prints too much is stopped', () =>
  expect(runScript('process.stdout.write(Buffer.alloc(65 * 2 ** 20, 97))')).rejects.toThrow('limit of 64 MiB'))

test('a failure gives its cause on one line, without the warnings before it', () =>
  expect(runScript('console.error("# Warning: old\\nError: no such\\n  file"); process.exit(1)')).rejects.toThrow(
    /^no such file$/,
  ))

test('a missing program is told from one that fails', () =>
  expect(runProgram('podfit-has-no-such-program', [])).rejects.toBeInstanceOf(MissingProgram))

test("a program does not get podfit's other environment variables", async () => {
  expect(process.env.VITEST).toBe('true')
  expect(await runScript('console.log(process.env.VITEST)')).toBe('undefined\n')
})

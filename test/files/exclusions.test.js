import { expect, test } from 'vitest'
import { lintRepository, onPool } from '../support/repositories.js'

const paths = ['apps/a.yaml', 'apps/b.gen.yaml', 'apps/old/c.yaml', 'out/d.yaml']
const manifests = Object.fromEntries(paths.map((path, index) => [path, onPool(`web${index}`, 'general')]))
const [a, b, c, d] = paths

test.concurrent.each([
  ['--exclude', {}, ['.', '--exclude', 'old', '--exclude', '*.gen.yaml'], [a, d]],
  ['--exclude with a path', {}, ['apps', '--exclude', 'apps/old/'], [a, b]],
  [
    'exclude in --config',
    { 'apps/podfit.yaml': { exclude: ['/old'] } },
    ['.', '--config', 'apps/podfit.yaml'],
    [a, b, d],
  ],
  ['.gitignore', { '.gitignore': 'out/\r\n*.gen.yaml\r\n' }, ['.'], [a, c]],
  ['a .gitignore above the folder', { '.gitignore': '/apps/old' }, ['apps'], [a, b]],
  ['a nearer .gitignore', { '.gitignore': '*.gen.yaml', 'apps/.gitignore': '!b.gen.yaml\nold' }, ['.'], [a, b, d]],
  ['nothing in a named folder that git ignores', { '.gitignore': 'out/' }, ['out'], [d]],
  ['nothing in a named folder whose files git ignores', { 'out/.gitignore': '*' }, ['out'], [d]],
  ['nothing in a named folder that is excluded', {}, ['apps/old', '--exclude', 'old'], [c]],
  ['no named file', { '.gitignore': '*.gen.yaml' }, [b, '--exclude', '*.yaml'], [b]],
])('a walk leaves out %s', async (_, files, args, expected) => {
  const { results, errors } = await lintRepository({ ...manifests, ...files }, args)
  expect([results.map(({ file }) => file), errors]).toEqual([expected, []])
})

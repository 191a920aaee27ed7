import { cpSync, existsSync } from 'node:fs'
import { join } from 'node:path'
import { root, run, scratch, succeed } from './processes.js'

export const must = (cwd, file, ...args) => succeed(run(file, args, { cwd }))

/** Makes the folder a Git repository with everything in it committed. */
export async function committed(folder) {
  await must(folder, 'git', 'init', '--quiet')
  await must(folder, 'git', 'add', '.')
  await must(folder, 'git', '-c', 'user.name=test', '-c', 'user.email=test@example.com', 'commit', '-qm', 'test')
  return folder
}

/** A repository of the working tree, so that uncommitted work is what gets tested. */
export async function copyOfCheckout() {
  const source = scratch()
  const listed = await must(root, 'git', 'ls-files', '--cached', '--others', '--exclude-standard')
  for (const file of listed
    .trim()
    .split('\n')
    .filter((each) => existsSync(join(root, each))))
    cpSync(join(root, file), join(source, file))
  return committed(source)
}

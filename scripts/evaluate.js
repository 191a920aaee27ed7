import { readFileSync } from 'node:fs'
import { createRequire } from 'node:module'
import { build } from 'esbuild'

export const manifest = JSON.parse(readFileSync('package.json', 'utf8'))

export const bundling = {
  bundle: true,
  platform: 'node',
  target: 'node20.19',
  external: Object.keys(manifest.dependencies),
  // A `require` is what a bundle run by `evaluate` can do, and it starts faster than `import()`.
  supported: { 'dynamic-import': false },
  logLevel: 'warning',
}

/** Runs a module that may import the project's TypeScript, and gives its exports. */
export async function evaluate(contents) {
  const { outputFiles } = await build({
    ...bundling,
    stdin: { contents, resolveDir: '.' },
    format: 'cjs',
    write: false,
  })
  const module = { exports: {} }
  new Function('module', 'require', outputFiles[0].text)(module, createRequire(import.meta.url))
  return module.exports
}

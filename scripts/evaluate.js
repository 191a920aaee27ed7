import { readFileSync } from 'node:fs'
import { createRequire } from 'node:module'
import { build } from 'esbuild'

export const manifest = JSON.parse(readFileSync('package.json', 'utf8'))

// These packages are loaded from node_modules, and only by the commands that need them. All others go in the bundle.
const external = ['@peculiar/x509', 'ajv', 'fastify', 'pino', 'prom-client', 'reflect-metadata', '*-proxy-agent']

export const bundling = {
  bundle: true,
  platform: 'node',
  target: 'node26',
  external,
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

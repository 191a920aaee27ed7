// Bundles src/ into dist/. One file starts several times faster than a hundred.
// Packages under `dependencies` stay outside the bundle; the small ones under `devDependencies` go in, with their licences.
import { chmodSync, mkdirSync, readdirSync, readFileSync, writeFileSync } from 'node:fs'
import { dirname } from 'node:path'
import standaloneCode from 'ajv/dist/standalone/index.js'
import { build } from 'esbuild'
import { bundling, evaluate, manifest } from './evaluate.js'

const generated = new Map()
async function generate(path) {
  const { ajv, validate } = await evaluate(
    `export { validate } from ${JSON.stringify(path)}; export { ajv } from './src/kube/compile.ts'`,
  )
  return standaloneCode(ajv, validate)
}

/** Swaps each `*.validator.ts` for the code that ajv generates from its schema. */
const validators = {
  name: 'validators',
  setup({ onLoad }) {
    onLoad({ filter: /\.validator\.ts$/ }, async ({ path }) => {
      if (!generated.has(path)) generated.set(path, generate(path))
      return { contents: await generated.get(path), resolveDir: dirname(path) }
    })
  },
}

mkdirSync('dist', { recursive: true })
const options = {
  ...bundling,
  plugins: [validators],
  metafile: true,
  minifyWhitespace: true,
  minifySyntax: true,
  lineLimit: 200,
}
// CommonJS starts faster than a module does, and has no import.meta.
const executable = { banner: { js: '#!/usr/bin/env node' }, define: { 'import.meta.url': '__filename' } }
const built = await Promise.all([
  build({ ...options, entryPoints: ['src/cli/main.ts'], outfile: manifest.bin.podfit, format: 'cjs', ...executable }),
  build({ ...options, entryPoints: ['src/index.ts'], outfile: 'dist/index.js', format: 'esm' }),
])
chmodSync(manifest.bin.podfit, 0o755)

const inputs = built.flatMap(({ metafile }) => Object.keys(metafile.inputs))
const folders = new Set(inputs.flatMap((path) => /^.*node_modules\/(@[^/]+\/)?[^/]+/.exec(path)?.[0] ?? []))
const notices = [...folders].sort().map((folder) => {
  const { name, license } = JSON.parse(readFileSync(`${folder}/package.json`, 'utf8'))
  const file = readdirSync(folder).find((each) => /^licen[cs]e/i.test(each))
  return `${name} (${license})\n\n${file ? readFileSync(`${folder}/${file}`, 'utf8') : ''}`
})
writeFileSync('dist/THIRD-PARTY-LICENSES.txt', notices.join(`\n${'-'.repeat(80)}\n\n`))

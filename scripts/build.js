// Bundles src/ into dist/. One file starts several times faster than a hundred.
// Packages under `dependencies` stay outside the bundle; those under `devDependencies` go in, with their licences.
import { chmodSync, copyFileSync, mkdirSync, readdirSync, readFileSync, writeFileSync } from 'node:fs'
import { dirname, resolve } from 'node:path'
import { compileFunction } from 'node:vm'
import standaloneCode from 'ajv/dist/standalone/index.js'
import { build } from 'esbuild'
import { bundling, evaluate, manifest } from './evaluate.js'

const generated = new Map()
async function generate(path) {
  const { ajv, validate } = await evaluate(
    `export { validate } from ${JSON.stringify(path)}; export { ajv } from './src/kube/compile.ts'`,
  )
  // podfit never reads `schemaPath`, which is a fifth of the code.
  return standaloneCode(ajv, validate).replace(/schemaPath:"[^"]*",/g, '')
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

// podfit uses only KubeConfig of the Kubernetes client. The whole package costs 0.3 s and 60 MB to load, nearly all of
// it generated API classes, so KubeConfig gets a file of its own without them.
const client = '@kubernetes/client-node'
const clientOutside = {
  name: 'client',
  setup: ({ onResolve }) =>
    onResolve({ filter: new RegExp(`^${client}$`) }, () => ({ path: './kubeconfig.cjs', external: true })),
}
const unusedClasses = {
  name: 'unused-classes',
  setup: ({ onResolve }) =>
    onResolve({ filter: /^\./ }, ({ path, resolveDir }) =>
      /[\\/]gen[\\/]/.test(resolve(resolveDir, path))
        ? { path: resolve(resolveDir, path), sideEffects: false }
        : undefined,
    ),
}

mkdirSync('dist', { recursive: true })
const options = { ...bundling, metafile: true, minifyWhitespace: true, minifySyntax: true, lineLimit: 200 }
// CommonJS starts faster than a module does.
const built = await Promise.all([
  build({
    ...options,
    entryPoints: ['src/cli/main.ts'],
    outfile: 'dist/cli.cjs',
    format: 'cjs',
    plugins: [validators, clientOutside],
  }),
  build({ ...options, entryPoints: ['src/index.ts'], outfile: 'dist/index.js', format: 'esm', plugins: [validators] }),
  build({
    ...options,
    stdin: { contents: `export { KubeConfig } from '${client}/dist/config.js'`, resolveDir: '.' },
    outfile: 'dist/kubeconfig.cjs',
    format: 'cjs',
    plugins: [unusedClasses],
  }),
])
writeFileSync(
  'dist/cli.cjs.cache',
  compileFunction(readFileSync('dist/cli.cjs', 'utf8'), ['require'], { produceCachedData: true }).cachedData,
)
copyFileSync('scripts/launcher.cjs', manifest.bin.podfit)
chmodSync(manifest.bin.podfit, 0o755)

const inputs = built.flatMap(({ metafile }) =>
  Object.values(metafile.outputs).flatMap((output) => Object.keys(output.inputs)),
)
const folders = new Set(inputs.flatMap((path) => /^.*node_modules\/(@[^/]+\/)?[^/]+/.exec(path)?.[0] ?? []))
const notices = [...folders].sort().map((folder) => {
  const { name, version, license } = JSON.parse(readFileSync(`${folder}/package.json`, 'utf8'))
  const file = readdirSync(folder).find((each) => /^licen[cs]e/i.test(each))
  return `${name} ${version} (${license})\n\n${file ? readFileSync(`${folder}/${file}`, 'utf8') : ''}`
})
writeFileSync('dist/THIRD-PARTY-LICENSES.txt', notices.join(`\n${'-'.repeat(80)}\n\n`))

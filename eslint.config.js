import js from '@eslint/js'
import { defineConfig } from 'eslint/config'
import globals from 'globals'
import typescript from 'typescript-eslint'

// Imports point one way: each folder imports only from those before it, and those up to `explain` do no I/O.
const layers = [
  'kube',
  'config',
  'pools',
  'cluster',
  'workload',
  'scheduler',
  'best-case',
  'evaluate',
  'policy',
  'explain',
  'files',
  'live',
  'report',
  'webhook',
  'cli',
]
const io = ['node:*', '!node:util', '!node:crypto', 'fastify', '*-proxy-agent']

const layering = layers.map((layer, index) => {
  const later = layers.slice(index + 1).join('|')
  const patterns = [
    ...(later ? [{ regex: `^(\\.\\./)+(${later})/` }] : []),
    ...(index <= layers.indexOf('explain') ? [{ group: io }] : []),
  ]
  return { files: [`src/${layer}/**`], rules: { 'no-restricted-imports': ['error', { patterns }] } }
})

export default defineConfig(
  { ignores: ['dist/', '.ci/tools/'] },
  js.configs.recommended,
  {
    languageOptions: { globals: globals.node },
    rules: { eqeqeq: 'error', 'max-depth': ['error', 3], 'max-params': ['error', 4] },
  },
  {
    files: ['src/**/*.ts'],
    extends: [typescript.configs.strictTypeChecked],
    languageOptions: { parserOptions: { projectService: true } },
    rules: {
      // ESLint counts each `?.`, `??` and default value as a branch, and Kubernetes objects are optional throughout.
      complexity: ['error', { max: 20, variant: 'modified' }],
      'max-lines': ['error', 300],
      'no-restricted-syntax': [
        'error',
        {
          selector: "VariableDeclarator[id.elements.length>1][init.type='ArrayExpression']",
          message:
            'Declare each by itself. Until V8 optimizes this line it makes an iterator, which slows every command.',
        },
      ],
      '@typescript-eslint/explicit-function-return-type': ['error', { allowExpressions: true }],
      '@typescript-eslint/restrict-template-expressions': ['error', { allowNumber: true }],
    },
  },
  // The errors that are caught here may quote a credential, so they are dropped on purpose.
  { files: ['src/live/kubeconfig/**'], rules: { 'preserve-caught-error': 'off' } },
  layering,
)

// npm runs this after `npm ci`, before `npm pack`, and when it installs podfit from a git URL.
import { execSync } from 'node:child_process'
import { existsSync } from 'node:fs'

const run = (command) => execSync(command, { stdio: ['ignore', 2, 2] })

// npm only warns of `engines`, and the build would fail with a syntax error that does not name the cause.
if (parseInt(process.versions.node) < 26)
  throw new Error(`podfit needs Node.js 26 or later, and ${process.execPath} is ${process.version}`)

// For `npm install --global` of a git URL, which is what pre-commit runs, npm leaves out the tools that the build needs.
if (!existsSync('node_modules/esbuild')) run('npm ci --global=false --include=dev --ignore-scripts')
run('node scripts/build.js')
run('node node_modules/@typescript/native/bin/tsc --project tsconfig.build.json')

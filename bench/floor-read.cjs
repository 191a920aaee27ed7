// The floor for a linter: Node.js starts and reads the files.
const { readdirSync, readFileSync, statSync } = require('node:fs')
const { loadAll } = require('js-yaml')

for (const path of process.argv.slice(2)) {
  for (const file of statSync(path).isDirectory() ? readdirSync(path).map((name) => `${path}/${name}`) : [path]) {
    const text = readFileSync(file, 'utf8')
    if (file.endsWith('.json')) JSON.parse(text)
    else text.split(/^---$/m).forEach((document) => loadAll(document))
  }
}

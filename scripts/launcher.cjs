#!/usr/bin/env node
// Becomes dist/podfit.cjs. It runs the bundle with the code cache that the build left beside it, so that a small lint
// compiles almost nothing. V8 ignores a cache that another version of Node.js made.
const { readFileSync } = require('node:fs')
const { Script } = require('node:vm')

// npm only warns of `engines`, and an older Node.js would fail later with a message that does not name the cause.
if (parseInt(process.versions.node) < 26) {
  console.error(`podfit: Node.js 26 or later is needed, and this is ${process.version}`)
  process.exit(2)
}

const file = `${__dirname}/cli.cjs`
// The code cache records this name, and it is used wherever podfit is installed. So the name must not be a full path.
const filename = 'cli.cjs'

// Node's own support for source maps reads them at start-up, and does not work with a Script. V8 calls this
// function only when something reads an error's stack, so a run without a failure never reads the map.
const format = Error.prepareStackTrace
Error.prepareStackTrace = (error, frames) => {
  const stack = format(error, frames)
  try {
    return require('./map-stack.cjs')(stack, filename)
  } catch {
    // The webhook reads the stack while it allows a request after a failure, and that must never throw.
    return stack
  }
}

const script = new Script(readFileSync(file, 'utf8'), { filename, cachedData: readFileSync(`${file}.cache`) })
script.runInThisContext()(require)

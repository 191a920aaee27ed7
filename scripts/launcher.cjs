#!/usr/bin/env node
// Becomes dist/podfit.cjs. It runs the bundle with the code cache that the build left beside it, which saves a fifth of
// a small lint's time. V8 ignores a cache that another version of Node.js made.
const { readFileSync } = require('node:fs')
const { compileFunction } = require('node:vm')

const filename = `${__dirname}/cli.cjs`
compileFunction(readFileSync(filename, 'utf8'), ['require'], {
  filename,
  cachedData: readFileSync(`${filename}.cache`),
})(require)

// Node's own parser reads the command line, because lint runs on every commit and must start quickly. yargs, which
// would add shell completion, makes a small lint about 15% more work. Commander is smaller, but has no completion.
import { parseArgs } from 'node:util'
import { InputError } from '../files/sources.js'
import { nearest } from '../kube/near-miss.js'
import { plain } from '../report/plain.js'
import { commands, type Command } from './commands.js'
import { commandHelp, generalHelp } from './help.js'
import { version, write, writeError } from './output.js'

async function runCommand({ options, operands, load }: Command, args: string[]): Promise<number> {
  // The strict mode would find the same mistakes, but its errors do not say which option is meant, except in their text.
  const { values, positionals, tokens } = parseArgs({ args, options, strict: false, tokens: true })
  for (const { name, rawName, value, inlineValue } of tokens.filter((token) => token.kind === 'option')) {
    if (!Object.hasOwn(options, name))
      throw new InputError(
        `there is no option ${rawName}; the nearest is --${nearest(name, Object.keys(options)) ?? ''}`,
      )
    if (options[name]?.type === 'boolean') {
      if (value !== undefined) throw new InputError(`${rawName} does not take a value`)
    } else if (value === undefined || (!inlineValue && /^-./.test(value)))
      throw new InputError(`${rawName} needs a value; if the value starts with a dash, write --${name}=VALUE`)
  }
  if (!operands && positionals[0] !== undefined)
    throw new InputError(`this command takes only options, and ${positionals[0]} is not one`)
  return (await load()).run(values as never, positionals, tokens)
}

async function main(args: string[]): Promise<number> {
  const name = (args[0] === 'help' ? args[1] : args[0]) ?? ''
  const command = Object.hasOwn(commands, name) ? commands[name] : undefined
  if (args[0] === '--version' || args[0] === 'version') write(`podfit ${version}\n`)
  else if (args[0] === 'help' || args.includes('--help') || args.includes('-h'))
    write(command ? commandHelp(name, command) : generalHelp())
  else if (command) return runCommand(command, args.slice(1))
  else if (args.length === 0) process.stderr.write(generalHelp())
  else throw new InputError(`there is no command ${name}; the nearest is ${nearest(name, Object.keys(commands)) ?? ''}`)
  return args.length === 0 ? 2 : 0
}

function fail(error: unknown): void {
  const lines =
    error instanceof InputError
      ? error.message.split('\n')
      : ['an internal error happened, which is a bug in podfit:', ...String((error as Error).stack).split('\n')]
  // Calls to the API server that are still under way must not hold the exit up.
  process.stderr.write(lines.map((line) => `podfit: ${plain(line)}\n`).join(''), () => process.exit(2))
}

// A reader such as `head` may close the pipe early. Any other failure to write means that the job was not done.
process.stdout.on('error', (error: NodeJS.ErrnoException) => {
  if (error.code === 'EPIPE') process.exit(process.exitCode)
  fail(writeError('standard output', error))
})

main(process.argv.slice(2)).then((code) => (process.exitCode = code), fail)

import { InputError } from '../files/sources.js'
import { nearest } from '../kube/near-miss.js'
import { plain } from '../report/plain.js'
import { commandHelp, usage } from './help.js'
import { version, write } from './output.js'

type Command = keyof typeof commandHelp

// Only the command that runs is loaded, so that the linter never pays for Fastify or the Kubernetes client.
const commands: Record<Command, () => Promise<{ run: (args: string[]) => Promise<number> }>> = {
  lint: () => import('./lint.js'),
  snapshot: () => import('./snapshot.js'),
  audit: () => import('./audit.js'),
  whatif: () => import('./whatif.js'),
  serve: () => import('./serve.js'),
}

const isCommand = (word = ''): word is Command => Object.hasOwn(commands, word)

async function main(args: string[]): Promise<number> {
  const [first, second] = args
  if (first === '--version' || first === 'version') write(`podfit ${version}\n`)
  else if (first === 'help' || args.includes('--help') || args.includes('-h')) {
    const topic = first === 'help' ? second : first
    write(topic !== undefined && isCommand(topic) ? commandHelp[topic] : usage)
  } else if (first === undefined) {
    process.stderr.write(usage)
    return 2
  } else if (isCommand(first)) return (await commands[first]()).run(args.slice(1))
  else
    throw new InputError(
      `unknown command ${first}; the nearest is ${nearest(first, Object.keys(commands)) ?? ''}, and podfit --help lists them`,
    )
  return 0
}

// A reader such as `head` may close the pipe early. Any other failure to write means that the job was not done.
process.stdout.on('error', ({ code }: NodeJS.ErrnoException) => process.exit(code === 'EPIPE' ? process.exitCode : 2))

main(process.argv.slice(2)).then(
  (code) => (process.exitCode = code),
  (error: unknown) => {
    const lines =
      error instanceof InputError
        ? error.message.split('\n')
        : ['internal error, which is a fault in podfit:', ...String((error as Error).stack).split('\n')]
    // Calls to the API server that are still under way must not hold the exit up.
    process.stderr.write(lines.map((line) => `podfit: ${plain(line)}\n`).join(''), () => process.exit(2))
  },
)

// Runs helm and kustomize on files that a stranger may have written.
import { execFile } from 'node:child_process'
import { availableParallelism, devNull } from 'node:os'
import { sep } from 'node:path'
import pLimit from 'p-limit'
import { limits } from '../sources.js'

export const renderSeconds = 60

/** The program is not on PATH. */
export class MissingProgram extends Error {}

/** The program ran and failed. The message is one line. */
export class RenderFailure extends Error {}

/** Version managers such as asdf and mise need these to find the real program. Tokens and keys are left out. */
const inherited =
  /^(PATH|PATHEXT|HOME|USERPROFILE|SYSTEMROOT|TMPDIR|TEMP|TMP|(XDG|ASDF|MISE|AQUA)_\w*(DIR|HOME|VERSION|CONFIG))$/i

// podfit refuses the remote files that it can see. In case it misses one, git may use no protocol, and an HTTP request
// goes to a proxy whose port is out of range. Go uses no proxy for a loopback address, so this does not cover those.
const noProxy = 'http://podfit-fetches-nothing.invalid:99999'
const restrictions = {
  GIT_ALLOW_PROTOCOL: 'none',
  HTTP_PROXY: noProxy,
  HTTPS_PROXY: noProxy,
  HELM_PLUGINS: `${devNull}-plugins`,
  KUBECONFIG: devNull,
}

const env = {
  ...Object.fromEntries(Object.entries(process.env).filter(([name]) => inherited.test(name))),
  ...restrictions,
}

/** Both programs print warnings first, and the cause after `Error:`. */
const causeIn = (stderr: string): string =>
  stderr
    .slice(Math.max(0, stderr.search(/^error:/im)))
    .replace(/^error:|Use --debug flag.*/gim, '')
    .replaceAll(process.cwd() + sep, '')
    .replace(/\s+/g, ' ')
    .trim()
    .replace(/^(.{300}).{5,}(.{300})$/, '$1 ... $2')

const execute = (program: string, args: readonly string[], input: string, seconds: number): Promise<string> =>
  new Promise((resolve, reject) => {
    const options = { env, timeout: seconds * 1000, killSignal: 'SIGKILL', maxBuffer: limits.manifest } as const
    const child = execFile(program, args, options, (error, stdout, stderr) => {
      if (!error) resolve(stdout)
      else if (error.code === 'ENOENT') reject(new MissingProgram(program))
      else if (error.code === 'ERR_CHILD_PROCESS_STDIO_MAXBUFFER')
        reject(new RenderFailure(`its output is larger than the limit of ${limits.manifest / 2 ** 20} MiB`))
      else if (error.killed) reject(new RenderFailure(`it took longer than the limit of ${seconds} seconds`))
      else reject(new RenderFailure(causeIn(stderr) || `it ended with ${String(error.signal ?? error.code)}`))
    })
    // A program that fails early does not read its input. The callback above reports that failure.
    child.stdin?.on('error', () => undefined).end(input)
  })

const inTurn = pLimit(availableParallelism())

/** Gives the program's output. One program runs for each core. */
export const runProgram = (
  program: string,
  args: readonly string[],
  input = '',
  seconds = renderSeconds,
): Promise<string> => inTurn(execute, program, args, input, seconds)

const outputs = new Map<string, Promise<string>>()

/** Several targets, or several Flux objects, often ask for the same render. */
export const once = (key: unknown[], render: () => Promise<string>): Promise<string> =>
  outputs.getOrInsertComputed(JSON.stringify(key), render)

export const missingProgram = (program: string, what: string): string =>
  `podfit needs ${program} on PATH to render ${what}; install it, or leave them out with --exclude`

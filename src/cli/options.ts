import { parseArgs, type ParseArgsConfig } from 'node:util'
import { InputError } from '../files/sources.js'
import { nearest } from '../kube/near-miss.js'

type Options = NonNullable<ParseArgsConfig['options']>

export const accessOptions = { kubeconfig: { type: 'string' }, context: { type: 'string' } } as const satisfies Options

export const clusterOptions = {
  ...accessOptions,
  cluster: { type: 'string', multiple: true },
  config: { type: 'string' },
  namespace: { type: 'string', short: 'n' },
} as const satisfies Options

export const reportOptions = {
  ...clusterOptions,
  live: { type: 'boolean' },
  output: { type: 'string', short: 'o' },
  'show-nodes': { type: 'boolean' },
  strict: { type: 'boolean' },
  verbose: { type: 'boolean', short: 'v' },
} as const satisfies Options

type Parsed<T extends Options> = ReturnType<typeof parseArgs<{ args: string[]; options: T; allowPositionals: true }>>

export type ReportValues = Parsed<typeof reportOptions>['values']

export function parse<T extends Options>(args: string[], options: T): Parsed<T> {
  try {
    return parseArgs({ args, options, allowPositionals: true })
  } catch (error) {
    const { message } = error as Error
    const unknown = /^Unknown option '(-+([^']*))'/.exec(message)
    throw new InputError(
      unknown
        ? `unknown option ${unknown[1] ?? ''}; the nearest is --${nearest(unknown[2] ?? '', Object.keys(options)) ?? ''}`
        : message.replaceAll('\n', ' '),
    )
  }
}

export function noArguments([extra]: string[]): void {
  if (extra !== undefined) throw new InputError(`unexpected argument ${extra}`)
}

export function checkSource({ cluster, live }: ReportValues): void {
  if (cluster && live) throw new InputError('give --cluster or --live, not both')
  if (!cluster && !live)
    throw new InputError(
      'say which cluster to judge against: --live, or --cluster FILE (podfit snapshot > cluster.yaml writes one)',
    )
}
